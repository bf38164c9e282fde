package dev.efatx.tx.input;

import dev.efatx.api.SendOptions;
import dev.efatx.config.EndpointSpec;
import dev.efatx.config.Format;
import dev.efatx.config.SourceSpec;
import dev.efatx.config.StreamSpec;
import dev.efatx.core.FileRoots;
import dev.efatx.core.Problem;
import dev.efatx.core.Values;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;

/** Reads a file into an endpoint, on a thread of its own, once or over and over. */
public final class FileSource {
    private FileSource() {}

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

    static void start(Inputs inputs, SourceSpec source, Path file, FileRoots roots) {
        EndpointSpec spec = inputs.queue.spec();
        int stream = source.streamsFed(spec.streams()).getFirst();
        int payloadSize = spec.sizes().ofSource(source, stream);
        Writer writer = new Writer(inputs, null);
        if (source.loops() && source.count() == null) {
            inputs.admission.claim(stream, writer);
        }
        Upload upload = writer.begin(
                Upload.Kind.SOURCE,
                Framer.cut(spec, stream, payloadSize),
                new Upload.Pacing(source.rate(), source.pace()),
                SendOptions.DEFAULT);
        writer.intake().join();
        Thread.ofPlatform().name("efatx-file-source").daemon().start(() -> {
            long left = source.count() == null
                    ? Long.MAX_VALUE
                    : Math.min(source.count(), Long.MAX_VALUE / payloadSize) * payloadSize;
            try {
                do {
                    Path real = roots.resolve(file);
                    try (InputStream in = new FileInputStream(real.toFile())) {
                        long size = Files.size(real);
                        long wanted = Math.min(left, source.loops() ? size - size % unit(spec, source) : size);
                        long read = upload.pipe(in, wanted);
                        if ((wanted == 0 || read < wanted) && !upload.isClosed()) {
                            throw new IOException("it has been shortened, so the source has ended");
                        }
                        left -= read;
                    }
                } while (source.loops() && left > 0 && !upload.isClosed());
                upload.end();
            } catch (IOException | RuntimeException e) {
                inputs.host.execute(() -> inputs.report(
                        "source",
                        "read",
                        e instanceof IOException failure ? cannotRead(file, failure) : Problem.detail(e)));
                upload.breakOff();
            }
        });
    }

    /** A frame, a sample or a byte. Each pass takes a multiple of it, so that a loop starts on a boundary. */
    private static int unit(EndpointSpec spec, SourceSpec source) {
        StreamSpec declared =
                spec.streams().get(source.streamsFed(spec.streams()).getFirst());
        return declared == null
                ? 1
                : declared.format() instanceof Format.Video video
                        ? video.frameBytes()
                        : declared.format().groupBytes();
    }

    private static String cannotRead(Path file, IOException failure) {
        return "cannot read source.file " + Values.quote(file.toString()) + ": " + FileRoots.reason(failure);
    }
}
