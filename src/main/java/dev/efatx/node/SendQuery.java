package dev.efatx.node;

import dev.efatx.api.SendOptions;
import dev.efatx.config.Fields;
import dev.efatx.config.StreamSpec;
import dev.efatx.core.Values;
import dev.efatx.wire.Timestamps;
import java.util.List;

/** Reads what a caller says of a payload, from a query or a message's headers. */
public final class SendQuery {
    public static final List<String> NAMES = List.of("flush", "stream", "timestamp", "userData", "format");

    private SendQuery() {}

    public static SendOptions read(Fields fields) {
        SendOptions options = SendOptions.DEFAULT
                .withFlush(fields.flag("flush", true))
                .withUserData(fields.get("userData", Values::unsigned, 0L))
                .withFormat(fields.get("format", text -> text, "cdi"))
                .withWhenBusy(fields.get("whenBusy", text -> text, "refuse"));
        Integer stream = fields.optional("stream", StreamSpec::id);
        Long timestamp = fields.optional("timestamp", Timestamps::parse);
        options = stream == null ? options : options.withStream(stream);
        return timestamp == null ? options : options.withTimestampNanos(timestamp);
    }
}
