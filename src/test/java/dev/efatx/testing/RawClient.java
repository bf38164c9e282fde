package dev.efatx.testing;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.EOFException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** One HTTP connection to loopback, for what a well-mannered client would not send, or not leave unsent. */
public final class RawClient implements AutoCloseable {
    /** The headers that ask for a WebSocket. */
    public static final String UPGRADE = String.join(
            "\r\n",
            "Connection: Upgrade",
            "Upgrade: websocket",
            "Sec-WebSocket-Version: 13",
            "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==");

    private final Socket socket;
    private String head = "";

    public RawClient(int port) throws IOException {
        socket = new Socket(InetAddress.getLoopbackAddress(), port);
        socket.setSoTimeout((int) Program.PATIENCE.toMillis());
    }

    /** One request without a body, on a connection of its own. */
    public static Api.Reply ask(int port, String methodAndPath, String... headers) throws IOException {
        try (RawClient client = new RawClient(port)) {
            return client.begin(methodAndPath, headers).reply();
        }
    }

    /** Sends a request's head, with a Host of loopback unless one is given. */
    public RawClient begin(String methodAndPath, String... headers) throws IOException {
        String given = String.join("\r\n", headers) + (headers.length == 0 ? "" : "\r\n");
        return write((methodAndPath + " HTTP/1.1\r\n" + (given.contains("Host:") ? "" : "Host: 127.0.0.1\r\n") + given
                        + "\r\n")
                .getBytes(ISO_8859_1));
    }

    public RawClient write(byte[] bytes) throws IOException {
        socket.getOutputStream().write(bytes);
        return this;
    }

    /** Reads an answer's head, and its body if it has a stated length. */
    public Api.Reply reply() throws IOException {
        head = readUntil("\r\n\r\n");
        String length = header("content-length");
        byte[] body = socket.getInputStream().readNBytes(length == null ? 0 : Integer.parseInt(length));
        return new Api.Reply(Integer.parseInt(head.substring(9, 12)), new String(body, ISO_8859_1));
    }

    /** Of the last answer; null if it has none. */
    public String header(String name) {
        Matcher matcher = Pattern.compile("(?im)^" + name + ": (.*)$").matcher(head);
        return matcher.find() ? matcher.group(1) : null;
    }

    public String readUntil(String end) throws IOException {
        StringBuilder text = new StringBuilder();
        while (text.indexOf(end, Math.max(0, text.length() - end.length())) < 0) {
            int next = socket.getInputStream().read();
            if (next < 0) {
                throw new EOFException("closed after: " + text);
            }
            text.append((char) next);
        }
        return text.toString();
    }

    /** Waits until the service closes the connection, and gives what came before. */
    public String rest() throws IOException {
        return new String(socket.getInputStream().readAllBytes(), ISO_8859_1);
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }
}
