import java.net.URI;
import org.apache.flink.core.fs.FileSystem;
import org.apache.flink.core.fs.FileSystemFactory;

/** Every Flink process loads this as a service, so it ends up in the start-up cache. */
public class Greeter implements FileSystemFactory {
    static {
        System.out.println("old greeter, " + Words.text());
    }

    public String getScheme() {
        return "greeter";
    }

    public FileSystem create(URI uri) {
        throw new UnsupportedOperationException();
    }
}

class Words {
    static String text() {
        return "old words";
    }
}
