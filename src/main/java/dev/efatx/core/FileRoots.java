package dev.efatx.core;

import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;

/** Decides which files a caller may name. */
public interface FileRoots {
    /** For the configuration file, the command line and embedders, who can reach any file anyway. */
    FileRoots ANYWHERE = path -> path;

    /** The path to open. The file need not exist. Blocks. */
    Path resolve(Path path);

    /** For HTTP callers. */
    static FileRoots of(List<Path> roots) {
        return path -> {
            for (Path part : path) {
                if (part.toString().equals("..")) {
                    throw outside(path, "has '..' in it", roots);
                }
            }
            if (!path.isAbsolute()) {
                throw outside(path, "is not an absolute path", roots);
            }
            Path real = real(path);
            if (roots.stream().map(FileRoots::real).noneMatch(real::startsWith)) {
                boolean linked = roots.stream().anyMatch(root -> path.startsWith(root.toAbsolutePath()));
                throw outside(
                        path,
                        linked ? "leads out of the roots through a symbolic link" : "is outside the roots",
                        roots);
            }
            return real;
        };
    }

    /** Why a file operation failed, without the path that the JDK puts in place of a reason. */
    static String reason(IOException failure) {
        return switch (failure) {
            case NoSuchFileException _ -> "no such file or folder";
            case AccessDeniedException _ -> "permission denied";
            case FileSystemException other when other.getReason() != null -> other.getReason();
            default -> Problem.detail(failure);
        };
    }

    /** Resolves every link in the part of the path that exists, a last one that leads nowhere yet included. */
    private static Path real(Path path) {
        return real(path.toAbsolutePath(), 0);
    }

    private static Path real(Path path, int links) {
        Path parent = path.getParent();
        if (parent == null) {
            return path;
        }
        Path resolved = real(parent, links).resolve(path.getFileName()).normalize();
        if (!Files.isSymbolicLink(resolved)) {
            return resolved;
        }
        try {
            if (links > 40) {
                throw new IOException("too many levels of symbolic links");
            }
            return real(resolved.resolveSibling(Files.readSymbolicLink(resolved)), links + 1);
        } catch (IOException e) {
            throw Problem.INVALID.because("cannot resolve " + Values.quote(path.toString()) + ": " + reason(e));
        }
    }

    private static RuntimeException outside(Path path, String complaint, List<Path> roots) {
        return Problem.OUTSIDE_FILE_ROOTS.because(Values.quote(path.toString()) + " " + complaint + ": "
                + (roots.isEmpty()
                        ? "no fileRoots are configured, so HTTP callers may name no file"
                        : "HTTP callers may name files under fileRoots only, which are " + roots));
    }
}
