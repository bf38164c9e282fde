package dev.efatx.tx.path;

import dev.efatx.config.DestinationSpec;
import dev.efatx.core.Cidr;
import dev.efatx.events.Fault;
import dev.efatx.loop.Host;
import dev.efatx.tx.queue.Cursor;
import dev.efatx.tx.queue.Failure;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What one destination's connections have in common.
 *
 * @param endpoint its endpoint's name
 */
public record Setup(
        String endpoint,
        String name,
        DestinationSpec spec,
        Cursor cursor,
        ControlSocket socket,
        Host host,
        List<Cidr> allowedRemotes) {
    Fault fault(String code, String operation, String detail, @Nullable String providerText, @Nullable String hint) {
        return new Fault(
                "endpoints/" + endpoint, code, operation, detail, providerText, hint, Instant.now(), name, null);
    }

    /** For people: the endpoint's name, with the destination's if it has one. */
    public String label() {
        return name.equals(DestinationSpec.DEFAULT) ? endpoint : endpoint + "/" + name;
    }

    Setup with(DestinationSpec next) {
        return new Setup(endpoint, name, next, cursor, socket, host, allowedRemotes);
    }

    Fault fault(Failure.Cause cause, String operation, String detail) {
        return fault(cause.toString(), operation, detail, null, null);
    }
}
