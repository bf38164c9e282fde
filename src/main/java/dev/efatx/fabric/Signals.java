package dev.efatx.fabric;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandleProxies;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;

/** The one signal that efatx handles itself. */
public final class Signals {
    private static final int SIGHUP = 1;

    private Signals() {}

    /** Runs the handler, on a thread of its own, at each SIGHUP, in place of the JVM's exit. */
    public static void onHangUp(Runnable handler) {
        Glue.call(_ -> {
            // The JVM leaves alone a signal that was ignored at its start, as under nohup.
            long _ = (long) Glue.SIGNAL.invokeExact(SIGHUP, 0L);
            // The JDK keeps this class for want of a public one, and javac warns of any direct use of it.
            Class<?> signal = Class.forName("sun.misc.Signal");
            Class<?> listener = Class.forName("sun.misc.SignalHandler");
            MethodHandle run = MethodHandles.publicLookup()
                    .findVirtual(Runnable.class, "run", MethodType.methodType(void.class))
                    .bindTo(handler);
            signal.getMethod("handle", signal, listener)
                    .invoke(
                            null,
                            signal.getConstructor(String.class).newInstance("HUP"),
                            MethodHandleProxies.asInterfaceInstance(
                                    listener, MethodHandles.dropArguments(run, 0, signal)));
            return true;
        });
    }
}
