package dev.efatx.strict;

import static dev.efatx.testing.Samples.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.efatx.fabric.Batch;
import dev.efatx.fabric.Channel;
import dev.efatx.fabric.Channel.Registration;
import dev.efatx.fabric.Completions;
import dev.efatx.fabric.Fabric;
import dev.efatx.fabric.FabricException;
import dev.efatx.fabric.NativeMemory;
import dev.efatx.fabric.Provider;
import dev.efatx.memory.Mapping;
import io.vertx.core.Promise;
import io.vertx.core.Vertx;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.ToIntFunction;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** A check that cannot fail proves nothing, so each rule is broken here once. */
class StrictFabricTest {
    private static final int BLOCK = 16 * 1024;

    private final StrictFabric fabric = new StrictFabric(1);
    private final Mapping out = new Mapping(16 * BLOCK);
    private final Mapping in = new Mapping(16 * BLOCK);
    private final List<Channel> channels = new ArrayList<>();
    private final Channel receiver = open();
    private final Channel sender = connected();
    private final Registration outgoing = sender.register(out.address(), out.length(), false);
    private final Registration incoming = receiver.register(in.address(), in.length(), true);
    private final Completions completions = new Completions();

    @AfterEach
    void close() {
        channels.forEach(Channel::close);
        out.close();
        in.close();
    }

    @Test
    void carriesEveryPacketButKeepsNoOrderAndRefusesSome() {
        List<Integer> arrived = new ArrayList<>();
        List<Integer> completed = new ArrayList<>();
        int refusals = 0;
        for (int slot = 0; slot < StrictFabric.QUEUE; slot++) {
            out.bytes().putInt(slot * BLOCK, slot);
            refusals += insist(receiver::receive, buffer(slot));
            refusals += insist(sender::send, packet(slot, false));
        }
        pollUntil(() -> {
            for (int i = 0, count = sender.poll(completions); i < count; i++) {
                completed.add(completions.slot(i));
            }
            for (int i = 0, count = receiver.poll(completions); i < count; i++) {
                arrived.add(in.bytes().getInt(completions.slot(i) * BLOCK));
            }
            return arrived.size() + completed.size() == 2 * StrictFabric.QUEUE;
        });
        assertThat(arrived).containsExactlyInAnyOrder(0, 1, 2, 3, 4, 5, 6, 7);
        assertThat(completed).containsExactlyInAnyOrderElementsOf(arrived);
        assertThat(arrived).isNotEqualTo(arrived.stream().sorted().toList());
        assertThat(completed).isNotEqualTo(completed.stream().sorted().toList());
        assertThat(refusals).isPositive();
        assertThat(fabric.violations()).isEmpty();
    }

    @Test
    void catchesASlotThatIsInFlightOrHasNoContext() {
        insist(sender::send, packet(3, false));
        caught(() -> sender.send(packet(3, false)), "already in flight");
        Batch beyond = packet(4, false);
        beyond.get(0).slot = 16;
        caught(() -> sender.send(beyond), "no context");
    }

    @Test
    void catchesABatchLeftOpenAndHoldsItUntilItIsClosed() {
        fabric.faults().wire(Faults.Wire.SWALLOWS);
        insist(sender::send, packet(0, true));
        caught(() -> sender.poll(completions), "left open");
        insist(sender::send, packet(1, false));
        pollUntil(() -> sender.poll(completions) >= 0 && fabric.sendsInFlight() == 0);
    }

    @Test
    void catchesABufferThatChangesBeforeItsCompletion() {
        fabric.faults().wire(Faults.Wire.SWALLOWS);
        insist(sender::send, packet(0, false));
        out.bytes().put(50, (byte) 1);
        caught(() -> pollUntil(() -> sender.poll(completions) > 0), "changed");
    }

    @Test
    void catchesABufferThatIsReusedBeforeCloseReturns() {
        insist(sender::send, packet(0, false));
        out.bytes().put(50, (byte) 1);
        channels.remove(sender);
        caught(sender::close, "changed");
        caught(() -> sender.poll(completions), "closed channel");
    }

