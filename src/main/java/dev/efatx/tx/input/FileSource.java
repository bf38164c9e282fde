package dev.efatx.tx.input;

import dev.efatx.api.SendOptions;
import dev.efatx.config.EndpointSpec;
import dev.efatx.config.SourceSpec;
import dev.efatx.config.StreamSpec;
import dev.efatx.core.FileRoots;
import dev.efatx.core.Problem;
import dev.efatx.core.Values;
import dev.efatx.media.Repacker;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** Reads a file into an endpoint, on a thread of its own, once or over and over. */
public final class FileSource {
    private final Inputs inputs;
    private final SourceSpec source;
    private final Path file;
    private final FileRoots roots;
    private final EndpointSpec spec;
    private final Writer writer;
    private volatile boolean stopped;
    private final List<Claim> claims = new CopyOnWriteArrayList<>();

    FileSource(Inputs inputs, SourceSpec source, Path file, FileRoots roots) {
        this.inputs = inputs;
        this.source = source;
        this.file = file;
        this.roots = roots;
        spec = inputs.queue.spec();
        writer = new Writer(inputs, null);
    }

    /** Refuses a source whose file cannot be one. Blocks. */
    public static void check(EndpointSpec spec, FileRoots roots) {
        SourceSpec source = spec.source();
        if (source == null || source.file() == null) {
            return;
        }
        try {
            Path real = roots.resolve(source.file());
            BasicFileAttributes attributes = Files.readAttributes(real, BasicFileAttributes.class);
            if (!attributes.isRegularFile() || !Files.isReadable(real)) {
                throw new IOException("it is not a regular file that may be read");
            }
            if (attributes.size() < unit(spec, source)) {
                throw new IOException(
                        "it has " + attributes.size() + " bytes, and one payload needs " + unit(spec, source));
            }
        } catch (IOException e) {
            throw Problem.INVALID.because(cannotRead(source.file(), e));
        }
    }

    void start() {
        Framing framing = framing(spec, source);
        Claim own = inputs.admission.claim(
                framing.streams(),
                framing.exclusive() && source.loops() && source.count() == null,
                Claim.WhenBusy.REFUSE);
        claims.add(own);
        own.ofSource = true;
        Upload first = begin(framing, own);
        writer.intake().join();
        Thread.ofPlatform().name("efatx-file-source").daemon().start(() -> read(first, framing));
    }

    void stop() {
        synchronized (inputs.admission) {
            stopped = true;
            claims.forEach(inputs::release);
        }
        writer.intake().abort(Problem.STOPPED.because("the source was stopped"));
    }

    private Upload begin(Framing framing, Claim own) {
        return writer.begin(
                Upload.Kind.SOURCE, framing, own, new Upload.Pacing(source.rate(), source.pace()), SendOptions.DEFAULT);
    }

    private void read(Upload first, Framing framing) {
        Upload upload = first;
        int unit = unit(spec, source);
        long payload = Math.max(1, (long) framing.largest() / payloadUnit(spec, framing) * unit);
        long left =
                source.count() == null ? Long.MAX_VALUE : Math.min(source.count(), Long.MAX_VALUE / payload) * payload;
        try {
            while (true) {
                Path real = roots.resolve(file);
                try (InputStream in = new FileInputStream(real.toFile())) {
                    long size = Files.size(real);
                    long wanted = Math.min(left, source.loops() ? size - size % unit : size);
                    long read = upload.pipe(in, wanted);
                    if ((wanted == 0 || read < wanted) && !upload.isClosed()) {
                        throw new IOException("it has been shortened, so the source has ended");
                    }
                    left -= read;
                }
                if (!source.loops() || left == 0 || upload.isClosed() || stopped) {
                    break;
                }
                if (framing.format().isContainer()) {
                    upload = again(upload);
                }
            }
            upload.end();
        } catch (IOException | RuntimeException e) {
            if (!stopped) {
                inputs.host.execute(() -> inputs.report(
                        "source",
                        "read",
                        e instanceof IOException failure ? cannotRead(file, failure) : Problem.detail(e)));
            }
            upload.breakOff(Problem.STOPPED.because("the source has ended"));
        }
    }

    /** Each pass through a container is an upload of its own, which follows the last without a gap. */
    private Upload again(Upload last) throws IOException {
        Framing framing = framing(spec, source);
        Claim next;
        // A patch holds this lock too, so it finds the claim marked, and a stop finds it to release.
        synchronized (inputs.admission) {
            if (stopped) {
                return last;
            }
            next = inputs.admission.claim(framing.streams(), framing.exclusive(), Claim.WhenBusy.WAIT);
            next.ofSource = true;
            claims.removeIf(old -> !inputs.admission.claims().contains(old));
            claims.add(next);
        }
        last.end();
        boolean sent = last.accepted().map(true).otherwise(false).await() && last.payloads() > 0;
        if (!sent || stopped) {
            inputs.release(next);
            if (last.error() != null) {
                stopped = true;
            }
            throw new IOException("it has no payload");
        }
        return begin(framing, next);
    }

    private static Framing framing(EndpointSpec spec, SourceSpec source) {
        boolean whole = source.fileFormat().isContainer();
        return Framing.of(
                spec,
                source.fileFormat(),
                source.stream(),
                whole
                        ? source.payloadSize()
                        : (Integer) spec.sizes()
                                .ofSource(
                                        source,
                                        source.streamsFed(spec.streams()).getFirst()));
    }

    /** A frame, a sample or a byte of the file. Each pass takes a multiple of it, so that a loop starts on a boundary. */
    private static int unit(EndpointSpec spec, SourceSpec source) {
        Framing framing = framing(spec, source);
        Repacker repacker = framing.format().isContainer()
                ? null
                : Repacker.of(
                        framing.format(), spec.streams().get(framing.streams().getFirst()));
        return repacker == null ? payloadUnit(spec, framing) : repacker.externalSize(payloadUnit(spec, framing));
    }

    private static int payloadUnit(EndpointSpec spec, Framing framing) {
        StreamSpec declared = framing.format().isContainer()
                ? null
                : spec.streams().get(framing.streams().getFirst());
        return declared == null
                ? 1
                : declared.video() != null
                        ? declared.usualSize()
                        : declared.format().groupBytes();
    }

    private static String cannotRead(Path file, IOException failure) {
        return "cannot read source.file " + Values.quote(file.toString()) + ": " + FileRoots.reason(failure);
    }
}
