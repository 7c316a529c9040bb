import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;
import java.lang.reflect.Proxy;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.regex.Pattern;
import org.apache.flink.api.common.functions.MapFunction;
import org.apache.flink.core.memory.MemorySegment;
import org.apache.flink.core.memory.MemorySegmentFactory;
import org.apache.flink.core.memory.MemoryUtils;
import org.apache.flink.streaming.api.checkpoint.ListCheckpointed;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/** Has the need or the fault that its argument names. It finishes once a need is met. */
public class Trouble implements MapFunction<Long, Long>, ListCheckpointed<byte[]> {
    private static final int MIB = 1 << 20;
    private final String kind;

    Trouble(String kind) {
        this.kind = kind;
    }

    public static void main(String[] args) throws Exception {
        StreamExecutionEnvironment env = StreamExecutionEnvironment.getExecutionEnvironment();
        long records = args[0].equals("state") ? 1000 : env.getParallelism();
        env.fromSequence(1, records).map(new Trouble(args[0])).keyBy(n -> n).reduce(Long::sum).print();
        env.execute(args[0]);
    }

    @Override
    public Long map(Long number) throws Exception {
        List<Object> kept = new ArrayList<>();
        switch (kind) {
            case "nothing":
                break;
            case "heap":
                while (kept.size() < 6000) kept.add(new byte[MIB / 10]);
                break;
            case "direct":
                while (kept.size() < 200) kept.add(ByteBuffer.allocateDirect(MIB));
                break;
            case "metaspace":
                while (metaspace() < 110 * MIB) {
                    Class<?>[] large = {java.sql.ResultSet.class};
                    kept.add(Proxy.newProxyInstance(new Loader(), large, (self, method, all) -> null));
                }
                break;
            case "native":
                while (kept.size() < 850) {
                    MemorySegment segment = MemorySegmentFactory.allocateOffHeapUnsafeMemory(MIB, null, () -> {});
                    segment.put(0, new byte[MIB]);
                    kept.add(segment);
                }
                Thread.sleep(3000);
                break;
            case "thread":
                new Thread(null, () -> {}, kind, 1L << 47).start();
                break;
            case "crash":
                Object unsafe = MemoryUtils.class.getField("UNSAFE").get(null);
                unsafe.getClass().getMethod("putAddress", long.class, long.class).invoke(unsafe, 0, 0);
                break;
            case "reflection":
                Pattern.class.getDeclaredField("flags").setAccessible(true);
                break;
            case "newer-class":
                new Loader().define(new byte[] {-54, -2, -70, -66, 0, 0, 0, 69, 0, 1, 0, 0, 0, 0, 0, 0});
                break;
            case "absent-class":
                Class.forName("com.example.Driver");
                break;
            case "state":
                Thread.sleep(100);
                break;
            case "stuck":
                while (number == 1) LockSupport.parkNanos(1_000_000);
                Thread.sleep(1000);
                // Its failure cancels the other task.
            default:
                throw new IllegalStateException("the job fails", new ArithmeticException(kind));
        }
        return (long) kept.size();
    }

    private static long metaspace() {
        for (MemoryPoolMXBean pool : ManagementFactory.getMemoryPoolMXBeans()) {
            if (pool.getName().equals("Metaspace")) return pool.getUsage().getCommitted();
        }
        throw new IllegalStateException("no metaspace");
    }

    @Override
    public List<byte[]> snapshotState(long checkpoint, long time) {
        return Collections.singletonList(new byte[Integer.getInteger("state.mib", 0) * MIB]);
    }

    @Override
    public void restoreState(List<byte[]> state) {}

    private static class Loader extends ClassLoader {
        void define(byte[] code) {
            defineClass("Newer", code, 0, code.length);
        }
    }
}
