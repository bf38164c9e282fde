package dev.efatx.cluster;

import com.hazelcast.config.ClassFilter;
import com.hazelcast.config.Config;
import com.hazelcast.config.JavaSerializationFilterConfig;
import com.hazelcast.config.JoinConfig;
import com.hazelcast.config.NetworkConfig;
import com.hazelcast.core.Hazelcast;
import com.hazelcast.core.HazelcastInstance;
import com.hazelcast.instance.EndpointQualifier;
import com.hazelcast.spi.MemberAddressProvider;
import dev.efatx.config.Address;
import dev.efatx.config.ClusterConfig;
import io.vertx.core.spi.cluster.ClusterManager;
import io.vertx.spi.cluster.hazelcast.HazelcastClusterManager;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import java.util.logging.Level;
import java.util.logging.Logger;
import java.util.stream.Collectors;

/** This node's Hazelcast member. No other class names Hazelcast, so a node on its own runs without it. */
final class Grid implements AutoCloseable {
    /** Where Vert.x looks for a member's id. */
    private static final String ID = "__vertx.nodeId";

    private static final Map<String, String> PROPERTIES = Map.ofEntries(
            Map.entry("hazelcast.phone.home.enabled", "false"),
            Map.entry("hazelcast.discovery.enabled", "false"),
            Map.entry("hazelcast.socket.bind.any", "false"),
            Map.entry("hazelcast.shutdownhook.enabled", "false"),
            Map.entry("hazelcast.logging.type", "slf4j"),
            Map.entry("hazelcast.health.monitoring.level", "OFF"),
            Map.entry("hazelcast.slow.operation.detector.enabled", "false"),
            // The defaults take a minute to miss a silent node, and five to mend a split.
            Map.entry("hazelcast.heartbeat.interval.seconds", "1"),
            Map.entry("hazelcast.max.no.heartbeat.seconds", "10"),
            Map.entry("hazelcast.merge.first.run.delay.seconds", "3"),
            Map.entry("hazelcast.merge.next.run.delay.seconds", "3"),
            Map.entry("hazelcast.socket.connect.timeout.seconds", "3"),
            Map.entry("hazelcast.wait.seconds.before.join", "0"),
            // It holds a few addresses a node, and the cores are for streams.
            Map.entry("hazelcast.partition.count", "7"),
            Map.entry("hazelcast.operation.thread.count", "2"),
            Map.entry("hazelcast.operation.generic.thread.count", "2"),
            Map.entry("hazelcast.io.thread.count", "1"),
            Map.entry("hazelcast.event.thread.count", "1"));

    /** Before it reads its settings, Hazelcast asks here for JVM flags that only speed up what efatx does not use. */
    private static final Logger EARLY_LOG = Logger.getLogger("com.hazelcast.instance.impl.HazelcastInstanceFactory");

    private final String id = UUID.randomUUID().toString();
    private final HazelcastInstance hazelcast;

    /** Blocks until it has joined the members that are up, or found that none is. */
    Grid(ClusterConfig cluster, InetAddress host) {
        Config config = settings(cluster, host);
        config.getMemberAttributeConfig().setAttribute(ID, id);
        EARLY_LOG.setLevel(Level.SEVERE);
        hazelcast = Hazelcast.newHazelcastInstance(config);
    }

    /** Made from nothing, so that no file on the class path and no {@code HZ_} variable has a say. */
    static Config settings(ClusterConfig cluster, InetAddress host) {
        Config config = new Config().setClusterName("efatx");
        PROPERTIES.forEach(config::setProperty);
        config.getMetricsConfig().setEnabled(false);
        config.getJetConfig().setEnabled(false);
        config.getMultiMapConfig("__vertx.subs").setBackupCount(1).setValueCollectionType("SET");
        config.getSerializationConfig()
                .setJavaSerializationFilterConfig(
                        new JavaSerializationFilterConfig().setWhitelist(new ClassFilter().addPrefixes("io.vertx.")));

        NetworkConfig network = config.getNetworkConfig()
                .setPort(cluster.listen().port())
                .setPortAutoIncrement(false)
                .setReuseAddress(true);
        network.getMemberAddressProviderConfig()
                .setEnabled(true)
                .setImplementation(new OneAddress(
                        new InetSocketAddress(host, cluster.listen().port())));

        JoinConfig join = network.getJoin();
        join.getAutoDetectionConfig().setEnabled(false);
        join.getMulticastConfig().setEnabled(false);
        join.getAwsConfig().setEnabled(false);
        join.getAzureConfig().setEnabled(false);
        join.getGcpConfig().setEnabled(false);
        join.getKubernetesConfig().setEnabled(false);
        join.getEurekaConfig().setEnabled(false);
        join.getTcpIpConfig()
                .setEnabled(true)
                .setMembers(cluster.members().stream().map(Address::toString).toList());
        return config;
    }

    String id() {
        return id;
    }

    ClusterManager manager() {
        return new HazelcastClusterManager(hazelcast);
    }

    /** The ids of the members, from memory. */
    Set<String> ids() {
        return !isRunning()
                ? Set.of()
                : hazelcast.getCluster().getMembers().stream()
                        .map(member -> member.getAttribute(ID))
                        .filter(Objects::nonNull)
                        .collect(Collectors.toSet());
    }

    /** Hazelcast stops itself when it cannot mend a split. */
    boolean isRunning() {
        return hazelcast.getLifecycleService().isRunning();
    }

    /** Does not hand its data over, which waits on other members: each of them registers its addresses anew. */
    @Override
    public void close() {
        hazelcast.getLifecycleService().terminate();
    }

    /** Left to itself, Hazelcast picks among the host's interfaces. */
    private record OneAddress(InetSocketAddress address) implements MemberAddressProvider {
        @Override
        public InetSocketAddress getBindAddress() {
            return address;
        }

        @Override
        public InetSocketAddress getBindAddress(EndpointQualifier qualifier) {
            return address;
        }

        @Override
        public InetSocketAddress getPublicAddress() {
            return address;
        }

        @Override
        public InetSocketAddress getPublicAddress(EndpointQualifier qualifier) {
            return address;
        }
    }
}
