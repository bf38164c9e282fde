package dev.efatx.tx.input;

import dev.efatx.api.EfatxException;
import dev.efatx.config.StreamSpec;
import dev.efatx.core.Problem;
import io.netty.buffer.ByteBuf;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Finds the payloads in an upload's bytes. It runs on the endpoint's thread, and refuses by throwing. */
public interface Framer {
    /** The size of a payload that takes all that is left of its upload. */
    int UNTIL_END = -1;

    /** Reads what comes before the next payload. Null if it has taken all the input, and needs more. */
    @Nullable
    Piece next(ByteBuf input);

    /** The upload has ended between payloads. Gives one that it has held back, until there is none. */
    default @Nullable Piece end() {
        return null;
    }

    /** The streams that it has found in a header, for an endpoint that declares none. */
    default Map<Integer, StreamSpec> adopted() {
        return Map.of();
    }

    /** For a body that ends too early. */
    static EfatxException cutOff(String where) {
        return Problem.WRONG_FORMAT.because(
                "the body was cut off " + where
                        + ", and that part was not sent: let the producer finish (end ffmpeg with q or -t, and not with kill -9), and check -s and -pix_fmt");
    }
}
