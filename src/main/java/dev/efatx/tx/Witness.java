package dev.efatx.tx;

import dev.efatx.events.Blame;
import dev.efatx.events.Fault;
import io.vertx.core.Future;
import org.jspecify.annotations.Nullable;

/** Tells whether a link was at fault in the last seconds. Any thread may ask, and the answer never fails. */
public interface Witness {
    Future<Fault.Diagnosis> diagnose(@Nullable String link, Blame suspect);
}
