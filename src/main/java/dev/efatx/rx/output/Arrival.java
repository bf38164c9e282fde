package dev.efatx.rx.output;

import dev.efatx.core.PayloadInfo;
import org.jspecify.annotations.Nullable;

/** A whole, checked payload in the receiver's buffer. */
final class Arrival {
    final Feed feed;
    final PayloadInfo info;
    final int offset;
    final int size;

    /** Lossless outputs that have yet to write it, and lossy ones. */
    int writers;

    int readers;

    /** Whether it still counts against {@code bufferSize}, for want of its verdict. */
    boolean pending = true;

    boolean skipped;

    /** Whether the receiver's own output leaves it out. */
    boolean filtered;

    @Nullable
    String error;

    Arrival(Feed feed, PayloadInfo info, int offset, int size) {
        this.feed = feed;
        this.info = info;
        this.offset = offset;
        this.size = size;
    }
}
