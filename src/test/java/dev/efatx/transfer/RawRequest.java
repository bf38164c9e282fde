package dev.efatx.transfer;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.efatx.testing.Api;
import dev.efatx.testing.Program;
import java.io.EOFException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A request on a socket of its own, so that a test decides when each byte of the body goes. */
final class RawRequest implements AutoCloseable {
    private static final Pattern LENGTH = Pattern.compile("(?i)content-length: (\\d+)");

    private final Socket socket;

    private RawRequest(Api api, String line, String headers) throws IOException {
        socket = new Socket(InetAddress.getLoopbackAddress(), api.port());
        socket.setSoTimeout((int) Program.PATIENCE.toMillis());
        socket.setTcpNoDelay(true);
        write(line + " HTTP/1.1\r\nHost: 127.0.0.1:" + api.port() + "\r\n" + headers + "\r\n");
    }

    static RawRequest sized(Api api, String path, long length) throws IOException {
        return new RawRequest(api, "POST " + path, "Content-Length: " + length + "\r\n");
    }

    /** One that the service has taken on, and whose body it has asked for. */
    static RawRequest welcomed(Api api, String path, long length) throws IOException {
        RawRequest request =
                new RawRequest(api, "POST " + path, "Content-Length: " + length + "\r\nExpect: 100-continue\r\n");
        assertThat(request.head()).startsWith("HTTP/1.1 100");
        return request;
    }

    static RawRequest chunked(Api api, String path) throws IOException {
        return new RawRequest(api, "POST " + path, "Transfer-Encoding: chunked\r\n");
    }

    /** A GET whose head has come, and whose body nobody reads. */
    static RawRequest unread(Api api, String path) throws IOException {
        RawRequest request = new RawRequest(api, "GET " + path, "");
        assertThat(request.head()).startsWith("HTTP/1.1 200");
        return request;
    }

    RawRequest send(byte[] bytes, int from, int to) throws IOException {
        socket.getOutputStream().write(bytes, from, to - from);
        return this;
    }

    /** An empty chunk ends the body. */
    RawRequest chunk(byte[] bytes, int from, int to) throws IOException {
        write(Integer.toHexString(to - from) + "\r\n");
        send(bytes, from, to);
        write("\r\n");
        return this;
    }

    boolean isAnswered() throws IOException {
        return socket.getInputStream().available() > 0;
    }

    Api.Reply reply() throws IOException {
        String head = head();
        Matcher length = LENGTH.matcher(head);
        assertThat(length.find()).as(head).isTrue();
        return new Api.Reply(
                Integer.parseInt(head, 9, 12, 10),
                new String(socket.getInputStream().readNBytes(Integer.parseInt(length.group(1))), UTF_8));
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }

    private String head() throws IOException {
        StringBuilder head = new StringBuilder();
        while (head.indexOf("\r\n\r\n") < 0) {
            int next = socket.getInputStream().read();
            if (next < 0) {
                throw new EOFException("the connection closed after: " + head);
            }
            head.append((char) next);
        }
        return head.toString();
    }

    private void write(String text) throws IOException {
        socket.getOutputStream().write(text.getBytes(ISO_8859_1));
    }
}
