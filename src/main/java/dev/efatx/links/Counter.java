package dev.efatx.links;

import io.vertx.core.json.JsonObject;
import java.math.BigInteger;
import java.util.Set;

/**
 * One counter's reading. What is known about names only describes a counter; it never decides what is read.
 *
 * @param value the file's own number, of up to 64 unsigned bits
 */
public record Counter(CounterKey key, BigInteger value) {
    private static final Set<String> IN_WORDS =
            Set.of("port_xmit_data", "port_rcv_data", "port_xmit_data_64", "port_rcv_data_64");
    private static final Set<String> GAUGES =
            Set.of("conntrack_allowance_available", "ena_srd_mode", "ena_srd_resource_utilization");
    private static final BigInteger WORD_BYTES = BigInteger.valueOf(4);

    /** Whether it is stuck at its ceiling, where it can show no further change. */
    public boolean saturated() {
        int bits = value.bitLength();
        boolean allOnes = value.bitCount() == bits;
        return allOnes && (bits == Long.SIZE || (key.group().equals("counters") && bits == infinibandBits()));
    }

    /** Whether it is a level that also falls, as some of bnxt_re's and ENA's are. */
    public boolean isLevel() {
        return key.name().startsWith("active_") || key.name().startsWith("watermark_") || GAUGES.contains(key.name());
    }

    public boolean countsData() {
        return IN_WORDS.contains(key.name())
                || key.name().endsWith("_bytes")
                || key.name().endsWith("Octets");
    }

    /** The value of a counter that {@link #countsData}, in bytes. InfiniBand counts 4-byte words at any link width. */
    public BigInteger bytes() {
        return IN_WORDS.contains(key.name()) ? value.multiply(WORD_BYTES) : value;
    }

    JsonObject toJson() {
        JsonObject json = key.toJson().put("value", number(value));
        return saturated() ? json.put("saturated", true) : json;
    }

    /** A Long where it fits, which is what consumers on the bus expect of a JSON number. */
    static Number number(BigInteger value) {
        return value.bitLength() < Long.SIZE ? Long.valueOf(value.longValue()) : value;
    }

    /** The width that the InfiniBand specification gives it. Data and packets have 32 bits unless extended. */
    private int infinibandBits() {
        return switch (key.name()) {
            case "local_link_integrity_errors", "excessive_buffer_overrun_errors" -> 4;
            case "link_downed", "link_error_recovery", "port_rcv_constraint_errors", "port_xmit_constraint_errors" -> 8;
            case "symbol_error", "VL15_dropped" -> 16;
            case String name when name.endsWith("_errors") || name.endsWith("_discards") -> 16;
            default -> 32;
        };
    }
}
