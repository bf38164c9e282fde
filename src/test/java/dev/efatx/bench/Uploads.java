package dev.efatx.bench;

import dev.efatx.cli.bench.Rig;
import dev.efatx.testing.Program;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;

/** A body of 1080p frames in memory, for curl to upload. */
final class Uploads implements AutoCloseable {
    private final Path file;

    /** So many frames of zeros, which take no memory. */
    Uploads(int frames) throws IOException {
        file = Files.createTempFile(Path.of("/dev/shm"), "efatx-bench-", ".raw");
        try (RandomAccessFile sparse = new RandomAccessFile(file.toFile(), "rw")) {
            sparse.setLength((long) frames * Rig.FRAME);
        }
    }

    /** The route that cuts it into frames. */
    static String stream(Rig rig, String endpoint) {
        return rig.sender().url() + endpoint + "/stream?payloadSize=" + Rig.FRAME;
    }

    /** Uploads it, and gives the seconds until the answer. */
    double to(String url) {
        return Double.parseDouble(
                Program.output("curl", "-sS", "--fail", "-o", "/dev/null", "-w", "%{time_total}", "-T", file, url));
    }

    @Override
    public void close() throws IOException {
        Files.delete(file);
    }
}
