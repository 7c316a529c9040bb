import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/** A CPU-bound job: hashes, serialises and shuffles 120 million records. */
public class BusyJob {
    public static void main(String[] args) throws Exception {
        StreamExecutionEnvironment env = StreamExecutionEnvironment.getExecutionEnvironment();
        env.fromSequence(1, 120_000_000)
                .map(n -> (long) Long.toString(n * 2654435761L).hashCode())
                .keyBy(hash -> hash % 1000)
                .reduce((one, other) -> one ^ other)
                .filter(hash -> hash == 1)
                .print();
        env.execute("busy job");
    }
}