    @Test
    void catchesMemoryThatIsFreedWhileRegistered() {
        // Large, so that whatever else the JVM maps meanwhile cannot fill the gap.
        int length = 1 << 30;
        long address = NativeMemory.map(length);
        sender.register(address, length, false);
        NativeMemory.unmap(address, length);
        channels.remove(sender);
        caught(sender::close, "freed");
    }

    @Test
    void catchesARegistrationClosedWithWorkInFlight() {
        insist(sender::send, packet(0, false));
        caught(() -> sender.deregister(outgoing), "work in flight");
    }

    @Test
    void overwritesAReceiveBufferAsSoonAsItIsPosted() {
        in.bytes().putInt(0, 7);
        insist(receiver::receive, buffer(0));
        assertThat(in.bytes().getInt(0)).isNotEqualTo(7);
    }

    @Test
    void addressesAreOpaqueAndGoStale() {
        byte[] address = receiver.address();
        assertThat(address).hasSize(32).isNotEqualTo(sender.address());
        caught(() -> sender.connect(address), "second address");
        caught(() -> receiver.send(buffer(0)), "no peer address");

        Channel late = open();
        byte[] cut = address.clone();
        cut[31]++;
        caught(() -> late.connect(cut), "not one that the fabric gave out");
        channels.remove(receiver);
        receiver.close();
        assertThatThrownBy(() -> late.connect(address))
                .isInstanceOf(FabricException.class)
                .hasMessageContaining("exited or restarted");
    }

    @Test
    void catchesASecondThreadUnlessTheChannelWasHandedOff() {
        caught(() -> onAnotherThread(sender::checkEvents), "without a hand-off");
        sender.handOff();
        caught(sender::checkEvents, "had given the channel up");
        onAnotherThread(sender::handOff);
        sender.checkEvents();
        assertThat(fabric.violations()).hasSize(2);
    }

    @Test
    void catchesBlockingCallsOnAnEventLoop() {
        Vertx vertx = Vertx.vertx();
        try {
            sender.handOff();
            Promise<Void> done = Promise.promise();
            vertx.runOnContext(_ -> {
                try {
                    caught(this::open, "open may block");
                    caught(() -> sender.register(in.address(), 1, false), "register may block");
                    caught(sender::close, "close may block");
                    sender.handOff();
                    done.complete();
                } catch (AssertionError e) {
                    done.fail(e);
                }
            });
            done.future().await();
        } finally {
            vertx.close().await();
        }
    }

    @Test
    void hasNoWaitDescriptor() {
        assertThat(sender.waitDescriptor()).isNegative();
        caught(sender::maySleep, "without a wait descriptor");
    }

    private void caught(ThrowingCallable call, String words) {
        assertThatThrownBy(call).hasMessageContaining(words);
        assertThat(fabric.violations().getLast()).contains(words);
    }

    private Channel open() {
        Channel channel = fabric.open(new Fabric.Request(Provider.TCP, null, "127.0.0.1", 0, 16, 0, true));
        channels.add(channel);
        return channel;
    }

    private Channel connected() {
        Channel channel = open();
        channel.connect(receiver.address());
        return channel;
    }

    private Batch packet(int slot, boolean more) {
        Batch batch = new Batch(1);
        batch.add(slot, out.address() + (long) slot * BLOCK, 100, outgoing.descriptor()).more = more;
        return batch;
    }

    private Batch buffer(int slot) {
        Batch batch = new Batch(1);
        batch.add(slot, in.address() + (long) slot * BLOCK, StrictFabric.MTU, incoming.descriptor());
        return batch;
    }

    /** Posts one operation until it is taken, and returns how often it was refused. */
    private static int insist(ToIntFunction<Batch> post, Batch batch) {
        int refusals = 0;
        while (post.applyAsInt(batch) == 0) {
            assertThat(++refusals).isLessThan(100);
        }
        return refusals;
    }

    private static void pollUntil(BooleanSupplier done) {
        eventually().pollInSameThread().until(done::getAsBoolean);
    }

    private static void onAnotherThread(Runnable call) {
        CompletableFuture.runAsync(call, task -> Thread.ofPlatform().start(task))
                .join();
    }
}
