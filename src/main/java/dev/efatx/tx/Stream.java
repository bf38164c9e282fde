package dev.efatx.tx;

import dev.efatx.config.StreamSpec;
import dev.efatx.media.Baseline;
import dev.efatx.wire.ExtraData;
import org.jspecify.annotations.Nullable;

/** One of an endpoint's streams, or its raw payloads: how they are labelled, and how much of the queue they hold. */
final class Stream {
    final int id;
    final @Nullable StreamSpec spec;
    final int groupBytes;

    /** Bytes of the queue that it holds now. */
    long held;

    private final byte[] withConfig;
    private final byte[] withoutConfig;
    private long sentOnConnection;

    Stream(int id, @Nullable StreamSpec spec) {
        this.id = id;
        this.spec = spec;
        groupBytes = spec == null ? 1 : spec.format().groupBytes();
        withConfig = spec == null ? new byte[0] : ExtraData.encode(id, Baseline.config(spec));
        withoutConfig = spec == null ? withConfig : ExtraData.encode(id, null);
    }

    /** A new receiver has not seen the configuration. */
    void connected() {
        sentOnConnection = 0;
    }

    boolean configIsDue() {
        return spec != null
                && (sentOnConnection == 0 || (spec.configEvery() > 0 && sentOnConnection % spec.configEvery() == 0));
    }

    /** The extra data of the next payload to begin. */
    byte[] extraData() {
        return configIsDue() ? withConfig : withoutConfig;
    }

    void began() {
        sentOnConnection++;
    }
}
