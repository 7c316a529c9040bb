//! Mutual TLS for `warm`'s cluster, where other users can reach its ports.

use std::path::Path;

use super::trainee::Trainee;
use crate::{
    launch::{Facts, JvmCommand},
    report::Result,
};

const STORE: &str = "key.p12";
/// Java demands one. It is no secret: the folder's mode is what guards the key.
const PASSWORD: &str = "throw-away";

/// Every port then admits only a peer that has the key.
pub fn settings() -> String {
    let settings = [
        ("internal.enabled", "true"),
        ("rest.enabled", "true"),
        ("rest.authentication-enabled", "true"),
        ("keystore", STORE),
        ("truststore", STORE),
        ("keystore-password", PASSWORD),
        ("key-password", PASSWORD),
        ("truststore-password", PASSWORD),
        // Current JDKs refuse the default of most releases.
        ("algorithms", "TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256"),
    ];
    String::from_iter(settings.map(|(key, value)| format!("security.ssl.{key}: {value}\n")))
}

/// `folder` is where the cluster's JVMs run.
pub fn create(facts: &Facts, folder: &Path) -> Result<()> {
    // By its class, since a slim image may lack bin/keytool.
    let keytool = format!(
        "java -XX:+PerfDisableSharedMem sun.security.tools.keytool.Main -genkeypair -keyalg EC \
         -dname CN=localhost -ext san=ip:127.0.0.1,dns:localhost -storetype PKCS12 \
         -storepass {PASSWORD} -keystore"
    );
    let mut argv = Vec::from_iter(keytool.split(' ').map(Into::into));
    argv.push(folder.join(STORE).into());
    let jvm = JvmCommand { program: facts.java.path.clone(), argv, env: facts.env.clone() };
    Trainee::spawn("JVM that makes the cluster's key", &jvm, folder)?.finish(0)
}
