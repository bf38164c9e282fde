package dev.efatx.cluster;

import dev.efatx.core.Problem;
import dev.efatx.core.Values;
import dev.efatx.events.Fault;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SequencedMap;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The other nodes that are here, by id, and those that have gone, by name. Any thread may call this. */
final class Roster {
    private static final Logger LOG = LoggerFactory.getLogger(Roster.class);

    /** Where names are never used twice, as in an autoscaling group, the list would grow for ever. */
    private static final int MAX_GONE = 1024;

    private record Gone(Member member, String how) {}

    private final String self;
    private final Consumer<Fault> faults;
    private final Map<String, Member> here = new HashMap<>();
    private final SequencedMap<String, Gone> gone = new LinkedHashMap<>();
    private final Set<String> namesakes = new HashSet<>();
    private final Set<String> dismissed = new HashSet<>();

    Roster(String self, Consumer<Fault> faults) {
        this.self = self;
        this.faults = faults;
    }

    /** Takes the members, oldest first. One whose name is taken is left out until the name is free. */
    synchronized void update(List<Peer> peers) {
        Set<String> ids = peers.stream().map(Peer::id).collect(Collectors.toSet());
        namesakes.retainAll(ids);
        dismissed.retainAll(ids);
        Map.copyOf(here).forEach((id, member) -> {
            if (!ids.contains(id)) {
                here.remove(id);
                remember(member, "lost");
                report(
                        member,
                        Problem.UNAVAILABLE,
                        "watch",
                        "is lost: it has died, or the cluster's network does not reach it");
            }
        });
        for (Peer peer : peers) {
            if (!here.containsKey(peer.id()) && !dismissed.contains(peer.id())) {
                admit(peer.id(), peer.member());
            }
        }
    }

    /** Takes the goodbye of a node that is shutting down. Hazelcast lists it a little longer. */
    synchronized void dismiss(String id) {
        Member member = here.remove(id);
        if (member != null) {
            dismissed.add(id);
            remember(member, "left");
            LOG.info("node {} has left", member.name());
        }
    }

    /** Those that have gone, each with {@code left} after a goodbye, or else {@code lost}. */
    synchronized Map<Member, String> gone() {
        return gone.values().stream()
                .collect(Collectors.toMap(Gone::member, Gone::how, (first, _) -> first, LinkedHashMap::new));
    }

    synchronized List<Member> members() {
        return List.copyOf(here.values());
    }

    synchronized @Nullable Member byId(String id) {
        return here.get(id);
    }

    /** Null unless the node is here. */
    synchronized @Nullable String idOf(String name) {
        return here.entrySet().stream()
                .filter(entry -> entry.getValue().name().equals(name))
                .map(Map.Entry::getKey)
                .findFirst()
                .orElse(null);
    }

    /** A node that is here or has gone; null for one that was never seen. */
    synchronized @Nullable Member known(String name) {
        String id = idOf(name);
        return id != null
                ? here.get(id)
                : gone.containsKey(name) ? gone.get(name).member() : null;
    }

    private void admit(String id, Member member) {
        if (!member.name().equals(self) && idOf(member.name()) == null) {
            here.put(id, member);
            gone.remove(member.name());
            LOG.info("node {} has joined", member.name());
        } else if (namesakes.add(id)) {
            report(
                    member,
                    Problem.INVALID,
                    "join",
                    "is ignored, because another node has that name: give each its own cluster.node");
        }
    }

    private void remember(Member member, String how) {
        gone.putLast(member.name(), new Gone(member, how));
        if (gone.size() > MAX_GONE) {
            gone.pollFirstEntry();
        }
    }

    private void report(Member member, Problem problem, String operation, String what) {
        faults.accept(new Fault(
                "nodes/" + member.name(),
                problem.code(),
                operation,
                "node " + Values.quote(member.name()) + " at " + member.listen() + " " + what));
    }
}
