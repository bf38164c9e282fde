package dev.efatx.links;

import dev.efatx.core.Values;
import dev.efatx.fabric.DriverStatistics;
import java.io.IOException;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Takes one snapshot of one link's folder. Whatever cannot be read is noted, and costs nothing else. */
final class LinkReader {
    /** The group of a network driver's own statistics. */
    static final String DRIVER_GROUP = "ethtool";

    /** Drivers repeat their totals for each queue or channel, thousands of them on a large host. */
    private static final Pattern PER_QUEUE =
            Pattern.compile("queue[_-]?\\d|^\\[\\d|^(rx|tx|ch)[_-]?\\d+[_.](?!to_|bytes_phy)");

    private static final String HIDDEN = "sysfs shows no counters for this device. The kernel hides them outside the"
            + " host's network namespace: give a container host networking, or mount the host's /sys in it and name"
            + " that with links.sysfs or --sysfs. Some drivers, such as siw, have none";
    private static final Pattern SMALL_NUMBER = Pattern.compile("0|[1-9][0-9]{0,8}");
    private static final Pattern FLAGS = Pattern.compile("0x[0-9a-f]{1,8}");
    private static final Pattern STATE_NUMBER = Pattern.compile("^[0-9]+: *");
    private static final long IFF_UP = 1;
    private static final int LONGEST_LIFESPAN_MILLIS = 10_000;

    private final List<Counter> counters = new ArrayList<>();
    private final List<Unavailable> unavailable = new ArrayList<>();
    private final List<Link.Port> ports = new ArrayList<>();
    private int lifespanMillis;

    private LinkReader() {}

    static Snapshot read(String name, Link.Kind kind, Path folder) {
        Object identity = identity(folder);
        Instant takenAt = Instant.now();
        long nanos = System.nanoTime();
        LinkReader reader = new LinkReader();
        String state = kind == Link.Kind.RDMA ? reader.device(folder) : reader.networkInterface(folder);
        reader.counters.sort(Comparator.comparing(Counter::key));
        return new Snapshot(
                new Link(name, kind, driver(folder), state, List.copyOf(reader.ports), identity),
                takenAt,
                nanos,
                List.copyOf(reader.counters),
                List.copyOf(reader.unavailable),
                Duration.ofMillis(reader.lifespanMillis));
    }

    /** Reads an interface and gives its state. */
    private @Nullable String networkInterface(Path folder) {
        group(null, folder.resolve("statistics"));
        if (Files.exists(folder.resolve("carrier_down_count"))) {
            counter(new CounterKey(null, "carrier", "carrier_down_count"), folder.resolve("carrier_down_count"));
        }
        driverStatistics(folder);
        String flags = SysfsFiles.optionalText(folder.resolve("flags"));
        if (flags != null && FLAGS.matcher(flags).matches() && (Long.decode(flags) & IFF_UP) == 0) {
            return Link.DISABLED;
        }
        return SysfsFiles.optionalText(folder.resolve("operstate"));
    }

    /** The kernel is asked by name, so the folder must be this network namespace's own interface of that name. */
    private void driverStatistics(Path folder) {
        Path own = Path.of("/sys/class/net").resolve(folder.getFileName());
        try {
            if (Files.exists(own) && Files.isSameFile(own, folder)) {
                DriverStatistics.read(folder.getFileName().toString()).forEach((name, value) -> {
                    if (!PER_QUEUE.matcher(name).find()) {
                        counters.add(new Counter(
                                new CounterKey(null, DRIVER_GROUP, name),
                                new BigInteger(Long.toUnsignedString(value))));
                    }
                });
            }
        } catch (IOException e) {
            unavailable.add(new Unavailable(null, DRIVER_GROUP, null, SysfsFiles.reason(e)));
        }
    }

