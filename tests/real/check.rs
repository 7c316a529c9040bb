//! `check` and `migrate` beside a real JVM.

use std::fs;

use serde_json::Value;

use crate::support::{Cluster, Sandbox, fetched, free_port};

fn findings(sandbox: &Sandbox, arguments: &[&str]) -> Vec<String> {
    let output = sandbox.launcher(&[&["--json", "check"], arguments].concat()).output().unwrap();
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    let all =
        report["findings"].as_array().unwrap().iter().filter(|found| found["severity"] != "note");
    all.map(|found| found["message"].as_str().unwrap().into()).collect()
}

#[test]
fn the_jvm_is_asked_and_does_nothing_but_answer() {
    for (version, jdk, verb) in [("1.13.6", 8, "refuses"), ("2.3.0", 17, "ignores")] {
        let sandbox = Sandbox::real(version, jdk);
        let (log, agent) =
            (sandbox.write("tmp/gc.log", "kept"), sandbox.write("agent.jar", "no jar"));
        // Any of these would fail, hang or leave a trace in a JVM that started.
        let busy = format!(
            "-javaagent:{} -agentlib:jdwp=transport=dt_socket,server=y,suspend=y,address=127.0.0.1:{} \
             -Xloggc:{log} -XX:+UnlockDiagnosticVMOptions -XX:+LogVMOutput -XX:LogFile={log} -XX:+AlwaysPreTouch",
            agent.display(),
            free_port(),
            log = log.display(),
        );
        let with = |more: &str| {
            findings(&sandbox, &[&format!("-Denv.java.opts.taskmanager={busy} {more}")])
        };
        assert_eq!(with("-XX:MaxGCPauseMillis=50"), [""; 0]);
        assert_eq!(with("-XX:+UseG2GC"), [format!("the JVM {verb} -XX:+UseG2GC")]);
        assert_eq!(with("-Xss1mb"), ["the JVM refuses -Xss1mb"]);
        assert_eq!(with(&format!("-Xlog:gc:{}", log.display())).len(), usize::from(jdk == 8));
        assert_eq!(sandbox.read("tmp/gc.log"), "kept");
        assert_eq!(fs::read_dir(sandbox.root.join("tmp")).unwrap().count(), 1);
    }
}

#[test]
fn flags_that_are_known_to_be_gone_are_so_in_the_real_jvm() {
    let source = include_str!("../../src/jvm/refusal.rs");
    let table = source.split("const REMOVED").nth(1).unwrap().split("\n];").next().unwrap();
    let flags = Vec::from_iter(table.split('"').skip(1).step_by(2));
    assert!(flags.len() > 15);
    let sandbox = Sandbox::fake("1.17.2");
    for jdk in ["8", "11", "17"] {
        let java = fetched("fetch-jdk", &[jdk]).join("bin/java");
        for flag in &flags {
            let option = format!("-XX:+{flag}");
            let answer =
                sandbox.command(&java).args([&option, "-Xinternalversion"]).output().unwrap();
            let is_unknown =
                String::from_utf8_lossy(&answer.stderr).contains("Unrecognized VM option");
            let said =
                findings(&sandbox, &["--java-version", jdk, &format!("-Denv.java.opts={option}")]);
            assert_eq!(
                said.contains(&format!("the JVM refuses {option}")),
                is_unknown,
                "{option} on {jdk}"
            );
        }
    }
}

#[test]
fn flinks_own_file_gets_no_finding_but_that_of_idle_memory() {
    for (version, jdk) in [("1.13.6", 8), ("1.18.1", 17), ("1.20.5", 17), ("2.3.0", 17)] {
        let report = Sandbox::real(version, jdk).json(&["check", "--allow=idle-managed-memory"]);
        assert_eq!(report["findings"], serde_json::json!([]), "{version}");
    }
}

#[test]
fn a_job_runs_on_a_migrated_file() {
    let sandbox = Sandbox::real("2.3.0", 17);
    fs::remove_file(&sandbox.config_file).unwrap();
    let old = format!(
        "jobmanager.heap.size: 256m\ntaskmanager.heap.mb: 1280\nstate.backend: filesystem\n\
         state.checkpoints.dir: file://{}/checkpoints\nexecution.checkpointing.interval: 1h\n\
         cluster.evenly-spread-out-slots: true\npipeline.registered-pojo-types: java.awt.Point\n\
         pipeline.default-kryo-serializers: class:java.util.Locale,\
         serializer:com.esotericsoftware.kryo.serializers.JavaSerializer\n",
        sandbox.root.display()
    );
    sandbox.write("flink/conf/flink-conf.yaml", old);
    sandbox.stdout(&["migrate", "--to", "2.3", "--write"]);
    sandbox.stdout(&["check", "--fix"]);
    let cluster = Cluster::start(&sandbox, 1);
    cluster.run_job(&fetched("build-java", &["2.3.0", "SmallJob"]));
    let job = cluster.rest("/jobs")["jobs"][0]["id"].as_str().unwrap().to_string();
    let checkpoints = cluster.rest(&format!("/jobs/{job}/checkpoints/config"));
    assert_eq!(checkpoints["checkpoint_storage"], "FileSystemCheckpointStorage");

    // The client does read the translated serializers.
    sandbox.config(sandbox.read("flink/conf/config.yaml").replace("JavaSerializer", "Gone"));
    let said = sandbox.run(&[
        "flink",
        "run",
        fetched("build-java", &["2.3.0", "SmallJob"]).to_str().unwrap(),
    ]);
    assert!(said.contains("Could not load serializer's class"), "{said}");
}
