//! `migrate`, and what `check` says of two files.

use std::fs;

use crate::{
    check::{USUAL, findings},
    support::{Sandbox, snapshot},
};

const OLD: &str = "\
# Orders cluster
jobmanager.heap.size: 1024m
taskmanager.heap.mb: 16384 # per host
taskmanager.network.numberOfBuffers: 4096
state.backend: filesystem
state.backend.incremental: true
state.backend.fs.checkpointdir: hdfs:///older
state.checkpoints.dir: hdfs:///checkpoints#main
cluster.evenly-spread-out-slots: true
pipeline.default-kryo-serializers: class:a.Money,serializer:a.MoneySerializer;class:a.B,serializer:a.C
pipeline.registered-pojo-types: a.Order
metrics.reporter.prom.class: org.apache.flink.metrics.prometheus.PrometheusReporter
taskmanager.network.netty.num-arenas: 4
rest.port: 8080
rest.port: 8081
rest.address:orders
\t# Read by the job
my.version: 1.10
my.hosts: *.example.org
s3.secret-key: hunter2
";

fn old_install(version: &str, text: &str) -> Sandbox {
    let sandbox = Sandbox::fake(version);
    fs::remove_file(&sandbox.config_file).unwrap();
    sandbox.write("flink/conf/flink-conf.yaml", text);
    sandbox
}

#[test]
fn an_old_file_is_carried_over_and_nothing_vanishes_in_silence() {
    let sandbox = old_install("1.16.3", OLD);
    let printed = sandbox.run(&["migrate", "--to", "2.3"]);
    assert!(!printed.contains("hunter2") && !sandbox.home.join("conf/config.yaml").exists());
    snapshot!("migrate", printed);

    let report = sandbox.json(&["migrate", "--to", "2.3", "--write"]);
    assert_eq!(sandbox.read("flink/conf/config.yaml").replace("hunter2", "******"), report["text"]);
    assert_eq!(sandbox.read("flink/conf/flink-conf.yaml"), OLD);
    let memory = |version| {
        sandbox.json(&["explain", "--flink-version", version])["taskmanager"]["jvm_flags"].clone()
    };
    assert_eq!(memory("1.16"), memory("2.3"));
    assert_eq!(sandbox.json(&["migrate", "--to", "2.3", "--write"])["changed"], false);
}

#[test]
fn a_size_that_the_new_release_derives_otherwise_is_reported() {
    let sandbox = old_install(
        "1.16.3",
        "jobmanager.memory.process.size: 1g\ntaskmanager.memory.flink.size: 20g\n",
    );
    let said = sandbox.run(&["migrate", "--to", "1.18"]);
    assert!(said.contains("network memory: 1024 MiB becomes 2048 MiB"), "{said}");
}

#[test]
fn beside_a_new_flink_the_old_file_is_the_one_to_migrate() {
    let sizes = "jobmanager.memory.process.size: 1g\ntaskmanager.memory.process.size: 2g\n";
    let sandbox = old_install(
        "2.3.0",
        &format!("{sizes}state.backend: rocksdb\nstate.backend.incremental: true\n"),
    );
    assert!(sandbox.run(&["check"]).contains("`flink-launcher migrate --to 2.3.0 --write`"));
    sandbox.config(format!("{sizes}state.backend.type: rocksdb\n"));
    let said = sandbox.run(&["check"]);
    assert!(said.contains("config.yaml lacks state.backend.incremental\n"), "{said}");

    sandbox.stdout(&["migrate", "--to", "2.3", "--write"]);
    assert!(sandbox.read("flink/conf/config.yaml.bak").ends_with("type: rocksdb\n"));
    assert!(sandbox.run(&["check"]).contains("has all that flink-conf.yaml sets"));
    fs::remove_file(sandbox.home.join("conf/flink-conf.yaml")).unwrap();
    assert_eq!(findings(&sandbox, &[USUAL]), [""; 0]);
    assert!(sandbox.run(&["migrate", "--to", "1.18"]).starts_with("exit 2"));
}
