package dev.efatx.tx;

import dev.efatx.memory.Region;
import io.netty.buffer.ByteBuf;
import io.vertx.core.Promise;

/**
 * One whole payload that a caller wants sent. Both promises fail if it is refused; once it is accepted, it gets an
 * outcome.
 *
 * @param chained whether it must not be sent once an earlier chained payload of the same caller has not been
 */
record Submission(
        Content content,
        int stream,
        Labels labels,
        boolean chained,
        Promise<String> accepted,
        Promise<Result> outcome) {
    /** Where the bytes are. */
    sealed interface Content {
        int size();
    }

    /** Bytes to copy into the queue. */
    record Bytes(ByteBuf buffer, int size) implements Content {}

    /** Part of a region, which is held for the payload from before it is submitted. */
    record Shared(Region region, long offset, int size) implements Content {}

    void refuse(Throwable why) {
        if (content instanceof Shared shared) {
            shared.region().endSend();
        }
        accepted.tryFail(why);
        outcome.tryFail(why);
    }
}
