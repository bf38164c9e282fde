package dev.efatx.wire;

import org.jspecify.annotations.Nullable;

/** What a control datagram asks. */
public enum Command {
    RESET(1),
    PING(2),
    CONNECTED(3),
    ACK(4),
    PROTOCOL_VERSION(5);

    private final int code;

    Command(int code) {
        this.code = code;
    }

    static @Nullable Command of(int code) {
        for (Command command : values()) {
            if (command.code == code) {
                return command;
            }
        }
        return null;
    }

    int code() {
        return code;
    }
}