    /** Reads an RDMA device and gives its state: active if any port is, since spare ports are often unplugged. */
    private @Nullable String device(Path folder) {
        groups(null, folder);
        try {
            for (Path port : SysfsFiles.list(folder.resolve("ports"))) {
                String number = port.getFileName().toString();
                if (SMALL_NUMBER.matcher(number).matches()) {
                    port(Integer.parseInt(number), port);
                }
            }
        } catch (IOException e) {
            if (!(e instanceof NoSuchFileException)) {
                unavailable.add(new Unavailable(null, null, null, "cannot list the ports: " + SysfsFiles.reason(e)));
            }
        }
        if (counters.isEmpty() && unavailable.isEmpty()) {
            unavailable.add(new Unavailable(null, null, null, HIDDEN));
        }
        ports.sort(Comparator.comparingInt(Link.Port::number));
        return ports.stream()
                .filter(Link.Port::active)
                .findFirst()
                .or(() -> ports.stream().findFirst())
                .map(Link.Port::state)
                .orElse(null);
    }

    private void port(int number, Path folder) {
        groups(number, folder);
        ports.add(new Link.Port(
                number,
                state(folder.resolve("state")),
                SysfsFiles.optionalText(folder.resolve("rate")),
                SysfsFiles.optionalText(folder.resolve("link_layer")),
                state(folder.resolve("phys_state"))));
    }

    private static @Nullable String state(Path file) {
        String text = SysfsFiles.optionalText(file);
        return text == null ? null : STATE_NUMBER.matcher(text).replaceFirst("").toLowerCase(Locale.ROOT);
    }

    private void groups(@Nullable Integer port, Path parent) {
        try {
            for (Path entry : SysfsFiles.list(parent)) {
                if (entry.getFileName().toString().contains("counters")) {
                    group(port, entry);
                }
            }
        } catch (IOException e) {
            unavailable.add(new Unavailable(port, null, null, SysfsFiles.reason(e)));
        }
    }

    private void group(@Nullable Integer port, Path folder) {
        String group = folder.getFileName().toString();
        try {
            for (Path file : SysfsFiles.list(folder)) {
                String name = file.getFileName().toString();
                if (name.equals("lifespan")) {
                    lifespan(file);
                } else {
                    counter(new CounterKey(port, group, name), file);
                }
            }
        } catch (IOException e) {
            unavailable.add(new Unavailable(port, group, null, SysfsFiles.reason(e)));
        }
    }

    private void counter(CounterKey key, Path file) {
        String reason;
        try {
            String text = SysfsFiles.text(file);
            BigInteger value = unsigned(text);
            if (value != null) {
                counters.add(new Counter(key, value));
                return;
            }
            reason = "holds " + Values.quote(text) + ", not an unsigned 64-bit number";
        } catch (IOException e) {
            reason = SysfsFiles.reason(e);
        }
        unavailable.add(new Unavailable(key.port(), key.group(), key.name(), reason));
    }

    private static @Nullable BigInteger unsigned(String text) {
        for (int i = 0; i < text.length(); i++) {
            if (text.charAt(i) < '0' || text.charAt(i) > '9') {
                return null;
            }
        }
        try {
            long value = Long.parseUnsignedLong(text);
            return value >= 0 ? BigInteger.valueOf(value) : new BigInteger(text);
        } catch (NumberFormatException emptyOrTooLarge) {
            return null;
        }
    }

    private void lifespan(Path file) {
        String text = SysfsFiles.optionalText(file);
        if (text != null && SMALL_NUMBER.matcher(text).matches()) {
            lifespanMillis = Math.clamp(Integer.parseInt(text), lifespanMillis, LONGEST_LIFESPAN_MILLIS);
        }
    }

    private static @Nullable String driver(Path folder) {
        try {
            Path name = Files.readSymbolicLink(folder.resolve("device/driver")).getFileName();
            return name == null ? null : name.toString();
        } catch (IOException e) {
            return null;
        }
    }

    private static @Nullable Object identity(Path folder) {
        try {
            return Files.readAttributes(folder, BasicFileAttributes.class).fileKey();
        } catch (IOException e) {
            return null;
        }
    }
}
