package dev.efatx.memory;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Makes regions, with one mapping for each file. Its methods block. */
public final class Regions {
    private final Map<Object, MappedFile> files = new HashMap<>();

    /**
     * Maps part of a file.
     *
     * @param path with its links resolved
     * @param length null for the rest of the file
     * @throws IndexOutOfBoundsException if the file does not hold that part
     */
    public synchronized Region open(String name, Path path, long offset, @Nullable Long length, @Nullable String tag)
            throws IOException {
        BasicFileAttributes attributes =
                Files.readAttributes(path, BasicFileAttributes.class, LinkOption.NOFOLLOW_LINKS);
        if (!attributes.isRegularFile()) {
            throw new IOException("it is not a regular file");
        }
        long rest = attributes.size() - offset;
        long wanted = length == null ? rest : length;
        if (offset < 0 || wanted <= 0 || wanted > rest) {
            throw new IndexOutOfBoundsException("offset " + offset + (length == null ? "" : " and length " + length)
                    + " reach past the end of the file, which has " + attributes.size() + " bytes");
        }
        files.values().removeIf(file -> !file.isHeld());
        MappedFile file = files.get(attributes.fileKey());
        if (file == null || file.mappedLength() < offset + wanted || !file.retain()) {
            file = new MappedFile(path);
            files.put(attributes.fileKey(), file);
        }
        return new Region(name, file, offset, wanted, tag);
    }

    /** Refuses new sends. Those under way keep the memory until they end. */
    public void delete(Region region) {
        region.delete();
    }
}
