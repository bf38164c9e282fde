package dev.efatx.config;

/** How much one service takes on. */
public record Limits(int eventReaders) {
    static Limits read(Fields fields) {
        fields.only("eventReaders");
        return new Limits(fields.integer("eventReaders", 0, Integer.MAX_VALUE, 64));
    }
}
