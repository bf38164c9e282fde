package dev.efatx.wire;

/** A CDI protocol version. */
public record Version(int version, int major, int probe) {
    /** What efatx speaks. */
    public static final Version CURRENT = new Version(2, 3, 5);

    /** What a datagram says while no version is agreed. */
    public static final Version UNAGREED = new Version(1, 0, 5);

    /** Whether datagrams have the older, longer layout. */
    public boolean isV1() {
        return version <= 1;
    }

    /** Whether the peer takes the ProtocolVersion step. */
    public boolean negotiates() {
        return probe >= 3;
    }

    /** Whether an SDK of this version runs a libfabric that a current one can talk to over EFA: SDK 3.0 and later. */
    public boolean suitsEfa() {
        return version > 2 || (version == 2 && major >= 3);
    }

    /** The version to use with a peer whose best is this one. */
    public Version agreed() {
        return version > 2 || (version == 2 && major > 3) ? CURRENT : this;
    }

    /** Why efatx cannot talk to a peer of this version. */
    public String tooOld(boolean onEfa) {
        return "the peer speaks CDI protocol " + this + ", which is too old" + (onEfa ? " for EFA" : "")
                + ": upgrade it to AWS CDI SDK 3.0 or later";
    }

    @Override
    public String toString() {
        return version + "." + major + "." + probe;
    }
}
