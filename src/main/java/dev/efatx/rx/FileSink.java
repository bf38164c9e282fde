package dev.efatx.rx;

import dev.efatx.core.FileRoots;
import dev.efatx.core.Problem;
import dev.efatx.core.Values;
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
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Writes payloads to a file, a pipe or standard output, gathering small ones into one call. */
public final class FileSink extends Sink {
    /** A write to a pipe returns only when all of it is taken, and progress must show before then. */
    private static final int PIPE_STEP = 64 * 1024;

    /** How much is gathered for a file. A larger payload is still one call, which nothing can come between. */
    private static final int FILE_STEP = 4 << 20;

    private static final int MAX_GATHERED = 512;
    private static final int TYPE_BITS = 0xf000;
    private static final int FIFO = 0x1000;

    private final String name;
    private final @Nullable Path fifo;
    private final boolean regular;
    private final BlockingQueue<Arrival> queue = new LinkedBlockingQueue<>();
    private final Object writing = new Object();
    private final Promise<Void> stopped = Promise.promise();
    private @Nullable FileChannel channel;
    private @Nullable Thread thread;
    private volatile boolean closing;
    private final AtomicLong written = new AtomicLong();

    private FileSink(String name, @Nullable FileChannel channel, @Nullable Path fifo, boolean regular) {
        this.name = name;
        this.channel = channel;
        this.fifo = fifo;
        this.regular = regular;
    }

    public static Sink standardOutput() {
        return new FileSink("standard output", new FileOutputStream(FileDescriptor.out).getChannel(), null, false);
    }

    /** What opens a file, to append to it or to start it afresh. */
    public static Opener opener(Path file, FileRoots roots, boolean append) {
        return new Opener() {
            @Override
            public Sink open() {
                return FileSink.open(file, roots, append);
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
    private static Sink open(Path file, FileRoots roots, boolean append) {
        String name = Values.quote(file.toString());
        Path path = roots.resolve(file);
        try {
            if (Files.exists(path) && ((int) Files.getAttribute(path, "unix:mode") & TYPE_BITS) == FIFO) {
                return new FileSink(name, null, path, false);
            }
            FileChannel channel = FileChannel.open(
                    path,
                    StandardOpenOption.CREATE,
                    StandardOpenOption.WRITE,
                    append ? StandardOpenOption.APPEND : StandardOpenOption.TRUNCATE_EXISTING);
            return new FileSink(name, channel, null, Files.isRegularFile(path));
        } catch (IOException e) {
            throw Problem.INVALID.because("cannot write to " + name + ": " + FileRoots.reason(e));
        }
    }

    @Override
    void start(Consumer<List<Arrival>> done) {
        thread = Thread.ofPlatform().name("efatx-sink").daemon().start(() -> run(done));
    }

    @Override
    void write(Arrival arrival) {
        queue.add(arrival);
    }

    @Override
    long progress() {
        return written.get();
    }

    @Override
    Future<Void> close() {
        closing = true;
        Thread writer = thread;
        if (writer != null) {
            // Interrupting a write waits for it to return, and so does not belong on an event loop.
            Thread.ofPlatform().name("efatx-sink-stop").daemon().start(() -> {
                // A file's write is left to end, since half a payload would misalign whatever is appended next.
                synchronized (regular ? writing : this) {
                    writer.interrupt();
                }
                releaseOpener();
            });
        }
        return stopped.future();
    }

    private void run(Consumer<List<Arrival>> done) {
        try {
            while (!closing) {
                List<Arrival> batch = new ArrayList<>(List.of(queue.take()));
                long bytes = batch.getFirst().size;
                for (Arrival next = queue.peek();
                        next != null && bytes + next.size <= step() && batch.size() < MAX_GATHERED;
                        next = queue.peek()) {
                    batch.add(queue.remove());
                    bytes += next.size;
                }
                synchronized (writing) {
                    writeAll(batch.stream()
                            .filter(arrival -> !arrival.session.isCancelled())
                            .toList());
                }
                done.accept(batch);
            }
        } catch (InterruptedException e) {
            // That is how close() ends the wait.
        } finally {
            closeChannel();
            stopped.complete();
        }
    }

    private void writeAll(List<Arrival> arrivals) {
        ByteBuffer[] buffers = arrivals.stream().map(arrival -> arrival.bytes).toArray(ByteBuffer[]::new);
        int next = 0;
        try {
            while (next < buffers.length) {
                if (buffers[next].hasRemaining()) {
                    written.addAndGet(writeSome(buffers, next));
                } else {
                    arrivals.get(next++).fate = Arrival.Fate.WRITTEN;
                }
            }
        } catch (IOException e) {
            for (Arrival arrival : arrivals.subList(next, arrivals.size())) {
                arrival.fate = Arrival.Fate.FAILED;
                arrival.error = FileRoots.reason(e) + ", writing to " + name;
                // Its later payloads must not be written either: that would leave a hole.
                arrival.session.cancel();
            }
            recover(buffers[next].position());
        }
    }

    private long writeSome(ByteBuffer[] buffers, int first) throws IOException {
        FileChannel out = channel;
        if (out == null) {
            out = FileChannel.open(Objects.requireNonNull(fifo), StandardOpenOption.WRITE);
            channel = out;
        }
        ByteBuffer buffer = buffers[first];
        if (regular || buffer.remaining() <= step()) {
            return out.write(buffers, first, buffers.length - first);
        }
        int count = out.write(buffer.slice(buffer.position(), step()));
        buffer.position(buffer.position() + count);
        return count;
    }

    /** Takes a partial payload back out of a file. A named pipe is opened anew, for its next reader. */
    private void recover(int partial) {
        if (fifo != null) {
            closeChannel();
        } else if (regular && partial > 0 && channel != null) {
            try {
                channel.truncate(channel.size() - partial);
            } catch (IOException e) {
                // The failure has been reported, and a full disk is allowed to leave a partial tail.
            }
        }
    }

    /** Opening a named pipe cannot be interrupted, but ends when anybody opens its other end. */
    private void releaseOpener() {
        if (fifo != null) {
            try {
                FileChannel.open(fifo, StandardOpenOption.READ, StandardOpenOption.WRITE)
                        .close();
            } catch (IOException e) {
                // The pipe is gone, so nothing can be waiting in a way that we could end.
            }
        }
    }

    private void closeChannel() {
        try {
            if (channel != null) {
                channel.close();
            }
        } catch (IOException e) {
            // Every write has been answered already.
        }
        channel = null;
    }

    private int step() {
        return regular ? FILE_STEP : PIPE_STEP;
    }
}
