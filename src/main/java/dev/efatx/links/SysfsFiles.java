package dev.efatx.links;

import dev.efatx.config.Problem;
import java.io.File;
import java.io.FileInputStream;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.NotDirectoryException;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Reads sysfs's small files. None is held open, since one that outlives its device only gives errors.
 *
 * <p>This is most of what an idle service does, so it uses java.io, which takes far less code to the same system calls.
 * That does not say why a call failed, so a failed one is repeated with java.nio, which throws the reason.
 */
final class SysfsFiles {
    private static final int MAX_BYTES = 256;

    private SysfsFiles() {}

    /** The names in a folder, in order. */
    static List<String> list(File folder) throws IOException {
        String[] names = folder.list();
        if (names == null) {
            try (var _ = Files.newDirectoryStream(folder.toPath())) {
                throw new IOException("it changed while it was read");
            }
        }
        Arrays.sort(names);
        return Arrays.asList(names);
    }

    static String text(File file) throws IOException {
        // Opening a pipe in a copied tree would block for ever. The kernel's own tree has none.
        if (!file.getPath().startsWith("/sys/") && !file.isFile()) {
            Files.readAttributes(file.toPath(), BasicFileAttributes.class);
            throw new IOException("not a regular file");
        }
        try (InputStream in = new FileInputStream(file)) {
            // Sysfs gives all of a file to the first read.
            byte[] bytes = new byte[MAX_BYTES];
            return new String(bytes, 0, Math.max(0, in.read(bytes)), StandardCharsets.UTF_8).strip();
        } catch (FileNotFoundException e) {
            Files.newInputStream(file.toPath()).close();
            throw e;
        }
    }

    /** For details that a link can do without. */
    static @Nullable String optionalText(File file) {
        try {
            String text = text(file);
            return text.isEmpty() ? null : text;
        } catch (IOException e) {
            return null;
        }
    }

    /** The cause without the path, which is all that some of these exceptions say. */
    static String reason(IOException failure) {
        return switch (failure) {
            case AccessDeniedException _ -> "permission denied";
            case NoSuchFileException _ -> "no such file";
            case NotDirectoryException _ -> "not a folder";
            case FileSystemException other -> other.getReason() == null ? other.toString() : other.getReason();
            default -> Problem.detail(failure);
        };
    }
}
