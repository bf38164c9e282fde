package dev.efatx.rx.output;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.efatx.core.FileRoots;
import dev.efatx.core.Problem;
import dev.efatx.core.Values;
import dev.efatx.loop.LoopVerticle;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;
import java.util.Objects;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Writes payloads to a file, a pipe or standard output, on a thread of its own, gathering small ones into one call. */
public final class FileOutput implements Output {
    /** A write to a pipe returns only when all of it is taken, and progress must show before then. */
    private static final int PIPE_STEP = 64 * 1024;

    private static final int TYPE_BITS = 0xf000;
    private static final int FIFO = 0x1000;

    private final String name;
    private final @Nullable Path fifo;
    private final boolean regular;
    private final @Nullable WriteMarker marker;
    private final ExecutorService thread = Executors.newSingleThreadExecutor(
            Thread.ofPlatform().name("efatx-output").daemon().factory());
    private final Promise<Void> stopped = Promise.promise();
    private final AtomicLong written = new AtomicLong();
    private volatile @Nullable FileChannel channel;
    private volatile boolean closed;

    private FileOutput(String name, @Nullable FileChannel channel, @Nullable Path fifo, @Nullable Path regularFile) {
        this.name = name;
        this.channel = channel;
        this.fifo = fifo;
        regular = regularFile != null;
        marker = regularFile == null || channel == null ? null : WriteMarker.open(regularFile, channel);
    }

    public static Output standardOutput() {
        return new FileOutput("standard output", new FileOutputStream(FileDescriptor.out).getChannel(), null, null);
    }

    /** What opens a file, to append to it or to start it afresh. */
    public static Opener opener(Path file, FileRoots roots, boolean append) {
        return new Opener() {
            @Override
            public Output open() {
                return FileOutput.open(file, roots, append);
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
    private static Output open(Path file, FileRoots roots, boolean append) {
        String name = Values.quote(file.toString());
        Path path = roots.resolve(file);
        try {
            if (Files.exists(path) && ((int) Files.getAttribute(path, "unix:mode") & TYPE_BITS) == FIFO) {
                return new FileOutput(name, null, path, null);
            }
            FileChannel channel = FileChannel.open(
                    path, CREATE, WRITE, append ? StandardOpenOption.APPEND : StandardOpenOption.TRUNCATE_EXISTING);
            return new FileOutput(name, channel, null, Files.isRegularFile(path) ? path : null);
        } catch (IOException e) {
            throw Problem.INVALID.because("cannot write to " + name + ": " + FileRoots.reason(e));
        }
    }

    @Override
    public void write(Handover payloads) {
        thread.execute(() -> payloads.finish(writeAll(payloads)));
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

    /** Returns the error that stopped it, if any. */
    private @Nullable String writeAll(Handover payloads) {
        int[] wanted = IntStream.range(0, payloads.size())
                .filter(i -> !closed && !payloads.isCancelled(i))
                .toArray();
        ByteBuffer[] buffers = Arrays.stream(wanted).mapToObj(payloads::bytes).toArray(ByteBuffer[]::new);
        int next = 0;
        try {
            if (marker != null) {
                marker.begin(
                        out().size(),
                        Arrays.stream(buffers).mapToLong(ByteBuffer::remaining).sum());
            }
            while (next < buffers.length) {
                if (buffers[next].hasRemaining()) {
                    written.addAndGet(writeSome(buffers, next));
                } else {
                    payloads.written(wanted[next++]);
                }
            }
            return null;
        } catch (IOException e) {
            recover(next < buffers.length ? buffers[next].position() : 0);
            return FileRoots.reason(e) + ", writing to " + name;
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
    private void recover(int partial) {
        try {
            if (fifo != null) {
                closeQuietly(channel);
                channel = null;
            } else if (regular && partial > 0) {
                out().truncate(out().size() - partial);
            }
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
