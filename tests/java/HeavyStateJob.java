import java.util.concurrent.ThreadLocalRandom;
import org.apache.flink.api.common.functions.RichMapFunction;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/** Reads and rewrites 2 KiB of incompressible state for each of a million keys, without end. */
public class HeavyStateJob {
    public static void main(String[] args) throws Exception {
        StreamExecutionEnvironment env = StreamExecutionEnvironment.getExecutionEnvironment();
        env.fromSequence(0, Long.MAX_VALUE / 2)
                .map(n -> ThreadLocalRandom.current().nextLong(1_000_000))
                .keyBy(key -> key)
                .map(new Rewrite())
                .filter(size -> size < 0)
                .print();
        env.execute("heavy state");
    }

    static class Rewrite extends RichMapFunction<Long, Integer> {
        private transient ValueState<byte[]> state;

        @Override
        public Integer map(Long key) throws Exception {
            if (state == null) {
                state = getRuntimeContext().getState(new ValueStateDescriptor<>("v", byte[].class));
            }
            byte[] old = state.value();
            byte[] fresh = new byte[2048];
            ThreadLocalRandom.current().nextBytes(fresh);
            state.update(fresh);
            return old == null ? 0 : old.length;
        }
    }
}
