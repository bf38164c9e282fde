package dev.efatx.config;

import java.util.List;

/** This node's name and address in a cluster, and where its other members are. */
public record ClusterConfig(String node, Address listen, List<Address> members) {
    static ClusterConfig read(Fields fields) {
        fields.only("node", "listen", "members");
        return new ClusterConfig(
                fields.required("node", Values::name),
                fields.required("listen", Address::parse),
                fields.list("members", Address::parse));
    }
}
