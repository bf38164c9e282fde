package example;

import dev.efatx.Efatx;
import dev.efatx.api.Endpoint;
import io.vertx.core.Vertx;
import io.vertx.core.file.AsyncFile;
import io.vertx.core.file.OpenOptions;
import io.vertx.core.json.JsonObject;
import org.jspecify.annotations.NullMarked;

/** Pipes a file to a receiver: {@code SendFile FILE HOST:PORT}. */
@NullMarked
public final class SendFile {
    private SendFile() {}

    public static void main(String[] arguments) {
        Vertx vertx = Vertx.vertx();
        try {
            Efatx efatx = Efatx.deploy(vertx, new JsonObject()).await();
            Endpoint endpoint = efatx.endpoint("out", JsonObject.of("remote", arguments[1])).await();
            AsyncFile file = vertx.fileSystem().openBlocking(arguments[0], new OpenOptions().setWrite(false));

            // Each buffer is one payload. The pipe ends when the receiver has written the last of them.
            file.setReadBufferSize(1 << 20).pipeTo(endpoint).await();

            System.out.println(endpoint.status().await().getJsonObject("stats"));
            efatx.close().await();
        } finally {
            vertx.close().await();
        }
    }
}
