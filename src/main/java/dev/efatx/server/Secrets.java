package dev.efatx.server;

import dev.efatx.config.Documents;
import dev.efatx.config.HttpConfig;
import dev.efatx.core.FileRoots;
import dev.efatx.core.Problem;
import dev.efatx.core.Values;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.net.PemKeyCertOptions;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.PrivateKey;
import java.security.Signature;
import javax.net.ssl.X509KeyManager;
import org.jspecify.annotations.Nullable;

/** The HTTP server's token and TLS key. It is no record, so that printing it shows neither. */
public final class Secrets {
    private final @Nullable String token;
    private final @Nullable PemKeyCertOptions tls;

    private Secrets(@Nullable String token, @Nullable PemKeyCertOptions tls) {
        this.token = token;
        this.tls = tls;
    }

    /** Reads and checks the files. Blocks. */
    static Secrets read(HttpConfig http) {
        return new Secrets(
                http.tokenFile() == null ? null : readToken("http.tokenFile", http.tokenFile()),
                http.tls() == null ? null : readTls(http.tls()));
    }

    @Nullable
    String token() {
        return token;
    }

    @Nullable
    PemKeyCertOptions tls() {
        return tls;
    }

    /** A refusal starts with the setting that named the file. */
    public static String readToken(String setting, Path file) {
        String token = Documents.decode(bytes(setting, file), setting + ": " + Values.quote(file.toString()))
                .strip();
        if (!token.matches("[!-~]{1,4096}")) {
            throw Problem.INVALID.because(
                    setting + ": " + Values.quote(file.toString())
                            + " must hold one token of up to 4096 ASCII characters without spaces: `openssl rand -hex 32` makes one");
        }
        return token;
    }

    private static PemKeyCertOptions readTls(HttpConfig.Tls files) {
        PemKeyCertOptions pem = new PemKeyCertOptions()
                .setCertValue(Buffer.buffer(bytes("http.tls.certFile", files.certFile())))
                .setKeyValue(Buffer.buffer(bytes("http.tls.keyFile", files.keyFile())));
        String both =
                "http.tls: the certificate " + Values.quote(files.certFile().toString()) + " and the key "
                        + Values.quote(files.keyFile().toString());
        boolean paired;
        try {
            paired = isPair(pem);
        } catch (Exception e) {
            throw Problem.INVALID.because(both + " cannot be used (" + Problem.detail(e)
                    + "): both must be PEM, and the key RSA or EC, without a password");
        }
        if (!paired) {
            throw Problem.INVALID.because(both + " do not belong together");
        }
        return pem;
    }

    /** A server with another certificate's key would start, and fail every handshake. */
    private static boolean isPair(PemKeyCertOptions pem) throws Exception {
        // Vert.x is needed only to read paths, and these options hold the bytes.
        X509KeyManager keys = (X509KeyManager) pem.getKeyManagerFactory(null).getKeyManagers()[0];
        String alias = keys.chooseClientAlias(new String[] {"RSA", "EC"}, null, null);
        PrivateKey key = keys.getPrivateKey(alias);
        Signature signature =
                Signature.getInstance(key.getAlgorithm().equals("EC") ? "SHA256withECDSA" : "SHA256withRSA");
        signature.initSign(key);
        byte[] signed = signature.sign();
        try {
            signature.initVerify(keys.getCertificateChain(alias)[0].getPublicKey());
            return signature.verify(signed);
        } catch (GeneralSecurityException e) {
            return false;
        }
    }

    private static byte[] bytes(String setting, Path file) {
        try {
            return Files.readAllBytes(file);
        } catch (IOException e) {
            throw Problem.INVALID.because(
                    setting + ": cannot read " + Values.quote(file.toString()) + ": " + FileRoots.reason(e));
        }
    }
}
