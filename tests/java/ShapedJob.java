import java.lang.management.BufferPoolMXBean;
import java.lang.management.ManagementFactory;
import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.api.common.functions.RichFilterFunction;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/**
 * Bounded jobs whose exchanges differ. Arguments: SHAPE PARALLELISM [RECORDS]. Each TaskManager
 * prints the direct memory that its JVM has counted when the job ends.
 */
public class ShapedJob {
    /** Every source task idles this long, so that all tasks hold their buffers at once. */
    private static final long OVERLAP_MILLIS = 1500;

    private static StreamExecutionEnvironment env;
    private static int parallelism;
    private static long records;

    public static void main(String[] args) throws Exception {
        parallelism = Integer.parseInt(args[1]);
        records = args.length > 2 ? Long.parseLong(args[2]) : 100_000;
        env = StreamExecutionEnvironment.getExecutionEnvironment();
        env.setParallelism(parallelism);
        build(args[0]);
        env.execute(args[0]);
    }

    private static void build(String shape) {
        int all = parallelism;
        int half = parallelism / 2;
        switch (shape) {
            case "shuffle":
                sink(source(all).rebalance(), all);
                break;
            case "pipeline":
                sink(step(source(all).rebalance(), all).keyBy(n -> n), all);
                break;
            case "join":
                sink(source(all).union(source(all)).keyBy(n -> n), all);
                break;
            case "fan-out":
                DataStream<Long> shared = source(all);
                sink(shared.broadcast(), all);
                sink(shared.shuffle(), all);
                sink(shared, all);
                break;
            case "forward":
                sink(step(source(all).union(source(all)), all).keyBy(n -> n), all);
                break;
            case "funnel":
                sink(step(source(1), all), 1);
                break;
            case "widening":
                sink(step(source(half).keyBy(n -> n), half), all);
                break;
            case "rescale":
                sink(step(source(half).rescale(), all).keyBy(n -> n), all);
                break;
            case "batch":
                env.setRuntimeMode(RuntimeExecutionMode.BATCH);
                sink(step(source(all).rebalance(), all).rebalance(), all);
                break;
            default:
                throw new IllegalArgumentException("no such shape: " + shape);
        }
    }

    private static DataStream<Long> source(int tasks) {
        return env.fromSequence(1, records)
                .setParallelism(tasks)
                .filter(new Linger())
                .setParallelism(tasks);
    }

    private static DataStream<Long> step(DataStream<Long> input, int tasks) {
        return input.map(n -> n + 1).setParallelism(tasks);
    }

    private static void sink(DataStream<Long> input, int tasks) {
        input.filter(new Discard()).setParallelism(tasks).print().setParallelism(tasks);
    }

    private static class Linger extends RichFilterFunction<Long> {
        private boolean waited;

        @Override
        public boolean filter(Long record) throws InterruptedException {
            if (!waited) {
                waited = true;
                Thread.sleep(OVERLAP_MILLIS);
            }
            return true;
        }
    }

    private static class Discard extends RichFilterFunction<Long> {
        @Override
        public boolean filter(Long record) {
            return false;
        }

        @Override
        public void close() {
            for (BufferPoolMXBean pool :
                    ManagementFactory.getPlatformMXBeans(BufferPoolMXBean.class)) {
                if (pool.getName().equals("direct")) {
                    System.out.println("direct bytes " + pool.getTotalCapacity());
                }
            }
        }
    }
}
