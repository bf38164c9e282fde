package dev.efatx.node;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.TRUNCATE_EXISTING;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.efatx.api.EfatxException;
import dev.efatx.config.Binder;
import dev.efatx.config.Documents;
import dev.efatx.config.Fields;
import dev.efatx.core.FileRoots;
import dev.efatx.core.Problem;
import dev.efatx.core.Values;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** The folder that holds the state file, locked for one service. Every method blocks. */
public final class StateDir {
    private static final String FILE = "state.json";
    private static final String DRAFT = FILE + ".new";

    /** Closing any descriptor of a file drops the process's lock on it, so a second service in this JVM must not open it. */
    private static final Set<Path> HELD = ConcurrentHashMap.newKeySet();

    private final Path folder;
    private final FileChannel lock;

    private StateDir(Path folder, FileChannel lock) {
        this.folder = folder;
        this.lock = lock;
    }

    /** Makes the folder if need be, and takes it until {@link #close} or the end of the process. */
    static synchronized StateDir lock(Path named) {
        try {
            Path folder = Files.createDirectories(named).toRealPath();
            if (!HELD.contains(folder)) {
                FileChannel lock = FileChannel.open(folder.resolve("lock"), CREATE, WRITE);
                if (lock.tryLock() != null) {
                    HELD.add(folder);
                    return new StateDir(folder, lock);
                }
                lock.close();
            }
        } catch (IOException e) {
            throw Problem.INVALID.because(
                    "stateDir: cannot use " + Values.quote(named.toString()) + " as a folder: " + FileRoots.reason(e));
        }
        throw Problem.UNAVAILABLE.because("stateDir: another efatx is using " + Values.quote(named.toString())
                + ": stop it, or give each its own folder");
    }

    /** What the folder's state file holds; nothing if there is none. */
    public static Saved read(Path folder) {
        Path file = folder.resolve(FILE);
        String what = "the state file " + Values.quote(file.toString());
        int version;
        try {
            JsonObject document = Documents.json(Files.readAllBytes(file), "it");
            version = Fields.of(document).required("version", text -> (int) Values.integer(text, 1, Integer.MAX_VALUE));
            if (version <= Saved.VERSION) {
                return Binder.read(document, Saved.class);
            }
        } catch (NoSuchFileException e) {
            return Saved.NOTHING;
        } catch (IOException e) {
            throw Problem.INVALID.because("cannot read " + what + ": " + FileRoots.reason(e));
        } catch (EfatxException e) {
            throw Problem.MALFORMED.because(what + " is damaged (" + e.getMessage()
                    + "), and was left as it is: repair it, or move it away to start without it");
        }
        throw Problem.INVALID.because(what + " has version " + version + ", and this efatx reads up to " + Saved.VERSION
                + ": run a newer efatx, or move the file away to start without it");
    }

    Path folder() {
        return folder;
    }

    /** Puts the next state on the disk beside the present one. This is the step that a full disk fails. */
    void draft(Saved next) throws IOException {
        ByteBuffer bytes =
                ByteBuffer.wrap((Binder.write(next).encodePrettily() + "\n").getBytes(StandardCharsets.UTF_8));
        try (FileChannel draft = FileChannel.open(
                folder.resolve(DRAFT),
                Set.of(CREATE, WRITE, TRUNCATE_EXISTING),
                PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")))) {
            while (bytes.hasRemaining()) {
                draft.write(bytes);
            }
            draft.force(true);
        }
    }

    /** Makes the draft the state, at one stroke. */
    void commit() throws IOException {
        Files.move(folder.resolve(DRAFT), folder.resolve(FILE), StandardCopyOption.ATOMIC_MOVE);
        try (FileChannel directory = FileChannel.open(folder, READ)) {
            directory.force(true);
        }
    }

    void discardDraft() throws IOException {
        Files.deleteIfExists(folder.resolve(DRAFT));
    }

    void close() throws IOException {
        try {
            lock.close();
        } finally {
            HELD.remove(folder);
        }
    }
}
