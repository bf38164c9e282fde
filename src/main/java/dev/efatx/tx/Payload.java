package dev.efatx.tx;

import dev.efatx.api.Outcome.Status;
import dev.efatx.memory.Region;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** A payload on its way: where its bytes are, and how far it has come. A built-in source uses its own again. */
final class Payload {
    /** Whoever made a payload. */
    interface Origin {
        /** It has its outcome. */
        void settled(Payload payload);

        /** The fabric has let go of its bytes. After a lost connection this comes later than the outcome. */
        void released(Payload payload);

        /** It will fail, though earlier payloads are still to be settled. */
        default void doomed(Payload payload) {}

        /** Why its payloads that have not begun must not, if an earlier one's failure would leave a hole. */
        default @Nullable Failure abandoned() {
            return null;
        }
    }

    final Origin origin;
    final Stream stream;
    final ByteBuffer bytes;

    /** Where it starts in {@link #bytes}, and the same place as an address. */
    final int at;

    final long address;

    /** Null if it is in the queue's memory. */
    final @Nullable Region region;

    int size;
    long timestamp;
    long userData;
    boolean flush = true;

    long id;
    long acceptedAt;

    /** How many packets have been built. From the first on, only a reset can stop it. */
    int packets;

    /** The number of its last packet on this connection, once that is built. */
    long lastPacket;

    /** Set when it is known to fail, which may be before its turn to be settled. */
    @Nullable
    Failure failure;

    Status status = Status.FAILED;
    long latencyMicros;
    boolean late;

    Payload(Origin origin, Stream stream, ByteBuffer bytes, int at, long address, int size, @Nullable Region region) {
        this.origin = origin;
        this.stream = stream;
        this.bytes = bytes;
        this.at = at;
        this.address = address;
        this.size = size;
        this.region = region;
    }

    boolean hasBegun() {
        return packets > 0;
    }
}
