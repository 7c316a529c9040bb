import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/** A bounded job with one shuffle that compiles against every supported release. */
public class SmallJob {
    public static void main(String[] args) throws Exception {
        StreamExecutionEnvironment env = StreamExecutionEnvironment.getExecutionEnvironment();
        env.fromElements(1, 2, 3, 4, 5).rebalance().map(n -> "square " + n * n).print();
        env.execute("small job");
    }
}
