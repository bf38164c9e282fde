package dev.efatx.rx.output;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.efatx.api.EfatxException;
import dev.efatx.config.PayloadFormat;
import dev.efatx.core.FileRoots;
import dev.efatx.core.Problem;
import dev.efatx.core.Values;
import dev.efatx.loop.LoopVerticle;
import dev.efatx.media.Encoded;
import dev.efatx.media.Encoder;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Writes payloads to a file, a pipe or standard output, on a thread of its own, gathering small ones into one call. */
public final class FileOutput implements Output {
    /** A write to a pipe returns only when all of it is taken, and progress must show before then. */
    private static final int PIPE_STEP = 64 * 1024;

    private static final Logger LOG = LoggerFactory.getLogger(FileOutput.class);
    private static final int TYPE_BITS = 0xf000;
    private static final int FIFO = 0x1000;

    private final String name;
    private final @Nullable Path fifo;
    private final @Nullable Path regularFile;
    private final boolean regular;
    private final PayloadFormat format;
    private final @Nullable WriteMarker marker;
    private final ExecutorService thread = Executors.newSingleThreadExecutor(
            Thread.ofPlatform().name("efatx-output").daemon().factory());
    private final Promise<Void> stopped = Promise.promise();
    private final AtomicLong written = new AtomicLong();
    private volatile @Nullable FileChannel channel;
    private volatile boolean closed;

    // These belong to its thread.
    private Encoder encoder;
    private ByteBuffer scratch = ByteBuffer.allocate(0);

    private FileOutput(
            String name,
            PayloadFormat format,
            @Nullable FileChannel channel,
            @Nullable Path fifo,
            @Nullable Path regularFile) {
        this.format = format;
        this.regularFile = regularFile;
        encoder = new Encoder(format, false);
        this.name = name;
        this.channel = channel;
        this.fifo = fifo;
        regular = regularFile != null;
        marker = regularFile == null || channel == null ? null : WriteMarker.open(regularFile, channel);
    }

    public static Output standardOutput(PayloadFormat format) {
        return new FileOutput(
                "standard output", format, new FileOutputStream(FileDescriptor.out).getChannel(), null, null);
    }

    /** What opens a file, to append to it or to start it afresh. */
    public static Opener opener(Path file, PayloadFormat format, FileRoots roots, boolean append) {
        return new Opener() {
            @Override
            public Output open() {
                return FileOutput.open(file, format, roots, append);
            }

            @Override
            public boolean reopens() {
                return true;
            }

            @Override
            public void check() {
                Path path = roots.resolve(file).toAbsolutePath();
                if (Files.isDirectory(path)
                        || !Files.isWritable(Files.exists(path) ? path : path.resolveSibling("."))) {
                    throw Problem.INVALID.because("cannot write to " + Values.quote(file.toString())
                            + ": it is a folder, its folder is missing, or permission is denied");
                }
            }
        };
    }

    /** A named pipe is opened by the first payload, since that waits for a reader. */
    private static Output open(Path file, PayloadFormat format, FileRoots roots, boolean append) {
        String name = Values.quote(file.toString());
        Path path = roots.resolve(file);
        try {
            if (Files.exists(path) && ((int) Files.getAttribute(path, "unix:mode") & TYPE_BITS) == FIFO) {
                return new FileOutput(name, format, null, path, null);
            }
            if (append && hasHeader(format) && Files.isRegularFile(path) && Files.size(path) > 0) {
                setAside(path);
            }
            FileChannel channel = FileChannel.open(
                    path, CREATE, WRITE, append ? StandardOpenOption.APPEND : StandardOpenOption.TRUNCATE_EXISTING);
            return new FileOutput(name, format, channel, null, Files.isRegularFile(path) ? path : null);
        } catch (IOException e) {
            throw Problem.INVALID.because("cannot write to " + name + ": " + FileRoots.reason(e));
        }
    }

    private static boolean hasHeader(PayloadFormat format) {
        return format == PayloadFormat.NUT || format == PayloadFormat.WAV;
    }

    /** A second header in the middle would spoil a recording. */
    private static void setAside(Path file) throws IOException {
        for (int number = 1; ; number++) {
            Path aside = file.resolveSibling(file.getFileName() + "." + number);
            if (!Files.exists(aside, LinkOption.NOFOLLOW_LINKS)) {
                Files.move(file, aside);
                LOG.warn(
                        "{} cannot be appended to, so what it held is now {}",
                        Values.quote(file.toString()),
                        Values.quote(aside.toString()));
                return;
            }
        }
    }

    @Override
    public PayloadFormat format() {
        return format;
    }

    @Override
    public void write(Handover payloads) {
        thread.execute(() -> {
            try {
                writeAll(payloads);
            } catch (RuntimeException | VirtualMachineError e) {
                encoder = new Encoder(format, false);
                payloads.finish(e + ", writing to " + name);
            }
        });
    }

    @Override
    public long progress() {
        return written.get();
    }

