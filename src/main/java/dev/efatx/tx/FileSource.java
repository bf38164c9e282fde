package dev.efatx.tx;

import dev.efatx.config.SourceSpec;
import dev.efatx.core.FileRoots;
import dev.efatx.core.Problem;
import dev.efatx.core.Values;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.function.Consumer;

/** Reads a file into an endpoint, on a thread of its own, once or over and over. */
final class FileSource {
    private FileSource() {}

    /** Refuses a file that cannot be a source. Blocks. */
    static void check(Path file, FileRoots roots, int smallest) {
        try {
            Path real = roots.resolve(file);
            BasicFileAttributes attributes = Files.readAttributes(real, BasicFileAttributes.class);
            if (!attributes.isRegularFile() || !Files.isReadable(real)) {
                throw new IOException("it is not a regular file that may be read");
            }
            if (attributes.size() < smallest) {
                throw new IOException("it has " + attributes.size() + " bytes, and one payload needs " + smallest);
            }
        } catch (IOException e) {
            throw Problem.INVALID.because(cannotRead(file, e));
        }
    }

    /**
     * Starts reading.
     *
     * @param unit each pass takes a multiple of this, so that a loop starts on a frame or a sample
     */
    static void start(
            SourceSpec spec,
            Path file,
            FileRoots roots,
            Upload upload,
            int payloadSize,
            int unit,
            Consumer<String> onError) {
        Thread.ofPlatform().name("efatx-file-source").daemon().start(() -> {
            long left = spec.count() == null
                    ? Long.MAX_VALUE
                    : Math.min(spec.count(), Long.MAX_VALUE / payloadSize) * payloadSize;
            Pour pour = new Pour(upload);
            try {
                do {
                    Path real = roots.resolve(file);
                    try (InputStream in = new FileInputStream(real.toFile())) {
                        long size = Files.size(real);
                        long wanted = Math.min(left, spec.loop() ? size - size % unit : size);
                        long poured = pour.from(in, wanted);
                        if ((wanted == 0 || poured < wanted) && !upload.isClosed()) {
                            throw new IOException("it has been shortened, so the source has ended");
                        }
                        left -= poured;
                    }
                } while (spec.loop() && left > 0 && !upload.isClosed());
                upload.end();
            } catch (IOException e) {
                onError.accept(cannotRead(file, e));
            } catch (RuntimeException e) {
                onError.accept(Problem.detail(e));
            } finally {
                upload.breakOff();
            }
        });
    }

    private static String cannotRead(Path file, IOException failure) {
        return "cannot read source.file " + Values.quote(file.toString()) + ": " + FileRoots.reason(failure);
    }
}
