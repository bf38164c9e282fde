package dev.efatx.tx.queue;

import dev.efatx.api.Outcome.Status;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Where a payload stood at each destination when it got its outcome.
 *
 * @param codes two bits for each name. There is room for all: a change may add 16 before it removes as many
 */
public record Verdicts(List<String> names, long codes) {
    private static final List<String> WORDS = List.of("pending", "delivered", "sent", "failed");

    static long code(@Nullable Status status, int index) {
        return (status == null ? 0L : status == Status.DELIVERED ? 1 : status == Status.SENT ? 2 : 3) << (2 * index);
    }

    Map<String, String> byName() {
        Map<String, String> byName = new LinkedHashMap<>();
        for (int i = 0; i < names.size(); i++) {
            byName.put(names.get(i), WORDS.get((int) (codes >> (2 * i)) & 3));
        }
        return byName;
    }
}
