package dev.efatx.tx.queue;

import dev.efatx.config.StreamSpec;
import dev.efatx.media.Baseline;
import dev.efatx.wire.ExtraData;
import org.jspecify.annotations.Nullable;

/** One of an endpoint's streams, or its raw payloads: how they are labelled, and how much of the queue they hold. */
public final class Stream {
    public final int id;
    public final @Nullable StreamSpec spec;
    public final ExtraData.@Nullable Config config;
    public final int groupBytes;

    /** The configuration goes with every so many payloads; 0 for only the first, and -1 if there is none. */
    public final int configEvery;

    /** Bytes of the queue that it holds now. */
    long held;

    private final byte[] withConfig;
    private final byte[] withoutConfig;

    public Stream(int id, @Nullable StreamSpec spec) {
        this.id = id;
        this.spec = spec;
        config = spec == null ? null : Baseline.config(spec);
        groupBytes = spec == null ? 1 : spec.format().groupBytes();
        configEvery = spec == null ? -1 : spec.configEvery();
        withConfig = spec == null ? new byte[0] : ExtraData.encode(id, config);
        withoutConfig = spec == null ? withConfig : ExtraData.encode(id, null);
    }

    /** A stream that the endpoint does not declare, with the configuration that came with its payloads, if any. */
    Stream(ExtraData.@Nullable Config config, int id) {
        this.id = id;
        this.config = config;
        spec = Baseline.parse(config);
        groupBytes = spec == null ? 1 : spec.format().groupBytes();
        configEvery = config == null ? -1 : 1;
        withConfig = ExtraData.encode(id, config);
        withoutConfig = ExtraData.encode(id, null);
    }

    public byte[] extraData(boolean config) {
        return config ? withConfig : withoutConfig;
    }
}
