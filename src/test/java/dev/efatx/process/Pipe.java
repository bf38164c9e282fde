package dev.efatx.process;

import dev.efatx.testing.Program;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.io.UncheckedIOException;
import java.nio.file.Path;

/** A named pipe for a receiver to write to. It takes bytes only as fast as the test reads them. */
final class Pipe implements AutoCloseable {
    private final Path path;
    private final RandomAccessFile file;

    Pipe(Path path) throws IOException {
        this.path = path;
        Program.output("mkfifo", path);
        // Opened for writing too, it waits for no writer and never reads as ended.
        file = new RandomAccessFile(path.toFile(), "rw");
    }

    Path path() {
        return path;
    }

    /** Waits for so many bytes. */
    byte[] read(int size) {
        return Background.call(() -> {
                    byte[] bytes = new byte[size];
                    file.readFully(bytes);
                    return bytes;
                })
                .join();
    }

    int unread() {
        try {
            return new FileInputStream(file.getFD()).available();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public void close() throws IOException {
        file.close();
    }
}
