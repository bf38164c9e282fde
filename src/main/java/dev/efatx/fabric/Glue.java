package dev.efatx.fabric;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * The functions of native-glue/, and a few of the C library. Pointers that outlive a call travel as longs, which they
 * are on both supported architectures, so that the hot path makes no segment.
 */
final class Glue {
    private static final SymbolLookup LIBRARY = load().or(Linker.nativeLinker().defaultLookup());

    static final MethodHandle CONSTANT = bind("efx_constant", JAVA_LONG, ADDRESS);
    static final MethodHandle LOAD = bind("efx_load", JAVA_INT, ADDRESS, ADDRESS);
    static final MethodHandle VERSION = bind("efx_version", JAVA_INT);
    static final MethodHandle DESCRIBE = bind("efx_describe", JAVA_INT, ADDRESS, ADDRESS, ADDRESS);
    static final MethodHandle OPEN = bind("efx_open", JAVA_LONG, ADDRESS, JAVA_INT, JAVA_INT, ADDRESS, ADDRESS);
    static final MethodHandle ADDRESS_OF = bind("efx_address", JAVA_INT, JAVA_LONG, ADDRESS, JAVA_INT, JAVA_LONG);
    static final MethodHandle CONNECT = bind("efx_connect", JAVA_INT, JAVA_LONG, ADDRESS, JAVA_LONG);
    static final MethodHandle REGISTER =
            bind("efx_register", JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG);
    static final MethodHandle DESCRIPTOR = bind("efx_descriptor", JAVA_LONG, JAVA_LONG);
    static final MethodHandle DEREGISTER = bind("efx_deregister", JAVA_INT, JAVA_LONG, JAVA_LONG);
    static final MethodHandle SEND = bind("efx_send", JAVA_INT, JAVA_LONG, JAVA_LONG, JAVA_INT, JAVA_LONG);
    static final MethodHandle RECEIVE = bind("efx_receive", JAVA_INT, JAVA_LONG, JAVA_LONG, JAVA_INT, JAVA_LONG);
    static final MethodHandle POLL = bind("efx_poll", JAVA_INT, JAVA_LONG, JAVA_LONG, JAVA_LONG);
    static final MethodHandle CHECK_EVENTS = bind("efx_check_events", JAVA_INT, JAVA_LONG, JAVA_LONG);
    static final MethodHandle WAIT_FD = bind("efx_wait_fd", JAVA_INT, JAVA_LONG);
    static final MethodHandle MAY_SLEEP = bind("efx_may_sleep", JAVA_INT, JAVA_LONG);
    static final MethodHandle CLOSE_ENDPOINT = bind("efx_close_endpoint", JAVA_INT, JAVA_LONG, JAVA_LONG);
    static final MethodHandle CLOSE = bind("efx_close", JAVA_INT, JAVA_LONG, JAVA_LONG);
    static final MethodHandle MAP = bind("efx_map", JAVA_LONG, JAVA_LONG);
    static final MethodHandle MAP_FILE = bind("efx_map_file", JAVA_LONG, JAVA_INT, JAVA_LONG);
    static final MethodHandle MAKE_WRITABLE = bind("efx_make_writable", JAVA_INT, JAVA_INT, JAVA_LONG, JAVA_LONG);
    static final MethodHandle FILE_FAULTS = bind("efx_file_faults", JAVA_LONG, JAVA_LONG);
    static final MethodHandle REMAP_FILE = bind("efx_remap_file", JAVA_INT, JAVA_INT, JAVA_LONG, JAVA_LONG);
    static final MethodHandle TOUCH = bind("efx_touch", JAVA_INT, JAVA_LONG, JAVA_LONG);
    static final MethodHandle UNMAP = bind("efx_unmap", JAVA_INT, JAVA_LONG, JAVA_LONG);
    static final MethodHandle DISCARD = bind("efx_discard", JAVA_INT, JAVA_LONG, JAVA_LONG);
    static final MethodHandle OPEN_FILE = bind("efx_open_file", JAVA_INT, ADDRESS);
    static final MethodHandle FILE_SIZE = bind("efx_file_size", JAVA_LONG, JAVA_INT);
    static final MethodHandle CLOSE_FILE = bind("efx_close_file", JAVA_INT, JAVA_INT);
    static final MethodHandle MEMLOCK_LIMIT = bind("efx_memlock_limit", JAVA_LONG);
    static final MethodHandle DRIVER_STATISTICS =
            bind("efx_driver_statistics", JAVA_INT, ADDRESS, JAVA_INT, ADDRESS, ADDRESS);
    static final MethodHandle SIGNAL = bind("signal", JAVA_LONG, JAVA_INT, JAVA_LONG);
    static final MethodHandle SETENV = bind("setenv", JAVA_INT, ADDRESS, ADDRESS, JAVA_INT);
    static final MethodHandle STRERROR = bind("strerror", ADDRESS, JAVA_INT);

    /** A call off the hot path. */
    interface Call<T> {
        T run(Arena arena) throws Throwable;
    }

    private Glue() {}

    /** Runs a call with scratch memory. */
    static <T> T call(Call<T> call) {
        try (Arena arena = Arena.ofConfined()) {
            return call.run(arena);
        } catch (Throwable e) {
            throw unchecked(e);
        }
    }

    /** Method handles declare Throwable, but C throws nothing. */
    static RuntimeException unchecked(Throwable failure) {
        if (failure instanceof Error error) {
            throw error;
        }
        return failure instanceof RuntimeException runtime ? runtime : new IllegalStateException(failure);
    }

    /** A constant, a struct's size ({@code work}) or a field's offset ({@code work.slot}). */
    static long constant(String name) {
        long value = call(arena -> (long) CONSTANT.invokeExact(arena.allocateFrom(name)));
        if (value == Long.MIN_VALUE) {
            throw new IllegalArgumentException("the glue has no constant " + name);
        }
        return value;
    }

    private static MethodHandle bind(String name, MemoryLayout result, MemoryLayout... arguments) {
        return Linker.nativeLinker()
                .downcallHandle(LIBRARY.findOrThrow(name), FunctionDescriptor.of(result, arguments));
    }

    private static SymbolLookup load() {
        try {
            Path library = NativeFiles.extract("libefatx-glue.so");
            try {
                return SymbolLookup.libraryLookup(library, Arena.global());
            } finally {
                Files.delete(library);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
