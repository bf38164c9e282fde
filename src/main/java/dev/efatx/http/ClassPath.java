package dev.efatx.http;

import dev.efatx.core.Problem;
import dev.efatx.core.Values;
import io.vertx.core.buffer.Buffer;
import java.io.IOException;
import java.io.InputStream;
import java.util.Properties;

/** Reads static files from the jars. Vert.x's own resolver would unpack them to the disk. Both methods block. */
final class ClassPath {
    private ClassPath() {}

    static Buffer read(String resource) throws IOException {
        try (InputStream in = open(resource)) {
            return Buffer.buffer(in.readAllBytes());
        }
    }

    /** A WebJar's folder is named for its version, which only the build should know. */
    static Buffer readWebJar(String group, String artifact, String file) throws IOException {
        Properties jar = new Properties();
        try (InputStream in = open("/META-INF/maven/" + group + "/" + artifact + "/pom.properties")) {
            jar.load(in);
        }
        return read("/META-INF/resources/webjars/" + artifact + "/" + jar.getProperty("version") + "/" + file);
    }

    private static InputStream open(String resource) {
        InputStream in = ClassPath.class.getResourceAsStream(resource);
        if (in == null) {
            throw Problem.NOT_FOUND.because("there is no file " + Values.quote(resource) + " in efatx's jars");
        }
        return in;
    }
}
