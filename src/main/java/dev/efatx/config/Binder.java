package dev.efatx.config;

import com.fasterxml.jackson.annotation.JsonAutoDetect;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.PropertyAccessor;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.JsonMappingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.SerializationFeature;
import com.fasterxml.jackson.databind.introspect.Annotated;
import com.fasterxml.jackson.databind.introspect.AnnotatedParameter;
import com.fasterxml.jackson.databind.introspect.JacksonAnnotationIntrospector;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.module.SimpleModule;
import com.fasterxml.jackson.databind.ser.std.ToStringSerializerBase;
import dev.efatx.api.EfatxException;
import dev.efatx.core.Problem;
import dev.efatx.core.Values;
import io.vertx.core.json.JsonObject;
import io.vertx.core.json.jackson.VertxModule;
import java.io.Serial;
import java.lang.reflect.RecordComponent;
import java.net.InetAddress;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Binds documents onto records with Jackson, and back. Every refusal names the field by its whole path. */
public final class Binder {
    private static final ObjectMapper MAPPER = JsonMapper.builder()
            .annotationIntrospector(new JacksonAnnotationIntrospector() {
                @Override
                public @Nullable Object findDeserializer(Annotated member) {
                    return member instanceof AnnotatedParameter parameter
                                    && parameter.getDeclaringClass().isRecord()
                            ? new SettingReader(
                                    parameter.getDeclaringClass().getRecordComponents()[parameter.getIndex()],
                                    parameter.getType())
                            : null;
                }
            })
            .addModules(new VertxModule(), texts())
            .visibility(PropertyAccessor.IS_GETTER, JsonAutoDetect.Visibility.NONE)
            .defaultPropertyInclusion(
                    JsonInclude.Value.construct(JsonInclude.Include.NON_NULL, JsonInclude.Include.ALWAYS))
            .enable(SerializationFeature.WRITE_ENUMS_USING_TO_STRING)
            .disable(SerializationFeature.FAIL_ON_EMPTY_BEANS)
            .build();

    /** A refusal on its way up, while Jackson gathers the path to it. */
    static final class Refusal extends RuntimeException {
        @Serial
        private static final long serialVersionUID = 1;

        private final transient Function<String, EfatxException> atPath;

        Refusal(Function<String, EfatxException> atPath) {
            this.atPath = atPath;
        }
    }

    private Binder() {}

    public static <T extends Record> T read(JsonObject document, Class<T> type) {
        try {
            JsonNode tree = MAPPER.valueToTree(document);
            return MAPPER.treeToValue(checked(tree, type), type);
        } catch (JsonProcessingException | Refusal e) {
            String path = e instanceof JsonMappingException mapping
                    ? mapping.getPath().stream()
                            .map(step -> step.getFieldName() + ".")
                            .collect(Collectors.joining())
                    : "";
            Throwable cause = e.getCause() == null ? e : e.getCause();
            throw cause instanceof Refusal refusal
                    ? refusal.atPath.apply(path)
                    : cause instanceof EfatxException known ? known : new IllegalStateException(e);
        }
    }

    /** The record with its defaults filled in, fit to be read again. */
    public static JsonObject write(Record value) {
        return new JsonObject(MAPPER.convertValue(value, new TypeReference<Map<String, Object>>() {}));
    }

    /** For a record's constructor, to refuse one of its fields. */
    static Refusal invalid(String field, String complaint) {
        return new Refusal(path ->
                Problem.INVALID.because(Values.printable((path + field).replaceFirst("\\.$", "")) + " " + complaint));
    }

    /** A typing error is named first, since it is the likeliest cause of a field that is missing. */
    static JsonNode checked(JsonNode object, Class<?> type) {
        List<String> known = Arrays.stream(type.getRecordComponents())
                .map(RecordComponent::getName)
                .toList();
        object.fieldNames().forEachRemaining(name -> {
            if (!known.contains(name)) {
                throw new Refusal(path -> Fields.unknown("field", path, name, known));
            }
        });
        return object;
    }

    private static SimpleModule texts() {
        SimpleModule module = new SimpleModule();
        SettingReader.TEXTS
                .keySet()
                .forEach(type -> module.addSerializer(type, new ToStringSerializerBase(type) {
                    @Override
                    public String valueToString(Object value) {
                        return value instanceof InetAddress address
                                ? address.getHostAddress()
                                : Objects.requireNonNull(Values.text(value));
                    }
                }));
        return module;
    }
}
