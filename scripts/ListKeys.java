import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.*;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.zip.ZipFile;

/**
 * Prints, for every configuration key, what each of the given Flink folders makes of it: the first
 * and last release, its standing, its type, and for an old name the new one and its rank among the
 * old names. The first argument is a folder of Hadoop's jars, which YARN's options need.
 */
public class ListKeys {
    private static final Pattern KEY = Pattern.compile("[a-z][A-Za-z0-9_]*([.-][A-Za-z0-9_]+)+");
    /** A text constant of a class file: its tag, two bytes of length, and the text. */
    private static final Pattern CONSTANT = Pattern.compile("\\x01\\x00(.)(?=([a-z][\\w.-]+))", Pattern.DOTALL);
    /** Options of connectors, formats and planners are table options, or move between jars. */
    private static final Pattern CLUSTER_CLASS = Pattern.compile(
            "org/apache/flink/(table/api/config/.*|(?!table|connector|formats|shaded|.*/table/).*)");
    private static final List<String> STRONGEST_FIRST = List.of("current", "renamed", "deprecated", "fallback");

    /** What one option makes of a key. */
    record Reading(String standing, String type, String successor) {
        int weakness() {
            return STRONGEST_FIRST.indexOf(standing);
        }

        Reading with(Reading other) {
            if (weakness() != other.weakness()) return weakness() < other.weakness() ? this : other;
            String both = type.equals(other.type) ? type : "text";
            // An old name that feeds several keys has no single successor.
            boolean agree = successor.equals(other.successor);
            return agree ? new Reading(standing, both, successor) : new Reading("deprecated", both, "");
        }
    }

    /** The keys of one release's options, and every key-like text in its classes and scripts. */
    record Release(String line, Map<String, Reading> readings, Set<String> words) {
        String columns(String key) {
            Reading reading = readings.get(key);
            if (reading == null) return words.contains(key) ? "named\ttext" : "";
            return String.join("\t", reading.standing, reading.type, reading.successor).strip();
        }
    }

    public static void main(String[] folders) throws Exception {
        List<Release> releases = new ArrayList<>();
        Set<String> keys = new TreeSet<>();
        for (int at = 1; at < folders.length; at++) releases.add(read(Path.of(folders[at]), Path.of(folders[0])));
        releases.forEach(release -> keys.addAll(release.readings.keySet()));
        for (String key : keys) {
            for (int first = 0, next; first < releases.size(); first = next) {
                String columns = releases.get(first).columns(key);
                next = first + 1;
                while (next < releases.size() && releases.get(next).columns(key).equals(columns)) next++;
                if (columns.isEmpty()) continue;
                String[] row = {key, releases.get(first).line, releases.get(next - 1).line, columns};
                System.out.println(String.join("\t", row));
            }
        }
        System.exit(0);
    }

    private static Release read(Path home, Path hadoop) throws Exception {
        String line = home.getFileName().toString().replaceAll("flink-|\\.\\d+$", "");
        Release release = new Release(line, new HashMap<>(), new HashSet<>());
        List<Path> jars = files(home.resolve("lib"), "*.jar");
        jars.addAll(files(home.resolve("opt"), "flink-python*.jar"));
        List<URL> urls = new ArrayList<>();
        for (Path jar : jars) urls.add(jar.toUri().toURL());
        for (Path jar : files(hadoop, "*.jar")) urls.add(jar.toUri().toURL());
        ClassLoader loader = new URLClassLoader(urls.toArray(new URL[0]), ClassLoader.getPlatformClassLoader());
        for (Path script : files(home.resolve("bin"), "*.sh")) {
            release.words.addAll(List.of(Files.readString(script).split("[^A-Za-z0-9_.-]+")));
        }
        for (Path jar : jars) {
            try (ZipFile zip = new ZipFile(jar.toFile())) {
                for (var entry : Collections.list(zip.entries())) {
                    String name = entry.getName();
                    if (!name.matches("org/apache/flink/(?!.*shaded).*\\.class")) continue;
                    String text = new String(zip.getInputStream(entry).readAllBytes(), StandardCharsets.ISO_8859_1);
                    addConstants(release, text);
                    if (text.contains("configuration/ConfigOptions") && CLUSTER_CLASS.matcher(name).matches()) {
                        addOptions(release, loader, name.replace(".class", "").replace('/', '.'));
                    }
                }
            }
        }
        return release;
    }

    private static List<Path> files(Path folder, String glob) throws Exception {
        List<Path> found = new ArrayList<>();
        try (var stream = Files.newDirectoryStream(folder, glob)) {
            stream.forEach(found::add);
        }
        Collections.sort(found);
        return found;
    }

    /** A key that only a description mentions is not read. */
    private static void addConstants(Release release, String classFile) {
        for (Matcher found = CONSTANT.matcher(classFile); found.find(); ) {
            int length = found.group(1).charAt(0);
            if (length <= found.group(2).length()) release.words.add(found.group(2).substring(0, length));
        }
    }

    private static void addOptions(Release release, ClassLoader loader, String className) throws Exception {
        try {
            Class<?> holder = Class.forName(className, false, loader);
            for (Field field : holder.getDeclaredFields()) {
                boolean isOption = field.getType().getSimpleName().equals("ConfigOption");
                if (!isOption || !Modifier.isStatic(field.getModifiers())) continue;
                field.setAccessible(true);
                addOption(release, field.get(null), field.isAnnotationPresent(Deprecated.class));
            }
        } catch (LinkageError needsAnotherLibrary) {
            // Its keys still count as named.
        }
    }

    private static void addOption(Release release, Object option, boolean isDeprecated) throws Exception {
        String key = (String) call(option, "key"), type = type(option);
        add(release, key, new Reading(isDeprecated ? "deprecated" : "current", type, ""));
        int rank = 0;
        for (Object fallback : (Iterable<?>) call(option, "fallbackKeys")) {
            boolean isOldName = (Boolean) call(fallback, "isDeprecated") && !isDeprecated;
            Reading reading = isOldName ? new Reading("renamed", type, key + "\t" + rank) : new Reading("fallback", type, "");
            add(release, (String) call(fallback, "getKey"), reading);
            rank++;
        }
    }

    private static String type(Object option) throws Exception {
        Class<?> type = (Class<?>) call(option, "getClazz");
        String name = switch (type.getSimpleName()) {
            case "Integer" -> "int";
            case "MemorySize" -> "size";
            case "Long", "Boolean", "Float", "Double", "Duration", "Map" -> type.getSimpleName().toLowerCase(Locale.ROOT);
            default -> "text";
        };
        if (type.isEnum()) {
            name = Arrays.stream(type.getEnumConstants()).map(Object::toString).collect(Collectors.joining("|", "one of ", ""));
        }
        return (Boolean) call(option, "isList") ? "list of " + name : name;
    }

    private static void add(Release release, String key, Reading reading) {
        if (KEY.matcher(key).matches()) release.readings.merge(key, reading, Reading::with);
    }

    private static Object call(Object target, String name) throws Exception {
        var method = target.getClass().getDeclaredMethod(name);
        method.setAccessible(true);
        return method.invoke(target);
    }
}
