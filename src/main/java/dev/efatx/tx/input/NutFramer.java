package dev.efatx.tx.input;

import dev.efatx.config.EndpointSpec;
import dev.efatx.config.StreamSpec;
import dev.efatx.core.Problem;
import dev.efatx.media.Baseline;
import dev.efatx.media.NutReader;
import dev.efatx.media.NutTrack;
import dev.efatx.media.Repacker;
import dev.efatx.wire.ExtraData;
import io.netty.buffer.ByteBuf;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The frames of a NUT. Its video and its audio go to the endpoint's streams of each kind, in order. */
final class NutFramer implements Framer {
    private record Target(
            int id,
            StreamSpec spec,
            ExtraData.@Nullable Config config,
            @Nullable Repacker repacker) {}

    private final NutReader reader = new NutReader();
    private final EndpointSpec endpoint;
    private final List<Integer> claimed;
    private final List<Target> targets = new ArrayList<>();
    private final Map<Integer, StreamSpec> adopted = new HashMap<>();

    /** An audio frame that is too long for one payload is cut, and so much of it is left. */
    private int left;

    private int track;

    NutFramer(EndpointSpec endpoint, List<Integer> claimed) {
        this.endpoint = endpoint;
        this.claimed = claimed;
    }

    @Override
    public @Nullable Piece next(ByteBuf input) {
        if (left > 0) {
            return piece(null);
        }
        NutReader.Frame frame = reader.next(input);
        if (frame == null) {
            return null;
        }
        if (targets.isEmpty()) {
            reader.tracks().forEach(each -> targets.add(target(each)));
        }
        track = frame.track();
        Target target = targets.get(track);
        int unit = target.spec.video() != null
                ? target.spec.usualSize()
                : target.spec.format().groupBytes();
        int input1 = target.repacker == null ? unit : target.repacker.externalSize(unit);
        if (target.spec.video() != null ? frame.size() != input1 : frame.size() % input1 != 0) {
            throw NutReader.changes("a frame of " + reader.tracks().get(track).kind() + " has " + frame.size()
                    + " bytes, where the header makes " + (target.spec.video() != null ? "it " : "a sample ") + input1);
        }
        left = (int) Math.min(Integer.MAX_VALUE, (long) frame.size() / input1 * unit);
        if (target.spec.audio() != null && left > target.spec.audio().bytes(1000)) {
            throw Problem.WRONG_FORMAT.because(
                    "a frame of the NUT's audio is longer than 1s: add -af asetnsamples=960");
        }
        return piece(frame.nanos());
    }

    @Override
    public @Nullable Piece end() {
        if (left > 0 || !reader.isBetweenFrames() || reader.tracks().isEmpty()) {
            throw Framer.cutOff("within a frame or a header of the NUT");
        }
        return null;
    }

    @Override
    public Map<Integer, StreamSpec> adopted() {
        return adopted;
    }

    private Piece piece(@Nullable Long pts) {
        Target target = targets.get(track);
        int size = left <= target.spec.largestSize() ? left : target.spec.usualSize();
        left -= size;
        return new Piece(target.id, size, 0, target.repacker, target.config, pts, null, null, null);
    }

    private Target target(NutTrack found) {
        if (endpoint.streams().isEmpty()) {
            StreamSpec spec = found.adopt();
            adopted.put(targets.size() + 1, spec);
            return new Target(targets.size() + 1, spec, Baseline.config(spec), Repacker.of(found.format(), spec));
        }
        for (int id : claimed) {
            StreamSpec spec = Objects.requireNonNull(endpoint.streams().get(id));
            if ((found.isVideo() ? spec.video() : spec.audio()) != null
                    && targets.stream().noneMatch(taken -> taken.id == id)) {
                found.check(id, spec);
                return new Target(id, spec, null, Repacker.of(found.format(), spec));
            }
        }
        throw Problem.WRONG_FORMAT.because("the NUT has more " + found.kind()
                + " than the endpoint has streams for: declare one, or leave it out with "
                + (found.isVideo() ? "-vn" : "-an") + " or -map");
    }
}
