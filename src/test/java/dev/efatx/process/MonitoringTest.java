package dev.efatx.process;

import static dev.efatx.process.Services.PATIENT;
import static dev.efatx.process.Services.PATIENT_PEER;
import static dev.efatx.testing.Samples.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.efatx.cluster.Nodes;
import dev.efatx.testing.Api;
import dev.efatx.testing.Program;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What configs/monitoring ships, against a real Prometheus. */
class MonitoringTest {
    private static final Path SHIPPED = Path.of("configs/monitoring").toAbsolutePath();

    @Test
    void eachAlertPassesItsUnitTestAndHasItsSectionInTheRunbook() throws IOException {
        Program.output("promtool", "test", "rules", SHIPPED.resolve("alerts-test.yaml"));

        List<String> alerts = found("alert: (\\w+)", SHIPPED.resolve("alerts.yaml"));
        assertThat(found("- name: (\\w+)", SHIPPED.resolve("alerts-test.yaml")))
                .isNotEmpty()
                .isEqualTo(alerts);
        assertThat(found("## (Efatx\\w+)", Path.of("docs/runbook.md"))).isEqualTo(alerts);
    }

    @Test
    void everyQueryHasAnAnswerAndAKilledReceiverFiresTheAlert(@TempDir Path folder) throws IOException {
        try (Program service = Program.serve();
                Program receiver = Program.receive(0)) {
            String bars = "'streams':{'1':{'video':{'width':16,'height':2,'rate':50}}},'source':{'pattern':'bars'}";
            service.api().connected("studio", receiver.port(), bars);
            service.api().connected("local", service.api().receiver("r", PATIENT_PEER), PATIENT + "," + bars);
            Path config = Files.writeString(
                    folder.resolve("prometheus.yaml"),
                    "{global: {scrape_interval: 1s, evaluation_interval: 500ms}, rule_files: ['%s'], scrape_configs: [{job_name: efatx, static_configs: [{targets: ['127.0.0.1:%d']}]}]}"
                            .formatted(SHIPPED.resolve("alerts.yaml"), service.port()));
            Api prometheus = new Api(Nodes.freePort());
            try (Program server = Program.start(
                    "prometheus",
                    "--config.file=" + config,
                    "--storage.tsdb.path=" + folder.resolve("data"),
                    "--web.listen-address=127.0.0.1:" + prometheus.port())) {
                server.awaitOutput("ready to receive web requests");
                JsonArray panels =
                        new JsonObject(Files.readString(SHIPPED.resolve("grafana.json"))).getJsonArray("panels");
                assertThat(panels).hasSizeGreaterThan(10);
                for (Object panel : panels) {
                    for (Object target : ((JsonObject) panel).getJsonArray("targets")) {
                        String query = ((JsonObject) target)
                                .getString("expr")
                                .replace("$instance", ".*")
                                .replace("$__rate_interval", "1m");
                        eventually()
                                .untilAsserted(() -> assertThat(ask(prometheus, query))
                                        .as(query)
                                        .isNotEmpty());
                    }
                }
                String firing = "ALERTS{alertname='EfatxEndpointFailing', alertstate='firing'}";
                assertThat(ask(prometheus, firing)).isEmpty();

                receiver.kill();

                assertThat(eventually().until(() -> ask(prometheus, firing), alerts -> !alerts.isEmpty()))
                        .singleElement()
                        .asString()
                        .contains("studio");
            }
        }
    }

    private static JsonArray ask(Api prometheus, String query) {
        return prometheus
                .get("/api/v1/query?query=" + URLEncoder.encode(query, StandardCharsets.UTF_8))
                .expect(200)
                .json()
                .getJsonObject("data")
                .getJsonArray("result");
    }

    private static List<String> found(String regex, Path file) throws IOException {
        return Pattern.compile(regex)
                .matcher(Files.readString(file))
                .results()
                .map(match -> match.group(1))
                .toList();
    }
}
