package dev.efatx.fabric;

import java.io.Serial;
import org.jspecify.annotations.Nullable;

/** A failed call or completion, in the provider's own words and with what to check. */
public final class FabricException extends RuntimeException {
    /** The slot of an error that belongs to no operation. */
    public static final int NO_SLOT = -1;

    @Serial
    private static final long serialVersionUID = 1;

    private final String operation;
    private final String providerText;
    private final @Nullable String hint;
    private final int slot;

    public FabricException(String operation, String providerText, @Nullable String hint, int slot) {
        super(operation + ": " + providerText + (hint == null ? "" : ": " + hint), null, false, false);
        this.operation = operation;
        this.providerText = providerText;
        this.hint = hint;
        this.slot = slot;
    }

    /** What an operator should check for one of the EFA provider's own error numbers. */
    public static @Nullable String efaHint(int providerCode) {
        return switch (providerCode) {
            case 15 ->
                "the peer never answered: check that the security group allows all traffic to and from itself, then subnet and zone";
            case 13, 4124, 4126 ->
                "the peer stopped answering or never shook hands: check that it runs, and that the security group allows all traffic to and from itself";
            case 9 -> "the peer's process exited or restarted";
            case 8 -> "the peer reset the connection";
            case 10 -> "the receiver has no buffers posted";
            case 6, 11 -> "the packet is too long for the device or the receiver: lower packetSize";
            case 5 -> "a descriptor did not cover its buffer: this is a bug in efatx";
            case 1 -> "the send was flushed while the endpoint closed";
            case 4125 -> "the receiver expects zero-copy packets: set FI_EFA_USE_ZCPY_RX=0 there";
            default -> null;
        };
    }

    public String operation() {
        return operation;
    }

    public String providerText() {
        return providerText;
    }

    public @Nullable String hint() {
        return hint;
    }

    public int slot() {
        return slot;
    }
}
