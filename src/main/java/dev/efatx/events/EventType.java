package dev.efatx.events;

/** The kinds of event. Each has its own bus address. */
public enum EventType {
    LINKS_DIFF("links.diff"),
    ENDPOINTS_STATE("endpoints.state"),
    ENDPOINTS_STATS("endpoints.stats"),
    RECEIVERS_STATS("receivers.stats"),
    ERRORS("errors");

    private final String type;

    EventType(String type) {
        this.type = type;
    }

    public String address() {
        return "efatx." + type;
    }

    /** The event's {@code type} field. */
    @Override
    public String toString() {
        return type;
    }
}
