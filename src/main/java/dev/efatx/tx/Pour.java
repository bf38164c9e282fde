package dev.efatx.tx;

import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.io.InputStream;
import java.util.concurrent.Semaphore;

/** Writes a blocking input to an upload, as fast as the endpoint takes it. It needs a thread without a Vert.x context. */
public final class Pour {
    private static final int CHUNK = 256 * 1024;

    private final Upload upload;
    private final Semaphore drained = new Semaphore(0);

    public Pour(Upload upload) {
        this.upload = upload;
        upload.onDrain(_ -> drained.release());
    }

    /** Writes until the input ends, {@code limit} bytes have gone or the endpoint wants no more, and returns how many. */
    public long from(InputStream in, long limit) throws IOException {
        long total = 0;
        while (total < limit && !upload.isClosed()) {
            byte[] chunk = new byte[(int) Math.min(Math.clamp(in.available(), 4096, CHUNK), limit - total)];
            int length = in.read(chunk);
            if (length < 0) {
                break;
            }
            upload.write(Unpooled.wrappedBuffer(chunk, 0, length));
            total += length;
            while (upload.isFull()) {
                drained.acquireUninterruptibly();
            }
        }
        return total;
    }
}
