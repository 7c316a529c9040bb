//! What counts as a secret, and what only looks like one.

use flink_launcher::base::secret::{self, MASK};

/// It stands for the secret in every form.
pub const SECRET: &str = "hunter2";

#[rustfmt::skip]
pub const SECRET_KEYS: &[&str] = &[
    // Flink's own, and those that it hides.
    "security.ssl.internal.key-password", "high-availability.zookeeper.client.authorization",
    "user.artifacts.http-headers", "my.service-key", "my.auth-params",
    // File systems.
    "s3.access-key", "s3.secret.key", "fs.s3a.session.token", "fs.s3a.server-side-encryption.key",
    "presto.s3.sse.key", "fs.azure.account.key.acct.dfs.core.windows.net",
    "fs.azure.sas.box.acct.blob.core.windows.net", "fs.azure.account.oauth2.client.secret",
    "fs.gs.auth.service.account.private.key", "fs.oss.accessKeySecret", "fs.obs.access.key",
    "obs.sk", "fs.cosn.userinfo.secretKey",
    // Connectors.
    "properties.sasl.jaas.config", "properties.ssl.keystore.key", "basic.auth.user.info",
    "avro-confluent.basic-auth.user-info", "schema.registry.bearer.auth.token",
    "pulsar.client.authParams", "pulsar.client.authParamMap", "aws.credentials.basic.secretkey",
    "bigquery.credentials.key", "gcp.credentials.json", "snowflake.private_key", "redis.auth",
    "es.net.http.auth.pass", "elasticsearch.api_key",
    // Reporters and agents.
    "metrics.reporter.dghttp.apikey", "metrics.reporter.influxdb.password", "dd.app-key",
    "newrelic.config.license_key", "otel.exporter.otlp.headers", "elastic.apm.secret_token",
    "applicationinsights.instrumentation.key", "alerts.webhook.url",
    // As people name them.
    "password.source", "pass", "pwd", "db_pass", "dbPass", "dbpwd", "db.pw", "db.pass2", "keystorepass", "my.pasword",
    "containerized.taskmanager.env.PGPASS", "MYSQL_PWD", "NEW_RELIC_LICENSE_KEY",
];

pub const SECRET_VALUES: &[&str] = &[
    "jdbc:oracle:thin:u/hunter2@h:1521:db",
    "jdbc:oracle:thin:u/\"hunter2\"@//h/db",
    "jdbc:sqlserver://h:1433;UID=u;PWD=hunter2",
    "jdbc:spark://h:443/default;PWD=/hunter2",
    "PWD=hunter2;UID=u",
    "jdbc:mysql://h/db?user=u&pwd=hunter2",
    "jdbc:mysql://(host=h,password=hunter2)/db",
    "jdbc:db2://h:50000/db:user=u;password=hunter2;",
    "jdbc:teradata://h/PASSWORD=hunter2,USER=u",
    "mongodb+srv://u:hunter2@h/db",
    "amqp://me@corp:hunter2@h",
    "amqp://u:a@hunter2@h",
    "s3://id:a/hunter2@bucket/a",
    "redis://:hunter2@h:6379",
    "redis://hunter2@h",
    "https://hunter2@h/repo",
    "https://hunter2:x-oauth-basic@h/repo",
    "http://a:9200;http://u:hunter2@b:9200",
    "https://acct.blob.core.windows.net/c?sig=hunter2",
    "https://b.s3.amazonaws.com/a.jar?X-Amz-Signature=hunter2",
    "https://h/v1?key=hunter2",
    "Endpoint=sb://h/;SharedAccessKey=hunter2",
    "AccountName=a;AccountKey=hunter2",
    "org.example.PlainLoginModule required username=\"u\" password = \"hunter2\";",
    "{\"password\":\"hunter2\"}",
    "{ \"user\" : \"u\", \"private_key\" : \"hunter2\" }",
    "{\\\"clientSecret\\\":\\\"hunter2\\\"}",
    "{user: u, password: hunter2}",
    "'password' = 'hunter2'",
    "env:prod,db.password:hunter2",
    "token:hunter2",
    "Authorization: Basic hunter2",
    "X-Api-Key:hunter2",
    "Bearer hunter2",
    "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiJhIn0.hunter2",
    "-----BEGIN RSA PRIVATE KEY----- hunter2 -----END RSA PRIVATE KEY-----",
    "-javaagent:/opt/agent.jar=port=1,apiKey=hunter2",
    "-Dpass=hunter2",
    "-DPWD=hunter2",
    "-Dtoken.enabled=true -Dtoken=true.hunter2",
    "--user u --password hunter2",
    "--user;u;--db-pass;hunter2",
    "[--token, hunter2]",
];

