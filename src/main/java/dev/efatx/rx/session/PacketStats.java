package dev.efatx.rx.session;

import io.vertx.core.json.JsonObject;

/** A receiver's packets, and those packets and datagrams that it dropped. */
public final class PacketStats {
    public long datagrams;

    long packets;
    long duplicate;
    long stale;
    long malformed;

    public JsonObject toJson() {
        return JsonObject.of(
                "packets",
                packets,
                "dropped",
                JsonObject.of("duplicate", duplicate, "stale", stale, "malformed", malformed, "datagram", datagrams));
    }
}
