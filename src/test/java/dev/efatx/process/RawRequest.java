package dev.efatx.process;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import dev.efatx.testing.Api;
import dev.efatx.testing.Program;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.util.Arrays;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A POST on a bare socket, for what an HTTP library will not do. */
final class RawRequest implements AutoCloseable {
    static final String CHUNKED = "Transfer-Encoding: chunked";

    private static final int CHUNK = 32 * 1024;
    private static final Pattern LENGTH = Pattern.compile("(?i)content-length: (\\d+)");

    private final Socket socket;

    RawRequest(Api api, String path, String... headers) throws IOException {
        socket = new Socket(InetAddress.getLoopbackAddress(), api.port());
        socket.setSoTimeout((int) Program.PATIENCE.toMillis());
        write("POST " + path + " HTTP/1.1\r\nHost: 127.0.0.1\r\n" + String.join("\r\n", headers) + "\r\n\r\n");
    }

    void write(byte[] bytes) throws IOException {
        socket.getOutputStream().write(bytes);
    }

    void writeChunks(byte[] bytes) throws IOException {
        for (int at = 0; at < bytes.length; at += CHUNK) {
            byte[] chunk = Arrays.copyOfRange(bytes, at, Math.min(bytes.length, at + CHUNK));
            write(Integer.toHexString(chunk.length) + "\r\n");
            write(chunk);
            write("\r\n");
        }
    }

    void endChunks() throws IOException {
        write("0\r\n\r\n");
    }

    /** The next answer, which may be a 100. */
    Api.Reply answer() throws IOException {
        StringBuilder head = new StringBuilder();
        while (head.indexOf("\r\n\r\n") < 0) {
            int next = socket.getInputStream().read();
            assertThat(next).as("the connection closed after: %s", head).isNotNegative();
            head.append((char) next);
        }
        Matcher length = LENGTH.matcher(head);
        byte[] body = socket.getInputStream().readNBytes(length.find() ? Integer.parseInt(length.group(1)) : 0);
        return new Api.Reply(Integer.parseInt(head.substring(9, 12)), new String(body, US_ASCII));
    }

    /** Ends the connection with a reset, as a client that is killed with unread data does. */
    void reset() throws IOException {
        socket.setSoLinger(true, 0);
        socket.close();
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }

    private void write(String text) throws IOException {
        write(text.getBytes(US_ASCII));
    }
}
