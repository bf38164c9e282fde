package dev.efatx.wire;

import dev.efatx.fabric.Provider;
import dev.efatx.wire.Message.Accept;
import dev.efatx.wire.Message.Choice;
import dev.efatx.wire.Message.Demand;
import dev.efatx.wire.Message.Goodbye;
import dev.efatx.wire.Message.Hello;
import dev.efatx.wire.Message.Reason;
import dev.efatx.wire.Message.Status;
import dev.efatx.wire.Message.Welcome;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.EnumSet;
import java.util.Set;
import java.util.zip.CRC32;
import org.jspecify.annotations.Nullable;

/**
 * The block by which efatx ends know each other, in bytes that the SDK ignores and fills with garbage; hence a mark
 * and a CRC of its own. A later version may only add kinds, and fields after a message's last.
 *
 * @param transmitter the same for all of an endpoint's connections
 * @param epoch rises with each of them
 */
public record Extension(long transmitter, int epoch, Message message) {
    private static final int MARK = 0x58544645; // "EFTX"
    private static final byte VERSION = 1;
    private static final int MAX_TEXT = 96;

    private static final int HELLO = 1;
    private static final int WELCOME = 2;
    private static final int CHOICE = 3;
    private static final int ACCEPT = 4;
    private static final int DEMAND = 5;
    private static final int STATUS = 6;
    private static final int GOODBYE = 7;

    /** The same connection, saying something else. */
    public Extension with(Message other) {
        return new Extension(transmitter, epoch, other);
    }

    public boolean sameConnection(@Nullable Extension other) {
        return other != null && transmitter == other.transmitter && epoch == other.epoch;
    }

    static @Nullable Extension decode(ByteBuffer in) {
        if (in.getInt() != MARK || in.getInt(in.limit() - Integer.BYTES) != crc(in) || in.get() < VERSION) {
            return null;
        }
        long transmitter = in.getLong();
        int epoch = in.getInt();
        Message message = switch (in.get()) {
            case HELLO -> new Hello();
            case WELCOME -> new Welcome(providers(in.getInt()), in.getInt());
            case CHOICE -> choice(in);
            case ACCEPT -> new Accept(in.getInt(), in.getInt(), in.getInt());
            case DEMAND -> new Demand(in.getLong(), in.getLong(), in.getLong(), in.get() != 0);
            case STATUS ->
                new Status(in.getInt(), in.getLong(), in.getLong(), in.getLong(), in.get() != 0, in.get() != 0);
            case GOODBYE ->
                new Goodbye(
                        Reason.of(in.get()), in.getInt(), in.getLong(), Texts.terminated(in, in.position(), MAX_TEXT));
            default -> null;
        };
        return message == null ? null : new Extension(transmitter, epoch, message);
    }

    void encode(ByteBuffer out) {
        out.putInt(MARK).put(VERSION).putLong(transmitter).putInt(epoch);
        switch (message) {
            case Hello _ -> out.put((byte) HELLO);
            case Welcome m ->
                out.put((byte) WELCOME).putInt(mask(m.providers())).putInt(m.maxPayloadSize());
            case Choice m ->
                out.put((byte) CHOICE)
                        .putInt(mask(Set.of(m.provider())))
                        .putInt(m.packetSize())
                        .put(flag(m.checksum()))
                        .putInt(m.peerTimeoutMillis());
            case Accept m ->
                out.put((byte) ACCEPT).putInt(m.packetSize()).putInt(m.token()).putInt(m.peerTimeoutMillis());
            case Demand m ->
                out.put((byte) DEMAND)
                        .putLong(m.wanted())
                        .putLong(m.seen())
                        .putLong(m.returned())
                        .put(flag(m.busy()));
            case Status m ->
                out.put((byte) STATUS)
                        .putInt(m.token())
                        .putLong(m.delivered())
                        .putLong(m.granted())
                        .putLong(m.progress())
                        .put(flag(m.reclaim()))
                        .put(flag(m.reading()));
            case Goodbye m -> {
                byte[] text = m.text().getBytes(StandardCharsets.UTF_8);
                out.put((byte) GOODBYE)
                        .put((byte) m.reason().code())
                        .putInt(m.token())
                        .putLong(m.delivered())
                        .put(text, 0, Math.min(text.length, MAX_TEXT));
            }
        }
        out.putInt(out.limit() - Integer.BYTES, crc(out));
    }

    private static @Nullable Choice choice(ByteBuffer in) {
        Set<Provider> chosen = providers(in.getInt());
        if (chosen.size() != 1) {
            return null;
        }
        return new Choice(chosen.iterator().next(), in.getInt(), in.get() != 0, in.getInt());
    }

    private static byte flag(boolean value) {
        return (byte) (value ? 1 : 0);
    }

    private static int mask(Set<Provider> providers) {
        return providers.stream().mapToInt(provider -> 1 << provider.wireCode()).sum();
    }

    private static Set<Provider> providers(int mask) {
        Set<Provider> providers = EnumSet.allOf(Provider.class);
        providers.removeIf(provider -> (mask & (1 << provider.wireCode())) == 0);
        return providers;
    }

    private static int crc(ByteBuffer field) {
        CRC32 crc = new CRC32();
        crc.update(field.slice(0, field.limit() - Integer.BYTES));
        return (int) crc.getValue();
    }
}
