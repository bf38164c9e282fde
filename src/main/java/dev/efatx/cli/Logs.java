package dev.efatx.cli;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.LoggerContext;
import ch.qos.logback.classic.PatternLayout;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.classic.spi.ThrowableProxyUtil;
import ch.qos.logback.core.ConsoleAppender;
import ch.qos.logback.core.Layout;
import ch.qos.logback.core.LayoutBase;
import ch.qos.logback.core.encoder.LayoutWrappingEncoder;
import io.vertx.core.json.JsonObject;
import java.nio.charset.StandardCharsets;
import java.util.Locale;
import org.slf4j.LoggerFactory;

/** Sets up the program's log. It is done in code because a file in the jar would take over an embedder's log too. */
final class Logs {
    private static volatile boolean inJson;

    private Logs() {}

    static void configure(String level) {
        configure(level, false);
    }

    /** Logs to standard error: efatx at this level, and its libraries from warnings up. */
    static void configure(String level, boolean json) {
        inJson = json;
        LoggerContext context = (LoggerContext) LoggerFactory.getILoggerFactory();
        context.reset();
        Layout<ILoggingEvent> layout = json ? new JsonLines() : textLines();
        layout.setContext(context);
        layout.start();
        LayoutWrappingEncoder<ILoggingEvent> encoder = new LayoutWrappingEncoder<>();
        encoder.setContext(context);
        encoder.setLayout(layout);
        encoder.setCharset(StandardCharsets.UTF_8);
        encoder.start();
        ConsoleAppender<ILoggingEvent> appender = new ConsoleAppender<>();
        appender.setContext(context);
        appender.setTarget("System.err");
        appender.setEncoder(encoder);
        appender.start();
        Logger root = context.getLogger(Logger.ROOT_LOGGER_NAME);
        root.setLevel(Level.WARN);
        root.addAppender(appender);
        // These write pages of stack traces about a lost node, which efatx reports in one line.
        Level cluster = Level.toLevel(level).isGreaterOrEqual(Level.INFO) ? Level.ERROR : Level.INFO;
        context.getLogger("com.hazelcast").setLevel(cluster);
        context.getLogger("io.vertx.core.eventbus.impl.clustered").setLevel(cluster);
        context.getLogger("dev.efatx").setLevel(Level.toLevel(level));
    }

    /** Says why the program fails, in a form that whatever collects its log can read. */
    static void lastWords(String why) {
        if (inJson) {
            LoggerFactory.getLogger(Main.class).error(why);
        } else {
            System.err.println("efatx: " + why);
        }
    }

    private static Layout<ILoggingEvent> textLines() {
        PatternLayout layout = new PatternLayout();
        layout.setPattern("%d{yyyy-MM-dd'T'HH:mm:ss.SSSXXX} %-5level %msg%n");
        return layout;
    }

    /** Logback's own JSON has no RFC 3339 time, and its field names are not ours to keep. */
    private static final class JsonLines extends LayoutBase<ILoggingEvent> {
        @Override
        public String doLayout(ILoggingEvent event) {
            JsonObject line = new JsonObject()
                    .put("time", event.getInstant().toString())
                    .put("level", event.getLevel().toString().toLowerCase(Locale.ROOT))
                    .put("logger", event.getLoggerName())
                    .put("message", event.getFormattedMessage());
            if (event.getThrowableProxy() != null) {
                line.put("exception", ThrowableProxyUtil.asString(event.getThrowableProxy()));
            }
            return line.encode() + "\n";
        }
    }
}
