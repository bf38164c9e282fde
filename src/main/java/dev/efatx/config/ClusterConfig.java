package dev.efatx.config;

import dev.efatx.core.Address;
import dev.efatx.core.Values;
import java.util.List;

/**
 * This node's name and address in a cluster, and where its other members are.
 *
 * @param listen where Hazelcast listens, which is what other nodes list as a member
 * @param busPort where the event bus listens, on the same host; 0 for any free port
 */
public record ClusterConfig(
        @Setting(reader = "name") String node,
        @Setting(reader = "reachable") Address listen,
        @Setting(max = "65535", or = "0") int busPort,
        @Setting(reader = "reachable") List<Address> members) {
    public ClusterConfig {
        if (busPort == listen.port()) {
            throw Binder.invalid("busPort", "must differ from the port of cluster.listen");
        }
    }

    static String name(String text) {
        return Values.name(text);
    }

    /** Whether the host stands for every address, as {@code 0.0.0.0} and {@code ::} do. */
    public static boolean isWildcard(String host) {
        return host.matches("[0.:]+");
    }

    static Address reachable(String text) {
        Address address = Address.parse(text);
        if (address.port() == 0 || isWildcard(address.host())) {
            throw new IllegalArgumentException(
                    "one address and port at which other nodes can reach a node, such as 10.0.0.5:5701");
        }
        return address;
    }
}
