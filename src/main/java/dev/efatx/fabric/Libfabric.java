package dev.efatx.fabric;

import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/** The host's libfabric, loaded on first use, once for the whole process. */
public final class Libfabric implements Fabric {
    /** The environment variable that names another library; so does the system property {@code efatx.libfabric}. */
    public static final String LIBRARY_VARIABLE = "EFATX_LIBFABRIC";

    /** Variables that make the efa provider abort the process. */
    public static final List<String> RETIRED_VARIABLES =
            List.of("FI_EFA_MTU_SIZE", "FI_EFA_TX_IOV_LIMIT", "FI_EFA_RX_IOV_LIMIT", "FI_EFA_SHM_MAX_MEDIUM_SIZE");

    private static final String AWS_LIBRARY = "/opt/amazon/efa/%s/libfabric.so.1";

    /** What libfabric must find when it is loaded, unless the user has set it. */
    private static final Map<String, String> ENVIRONMENT = Map.ofEntries(
            // PSM's libraries take over SIGSEGV as they load, and HotSpot needs that signal for null checks.
            Map.entry("IPATH_NO_BACKTRACE", "1"),
            Map.entry("HFI_NO_BACKTRACE", "1"),
            // So does the shm endpoint that efa opens by default.
            Map.entry("FI_EFA_ENABLE_SHM_TRANSFER", "0"),
            // 1.17 opens it all the same, unless /dev/shm is too small for its queue. It would leave a 16 MiB file
            // for each connection of a killed process, and crash on connecting to one that this process has closed.
            Map.entry("FI_SHM_RX_SIZE", Long.toString(1L << 32)),
            // We register everything ourselves; the cache would intercept the JVM's allocator.
            Map.entry("FI_MR_CACHE_MONITOR", "disabled"),
            Map.entry("FI_EFA_MR_CACHE_ENABLE", "0"),
            Map.entry("FI_EFA_FORK_SAFE", "1"),
            Map.entry("FI_EFA_USE_HUGE_PAGE", "0"),
            // Our receives are posted ahead, so 9 MiB a connection for packets that find none would be wasted.
            Map.entry("FI_EFA_RX_COPY_UNEXP", "0"),
            // A domain has one peer. The defaults cost tcp 16 MB an endpoint, and verbs on Soft-RoCE its queue.
            Map.entry("FI_TCP_MAX_RX_SIZE", "128"),
            Map.entry("FI_UNIVERSE_SIZE", "16"),
            // sockets connects inside a send, and sleeps for 10 s between its tries.
            Map.entry("FI_SOCKETS_MAX_CONN_RETRY", "1"),
            Map.entry("FI_SOCKETS_CONN_TIMEOUT", "2000"));

    private static final long OPEN_SECONDS = 10;
    static final Lock OPENING = new ReentrantLock(true);
    private static final Libfabric INSTANCE = new Libfabric();

    private record Device(Provider provider, @Nullable String name) {}

    private final Map<Device, Offer> offers = new ConcurrentHashMap<>();
    private volatile int version;

    private Libfabric() {}

    public static Libfabric instance() {
        return INSTANCE;
    }

    /** The path or name of the library to load. */
    public static String library() {
        String named = System.getProperty("efatx.libfabric", System.getenv(LIBRARY_VARIABLE));
        if (named != null && !named.isEmpty()) {
            return named;
        }
        return List.of("lib64", "lib").stream()
                .map(AWS_LIBRARY::formatted)
                .filter(path -> Files.exists(Path.of(path)))
                .findFirst()
                .orElse("libfabric.so.1");
    }

    /** Loads the library if need be, and gives its version, such as {@code 1.17}. */
    public String version() {
        return (loaded() >> 16) + "." + (loaded() & 0xffff);
    }

    /** What the benchmark's bare C needs to open the same provider in the same way: library, names, and wait kind. */
    public List<String> baselineArguments(Provider provider, boolean sleeps) {
        Hints hints = Hints.of(provider, loaded());
        return List.of(
                library(),
                hints.providerName(),
                Objects.requireNonNullElse(hints.fabricName(), ""),
                Integer.toString(hints.waitKind(sleeps)));
    }

    /** libfabric's own name for a provider, which depends on its version. */
    public String providerName(Provider provider) {
        return Hints.of(provider, loaded()).providerName();
    }

    @Override
    public Offer describe(Provider provider, @Nullable String device) {
        return offers.computeIfAbsent(new Device(provider, device), _ -> find(provider, device, 0));
    }

    @Override
    public List<String> devices(Provider provider) {
        Set<String> devices =
                new LinkedHashSet<>(List.of(describe(provider, null).link()));
        try {
            for (int skip = 1; ; skip++) {
                devices.add(find(provider, null, skip).link());
            }
        } catch (FabricException noMore) {
            return List.copyOf(devices);
        }
    }

