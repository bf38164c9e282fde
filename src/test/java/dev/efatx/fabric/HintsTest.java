package dev.efatx.fabric;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** What is asked of libfabric, read back from the struct that the glue is given. */
class HintsTest {
    private static final int[] VERSIONS = {
        Hints.version(1, 17),
        Hints.version(1, 18),
        Hints.version(1, 22),
        Hints.version(2, 1),
        Hints.version(2, 6),
        Hints.version(2, 7)
    };

    private final Arena arena = Arena.ofAuto();

    @ParameterizedTest
    @EnumSource
    void noVersionIsOfferedAPrefixAndAllAreAskedForTheSameSemantics(Provider provider) {
        for (int version : VERSIONS) {
            MemorySegment request = request(provider, version);
            assertThat(number(request, "mode") & ~flags("FI_CONTEXT", "FI_CONTEXT2"))
                    .as("modes beside a context, such as FI_MSG_PREFIX")
                    .isZero();
            assertThat(number(request, "caps")).isEqualTo(flags("FI_MSG"));
            assertThat(number(request, "op_flags")).isEqualTo(flags("FI_TRANSMIT_COMPLETE", "FI_COMPLETION"));
            assertThat(number(request, "mr_mode"))
                    .isEqualTo(flags("FI_MR_LOCAL", "FI_MR_ALLOCATED", "FI_MR_VIRT_ADDR", "FI_MR_PROV_KEY"));
        }
    }

    @ParameterizedTest
    @CsvSource({"EFA, efa, false", "EFA_DIRECT, efa-direct, true"})
    void anEfaFabricIsAlwaysNamedAndNeverBoundToAnIpAddress(Provider provider, String fabric, boolean context2) {
        for (int version : VERSIONS) {
            MemorySegment request = request(provider, version);
            assertThat(text(request, "provider")).isEqualTo("efa");
            assertThat(text(request, "fabric")).isEqualTo(fabric);
            assertThat((number(request, "mode") & flags("FI_CONTEXT2")) != 0).isEqualTo(context2);
            assertThat(number(request, "node")).isZero();
            assertThat(number(request, "service")).isZero();
            assertThat(number(request, "addr_format")).isEqualTo(flags("FI_FORMAT_UNSPEC"));
        }
    }

    @ParameterizedTest
    @CsvSource({"1, 17, net, EFX_WAIT_SET", "1, 18, tcp, EFX_WAIT_QUEUE", "2, 6, tcp, EFX_WAIT_QUEUE"})
    void tcpIsNeverTheOneLayeredUnderRxm(int major, int minor, String name, String wait) {
        MemorySegment request = request(Provider.TCP, Hints.version(major, minor));
        assertThat(text(request, "provider")).isEqualTo(name);
        assertThat(text(request, "node")).isEqualTo("127.0.0.1");
        assertThat(text(request, "service")).isEqualTo("2001");
        assertThat(Hints.of(Provider.TCP, Hints.version(major, minor)).waitKind(true))
                .isEqualTo(flags(wait));
    }

    @ParameterizedTest
    @CsvSource({
        "EFA, 1, 17, false",
        "EFA, 1, 22, false",
        "EFA, 2, 6, false",
        "EFA, 2, 7, true",
        "EFA_DIRECT, 2, 1, true",
        "TCP, 1, 17, true"
    })
    void fiMoreIsOffOnEfaUpTo26(Provider provider, int major, int minor, boolean safe) {
        assertThat(offer(provider, Hints.version(major, minor), Integer.MAX_VALUE)
                        .moreIsSafe())
                .isEqualTo(safe);
    }

    @Test
    void anEfaPacketFitsTheMtuWithItsHeadersAndTheWindowStaysBelowTheQueue() {
        Offer efa = offer(Provider.EFA, Hints.version(2, 6), Integer.MAX_VALUE);
        assertThat(efa.maxPacketSize()).isBetween(8192, 8928 - 64);
        assertThat(efa.bestPacketSize()).isEqualTo(efa.maxPacketSize());
        assertThat(efa.cdiPacketSize()).isLessThan(efa.maxPacketSize());
        assertThat(efa.sendQueue()).isLessThan(4096);
        assertThat(efa.pinsMemory()).isTrue();
        assertThat(efa.link()).isEqualTo("rdmap0s6");
        assertThat(offer(Provider.EFA_DIRECT, Hints.version(2, 6), 8900).maxPacketSize())
                .isEqualTo(8900);
    }

    @Test
    void efaIsNeverAskedForTheWaitDescriptorThatDoesNotFire() {
        for (int version : VERSIONS) {
            assertThat(Hints.of(Provider.EFA, version).waitKind(true)).isEqualTo(flags("EFX_WAIT_NONE"));
        }
    }

    private static Offer offer(Provider provider, int version, int maxMessage) {
        return Hints.of(provider, version).offer("rdmap0s6-rdm", 4096, 8192, 256, maxMessage, 8928, false);
    }

    private MemorySegment request(Provider provider, int version) {
        return Hints.of(provider, version).request(arena, null, "127.0.0.1", 2001);
    }

    private static long flags(String... names) {
        long all = 0;
        for (String name : names) {
            all |= Glue.constant(name);
        }
        return all;
    }

    private static long number(MemorySegment request, String field) {
        return request.get(ValueLayout.JAVA_LONG, Glue.constant("request." + field));
    }

    private static String text(MemorySegment request, String field) {
        assertThat(number(request, field)).as(field).isNotZero();
        return MemorySegment.ofAddress(number(request, field)).reinterpret(256).getString(0);
    }
}
