import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.*;
import java.util.regex.Pattern;
import java.util.zip.ZipFile;

/** Prints, for every configuration key, what each of the given Flink folders makes of it. */
public class ListKeys {
    private static final Pattern KEY = Pattern.compile("[a-z][A-Za-z0-9_]*([.-][A-Za-z0-9_]+)+");
    /** Options of connectors, formats and planners are table options, or move between jars. */
    private static final Pattern CLUSTER_CLASS = Pattern.compile(
            "org/apache/flink/(table/api/config/.*|(?!table|connector|formats|shaded|.*/table/).*)");

    /** A key's standing in one release, and every key-like word in its classes and scripts. */
    record Release(String line, Map<String, String> standings, Set<String> words) {
        String standing(String key) {
            return standings.getOrDefault(key, words.contains(key) ? "named" : "");
        }
    }

    public static void main(String[] homes) throws Exception {
        List<Release> releases = new ArrayList<>();
        Set<String> keys = new TreeSet<>();
        for (String home : homes) releases.add(read(Path.of(home)));
        releases.forEach(release -> keys.addAll(release.standings.keySet()));
        for (String key : keys) {
            for (int first = 0, next; first < releases.size(); first = next) {
                String standing = releases.get(first).standing(key);
                next = first + 1;
                while (next < releases.size() && releases.get(next).standing(key).equals(standing)) next++;
                if (standing.isEmpty()) continue;
                String[] row = {key, releases.get(first).line, releases.get(next - 1).line, standing};
                System.out.println(String.join("\t", row));
            }
        }
        System.exit(0);
    }

    private static Release read(Path home) throws Exception {
        String line = home.getFileName().toString().replaceAll("flink-|\\.\\d+$", "");
        Release release = new Release(line, new HashMap<>(), new HashSet<>());
        List<Path> jars = files(home.resolve("lib"), "*.jar");
        jars.addAll(files(home.resolve("opt"), "flink-python*.jar"));
        List<URL> urls = new ArrayList<>();
        for (Path jar : jars) urls.add(jar.toUri().toURL());
        ClassLoader loader = new URLClassLoader(urls.toArray(new URL[0]), ClassLoader.getPlatformClassLoader());
        for (Path script : files(home.resolve("bin"), "*.sh")) addWords(release, Files.readString(script));
        for (Path jar : jars) {
            try (ZipFile zip = new ZipFile(jar.toFile())) {
                for (var entry : Collections.list(zip.entries())) {
                    String name = entry.getName();
                    if (!name.matches("org/apache/flink/(?!.*shaded).*\\.class")) continue;
                    String text = new String(zip.getInputStream(entry).readAllBytes(), StandardCharsets.ISO_8859_1);
                    addWords(release, text);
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

    /** In a class file the byte before a constant is its length, which can look like a letter. */
    private static void addWords(Release release, String text) {
        for (String word : text.split("[^A-Za-z0-9_.-]+")) {
            if (word.length() > 3 && word.contains(".")) release.words.addAll(List.of(word, word.substring(1)));
        }
    }

    private static void addOptions(Release release, ClassLoader loader, String className) throws Exception {
        try {
            Class<?> holder = Class.forName(className, false, loader);
            for (Field field : holder.getDeclaredFields()) {
                boolean isOption = field.getType().getSimpleName().equals("ConfigOption");
                if (!isOption || !Modifier.isStatic(field.getModifiers())) continue;
                field.setAccessible(true);
                Object option = field.get(null);
                String key = (String) call(option, "key");
                boolean isDeprecated = field.isAnnotationPresent(Deprecated.class);
                add(release, key, isDeprecated ? "deprecated" : "current");
                for (Object fallback : (Iterable<?>) call(option, "fallbackKeys")) {
                    boolean isOldName = (Boolean) call(fallback, "isDeprecated") && !isDeprecated;
                    add(release, (String) call(fallback, "getKey"), isOldName ? "renamed\t" + key : "named");
                }
            }
        } catch (LinkageError needsHadoop) {
            // Its keys still count as named.
        }
    }

    private static void add(Release release, String key, String standing) {
        List<String> strongestFirst = List.of("current", "renamed", "deprecated", "named");
        Comparator<String> strength = Comparator.comparing(s -> strongestFirst.indexOf(s.split("\t")[0]));
        if (!KEY.matcher(key).matches()) return;
        release.standings.merge(key, standing, (one, other) -> {
            // An old name that feeds several keys has no single successor.
            if (!one.equals(other) && strength.compare(one, other) == 0) return "deprecated";
            return Collections.min(List.of(one, other), strength);
        });
    }

    private static Object call(Object target, String method) throws Exception {
        return target.getClass().getMethod(method).invoke(target);
    }
}
