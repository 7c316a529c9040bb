import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import org.apache.flink.configuration.GlobalConfiguration;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.ObjectMapper;

/**
 * Each line of input is a JSON list of a file's name and its text. The answer is what Flink's options
 * read from it, or null if one refuses. The first line of output has the keys, and the old names.
 */
public class ValueOracle {
    public static void main(String[] arguments) throws Exception {
        PrintStream answers = new PrintStream(System.out, false, "UTF-8");
        System.setOut(System.err);
        FlinkOptions options = new FlinkOptions();
        ObjectMapper json = new ObjectMapper();
        Path folder = Files.createTempDirectory("values");
        answers.println(json.writeValueAsString(Arrays.asList(options.byKey.keySet(), options.newNames)));
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
        for (String line; (line = input.readLine()) != null; ) {
            String[] question = json.readValue(line, String[].class);
            Path file = Files.write(folder.resolve(question[0]), question[1].getBytes(StandardCharsets.UTF_8));
            try {
                answers.println(json.writeValueAsString(options.read(GlobalConfiguration.loadConfiguration(folder.toString()))));
            } catch (RuntimeException refusal) {
                answers.println("null");
            }
            Files.delete(file);
        }
        Files.delete(folder);
        answers.flush();
    }
}
