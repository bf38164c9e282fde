package dev.efatx.links;

import dev.efatx.core.Problem;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.AccessDeniedException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.NotDirectoryException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reads sysfs's small files. None is held open, since one that outlives its device only gives errors. */
final class SysfsFiles {
    private static final int MAX_BYTES = 256;

    private SysfsFiles() {}

    static List<Path> list(Path folder) throws IOException {
        List<Path> entries = new ArrayList<>();
        try (DirectoryStream<Path> listing = Files.newDirectoryStream(folder)) {
            listing.forEach(entries::add);
        } catch (DirectoryIteratorException e) {
            throw new IOException(Problem.detail(e), e);
        }
        Collections.sort(entries);
        return entries;
    }

    static String text(Path file) throws IOException {
        // Opening a pipe in a copied tree would block for ever. The kernel's own tree has none.
        if (!file.normalize().startsWith("/sys")
                && !Files.readAttributes(file, BasicFileAttributes.class).isRegularFile()) {
            throw new IOException("not a regular file");
        }
        try (InputStream in = Files.newInputStream(file)) {
            return new String(in.readNBytes(MAX_BYTES), StandardCharsets.UTF_8).strip();
        }
    }

    /** For details that a link can do without. */
    static @Nullable String optionalText(Path file) {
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
