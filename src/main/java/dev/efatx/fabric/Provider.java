package dev.efatx.fabric;

/** The transports that efatx runs on, best first. */
public enum Provider {
    EFA("efa", 0),
    EFA_DIRECT("efa-direct", 1),
    TCP("tcp", 2),
    SOCKETS("sockets", 3),
    VERBS("verbs", 4);

    private final String label;
    private final int wireCode;

    Provider(String label, int wireCode) {
        this.label = label;
        this.wireCode = wireCode;
    }

    /** Its number in the handshake between efatx ends. */
    public int wireCode() {
        return wireCode;
    }

    /** Whether it runs on an EFA device, whose addresses are opaque; the others have IPv4 socket addresses. */
    public boolean isEfa() {
        return this == EFA || this == EFA_DIRECT;
    }

    @Override
    public String toString() {
        return label;
    }
}
