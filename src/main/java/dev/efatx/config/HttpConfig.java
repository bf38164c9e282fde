package dev.efatx.config;

/** The HTTP server's settings. */
public record HttpConfig(Address listen) {
    static HttpConfig read(Fields fields) {
        fields.only("listen");
        return new HttpConfig(fields.get("listen", Address::parse, new Address("127.0.0.1", 8080)));
    }
}
