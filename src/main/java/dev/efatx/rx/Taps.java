package dev.efatx.rx;

import io.netty.buffer.Unpooled;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.internal.buffer.BufferInternal;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** A receiver's onlookers. */
final class Taps {
    private final List<Tap> taps = new ArrayList<>();
    private long missed;

    static Buffer copy(ByteBuffer from, int at, int size) {
        byte[] bytes = new byte[size];
        from.get(at, bytes);
        return BufferInternal.buffer(Unpooled.wrappedBuffer(bytes));
    }

    void add(Tap tap) {
        taps.add(tap);
    }

    void remove(Tap tap) {
        taps.remove(tap);
    }

    int size() {
        return taps.size();
    }

    long missed() {
        return missed;
    }

    boolean follow(int stream) {
        for (int i = 0; i < taps.size(); i++) {
            if (taps.get(i).follows(stream)) {
                return true;
            }
        }
        return false;
    }

    void offer(int stream, ByteBuffer bytes, int at, int size) {
        Buffer copy = null;
        for (Tap tap : taps) {
            if (tap.follows(stream) && tap.hasRoom(size)) {
                copy = copy == null ? copy(bytes, at, size) : copy;
                tap.payload(copy);
            } else if (tap.follows(stream)) {
                missed++;
            }
        }
    }

    void end() {
        taps.forEach(Tap::end);
        taps.clear();
    }
}
