package dev.efatx.memory;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.efatx.fabric.Channel;
import dev.efatx.fabric.Channel.Registration;
import java.io.IOException;
import java.lang.reflect.Proxy;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.LongStream;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

class RegistrationsTest {
    private static final int FILE_BYTES = 64;

    private final List<Registration> registered = new ArrayList<>();
    private int registrationsBeforeFailure = Integer.MAX_VALUE;

    /** A domain that only keeps the list of what is registered in it. */
    private final Channel domain = (Channel) Proxy.newProxyInstance(
            getClass().getClassLoader(), new Class<?>[] {Channel.class}, (_, method, arguments) -> {
                if (method.getName().equals("deregister")) {
                    assertThat(registered.remove((Registration) arguments[0])).isTrue();
                    return null;
                }
                if (registrationsBeforeFailure-- == 0) {
                    throw new IllegalStateException("no more pinned memory");
                }
                registered.add(new Registration((long) arguments[0], (long) arguments[1], 0, 0));
                return registered.getLast();
            });

    @Property(tries = 300)
    void everyLiveByteIsRegisteredOnceAndNoRegistrationOutlivesItsLastUser(@ForAll long seed) throws IOException {
        Random random = new Random(seed);
        Path file = Files.write(Files.createTempFile("efatx-region-", ""), new byte[FILE_BYTES]);
        Regions regions = new Regions();
        Registrations registrations = new Registrations("endpoint", domain);
        List<Region> existing = new ArrayList<>();
        List<Region.Slice> inFlight = new ArrayList<>();
        for (int step = 0; step < 60 || !existing.isEmpty() || !inFlight.isEmpty(); step++) {
            int action = step < 60 ? random.nextInt(4) : 2 + random.nextInt(2);
            if (action == 0) {
                int offset = random.nextInt(FILE_BYTES);
                existing.add(regions.open("r" + step, file, offset, 1L + random.nextInt(FILE_BYTES - offset), null));
                registrations.add(existing.getLast());
            } else if (action == 1 && !existing.isEmpty()) {
                inFlight.add(existing.get(random.nextInt(existing.size())).slice(0, 1));
                assertThat(inFlight.getLast().isIntact()).isTrue();
            } else if (action == 2 && !existing.isEmpty()) {
                regions.delete(existing.remove(random.nextInt(existing.size())));
            } else if (action == 3 && !inFlight.isEmpty()) {
                inFlight.remove(random.nextInt(inFlight.size())).release();
            }
            registrations.removeFinished();

            List<Region> live = new ArrayList<>(existing);
            inFlight.forEach(slice -> live.add(slice.region()));
            List<Long> liveBytes = live.stream()
                    .flatMap(region -> bytes(region.address(), region.length()).stream())
                    .distinct()
                    .toList();
            List<Long> registeredBytes = registered.stream()
                    .flatMap(each -> bytes(each.address(), each.length()).stream())
                    .toList();
            assertThat(registeredBytes).doesNotHaveDuplicates();
            assertThat(liveBytes)
                    .isSubsetOf(registeredBytes)
                    .allMatch(address -> holds(registrations.at(address), address));
            assertThat(registered).allMatch(each -> liveBytes.stream().anyMatch(address -> holds(each, address)));
        }
        assertThat(registered).isEmpty();
        Files.delete(file);
    }

    @Example
    void aRegistrationThatFailsHalfWayLeavesNothingBehind() {
        CountedRanges<Registration> ranges =
                new CountedRanges<>((start, end) -> domain.register(start, end - start, false), domain::deregister);
        ranges.acquire(10, 20);
        registrationsBeforeFailure = 1;

        assertThatThrownBy(() -> ranges.acquire(0, 30)).hasMessage("no more pinned memory");

        assertThat(registered).containsExactly(new Registration(10, 10, 0, 0));
        ranges.release(10, 20);
        assertThat(registered).isEmpty();
    }

    private static List<Long> bytes(long address, long length) {
        return LongStream.range(address, address + length).boxed().toList();
    }

    private static boolean holds(Registration registration, long address) {
        return address >= registration.address() && address < registration.address() + registration.length();
    }
}
