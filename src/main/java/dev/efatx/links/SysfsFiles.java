package dev.efatx.links;

import dev.efatx.core.Problem;
import java.io.File;
import java.io.FileInputStream;
import java.io.FileNotFoundException;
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
        try (InputStream in = open(file)) {
            // Sysfs gives all of a file to the first read.
            byte[] bytes = new byte[MAX_BYTES];
            return new String(bytes, 0, Math.max(0, in.read(bytes)), StandardCharsets.UTF_8).strip();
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

    /**
     * This is most of what an idle service does, and java.io takes far less code to the same system calls. But it does
     * not say why it failed, nor open a name that the locale cannot spell.
     */
    private static InputStream open(Path file) throws IOException {
        String name = file.toString();
        // Opening a pipe in a copied tree would block for ever. The kernel's own tree has none.
        if ((name.startsWith("/sys/") && !name.contains("..")) || new File(name).isFile()) {
            try {
                return new FileInputStream(name);
            } catch (FileNotFoundException e) {
                // The slower way finds the file, or the reason.
            }
        }
        if (!Files.readAttributes(file, BasicFileAttributes.class).isRegularFile()) {
            throw new IOException("not a regular file");
        }
        return Files.newInputStream(file);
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
