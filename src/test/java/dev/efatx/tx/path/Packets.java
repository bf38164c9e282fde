package dev.efatx.tx.path;

import dev.efatx.config.EndpointSpec;
import dev.efatx.fabric.Batch;
import dev.efatx.fabric.NativeMemory;
import dev.efatx.fabric.Offer;
import dev.efatx.fabric.Provider;
import dev.efatx.loop.Agreement;
import dev.efatx.memory.Mapping;
import dev.efatx.tx.queue.Payload;
import dev.efatx.tx.queue.Stream;
import dev.efatx.wire.ExtraData;
import io.vertx.core.json.JsonObject;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** The real packetizer without a fabric: payloads in, packets out. */
public final class Packets {
    public static final int TOKEN = 0x70c3;

    /** The stream that audio is sent on, and the size of its samples. */
    public static final int AUDIO_STREAM = 7;

    public static final int AUDIO_GROUP = 6;

    private Packets() {}

    /** Cuts payloads up. Each one's index is its user data, and a thousand times that its timestamp. */
    public static List<byte[]> cut(List<byte[]> payloads, int packetSize, boolean efatx, boolean audio) {
        EndpointSpec spec = EndpointSpec.read(
                new JsonObject("{'remote':'127.0.0.1:1','streams':{'7':{'audio':{'order':'ST','sampleRate':48000}}}}"
                        .replace('\'', '"')));
        Stream stream =
                audio ? new Stream(AUDIO_STREAM, spec.streams().get(AUDIO_STREAM)) : new Stream(ExtraData.RAW, null);
        Offer offer = new Offer(Provider.TCP, "none", 4, 4, 256, packetSize, packetSize, packetSize, false, true);
        Agreement agreement = new Agreement(efatx, offer, packetSize, efatx, TOKEN, Integer.MAX_VALUE, 0);
        try (Window window = new Window(4, Packetizer.slotBytes(agreement));
                Mapping queue = new Mapping(1
                        + payloads.stream().mapToInt(payload -> payload.length).sum())) {
            List<Payload> queued = new ArrayList<>();
            int at = 0;
            for (byte[] bytes : payloads) {
                queue.bytes().put(at, bytes);
                Payload payload = new Payload(null, stream, queue, at, bytes.length);
                payload.userData = queued.size();
                payload.timestamp = 1000L * queued.size();
                queued.add(payload);
                at += bytes.length;
            }
            Packetizer packetizer = new Packetizer(agreement, window, null, 0);
            packetizer.sendingAt(0, spec);
            return drain(packetizer, window, queued);
        }
    }

    private static List<byte[]> drain(Packetizer packetizer, Window window, List<Payload> queued) {
        List<byte[]> packets = new ArrayList<>();
        Batch batch = new Batch(1);
        for (int next = 0; next < queued.size(); ) {
            Payload payload = queued.get(next);
            if (packetizer.nextPayloadNumber().isPresent()
                    && next + 1 < queued.size()
                    && packetizer.suitsBundle(payload, payload.size)) {
                packetizer.beginBundle();
                do {
                    packetizer.addToBundle(queued.get(next), 0, queued.get(next++).size);
                } while (next < queued.size() && packetizer.fitsBundle(queued.get(next), queued.get(next).size));
                packetizer.endBundle(batch);
            } else if (packetizer.addPacket(batch, payload, 0, payload.size)) {
                next++;
            }
            Batch.Entry entry = batch.get(0);
            ByteBuffer packet = ByteBuffer.allocate(entry.headLength + entry.bodyLength)
                    .put(NativeMemory.view(entry.head, entry.headLength));
            if (entry.bodyLength > 0) {
                packet.put(NativeMemory.view(entry.body, entry.bodyLength));
            }
            packets.add(packet.array());
            window.complete(entry.slot);
            batch.remove(1);
        }
        return packets;
    }
}
