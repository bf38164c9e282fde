package dev.efatx.links;

import dev.efatx.config.LinksConfig;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;

/** A sysfs root of plain files for tests. */
public record Tree(Path root) {
    public static final String EFA = "rdmap0s6";

    public static String resource(String name) {
        try (InputStream in = Tree.class.getResourceAsStream("/sysfs/" + name)) {
            return new String(in.readAllBytes(), StandardCharsets.UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Writes a sample over whatever is there. */
    public Tree load(String sample) {
        resource(sample + ".txt").lines().map(line -> line.split("=", 2)).forEach(file -> rdma(file[0], file[1]));
        return this;
    }

    public Tree rdma(String path, Object content) {
        return write("class/infiniband/" + path, content);
    }

    public Tree net(String path, Object content) {
        return write("class/net/" + path, content);
    }

    public LinksConfig config(JsonObject settings) {
        return LinksConfig.read(settings.copy().put("sysfs", root.toString()));
    }

    public Sysfs sysfs() {
        return new Sysfs(config(new JsonObject()));
    }

    /** Takes a device away at once, as the kernel does. */
    public void unplug(String device) throws IOException {
        Files.move(
                root.resolve("class/infiniband").resolve(device),
                Files.createTempDirectory(root, "unplugged").resolve(device));
    }

    /** By renaming, so that a running sampler never sees half a file. */
    private Tree write(String path, Object content) {
        try {
            Files.createDirectories(root.resolve(path).getParent());
            Path draft = Files.writeString(root.resolve("draft"), content + "\n");
            Files.move(draft, root.resolve(path), StandardCopyOption.ATOMIC_MOVE);
            return this;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
