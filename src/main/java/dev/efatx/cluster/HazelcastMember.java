package dev.efatx.cluster;

import com.hazelcast.config.AdvancedNetworkConfig;
import com.hazelcast.config.ClassFilter;
import com.hazelcast.config.Config;
import com.hazelcast.config.JavaSerializationFilterConfig;
import com.hazelcast.config.JoinConfig;
import com.hazelcast.config.ServerSocketEndpointConfig;
import com.hazelcast.config.TcpIpConfig;
import com.hazelcast.core.Hazelcast;
import com.hazelcast.core.HazelcastInstance;
import com.hazelcast.instance.EndpointQualifier;
import com.hazelcast.spi.MemberAddressProvider;
import dev.efatx.config.ClusterConfig;
import dev.efatx.core.Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Map;
import java.util.logging.Level;
import java.util.logging.Logger;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** This node's Hazelcast member. No other class names Hazelcast, so a node on its own runs without it. */
final class HazelcastMember implements AutoCloseable {
    /** The member attribute that holds a {@link Peer}. */
    private static final String PEER = "efatx.peer";

    private static final org.slf4j.Logger LOG = LoggerFactory.getLogger(HazelcastMember.class);
    private static final int CONNECT_SECONDS = 3;

    private static final Map<String, String> PROPERTIES = Map.ofEntries(
            Map.entry("hazelcast.phone.home.enabled", "false"),
            Map.entry("hazelcast.discovery.enabled", "false"),
            Map.entry("hazelcast.socket.bind.any", "false"),
            Map.entry("hazelcast.shutdownhook.enabled", "false"),
            Map.entry("hazelcast.logging.type", "slf4j"),
            Map.entry("hazelcast.health.monitoring.level", "OFF"),
            // The defaults take a minute to miss a silent node, and five to mend a split or give up a join.
            Map.entry("hazelcast.heartbeat.interval.seconds", "1"),
            Map.entry("hazelcast.max.no.heartbeat.seconds", "10"),
            Map.entry("hazelcast.merge.first.run.delay.seconds", "3"),
            Map.entry("hazelcast.merge.next.run.delay.seconds", "3"),
            Map.entry("hazelcast.max.join.seconds", "5"),
            Map.entry("hazelcast.wait.seconds.before.join", "0"),
            // It holds no data, and the cores are for streams.
            Map.entry("hazelcast.partition.count", "7"),
            Map.entry("hazelcast.operation.thread.count", "2"),
            Map.entry("hazelcast.operation.generic.thread.count", "2"),
            Map.entry("hazelcast.io.thread.count", "1"),
            Map.entry("hazelcast.event.thread.count", "1"));

    /** Before it reads its settings, Hazelcast asks here for JVM flags that only speed up what efatx does not use. */
    private static final Logger EARLY_LOG = Logger.getLogger("com.hazelcast.instance.impl.HazelcastInstanceFactory");

    private final HazelcastInstance hazelcast;

    /** Blocks until it has joined the members that are up, or found that none is. */
    HazelcastMember(ClusterConfig cluster, InetAddress host, Peer self) {
        Config config = settings(cluster, host);
        config.getMemberAttributeConfig().setAttribute(PEER, self.encode());
        EARLY_LOG.setLevel(Level.SEVERE);
        hazelcast = join(config);
    }

    /**
     * Founding a cluster takes the vote of every member whose port is open, which a frozen one never gives. This node
     * then starts alone, and finds the others as the parts of a split cluster do.
     */
    private static HazelcastInstance join(Config config) {
        try {
            return Hazelcast.newHazelcastInstance(config);
        } catch (IllegalStateException notJoined) {
            LOG.warn("a member accepts connections but does not answer: starting alone, and looking for the others");
            TcpIpConfig others = config.getAdvancedNetworkConfig().getJoin().getTcpIpConfig();
            List<String> members = List.copyOf(others.getMembers());
            others.setMembers(List.of());
            HazelcastInstance alone = Hazelcast.newHazelcastInstance(config);
            others.setMembers(members);
            return alone;
        }
    }

    /** Made from nothing, so that no file on the class path and no {@code HZ_} variable has a say. */
    static Config settings(ClusterConfig cluster, InetAddress host) {
        Config config = new Config().setClusterName("efatx");
        PROPERTIES.forEach(config::setProperty);
        config.getMetricsConfig().setEnabled(false);
        config.getJetConfig().setEnabled(false);
        config.getSerializationConfig()
                .setJavaSerializationFilterConfig(new JavaSerializationFilterConfig()
                        .setWhitelist(new ClassFilter().addPrefixes("com.hazelcast.")));

        // The plain network settings give a port that speaks the client protocol too. Their writer spins for as long as
        // a frozen member leaves a new connection unanswered, and sends no heartbeat to the healthy ones meanwhile.
        AdvancedNetworkConfig network = config.getAdvancedNetworkConfig()
                .setEnabled(true)
                .setMemberEndpointConfig(new ServerSocketEndpointConfig()
                        .setPort(cluster.listen().port())
                        .setPortAutoIncrement(false)
                        .setReuseAddress(true)
                        .setSocketConnectTimeoutSeconds(CONNECT_SECONDS));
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

    /** The other members, oldest first, from memory. */
    List<Peer> peers() {
        return hazelcast.getCluster().getMembers().stream()
                .filter(member -> !member.localMember())
                .flatMap(member -> read(member.getAttribute(PEER)))
                .toList();
    }

    /** Hazelcast stops itself when it cannot mend a split. */
    boolean isRunning() {
        return hazelcast.getLifecycleService().isRunning();
    }

    /** Says no goodbye, which would wait on other members. */
    @Override
    public void close() {
        hazelcast.getLifecycleService().terminate();
    }

    /** Somebody else's Hazelcast may have joined. */
    private static Stream<Peer> read(@Nullable String attribute) {
        try {
            return attribute == null ? Stream.empty() : Stream.of(Peer.read(attribute));
        } catch (RuntimeException e) {
            return Stream.empty();
        }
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
