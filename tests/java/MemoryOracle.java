import java.io.BufferedReader;
import java.io.ByteArrayOutputStream;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.lang.reflect.Field;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.flink.runtime.util.bash.BashJavaUtils;

/**
 * Asks Flink for many memory configurations in one JVM, through the class that its scripts call.
 *
 * <p>Each input line holds, between tabs, FLINK_TM_HEAP, FLINK_JM_HEAP and the arguments of one
 * call. Each output line holds what the call printed, or "refused" and the reason.
 */
public class MemoryOracle {
    private static final String[] VARIABLES = {"FLINK_TM_HEAP", "FLINK_JM_HEAP"};
    private static final String PREFIX = "BASH_JAVA_UTILS_EXEC_RESULT:";

    public static void main(String[] args) throws Exception {
        PrintStream answers = System.out;
        Map<String, String> environment = writableEnvironment();
        BufferedReader questions =
                new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        for (String line; (line = questions.readLine()) != null; ) {
            String[] fields = line.split("\t");
            for (int i = 0; i < VARIABLES.length; i++) {
                environment.remove(VARIABLES[i]);
                if (!fields[i].isEmpty()) environment.put(VARIABLES[i], fields[i]);
            }
            String answer = ask(Arrays.copyOfRange(fields, VARIABLES.length, fields.length));
            answers.println(answer.replace('\n', ' '));
        }
    }

    private static String ask(String[] arguments) {
        ByteArrayOutputStream printed = new ByteArrayOutputStream();
        System.setOut(new PrintStream(printed, true));
        try {
            BashJavaUtils.main(arguments);
            return Arrays.stream(printed.toString().split("\n"))
                    .filter(line -> line.startsWith(PREFIX))
                    .map(line -> line.substring(PREFIX.length()))
                    .collect(Collectors.joining(" "));
        } catch (Exception refusal) {
            return "refused " + refusal + " / " + refusal.getCause();
        }
    }

    /** Needs --add-opens java.base/java.util=ALL-UNNAMED. */
    @SuppressWarnings("unchecked")
    private static Map<String, String> writableEnvironment() throws Exception {
        Field wrapped = System.getenv().getClass().getDeclaredField("m");
        wrapped.setAccessible(true);
        return (Map<String, String>) wrapped.get(System.getenv());
    }
}
