package dev.efatx.tx.input;

import dev.efatx.core.Problem;
import io.netty.buffer.ByteBuf;
import java.nio.charset.StandardCharsets;
import java.util.Locale;

/** Refuses a container that comes as bare video or audio, where its header would be noise and shift every sample. */
final class Sniffer {
    private final byte[] head = new byte[12];

    /** Looks at a chunk that begins so far into the body. Returns whether it has seen enough. */
    boolean look(ByteBuf chunk, int position) {
        int length = Math.clamp(head.length - position, 0, chunk.readableBytes());
        chunk.getBytes(chunk.readerIndex(), head, Math.min(position, head.length), length);
        String text = new String(head, StandardCharsets.ISO_8859_1);
        String format = text.matches("(?s)(RIFF|RF64)....WAVE") ? "wav" : text.equals("nut/multimed") ? "nut" : null;
        if (format != null) {
            throw Problem.WRONG_FORMAT.because("the body is a " + format.toUpperCase(Locale.ROOT)
                    + ", and not bare frames or samples: add format=" + format);
        }
        if (text.matches("(?s)\0\0\0.ftyp\\w\\w..")) {
            throw Problem.WRONG_FORMAT.because(
                    "the body is an MP4 or MOV, and efatx decodes nothing: have ffmpeg decode it, with -c:v v210 -c:a pcm_s24le -f nut, and add format=nut");
        }
        return position + length >= head.length;
    }
}
