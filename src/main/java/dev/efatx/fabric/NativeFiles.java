package dev.efatx.fabric;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;

/** The compiled C that the jar carries. */
public final class NativeFiles {
    private NativeFiles() {}

    /** Copies one to a private, executable temporary file, which the caller deletes. */
    public static Path extract(String name) throws IOException {
        String machine = System.getProperty("os.arch").replace("amd64", "x86_64");
        try (InputStream in = NativeFiles.class.getResourceAsStream("/dev/efatx/native/" + machine + "/" + name)) {
            if (in == null) {
                throw new IOException("this jar has no " + name + " for " + machine + ": build it on such a host");
            }
            Path file = Files.createTempFile(
                    "efatx-",
                    "-" + name,
                    PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
            try (OutputStream out = Files.newOutputStream(file)) {
                in.transferTo(out);
            }
            return file;
        }
    }
}
