package dev.efatx.config;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.databind.DeserializationContext;
import com.fasterxml.jackson.databind.JavaType;
import com.fasterxml.jackson.databind.JsonDeserializer;
import com.fasterxml.jackson.databind.JsonMappingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import dev.efatx.core.Address;
import dev.efatx.core.Cidr;
import dev.efatx.core.Rate;
import dev.efatx.core.Values;
import java.io.IOException;
import java.lang.reflect.RecordComponent;
import java.net.InetAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Reads one {@link Setting}. A scalar is read from its text, so a quoted number means the same as a bare one. */
final class SettingReader extends JsonDeserializer<@Nullable Object> {
    /** The types that are written as text. */
    static final Map<Class<?>, Function<String, ?>> TEXTS = Map.of(
            Address.class,
            Address::parse,
            Rate.class,
            Rate::parse,
            Cidr.class,
            Cidr::parse,
            Path.class,
            Values::path,
            Duration.class,
            Values::duration,
            ReceiverSpec.Ports.class,
            ReceiverSpec.Ports::parse,
            InetAddress.class,
            ReceiverSpec::ipv4,
            Transport.Choice.class,
            Transport.Choice::parse);

    private record Plain(@Setting String value) {}

    private final RecordComponent component;
    private final JavaType type;
    private final Setting setting;

    SettingReader(RecordComponent component, JavaType type) {
        this.component = component;
        this.type = type;
        setting = Objects.requireNonNullElse(
                component.getAnnotation(Setting.class),
                Plain.class.getRecordComponents()[0].getAnnotation(Setting.class));
    }

    /** Whether a value of this type is an object of named fields. */
    static boolean isNested(Class<?> type) {
        return type.isRecord() && !TEXTS.containsKey(type);
    }

    @Override
    public Object deserialize(JsonParser parser, DeserializationContext context) throws IOException {
        JsonNode node = context.readTree(parser);
        if (type.isMapLikeType()) {
            return entries(object(node), context);
        }
        if (type.isCollectionLikeType()) {
            List<Object> items = new ArrayList<>();
            for (JsonNode item : node.isArray() ? node : List.of(node)) {
                items.add(
                        isNested(type.getContentType().getRawClass())
                                ? nested(item, type.getContentType(), context)
                                : scalar(item, type.getContentType()));
            }
            return List.copyOf(items);
        }
        return isNested(type.getRawClass()) ? nested(node, type, context) : scalar(node, type);
    }

    /** A null counts as absent. */
    @Override
    public @Nullable Object getNullValue(DeserializationContext context) throws JsonMappingException {
        return setting.bare() ? nested(context.getNodeFactory().objectNode(), type, context) : getAbsentValue(context);
    }

    @Override
    public @Nullable Object getAbsentValue(DeserializationContext context) throws JsonMappingException {
        try {
            if (!setting.or().isEmpty()) {
                return type.isCollectionLikeType()
                        ? List.of(parse(setting.or(), type.getContentType()))
                        : setting.or().equals("0") && type.hasRawClass(int.class)
                                ? (Object) 0
                                : parse(setting.or(), type);
            }
            if (component.getAnnotatedType().isAnnotationPresent(Nullable.class)) {
                return null;
            }
            if (type.isContainerType()) {
                return type.isMapLikeType() ? Map.of() : List.of();
            }
            if (isNested(type.getRawClass())) {
                return nested(context.getNodeFactory().objectNode(), type, context);
            }
            throw Binder.invalid("", "is required");
        } catch (Binder.Refusal e) {
            throw JsonMappingException.from(context, "", e);
        }
    }

    private static JsonNode object(JsonNode node) {
        if (!node.isObject() && !node.isNull()) {
            throw Binder.invalid("", "must be an object");
        }
        return node.isNull() ? JsonNodeFactory.instance.objectNode() : node;
    }

    private static Object nested(JsonNode node, JavaType as, DeserializationContext context)
            throws JsonMappingException {
        try {
            return context.readTreeAsValue(Binder.checked(object(node), as.getRawClass()), as);
        } catch (IOException | Binder.Refusal e) {
            throw e instanceof JsonMappingException mapping ? mapping : JsonMappingException.from(context, "", e);
        }
    }

    /** The keys are the user's own: names, which keep their order, or stream ids, which are sorted. */
    private Map<Object, Object> entries(JsonNode node, DeserializationContext context) throws JsonMappingException {
        boolean ids = type.getKeyType().hasRawClass(Integer.class);
        Map<Object, Object> entries = ids ? new TreeMap<>() : new LinkedHashMap<>();
        for (Map.Entry<String, JsonNode> entry : node.properties()) {
            Object key = read("key ", entry.getKey().strip(), ids ? StreamSpec::id : Values::name);
            if (entries.containsKey(key)) {
                throw Binder.invalid("", "has " + Values.quote(entry.getKey()) + " twice");
            }
            try {
                entries.put(key, nested(entry.getValue(), type.getContentType(), context));
            } catch (JsonMappingException e) {
                throw JsonMappingException.wrapWithPath(e, entries, entry.getKey());
            }
        }
        return Collections.unmodifiableMap(entries);
    }

    private Object scalar(JsonNode node, JavaType as) {
        if (node.isContainerNode()) {
            throw Binder.invalid("", "must be a single value, not an object or a list");
        }
        boolean decimal = node.isBigDecimal() || (node.isDouble() && Double.isFinite(node.doubleValue()));
        return read(
                "",
                decimal ? node.decimalValue().toPlainString() : node.asText("").strip(),
                text -> parse(text, as));
    }

    private static Object read(String part, String text, Function<String, ?> reader) {
        try {
            return reader.apply(text);
        } catch (IllegalArgumentException e) {
            throw Binder.invalid("", part + "is " + Values.quote(text) + " but must be " + e.getMessage());
        }
    }

    private Object parse(String text, JavaType as) {
        Class<?> raw = as.getRawClass();
        if (!setting.reader().isEmpty()) {
            return invoke(text);
        }
        if (raw == Duration.class) {
            return Values.duration(text, Values.duration(setting.min()));
        }
        if (raw.isEnum()) {
            return Values.choice(text, List.of(raw.getEnumConstants()));
        }
        if (raw == boolean.class || raw == Boolean.class) {
            return Values.flag(text);
        }
        String chosen = setting.oneOf().length == 0 ? text : Values.choice(text, List.of(setting.oneOf()));
        if (raw == String.class || TEXTS.containsKey(raw)) {
            return TEXTS.getOrDefault(raw, Function.identity()).apply(chosen);
        }
        boolean wide = raw == long.class || raw == Long.class;
        long min = Values.size(setting.min());
        long max = !setting.max().isEmpty() ? Values.size(setting.max()) : wide ? Long.MAX_VALUE : Integer.MAX_VALUE;
        long number = setting.size() ? Values.size(chosen, min, max) : Values.integer(chosen, min, max);
        return wide ? (Object) number : (Object) (int) number;
    }

    private Object invoke(String text) {
        try {
            return component
                    .getDeclaringRecord()
                    .getDeclaredMethod(setting.reader(), String.class)
                    .invoke(null, text);
        } catch (ReflectiveOperationException e) {
            throw e.getCause() instanceof RuntimeException refusal ? refusal : new IllegalStateException(e);
        }
    }
}
