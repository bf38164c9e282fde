package dev.efatx.tx;

import dev.efatx.media.Timeline;
import java.util.concurrent.TimeUnit;

/** Warns once when paced video or audio comes more slowly than its declared rate, which often means a wrong format. */
final class InputRate {
    private static final long BEHIND_NANOS = TimeUnit.SECONDS.toNanos(3);

    private final Stream stream;
    private final BodyInlet.Listener listener;
    private boolean warned;

    InputRate(Stream stream, BodyInlet.Listener listener) {
        this.stream = stream;
        this.listener = listener;
    }

    void observe(Timeline.Track track, long now) {
        if (!warned && stream.spec != null && track.isPaced() && now - track.dueAt() > BEHIND_NANOS) {
            warned = true;
            listener.warn(
                    "off-rate",
                    "stream " + stream.id
                            + " is more than 3s behind its declared rate: is the input in the declared format, and are producer and receiver keeping up?");
        }
    }
}
