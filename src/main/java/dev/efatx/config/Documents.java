package dev.efatx.config;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonLocation;
import com.fasterxml.jackson.core.JsonParseException;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.dataformat.yaml.YAMLFactory;
import com.fasterxml.jackson.dataformat.yaml.YAMLParser;
import dev.efatx.core.Problem;
import dev.efatx.core.Values;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.math.BigDecimal;
import org.jspecify.annotations.Nullable;
import org.yaml.snakeyaml.error.MarkedYAMLException;
import org.yaml.snakeyaml.reader.UnicodeReader;

/**
 * Parses JSON and YAML into a tree. Scalars keep the text that was written, so YAML's guesses ({@code no}, {@code
 * 010}) never change a value; {@link Binder} gives them their types.
 */
public final class Documents {
    /** The deepest nesting that a document may have. */
    public static final int MAX_DEPTH = 32;

    private static final JsonFactory JSON = new JsonFactory();

    private Documents() {}

    public static JsonObject json(byte[] bytes, String origin) {
        return parse(JSON, decode(bytes, origin), origin);
    }

    /** Reads YAML, or JSON, which may be indented with tabs as YAML may not. An empty document is an empty object. */
    public static JsonObject yaml(byte[] bytes, String origin) {
        String text = decode(bytes, origin);
        return parse(text.matches("(?s)\\s*\\{\\s*\".*") ? JSON : new YAMLFactory(), text, origin);
    }

    /** A file's text, which is UTF-8 unless a byte-order mark says otherwise. */
    public static String decode(byte[] bytes, String origin) {
        try {
            return new UnicodeReader(new ByteArrayInputStream(bytes)).readAllAsString();
        } catch (IOException e) {
            throw Problem.MALFORMED.because(origin + " is not UTF-8 text: save it as UTF-8");
        }
    }

    private static JsonObject parse(JsonFactory format, String text, String origin) {
        try (JsonParser parser = format.createParser(text)) {
            Object root = parser.nextToken() == null ? null : value(parser, 1);
            if (root == null || root.equals("")) {
                return new JsonObject();
            }
            if (!(root instanceof JsonObject object)) {
                throw new JsonParseException(parser, "expected an object of named fields");
            }
            if (parser.nextToken() != null) {
                throw new JsonParseException(parser, "unexpected text after the end of the document");
            }
            return object;
        } catch (IOException e) {
            throw Problem.MALFORMED.because(origin + " is not valid " + format.getFormatName()
                    + Values.printable(explain(e)) + invisible(text));
        }
    }

    /** Text copied from a web page has these, and a parser's complaint about them points at nothing that one can see. */
    private static String invisible(String text) {
        int at = text.indexOf('\u00a0');
        return at < 0
                ? ""
                : "; line " + text.substring(0, at + 1).lines().count() + " has a no-break space: make it a plain one";
    }

    private static String explain(IOException failure) {
        if (failure.getCause() instanceof MarkedYAMLException yaml && yaml.getProblemMark() != null) {
            String begun = yaml.getContextMark() == null
                    ? ""
                    : " (" + yaml.getContext() + " from line "
                            + (yaml.getContextMark().getLine() + 1) + ")";
            return " at line " + (yaml.getProblemMark().getLine() + 1) + ": " + yaml.getProblem() + begun;
        }
        if (failure instanceof JsonProcessingException json) {
            JsonLocation location = json.getLocation();
            return (location == null ? "" : " at line " + location.getLineNr()) + ": "
                    + json.getOriginalMessage()
                            .replaceFirst(": enable `.*", "")
                            .replaceAll("\\[Source: [^;]*; (line[^]]*)]", "$1");
        }
        return ": " + failure.getMessage();
    }

    private static @Nullable Object value(JsonParser parser, int depth) throws IOException {
        JsonToken token = parser.currentToken();
        if (token == null) {
            throw new JsonParseException(parser, "unexpected end");
        }
        if (token.isStructStart() && depth > MAX_DEPTH) {
            throw new JsonParseException(parser, "nested deeper than the limit of " + MAX_DEPTH + " levels");
        }
        if (parser instanceof YAMLParser yaml && yaml.isCurrentAlias()) {
            throw new JsonParseException(parser, "aliases are not supported: write the value out");
        }
        return switch (token) {
            case START_OBJECT -> object(parser, depth);
            case START_ARRAY -> {
                JsonArray array = new JsonArray();
                while (parser.nextToken() != JsonToken.END_ARRAY) {
                    array.add(value(parser, depth + 1));
                }
                yield array;
            }
            case VALUE_NULL -> null;
            case VALUE_NUMBER_FLOAT ->
                parser instanceof YAMLParser ? parser.getText() : withoutExponent(parser.getText());
            default -> parser instanceof YAMLParser && parser.getText().isEmpty() ? null : parser.getText();
        };
    }

    /** JSON writers choose {@code 1e+06} by themselves. */
    private static String withoutExponent(String number) {
        return number.matches(".*[eE][+-]?0?\\d{1,2}")
                ? new BigDecimal(number).stripTrailingZeros().toPlainString()
                : number;
    }

    private static JsonObject object(JsonParser parser, int depth) throws IOException {
        JsonObject object = new JsonObject();
        while (parser.nextToken() == JsonToken.FIELD_NAME) {
            String key = parser.currentName();
            if (object.containsKey(key)) {
                throw new JsonParseException(
                        parser, "duplicate key " + Values.quote(key), parser.currentTokenLocation());
            }
            parser.nextToken();
            object.put(key, value(parser, depth + 1));
        }
        return object;
    }
}
