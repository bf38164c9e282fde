package dev.efatx.tx.queue;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Where a payload stood at each destination when it got its outcome.
 *
 * @param codes two bits for each name. There is room for all: a change may add 16 before it removes as many
 */
public record Verdicts(List<String> names, long codes) {
    private static final List<String> WORDS = List.of("pending", "delivered", "sent", "failed");

    static final byte PENDING = 0;
    static final byte DELIVERED = 1;
    static final byte SENT = 2;
    static final byte FAILED = 3;

    Map<String, String> byName() {
        Map<String, String> byName = new LinkedHashMap<>();
        for (int i = 0; i < names.size(); i++) {
            byName.put(names.get(i), WORDS.get((int) (codes >> (2 * i)) & 3));
        }
        return byName;
    }
}
