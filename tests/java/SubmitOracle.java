import java.io.BufferedReader;
import java.io.File;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.nio.file.Files;
import java.util.Arrays;
import java.util.Map;
import java.util.TreeMap;
import org.apache.flink.client.cli.CliFrontend;
import org.apache.flink.client.deployment.ClusterClientFactory;
import org.apache.flink.client.deployment.ClusterClientServiceLoader;
import org.apache.flink.client.deployment.ClusterDescriptor;
import org.apache.flink.client.deployment.application.ApplicationConfiguration;
import org.apache.flink.client.program.PackagedProgram;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.GlobalConfiguration;
import org.apache.flink.configuration.HighAvailabilityOptions;
import org.apache.flink.runtime.clusterframework.BootstrapTools;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.ObjectMapper;

/**
 * Runs Flink's own client up to where it would talk to YARN. Each line of input is a JSON list: the
 * configuration folder, the action or "yarn-session.sh", and the arguments. The first line of
 * output maps old keys to new ones. Each later one tells what the job or the cluster would read.
 */
public class SubmitOracle {
    private final FlinkOptions options = new FlinkOptions();
    private final File shipped = Files.createTempDirectory("shipped").toFile();
    private Configuration reached;
    private ApplicationConfiguration program;
    private boolean isApplication;

    /** Ends the client once it has made up its mind. */
    private static class Reached extends RuntimeException {}

    /** A second entry point, for -c. */
    public static class Other {
        public static void main(String[] arguments) {}
    }

    public static void main(String[] arguments) throws Exception {
        PrintStream answers = new PrintStream(System.out, false, "UTF-8");
        System.setOut(System.err);
        SubmitOracle oracle = new SubmitOracle();
        ObjectMapper json = new ObjectMapper();
        answers.println(json.writeValueAsString(oracle.options.newNames));
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
        for (String line; (line = input.readLine()) != null; ) {
            answers.println(json.writeValueAsString(oracle.answer(json.readValue(line, String[].class))));
        }
        answers.flush();
    }

    private SubmitOracle() throws Exception {}

    private Map<String, Object> answer(String[] question) {
        Map<String, Object> answer = new TreeMap<>();
        try {
            boolean startsSession = question[1].equals("yarn-session.sh");
            runClient(question[0], question[1], Arrays.copyOfRange(question, 2, question.length));
            String target = reached.toMap().get("execution.target");
            boolean startsCluster = startsSession || isApplication || "yarn-per-job".equals(target);
            if (isApplication) {
                program.applyToConfiguration(reached);
            }
            Map<String, String> meant = options.read(reached);
            Configuration arrived = startsCluster ? shipped(question[0]) : reached;
            if (program != null && !isApplication) {
                program.applyToConfiguration(arrived);
            }
            Map<String, String> settings = options.read(arrived);
            if (!meant.containsKey(HighAvailabilityOptions.HA_CLUSTER_ID.key())) {
                settings.remove(HighAvailabilityOptions.HA_CLUSTER_ID.key());
            }
            answer.put("settings", settings);
            answer.put("is_application", isApplication);
            answer.put("is_whole", settings.entrySet().containsAll(meant.entrySet()));
        } catch (Exception refusal) {
            answer.put("refusal", String.valueOf(cause(refusal)));
        }
        return answer;
    }

    private void runClient(String folder, String action, String[] arguments) throws Exception {
        Configuration file = GlobalConfiguration.loadConfiguration(folder);
        reached = null;
        program = null;
        isApplication = false;
        try {
            if (action.equals("yarn-session.sh")) {
                Object client = Class.forName("org.apache.flink.yarn.cli.FlinkYarnSessionCli")
                        .getConstructor(Configuration.class, ClusterClientServiceLoader.class,
                                String.class, String.class, String.class, boolean.class)
                        .newInstance(file, yarn(true), folder, "", "", false);
                client.getClass().getMethod("run", String[].class).invoke(client, (Object) arguments);
            } else {
                CliFrontend client = new CliFrontend(file, yarn(false), CliFrontend.loadCustomCommandLines(file, folder)) {
                    @Override
                    protected void executeProgram(Configuration settings, PackagedProgram job) {
                        reached = settings;
                        program = new ApplicationConfiguration(job.getArguments(), job.getMainClassName());
                    }
                };
                String name = action.equals("run") ? "run" : "runApplication";
                Method run = CliFrontend.class.getDeclaredMethod(name, String[].class);
                run.setAccessible(true);
                run.invoke(client, (Object) arguments);
            }
        } catch (Exception end) {
            if (!(cause(end) instanceof Reached)) {
                throw end;
            }
        }
    }

    /** Stands in for all that the client would use to reach YARN. */
    private ClusterClientServiceLoader yarn(boolean startsSession) {
        ClusterDescriptor<?> descriptor = proxy(ClusterDescriptor.class, (self, method, arguments) -> {
            if (method.getName().equals("close")) {
                return null;
            }
            program = (ApplicationConfiguration) arguments[1];
            isApplication = true;
            throw new Reached();
        });
        ClusterClientFactory<?> factory = proxy(ClusterClientFactory.class, (self, method, arguments) ->
                method.getName().equals("createClusterDescriptor") ? descriptor : null);
        return proxy(ClusterClientServiceLoader.class, (self, method, arguments) -> {
            reached = (Configuration) arguments[0];
            if (startsSession) {
                throw new Reached();
            }
            return factory;
        });
    }

    /** Through the file that the client writes for the containers. */
    private Configuration shipped(String folder) throws Exception {
        Configuration written = new Configuration(reached);
        if (!written.contains(HighAvailabilityOptions.HA_CLUSTER_ID)) {
            written.set(HighAvailabilityOptions.HA_CLUSTER_ID, "application_1_0001");
        }
        File file = new File(shipped, new File(folder, "config.yaml").exists() ? "config.yaml" : "flink-conf.yaml");
        try {
            BootstrapTools.writeConfiguration(written, file);
            return GlobalConfiguration.loadConfiguration(shipped.getPath());
        } finally {
            file.delete();
        }
    }

    private static <T> T proxy(Class<T> type, InvocationHandler handler) {
        return type.cast(Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, handler));
    }

    private static Throwable cause(Throwable error) {
        return error.getCause() == null ? error : cause(error.getCause());
    }
}
