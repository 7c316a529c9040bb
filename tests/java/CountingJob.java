import java.io.File;
import org.apache.flink.api.common.serialization.SimpleStringEncoder;
import org.apache.flink.connector.file.sink.FileSink;
import org.apache.flink.core.fs.Path;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.filesystem.rollingpolicies.OnCheckpointRollingPolicy;

/** Arguments: FOLDER COUNT. Writes 1 to COUNT once each into FOLDER/out, slowly until FOLDER/hurry exists. */
public class CountingJob {
    public static void main(String[] args) throws Exception {
        File hurry = new File(args[0], "hurry");
        StreamExecutionEnvironment env = StreamExecutionEnvironment.getExecutionEnvironment();
        env.enableCheckpointing(500);
        env.fromSequence(1, Long.parseLong(args[1]))
                .filter(number -> dawdle(hurry))
                .sinkTo(
                        FileSink.forRowFormat(new Path(args[0], "out"), new SimpleStringEncoder<Long>())
                                .withRollingPolicy(OnCheckpointRollingPolicy.build())
                                .build());
        env.execute("counting job");
    }

    static boolean dawdle(File hurry) throws InterruptedException {
        Thread.sleep(hurry.exists() ? 0 : 20);
        return true;
    }
}