const HARMLESS_SETTINGS: &[(&str, &str)] = &[
    ("PWD", "/a"),
    ("OLDPWD", "/a"),
    ("proxy.bypass", "localhost"),
    ("tokenizer", "standard"),
    ("max-tokens", "100"),
    ("my.task", "a"),
    ("author", "me"),
    ("sink.partition-key", "id"),
    ("security.delegation.tokens.enabled", "false"),
    ("security.delegation.tokens.renewal.retry.backoff", "1 h"),
    ("security.kerberos.fetch.delegation-token", "false"),
    ("security.kerberos.login.keytab", "/etc/flink.keytab"),
    ("security.ssl.keystore", "/etc/flink.jks"),
    ("fs.s3a.aws.credentials.provider", "org.example.Provider"),
    ("GOOGLE_APPLICATION_CREDENTIALS", "/etc/gcp/account.json"),
    ("ssl.key", "/etc/tls/client.key"),
    ("DB_PASSWORD_FILE", "/run/secrets/db"),
];

const HARMLESS_VALUES: &[&str] = &[
    "PWD=/a",
    "-Dbypass=1 --tokenizer=a",
    "-Dsecurity.delegation.tokens.enabled=false -Dmail.smtp.auth=true -Da=1",
    "-Dcom.sun.management.jmxremote.password.file=/etc/jmxremote.password",
    "-javaagent:/opt/secret-agent.jar=8080:/etc/a.yaml",
    "/opt/lib/token.jar:/run/secrets:/opt/lib/a.jar",
    "--key id --input a",
    "ssh://git@host:22/a@b",
    "abfs://container@account.dfs.core.windows.net/a",
    "pekko.tcp://flink@host:6123/user/rpc",
    "jdbc:postgresql://me@host/db?sslkey=/etc/client.pk8",
    "jdbc:sqlserver://h:1433;user=me@corp",
    "jdbc:oracle:thin:@//h:1521/db",
    "jdbc:oracle:thin:/@wallet",
    "http://host:80/a@b",
    "http://[::1]:80/a@b",
    "-Durl=http://host:80 -Dmail=me@corp",
    "s3://b/a:c@d",
    "http://token-service:8080/a",
    "token-1:9092,token-2:9092",
    "flink/host@EXAMPLE.COM",
    "registry:5000/flink@sha256:abc",
    "org.example.InvalidTokenException: it has expired",
];

#[test]
fn every_known_form_is_masked() {
    let by_key = SECRET_KEYS.iter().flat_map(|key| {
        [
            secret::mask_value(key, SECRET),
            secret::mask_text(&format!("-ea -D{key}={SECRET}")),
            secret::mask_arguments([&*format!("--{key}"), SECRET]).join(" "),
        ]
        .map(|shown| (key, shown))
    });
    let by_value = SECRET_VALUES.iter().map(|value| (value, secret::mask_value("a", value)));
    let leaks: Vec<_> = by_key.chain(by_value).filter(|(_, s)| s.contains(SECRET)).collect();
    assert!(leaks.is_empty(), "{leaks:#?}");
}

#[test]
fn look_alikes_stay_readable() {
    let values = HARMLESS_VALUES.iter().map(|value| ("a", *value));
    let settings = HARMLESS_SETTINGS.iter().copied().chain(values);
    let masked: Vec<_> =
        settings.filter(|(key, value)| secret::mask_value(key, value) != *value).collect();
    assert!(masked.is_empty(), "{masked:#?}");
}

#[test]
fn only_the_secret_arguments_are_masked() {
    let line = "-Dpassword=a b c -Dx=1 d --db-password p e jdbc://me:p@host/db --auth true";
    assert_eq!(
        secret::mask_arguments(line.split(' ')).join(" ").replace(MASK, "*"),
        "-Dpassword=* * * -Dx=1 d --db-password * e jdbc://me:* --auth true"
    );
}

/// A search that starts over at each separator would not get through these.
#[test]
fn the_longest_values_are_read_to_their_end() {
    let pieces = ["=", "a", "a=", "a:", "a ", " ", "\"", "://", "a://b:", "token=true,", "é-"];
    for piece in pieces.into_iter().chain(["jdbc:oracle:", "ssl.key=/a.pem;"]) {
        let text = piece.repeat((1 << 18) / piece.len());
        let shown = secret::mask_text(&format!("{text} pwd={SECRET}"));
        assert!(shown == format!("{text} pwd={MASK}"), "{piece}");
    }
}
