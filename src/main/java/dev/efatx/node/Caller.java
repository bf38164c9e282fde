package dev.efatx.node;

/** Who asks for a change. */
public enum Caller {
    /** The configuration file, the command line or an embedder, who may name any file. */
    OWNER,
    /** An HTTP client, who may name files under {@code fileRoots} only, and whose resources are kept in the state. */
    HTTP
}
