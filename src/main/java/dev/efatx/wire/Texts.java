package dev.efatx.wire;

import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;

/** Text in fields of a fixed size. */
final class Texts {
    private Texts() {}

    /** The text up to the first NUL. The SDK leaves garbage after it. */
    static String terminated(ByteBuffer in, int at, int capacity) {
        int length = 0;
        while (length < capacity && in.get(at + length) != 0) {
            length++;
        }
        byte[] bytes = new byte[length];
        in.get(at, bytes);
        return new String(bytes, StandardCharsets.UTF_8);
    }
}
