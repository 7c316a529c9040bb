import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/**
 * The job that `warm` runs, so that the cache holds the classes that submit and run a job.
 * WarmJob.jar is this file compiled: `cp "$(scripts/build-java 1.11 WarmJob)" templates/`.
 */
public class WarmJob {
    public static void main(String[] args) throws Exception {
        StreamExecutionEnvironment env = StreamExecutionEnvironment.getExecutionEnvironment();
        env.fromElements("a", "bb", "cc")
                .map(String::trim)
                .keyBy(word -> word.length())
                .reduce((one, other) -> one + other)
                .rebalance()
                .print();
        env.execute("warm");
    }
}
