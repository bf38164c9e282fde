package dev.efatx.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import dev.efatx.core.Address;
import dev.efatx.events.Fault;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class RosterTest {
    private final List<Fault> faults = new ArrayList<>();
    private final Roster roster = new Roster("self", faults::add);

    @Test
    void aNamesakeIsReportedOnceAndWaitsUntilTheNameIsFree() {
        List<Peer> peers = List.of(peer("1", "a"), peer("2", "a"), peer("3", "self"));
        roster.update(peers);
        roster.update(peers);
        assertThat(roster.members()).hasSize(1);
        assertThat(roster.idOf("a")).isEqualTo("1");
        assertThat(faults).extracting(Fault::resource).containsExactly("nodes/a", "nodes/self");
        roster.update(peers.subList(1, 3));
        assertThat(roster.idOf("a")).isEqualTo("2");
    }

    @Test
    void onlyANodeThatGoesWithoutAGoodbyeIsAnError() {
        roster.update(List.of(peer("1", "polite"), peer("2", "dead")));
        roster.dismiss("1");
        roster.update(List.of(peer("1", "polite")));
        assertThat(roster.members()).isEmpty();
        roster.update(List.of());
        assertThat(roster.known("polite")).isNotNull();
        assertThat(faults).extracting(Fault::resource).containsExactly("nodes/dead");
    }

    private static Peer peer(String id, String name) {
        return new Peer(id, new Address("127.0.0.1", 1), new Member(name, null, "127.0.0.1:5701", Instant.EPOCH));
    }
}