    /** A regular file's write is left to end, since half a payload would misalign whatever is appended next. */
    @Override
    public Future<Void> close() {
        if (closed) {
            return stopped.future();
        }
        closed = true;
        thread.execute(() -> {
            closeQuietly(this::finishFile);
            closeQuietly(channel);
            closeQuietly(marker);
            stopped.complete();
        });
        thread.shutdown();
        if (!regular) {
            LoopVerticle.blocking(() -> {
                closeQuietly(channel);
                // Opening a named pipe cannot be interrupted, but ends when anybody opens its other end.
                if (fifo != null && channel == null) {
                    FileChannel.open(fifo, READ, WRITE).close();
                }
                return true;
            });
        }
        return stopped.future();
    }

    /** A payload that the format refuses fails alone, and the others come again. */
    private void writeAll(Handover payloads) {
        List<Integer> wanted = new ArrayList<>();
        List<Encoded> encoded = new ArrayList<>();
        String refusal = null;
        int handled = 0;
        try {
            while (handled < payloads.size()) {
                int i = handled++;
                if (!closed && !payloads.isCancelled(i)) {
                    encoded.add(payloads.encode(i, encoder));
                    wanted.add(i);
                }
            }
        } catch (EfatxException e) {
            refusal = e.getMessage() + ", writing to " + name;
        }
        long[] lengths = encoded.stream().mapToLong(Encoded::remaining).toArray();
        int needed = encoded.stream().mapToInt(Encoded::scratchBytes).sum();
        scratch = needed > scratch.capacity() ? ByteBuffer.allocateDirect(needed + needed / 4) : scratch.clear();
        ByteBuffer[] buffers =
                encoded.stream().flatMap(each -> each.buffers(scratch).stream()).toArray(ByteBuffer[]::new);
        // How much has been written of the first payload that is not whole.
        long partial = 0;
        try {
            if (marker != null) {
                marker.begin(out().size(), Arrays.stream(lengths).sum());
            }
            for (int next = 0, whole = 0; whole < lengths.length; ) {
                if (partial >= lengths[whole]) {
                    partial -= lengths[whole];
                    payloads.written(wanted.get(whole++));
                } else if (buffers[next].hasRemaining()) {
                    long length = writeSome(buffers, next);
                    partial += length;
                    written.addAndGet(length);
                } else {
                    next++;
                }
            }
            payloads.finish(refusal, handled);
        } catch (IOException e) {
            recover(partial);
            payloads.finish(FileRoots.reason(e) + ", writing to " + name);
        }
    }

    /** Gives a NUT its duration and a WAV its lengths, for programs that do not read to the end. */
    private void finishFile() throws IOException {
        if (format == PayloadFormat.NUT && regular) {
            out().write(encoder.trailer());
        }
        if (format == PayloadFormat.WAV && regularFile != null) {
            try (FileChannel file = FileChannel.open(regularFile, WRITE)) {
                long size = file.size();
                for (int at : size > Encoder.WAV_HEADER_BYTES && size < 1L << 32
                        ? List.of(4, Encoder.WAV_HEADER_BYTES - 4)
                        : List.<Integer>of()) {
                    file.write(
                            ByteBuffer.allocate(4)
                                    .order(ByteOrder.LITTLE_ENDIAN)
                                    .putInt(0, (int) (size - at - 4)),
                            at);
                }
            }
        }
    }

    private long writeSome(ByteBuffer[] buffers, int first) throws IOException {
        int count = 0;
        for (long bytes = 0;
                first + count < buffers.length
                        && (regular || (bytes += buffers[first + count].remaining()) <= PIPE_STEP); ) {
            count++;
        }
        if (count > 0) {
            return out().write(buffers, first, count);
        }
        ByteBuffer buffer = buffers[first];
        int length = out().write(buffer.slice(buffer.position(), PIPE_STEP));
        buffer.position(buffer.position() + length);
        return length;
    }

    private FileChannel out() throws IOException {
        FileChannel out = channel;
        if (out == null) {
            out = FileChannel.open(Objects.requireNonNull(fifo), WRITE);
            channel = out;
            if (closed) {
                out.close();
            }
        }
        return out;
    }

    /** Takes a partial payload back out of a file. A named pipe is opened anew, for its next reader. */
    private void recover(long partial) {
        try {
            if (fifo != null) {
                closeQuietly(channel);
                channel = null;
            } else if (regular && partial > 0) {
                out().truncate(out().size() - partial);
            }
            if (marker != null) {
                marker.begin(0, 0);
            }
            // What the encoder remembers having written may not be there.
            encoder = hasHeader(format) && regular && out().size() > 0 ? encoder : new Encoder(format, false);
        } catch (IOException e) {
            // The failure has been reported, and a full disk is allowed to leave a partial tail.
        }
    }

    private static void closeQuietly(@Nullable AutoCloseable resource) {
        try (resource) {
            // Closing is all.
        } catch (Exception e) {
            // Every write has been answered already.
        }
    }
}
