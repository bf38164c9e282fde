package dev.efatx.rx.output;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.efatx.core.FileRoots;
import dev.efatx.core.Values;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A hidden file beside an output file, which says where the write that is under way begins and ends. If the process is killed in the middle, the next one finds it there, and takes the torn write back.
 */
final class WriteMarker implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(WriteMarker.class);
    private static final int LENGTH = 3 * Long.BYTES;

    private final Path path;
    private final FileChannel channel;
    private final long inode;
    private final ByteBuffer words = ByteBuffer.allocateDirect(LENGTH);

    private WriteMarker(Path path, FileChannel channel, long inode) {
        this.path = path;
        this.channel = channel;
        this.inode = inode;
    }

    /** Mends the file if need be. Null if no marker can be kept beside it. */
    static @Nullable WriteMarker open(Path file, FileChannel output) {
        try {
            Path real = file.toRealPath();
            Path path = real.resolveSibling("." + real.getFileName() + ".efatx");
            WriteMarker marker =
                    new WriteMarker(path, FileChannel.open(path, CREATE, READ, WRITE, LinkOption.NOFOLLOW_LINKS), (long)
                            Files.getAttribute(real, "unix:ino"));
            if (!marker.lock()) {
                marker.channel.close();
                throw new IOException("another receiver writes to it");
            }
            ByteBuffer last = marker.words;
            long size = output.size();
            if (marker.channel.read(last, 0) == LENGTH
                    && last.getLong(0) == marker.inode
                    && size > last.getLong(8)
                    && size < last.getLong(16)) {
                output.truncate(last.getLong(8));
                LOG.warn(
                        "removed {} bytes from the end of {}: the last run was killed while it wrote them, and they were not whole payloads",
                        size - last.getLong(8),
                        Values.quote(file.toString()));
            }
            marker.begin(0, 0);
            return marker;
        } catch (IOException e) {
            LOG.warn(
                    "a crash may leave part of a payload in {}, since no marker can be kept beside it: {}",
                    Values.quote(file.toString()),
                    FileRoots.reason(e));
            return null;
        }
    }

    private boolean lock() throws IOException {
        try {
            return channel.tryLock() != null;
        } catch (java.nio.channels.OverlappingFileLockException heldInThisProcess) {
            return false;
        }
    }

    void begin(long start, long length) throws IOException {
        channel.write(
                words.clear()
                        .putLong(inode)
                        .putLong(start)
                        .putLong(start + length)
                        .flip(),
                0);
    }

    @Override
    public void close() throws IOException {
        try (channel) {
            Files.deleteIfExists(path);
        }
    }
}
