package dev.efatx.process;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;

import dev.efatx.fabric.Fabric;
import dev.efatx.fabric.Libfabric;
import dev.efatx.fabric.Provider;
import dev.efatx.testing.Program;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;

/** Libraries that libfabric loads like to take over signals that the JVM needs. */
class SignalHandlersTest {
    @Test
    void aJvmThatHasOpenedLibfabricKeepsItsHandlersSurvivesNullChecksAndStopsOnSigterm() {
        // -Xbatch makes the hot method wait for its compilation.
        try (Program child = Program.start(Map.of(), Program.javaCommand(List.of("-Xbatch"), Child.class.getName()))) {
            child.awaitOutput("caught 3 of 3");
            assertThat(child.awaitOutput("after (.*)").group(1))
                    .isEqualTo(child.awaitOutput("before (.*)").group(1));
            child.signal("TERM");
            assertThat(child.exitStatus()).isEqualTo(128 + 15);
            assertThat(child.out()).contains("the shutdown hook ran");
        }
    }

    /** An embedder's JVM: it has no launcher to set its environment. */
    static final class Child {
        private Child() {}

        public static void main(String[] arguments) throws Throwable {
            Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("the shutdown hook ran")));
            System.out.println("before " + handlers());
            for (Provider provider : List.of(Provider.TCP, Provider.SOCKETS)) {
                Libfabric.instance().open(new Fabric.Request(provider, null, "127.0.0.1", 0, 8, 0, true));
            }
            System.out.println("after " + handlers());

            int[][] arrays = {new int[1], null};
            int caught = 0;
            for (int i = 1; i <= 300_000; i++) {
                try {
                    length(arrays[i % 100_000 == 0 ? 1 : 0]);
                } catch (NullPointerException e) {
                    caught++;
                }
            }
            System.out.println("caught " + caught + " of 3");
            System.in.read();
        }

        /** Compiled, this has no test for null: it faults, and the JVM's SIGSEGV handler throws. */
        private static int length(int[] array) {
            return array.length;
        }

        private static Map<Integer, Long> handlers() throws Throwable {
            Linker linker = Linker.nativeLinker();
            MethodHandle sigaction = linker.downcallHandle(
                    linker.defaultLookup().findOrThrow("sigaction"),
                    FunctionDescriptor.of(JAVA_INT, JAVA_INT, ADDRESS, ADDRESS));
            Map<Integer, Long> handlers = new TreeMap<>();
            // The handler is the first field of struct sigaction, which is smaller than this.
            MemorySegment action = Arena.ofAuto().allocate(512, Long.BYTES);
            for (int signal = 1; signal < 32; signal++) {
                if ((int) sigaction.invokeExact(signal, MemorySegment.NULL, action) != 0) {
                    throw new IllegalStateException("cannot read the handler of signal " + signal);
                }
                handlers.put(signal, action.get(JAVA_LONG, 0));
            }
            return handlers;
        }
    }
}
