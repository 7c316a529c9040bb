import java.io.DataInputStream;
import java.io.File;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.FallbackKey;
import org.apache.flink.configuration.MemorySize;

/** The options in the jars of the class path. The oracles share it. */
public class FlinkOptions {
    private static final Pattern OF_CLUSTER = Pattern.compile(
            "org/apache/flink/(table/api/config/|(?!table|connector|formats|shaded|.*/table/)).*[.]class");

    /** Of two for one key, one that is not deprecated. */
    final Map<String, ConfigOption<?>> byKey = new TreeMap<>();
    final Map<String, String> newNames = new TreeMap<>();

    FlinkOptions() throws Exception {
        Map<String, ConfigOption<?>> deprecated = new TreeMap<>();
        for (String jar : System.getProperty("java.class.path").split(":")) {
            if (!new File(jar).getName().startsWith("flink-")) {
                continue;
            }
            try (ZipFile zip = new ZipFile(jar)) {
                for (ZipEntry entry : Collections.list(zip.entries())) {
                    if (OF_CLUSTER.matcher(entry.getName()).matches() && makesOptions(zip, entry)) {
                        addOptions(entry.getName().replace(".class", "").replace('/', '.'), deprecated);
                    }
                }
            }
        }
        byKey.forEach((key, option) -> option.fallbackKeys().forEach(old -> addOldName(old, key)));
        deprecated.keySet().removeAll(newNames.keySet());
        deprecated.forEach(byKey::putIfAbsent);
        deprecated.forEach((key, option) -> option.fallbackKeys().forEach(old -> addOldName(old, key)));
    }

    private static boolean makesOptions(ZipFile zip, ZipEntry entry) throws Exception {
        byte[] bytes = new byte[(int) entry.getSize()];
        new DataInputStream(zip.getInputStream(entry)).readFully(bytes);
        return new String(bytes, StandardCharsets.ISO_8859_1).contains("configuration/ConfigOptions");
    }

    private void addOptions(String holder, Map<String, ConfigOption<?>> deprecated) throws Exception {
        try {
            for (Field field : Class.forName(holder, false, getClass().getClassLoader()).getDeclaredFields()) {
                if (field.getType() == ConfigOption.class && Modifier.isStatic(field.getModifiers())) {
                    field.setAccessible(true);
                    ConfigOption<?> option = (ConfigOption<?>) field.get(null);
                    boolean isOld = field.isAnnotationPresent(Deprecated.class)
                            || field.getDeclaringClass().isAnnotationPresent(Deprecated.class);
                    (isOld ? deprecated : byKey).put(option.key(), option);
                }
            }
        } catch (LinkageError needsAnotherLibrary) {
            return;
        }
    }

    private void addOldName(FallbackKey old, String key) {
        if (!byKey.containsKey(old.getKey())) {
            newNames.putIfAbsent(old.getKey(), key);
        }
    }

    /** Flink's own options under their newest keys, and all other keys as they stand. */
    Map<String, String> read(Configuration configuration) {
        Map<String, String> written = configuration.toMap(), settings = new TreeMap<>(written);
        settings.keySet().removeAll(newNames.keySet());
        for (String key : written.keySet()) {
            ConfigOption<?> option = byKey.get(newNames.getOrDefault(key, key));
            if (option != null) {
                settings.put(option.key(), text(configuration.get(option)));
            }
        }
        settings.values().removeIf(String::isEmpty);
        return settings;
    }

    private static String text(Object value) {
        if (value instanceof MemorySize) {
            long bytes = ((MemorySize) value).getBytes();
            return bytes % (1 << 20) == 0 ? (bytes >> 20) + "m" : bytes + "b";
        }
        // Many keys that counted milliseconds have become durations.
        if (value instanceof Duration && ((Duration) value).toDays() < Integer.MAX_VALUE) {
            return String.valueOf(((Duration) value).toMillis());
        }
        if (value instanceof List) {
            List<String> items = new ArrayList<>();
            ((List<?>) value).forEach(item -> items.add(text(item)));
            return String.join("\n", items);
        }
        return String.valueOf(value instanceof Map ? new TreeMap<>((Map<?, ?>) value) : value);
    }
}
