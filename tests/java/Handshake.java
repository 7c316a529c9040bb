import java.io.File;
import java.io.IOException;
import java.security.KeyStore;
import javax.net.ssl.KeyManager;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLSocket;
import javax.net.ssl.TrustManagerFactory;

/**
 * Says of each loopback port whether it admits a TLS client that has the cluster's key, another
 * key, or none. Arguments: CLUSTER_KEY_STORE OTHER_KEY_STORE PASSWORD PORT...
 */
public class Handshake {
    public static void main(String[] args) throws Exception {
        char[] password = args[2].toCharArray();
        KeyStore own = KeyStore.getInstance(new File(args[0]), password);
        KeyStore other = KeyStore.getInstance(new File(args[1]), password);
        TrustManagerFactory trust = TrustManagerFactory.getInstance("PKIX");
        trust.init(own);
        for (int i = 3; i < args.length; i++) {
            int port = Integer.parseInt(args[i]);
            System.out.printf(
                    "own key %s, other key %s, no key %s%n",
                    shake(port, keys(own, password), trust),
                    shake(port, keys(other, password), trust),
                    shake(port, null, trust));
        }
    }

    static KeyManager[] keys(KeyStore store, char[] password) throws Exception {
        KeyManagerFactory factory = KeyManagerFactory.getInstance("SunX509");
        factory.init(store, password);
        return factory.getKeyManagers();
    }

    static String shake(int port, KeyManager[] keys, TrustManagerFactory trust) throws Exception {
        // In TLS 1.2 a client learns of a refusal during the handshake.
        SSLContext context = SSLContext.getInstance("TLSv1.2");
        context.init(keys, trust.getTrustManagers(), null);
        SSLSocket socket = (SSLSocket) context.getSocketFactory().createSocket("127.0.0.1", port);
        try (socket) {
            socket.startHandshake();
            return "admitted";
        } catch (IOException refusal) {
            return "refused";
        }
    }
}
