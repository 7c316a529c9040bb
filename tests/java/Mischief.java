import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import org.apache.flink.core.memory.MemorySegmentFactory;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.util.FatalExitExceptionHandler;

/** Ends its job or its JVM in the way that its argument names. */
public class Mischief {
    public static void main(String[] args) throws Exception {
        String kind = args[0];
        if (kind.equals("throw-in-main")) {
            throw new IllegalStateException("no job today");
        }
        StreamExecutionEnvironment env = StreamExecutionEnvironment.getExecutionEnvironment();
        env.fromElements(kind).map(Mischief::commit).print();
        env.execute(kind);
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
