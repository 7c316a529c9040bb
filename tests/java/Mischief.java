import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import org.apache.flink.core.memory.MemorySegmentFactory;
import org.apache.flink.runtime.entrypoint.ClusterEntrypoint;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.util.FatalExitExceptionHandler;

/** Ends its job or its JVM in the way that its argument names. */
public class Mischief {
    public static void main(String[] args) throws Exception {
        String kind = args[0];
        if (kind.equals("fatal-in-jobmanager")) {
            entrypoint().onFatalError(new IllegalStateException(kind));
        }
        StreamExecutionEnvironment env = StreamExecutionEnvironment.getExecutionEnvironment();
        env.fromElements(kind).map(Mischief::commit).print();
        env.execute(kind);
    }

    /** Only its shutdown hook leads from a job's code to the JobManager that runs it. */
    static ClusterEntrypoint entrypoint() throws Exception {
        Map<?, ?> hooks = (Map<?, ?>) read(Class.forName("java.lang.ApplicationShutdownHooks").getDeclaredField("hooks"), null);
        for (Object hook : hooks.keySet()) {
            Object held = read(Thread.class.getDeclaredField("target"), hook);
            while (held != null && held.getClass().isSynthetic() && held.getClass().getDeclaredFields().length > 0) {
                held = read(held.getClass().getDeclaredFields()[0], held);
            }
            if (held instanceof ClusterEntrypoint) {
                return (ClusterEntrypoint) held;
            }
        }
        throw new IllegalStateException("this is no JobManager");
    }

    static Object read(Field field, Object owner) throws Exception {
        field.setAccessible(true);
        return field.get(owner);
    }

    static String commit(String kind) throws Exception {
        switch (kind) {
            case "slow-stop":
                Runtime.getRuntime().addShutdownHook(new Thread(Mischief::sleep));
                return kind;
            case "fatal":
                FatalExitExceptionHandler.INSTANCE.uncaughtException(
                        Thread.currentThread(), new IllegalStateException(kind));
                return kind;
            case "leak":
                List<Object> kept = new ArrayList<>();
                while (true) {
                    kept.add(MemorySegmentFactory.allocateOffHeapUnsafeMemory(1 << 24));
                }
            default:
                throw new IllegalStateException(kind);
        }
    }

    static void sleep() {
        while (true) {
            LockSupport.park();
        }
    }
}
