package dev.efatx.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import dev.efatx.events.Fault;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

class RosterTest {
    private final List<Fault> faults = new ArrayList<>();
    private final Roster roster = new Roster("self", faults::add);

    @Test
    void aNamesakeIsReportedOnceAndWaitsUntilTheNameIsFree() {
        roster.greet("1", named("a"));
        roster.greet("2", named("a"));
        roster.greet("2", named("a"));
        roster.greet("3", named("self"));
        assertThat(roster.members()).hasSize(1);
        assertThat(roster.idOf("a")).isEqualTo("1");
        assertThat(faults).extracting(Fault::resource).containsExactly("nodes/a", "nodes/self");
        roster.dismiss("1");
        roster.greet("2", named("a"));
        assertThat(roster.idOf("a")).isEqualTo("2");
    }

    @Test
    void onlyANodeThatGoesWithoutAGoodbyeIsAnError() {
        roster.greet("1", named("polite"));
        roster.greet("2", named("dead"));
        roster.dismiss("1");
        roster.retain(Set.of());
        assertThat(roster.members()).isEmpty();
        assertThat(roster.known("polite")).isNotNull();
        assertThat(faults).extracting(Fault::resource).containsExactly("nodes/dead");
    }

    private static Member named(String name) {
        return new Member(name, null, "127.0.0.1:5701", Instant.EPOCH);
    }
}
