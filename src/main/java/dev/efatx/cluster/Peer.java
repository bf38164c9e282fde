package dev.efatx.cluster;

import dev.efatx.core.Address;
import io.vertx.core.json.JsonObject;
import java.util.Objects;

/**
 * A node's entry in Hazelcast's list of members.
 *
 * @param id new each time that the node joins
 * @param bus where its event bus listens
 */
record Peer(String id, Address bus, Member member) {
    static Peer read(String text) {
        JsonObject json = new JsonObject(text);
        return new Peer(
                Objects.requireNonNull(json.getString("id"), "id"),
                new Address(Objects.requireNonNull(json.getString("busHost"), "busHost"), json.getInteger("busPort")),
                Member.read(json));
    }

    String encode() {
        return member.toJson()
                .put("id", id)
                .put("busHost", bus.host())
                .put("busPort", bus.port())
                .encode();
    }
}