    @Override
    public Channel open(Request request) {
        Hints hints = Hints.of(request.provider(), loaded());
        LibfabricChannel opened = Glue.call(arena -> {
            MemorySegment offer = arena.allocate(Glue.constant("offer"), Long.BYTES);
            MemorySegment error = arena.allocate(Glue.constant("error"), Long.BYTES);
            MemorySegment wanted = hints.request(arena, request);
            long channel;
            // Several providers set up process-wide state in their first open, without a lock of their own.
            if (!OPENING.tryLock(OPEN_SECONDS, TimeUnit.SECONDS)) {
                throw new FabricException(
                        "cannot open an endpoint",
                        "another has been opening for " + OPEN_SECONDS + "s",
                        "the provider or its device hangs: see the kernel's log",
                        FabricException.NO_SLOT);
            }
            try {
                channel = (long) Glue.OPEN.invokeExact(
                        wanted, request.slots(), hints.waitKind(request.wantsWaitDescriptor()), offer, error);
            } finally {
                OPENING.unlock();
            }
            if (channel == 0) {
                throw cannotOpen(hints.offer(offer), error);
            }
            return new LibfabricChannel(channel, hints.offer(offer), request.slots(), hints.closeSpins());
        });
        if (request.provider() == Provider.EFA) {
            opened.makeReceivePool();
        }
        return opened;
    }

    /** EFA pins nothing while it opens, so "no memory" then means that the adapter has run out. */
    private static FabricException cannotOpen(Offer offer, MemorySegment error) {
        FabricException failure = failure(offer.provider(), error);
        if (!offer.provider().isEfa() || field(error, "code") != Glue.constant("FI_ENOMEM")) {
            return failure;
        }
        return new FabricException(
                offer.link() + " is out of queue pairs",
                failure.operation() + " failed",
                "it has " + offer.queuePairs()
                        + " for all processes, and each connection takes one: close some, or use another device",
                FabricException.NO_SLOT);
    }

    /** Reads a {@code struct efx_error}. */
    static FabricException failure(Provider provider, MemorySegment error) {
        String hint = null;
        if (field(error, "code") == Glue.constant("FI_ENOMEM") && (provider.isEfa() || provider == Provider.VERBS)) {
            hint = NativeMemory.MEMLOCK_HINT;
        } else if (provider.isEfa()) {
            hint = FabricException.efaHint((int) field(error, "provider_code"));
        }
        return new FabricException(
                error.getString(Glue.constant("error.operation")), text(error), hint, (int) field(error, "slot"));
    }

    static long field(MemorySegment error, String name) {
        return error.get(ValueLayout.JAVA_LONG, Glue.constant("error." + name));
    }

    private static String text(MemorySegment error) {
        return error.getString(Glue.constant("error.text"));
    }

    private Offer find(Provider provider, @Nullable String device, long skip) {
        Hints hints = Hints.of(provider, loaded());
        return Glue.call(arena -> {
            MemorySegment offer = arena.allocate(Glue.constant("offer"), Long.BYTES);
            MemorySegment error = arena.allocate(Glue.constant("error"), Long.BYTES);
            MemorySegment request = hints.request(arena, device, null, 0);
            request.set(java.lang.foreign.ValueLayout.JAVA_LONG, Glue.constant("request.skip"), skip);
            if ((int) Glue.DESCRIBE.invokeExact(request, offer, error) < 0) {
                throw new FabricException(
                        "provider " + provider + (device == null ? "" : " on device " + device) + " is not available",
                        "libfabric " + version() + " says: " + text(error),
                        "`efatx doctor` shows what this host has",
                        FabricException.NO_SLOT);
            }
            return hints.offer(offer);
        });
    }

    private int loaded() {
        return version != 0 ? version : load();
    }

    private synchronized int load() {
        if (version != 0) {
            return version;
        }
        for (String retired : RETIRED_VARIABLES) {
            if (System.getenv(retired) != null) {
                throw cannotLoad(retired + " is set, and the efa provider would abort the process", "unset " + retired);
            }
        }
        int found;
        try {
            found = Glue.call(arena -> {
                for (Map.Entry<String, String> setting : ENVIRONMENT.entrySet()) {
                    int _ = (int) Glue.SETENV.invokeExact(
                            arena.allocateFrom(setting.getKey()), arena.allocateFrom(setting.getValue()), 0);
                }
                MemorySegment error = arena.allocate(Glue.constant("error"), Long.BYTES);
                if ((int) Glue.LOAD.invokeExact(arena.allocateFrom(library()), error) < 0) {
                    throw cannotLoad(
                            text(error),
                            "install it (libfabric1 with apt, libfabric with dnf, or AWS's EFA installer), or set "
                                    + LIBRARY_VARIABLE + " to the path of libfabric.so.1");
                }
                return (int) Glue.VERSION.invokeExact();
            });
        } catch (LinkageError e) {
            throw cannotLoad(
                    "efatx's own glue does not load: " + (e.getCause() == null ? e : e.getCause()).getMessage(),
                    "java.io.tmpdir must name a folder where programs may be written and run");
        }
        if (found < Hints.version(1, 17)) {
            throw cannotLoad(
                    library() + " is version " + (found >> 16) + "." + (found & 0xffff),
                    "efatx needs 1.17 or later: set " + LIBRARY_VARIABLE + " to the path of a newer libfabric.so.1");
        }
        version = found;
        return found;
    }

    private static FabricException cannotLoad(String reason, String hint) {
        return new FabricException("cannot load libfabric", reason, hint, FabricException.NO_SLOT);
    }
}
