package dev.efatx.config;

import dev.efatx.core.Values;
import java.time.Duration;

/**
 * What a live endpoint sends while its producer does not.
 *
 * @param after how long a stream must have had no payload
 */
public record FallbackSpec(
        @Setting(or = "hold") Picture video,
        @Setting(min = "1ms", or = "100ms") Duration after) {
    /** What stands in for a frame. */
    public enum Picture {
        HOLD,
        BARS,
        BLACK;

        @Override
        public String toString() {
            return Values.word(this);
        }
    }
}
