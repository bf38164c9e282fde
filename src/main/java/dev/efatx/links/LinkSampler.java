package dev.efatx.links;

import dev.efatx.config.LinksConfig;
import dev.efatx.core.Problem;
import dev.efatx.events.EventType;
import dev.efatx.events.Events;
import dev.efatx.events.Fault;
import io.vertx.core.Future;
import io.vertx.core.VerticleBase;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Samples every link at an interval, and publishes the diffs of those on which something happened. */
public final class LinkSampler extends VerticleBase {
    private static final Logger LOG = LoggerFactory.getLogger(LinkSampler.class);

    private final Links links;
    private final long intervalMillis;
    private final Events events;
    private final @Nullable DiffLog log;
    private boolean sampling;
    private boolean stopped;

    public LinkSampler(Links links, LinksConfig config, Events events) {
        this.links = links;
        this.intervalMillis = config.interval().toMillis();
        this.events = events;
        this.log = config.log() == null ? null : new DiffLog(config.log(), LOG);
    }

    /** Ends after the first sample, so that whatever happens after start-up is in some diff. */
    @Override
    public Future<?> start() {
        links.warnings().onSuccess(warnings -> warnings.forEach(warning -> LOG.warn("{}", warning)));
        vertx.setPeriodic(intervalMillis, _ -> {
            // Behind a slow device rounds are skipped, not queued; the next diff covers the longer time.
            if (!sampling) {
                sample();
            }
        });
        return sample();
    }

    @Override
    public Future<?> stop() {
        stopped = true;
        return Future.succeededFuture();
    }

    private Future<?> sample() {
        sampling = true;
        return links.sample().transform(round -> {
            sampling = false;
            if (stopped) {
                return Future.succeededFuture();
            }
            if (round.succeeded()) {
                publish(round.result());
            } else {
                events.report(new Fault("links", Problem.INTERNAL.code(), "sample", Problem.detail(round.cause())));
            }
            return Future.succeededFuture();
        });
    }

    private void publish(List<LinkWatch.Step> steps) {
        for (LinkWatch.Step step : steps) {
            if (step.news()) {
                events.publish(EventType.LINKS_DIFF, step.diff().toJson(""));
            }
            if (log != null) {
                log.log(step.diff());
            }
        }
    }
}
