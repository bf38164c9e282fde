package dev.efatx.loop;

import io.netty.channel.EventLoop;
import io.netty.channel.IoEvent;
import io.netty.channel.IoEventLoop;
import io.netty.channel.IoRegistration;
import io.netty.channel.epoll.Epoll;
import io.netty.channel.epoll.EpollIoHandle;
import io.netty.channel.epoll.EpollIoOps;
import io.netty.channel.unix.FileDescriptor;
import org.jspecify.annotations.Nullable;

/** Adds a provider's wait descriptor to Netty's epoll loop. */
final class Descriptors {
    private Descriptors() {}

    /** Returns what stops the watch, or null if the loop does not run on epoll. */
    static @Nullable Runnable watch(EventLoop loop, int descriptor, Runnable onReadable) {
        if (!(loop instanceof IoEventLoop io) || !Epoll.isAvailable() || !io.isCompatible(Handle.class)) {
            return null;
        }
        // On the loop's own thread, registering is done when the call returns.
        IoRegistration registration = io.register(new Handle(new FileDescriptor(descriptor), onReadable))
                .getNow();
        if (registration == null) {
            return null;
        }
        // Edge-triggered, so that a descriptor that nobody drains, while a sink is slow, does not spin the loop.
        registration.submit(EpollIoOps.EPOLLIN.with(EpollIoOps.EPOLLET));
        return registration::cancel;
    }

    private record Handle(FileDescriptor fd, Runnable onReadable) implements EpollIoHandle {
        @Override
        public void handle(IoRegistration registration, IoEvent event) {
            onReadable.run();
        }

        @Override
        public void close() {
            // The descriptor is the provider's.
        }
    }
}
