package dev.efatx.cluster;

import dev.efatx.core.Address;
import io.vertx.core.Completable;
import io.vertx.core.Vertx;
import io.vertx.core.shareddata.AsyncMap;
import io.vertx.core.shareddata.Counter;
import io.vertx.core.shareddata.Lock;
import io.vertx.core.spi.cluster.ClusterManager;
import io.vertx.core.spi.cluster.NodeInfo;
import io.vertx.core.spi.cluster.NodeListener;
import io.vertx.core.spi.cluster.RegistrationInfo;
import io.vertx.core.spi.cluster.RegistrationListener;
import io.vertx.core.spi.cluster.RegistrationUpdateEvent;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Tells the clustered event bus where to send, from Hazelcast's list of members alone: every node listens on the same
 * addresses, and on one with its id.
 *
 * <p>The manager of vertx-hazelcast keeps subscriptions in a distributed map instead. A node that wakes from a long
 * pause there deletes the entries of those it took for dead, which can leave a healthy node deaf for good.
 */
final class Directory implements ClusterManager {
    /** Addresses that every node listens on. */
    static final String EVENTS = "efatx.cluster.events";

    static final String GOODBYES = "efatx.cluster.goodbyes";

    /** With a node's id, the address of questions to it. */
    static final String QUESTIONS = "efatx.cluster.questions.";

    private static final int LOOKUPS = 50;
    private static final long LOOKUP_MILLIS = 100;
    private static final String NO_DATA = "nodes share no data";

    private final String id = UUID.randomUUID().toString();
    private volatile List<Peer> peers = List.of();
    private volatile @Nullable Vertx vertx;
    private volatile @Nullable NodeInfo own;
    private volatile @Nullable RegistrationListener routes;
    private volatile boolean active;

    /** This node's entry, once its bus listens. */
    Peer describe(Member self) {
        NodeInfo info = getNodeInfo();
        return new Peer(id, new Address(info.host(), info.port()), self);
    }

    /** Takes the other nodes, and corrects the routes that the bus has cached. */
    void update(List<Peer> others) {
        List<String> addresses = new ArrayList<>(List.of(EVENTS, GOODBYES));
        peers.forEach(peer -> addresses.add(QUESTIONS + peer.id()));
        peers = others;
        // One by one, since the bus ignores registrationsLost.
        RegistrationListener bus = Objects.requireNonNull(routes);
        addresses.forEach(
                address -> bus.registrationsUpdated(new RegistrationUpdateEvent(address, listeners(address))));
    }

    @Override
    public void getRegistrations(String address, Completable<List<RegistrationInfo>> result) {
        result.succeed(listeners(address));
    }

    private List<RegistrationInfo> listeners(String address) {
        boolean everyone = address.equals(EVENTS) || address.equals(GOODBYES);
        return peers.stream()
                .filter(peer -> everyone || address.equals(QUESTIONS + peer.id()))
                .map(peer -> new RegistrationInfo(peer.id(), 0, false))
                .toList();
    }

    @Override
    public void getNodeInfo(String nodeId, Completable<NodeInfo> result) {
        lookUp(nodeId, result, LOOKUPS);
    }

    /** A node may ask a question a moment before this one learns of it, and the answer must still find its way. */
    private void lookUp(String nodeId, Completable<NodeInfo> result, int tries) {
        for (Peer peer : peers) {
            if (peer.id().equals(nodeId)) {
                result.succeed(new NodeInfo(peer.bus().host(), peer.bus().port(), null));
                return;
            }
        }
        if (tries > 1 && active) {
            Objects.requireNonNull(vertx).setTimer(LOOKUP_MILLIS, _ -> lookUp(nodeId, result, tries - 1));
        } else {
            result.fail("it is not a member of the cluster");
        }
    }

    @Override
    public void init(Vertx owner) {
        vertx = owner;
    }

    @Override
    public void join(Completable<Void> result) {
        active = true;
        result.succeed();
    }

    @Override
    public void leave(Completable<Void> result) {
        active = false;
        result.succeed();
    }

    @Override
    public boolean isActive() {
        return active;
    }

    @Override
    public String getNodeId() {
        return id;
    }

    @Override
    public List<String> getNodes() {
        return Stream.concat(Stream.of(id), peers.stream().map(Peer::id)).toList();
    }

    @Override
    public void setNodeInfo(NodeInfo info, Completable<Void> result) {
        own = info;
        result.succeed();
    }

    @Override
    public NodeInfo getNodeInfo() {
        return Objects.requireNonNull(own);
    }

    @Override
    public void registrationListener(RegistrationListener listener) {
        routes = listener;
    }

    @Override
    public void addRegistration(String address, RegistrationInfo registration, Completable<Void> result) {
        result.succeed();
    }

    @Override
    public void removeRegistration(String address, RegistrationInfo registration, Completable<Void> result) {
        result.succeed();
    }

    // The rest serves Vert.x's failover and shared data, which the cluster's private Vert.x does not use.

    @Override
    public void nodeListener(NodeListener listener) {}

    @Override
    public <K, V> Map<K, V> getSyncMap(String name) {
        throw new UnsupportedOperationException(NO_DATA);
    }

    @Override
    public <K, V> void getAsyncMap(String name, Completable<AsyncMap<K, V>> result) {
        result.fail(NO_DATA);
    }

    @Override
    public void getLockWithTimeout(String name, long timeout, Completable<Lock> result) {
        result.fail(NO_DATA);
    }

    @Override
    public void getCounter(String name, Completable<Counter> result) {
        result.fail(NO_DATA);
    }
}
