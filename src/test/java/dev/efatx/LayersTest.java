package dev.efatx;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.ArchConfiguration;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import dev.efatx.core.VertxInternals;
import dev.efatx.fabric.Batch;
import dev.efatx.fabric.Channel;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LayersTest {
    /** From the top down. The root package holds {@link Efatx}. */
    private static final List<String> LAYERS = List.of(
            "dev.efatx.cli..",
            "dev.efatx",
            "dev.efatx.server..",
            "dev.efatx.cluster..",
            "dev.efatx.http..",
            "dev.efatx.node..",
            "dev.efatx.tx..",
            "dev.efatx.rx..",
            "dev.efatx.loop..",
            "dev.efatx.media..",
            "dev.efatx.links..",
            "dev.efatx.events..",
            "dev.efatx.config..",
            "dev.efatx.core..",
            "dev.efatx.wire..",
            "dev.efatx.memory..",
            "dev.efatx.fabric..",
            "dev.efatx.api..");

    private static final JavaClasses PRODUCT = ArchConfiguration.withThreadLocalScope(settings -> {
        // Reading every library that the product uses would take seconds, and names are all that the rules need.
        settings.setResolveMissingDependenciesFromClassPath(false);
        return new ClassFileImporter()
                .importUrl(Efatx.class.getProtectionDomain().getCodeSource().getLocation());
    });

    @Test
    void eachLayerUsesOnlyThoseBelowIt() {
        for (int i = 1; i < LAYERS.size(); i++) {
            noClasses()
                    .that()
                    .resideInAPackage(LAYERS.get(i))
                    .should()
                    .dependOnClassesThat()
                    .resideInAnyPackage(LAYERS.subList(0, i).toArray(String[]::new))
                    .check(PRODUCT);
        }
    }

    @ParameterizedTest
    @CsvSource({
        "tx.queue, tx.input",
        "tx.queue, tx.path",
        "tx.queue, tx",
        "tx.input, tx.path",
        "tx.input, tx",
        "tx.path, tx.input",
        "tx.path, tx",
        "rx.session, rx.output",
        "rx.session, rx",
        "rx.output, rx.session",
        "rx.output, rx"
    })
    void aRoomKnowsNeitherItsNeighbourNorWhatWiresThem(String room, String other) {
        noClasses()
                .that()
                .resideInAPackage("dev.efatx." + room)
                .should()
                .dependOnClassesThat()
                .resideInAPackage("dev.efatx." + other)
                .check(PRODUCT);
    }

    @Test
    void onlyPathsAndSessionsKnowTheFabricsChannels() {
        noClasses()
                .that()
                .resideInAnyPackage("dev.efatx.tx.input", "dev.efatx.tx.queue", "dev.efatx.rx.output")
                .should()
                .dependOnClassesThat()
                .belongToAnyOf(Channel.class, Batch.class)
                .check(PRODUCT);
    }

    @Test
    void oneClassUsesVertxsInternals() {
        noClasses()
                .that()
                .doNotBelongToAnyOf(VertxInternals.class)
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("io.vertx..impl..", "io.vertx..internal..")
                .check(PRODUCT);
    }

    @Test
    void everyClassIsInALayer() {
        assertThat(PRODUCT)
                .isNotEmpty()
                .allMatch(JavaClass.Predicates.resideInAnyPackage(LAYERS.toArray(String[]::new)));
    }

    @Test
    void onlyFabricCallsNativeCode() {
        noClasses()
                .that()
                .resideOutsideOfPackage("dev.efatx.fabric..")
                .should()
                .dependOnClassesThat()
                .resideInAPackage("java.lang.foreign..")
                .check(PRODUCT);
    }

    @Test
    void httpKnowsNothingOfPackets() {
        noClasses()
                .that()
                .resideInAPackage("dev.efatx.http..")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("dev.efatx.wire..", "dev.efatx.fabric..")
                .check(PRODUCT);
    }
}
