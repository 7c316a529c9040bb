import java.util.Map;
import java.util.TreeMap;
import org.apache.flink.configuration.GlobalConfiguration;

/** Prints one line for each configuration folder: what Flink reads there, or that it refuses. */
public class ConfigOracle {
    public static void main(String[] folders) {
        for (String folder : folders) {
            String read;
            try {
                Map<String, String> settings = GlobalConfiguration.loadConfiguration(folder).toMap();
                read = new TreeMap<>(settings).toString();
            } catch (RuntimeException refusal) {
                read = "refused";
            }
            StringBuilder line = new StringBuilder("read: ");
            read.chars().forEach(c -> line.append(c < 32 || c > 126 ? "<" + c + ">" : (char) c));
            System.out.println(line);
        }
    }
}
