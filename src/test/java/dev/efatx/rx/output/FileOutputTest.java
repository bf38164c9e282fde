package dev.efatx.rx.output;

import static org.assertj.core.api.Assertions.assertThat;

import dev.efatx.config.PayloadFormat;
import dev.efatx.config.ReceiverSpec;
import dev.efatx.core.FileRoots;
import dev.efatx.rx.Receivers;
import dev.efatx.testing.Api;
import dev.efatx.testing.LocalService;
import dev.efatx.testing.Samples;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FileOutputTest {
    @Test
    void aWriteThatIsUnderWayWhenTheOutputClosesIsFinishedAndCounts(@TempDir Path folder) throws IOException {
        Path file = folder.resolve("out");
        byte[] payload = Samples.bytes(1, 48 << 20);
        Output sink = FileOutput.opener(file, PayloadFormat.CDI, FileRoots.ANYWHERE, true)
                .open();
        try (LocalService service = new LocalService(folder)) {
            ReceiverSpec spec = ReceiverSpec.read(JsonObject.of("listen", "127.0.0.1:0"));
            int port = service.server()
                    .node()
                    .resources()
                    .putReceiver("r", spec, Receivers.Target.to(() -> sink), false)
                    .await()
                    .address()
                    .port();
            String endpoint = service.api().connected("e", port, "'timeout':'50s','peerTimeout':'50s'");
            CompletableFuture<Api.Reply> answer = service.api().begin("POST", endpoint + "/payloads", payload);
            // A pause between looks could miss the whole write.
            while (Files.size(file) == 0 && !answer.isDone()) {
                Thread.onSpinWait();
            }

            sink.close().await();

            assertThat(answer.join().expect(200).json().getString("outcome")).isEqualTo("delivered");
            assertThat(Arrays.mismatch(Files.readAllBytes(file), payload)).isEqualTo(-1);
        }
    }
}
