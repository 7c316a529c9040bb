import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/** Runs until it is cancelled, and takes next to no processor. */
public class EndlessJob {
    public static void main(String[] args) throws Exception {
        StreamExecutionEnvironment env = StreamExecutionEnvironment.getExecutionEnvironment();
        env.fromSequence(1, Long.MAX_VALUE).filter(EndlessJob::dawdle).print();
        env.execute("endless job");
    }

    static boolean dawdle(long number) throws InterruptedException {
        Thread.sleep(20);
        return false;
    }
}
