//! `check`: its findings, its exit codes, and the page that lists its rules.

use std::{collections::BTreeSet, fs};

use flink_launcher::report::Code;
use serde_json::Value;

use crate::support::{Sandbox, project, snapshot};

const SIZES: &str =
    "jobmanager.memory.process.size: 1600m\ntaskmanager.memory.process.size: 1728m\n";
/// What nearly every small configuration is told.
pub const USUAL: &str = "--allow=idle-managed-memory,missing-opens";

fn report(sandbox: &Sandbox, arguments: &[&str]) -> Value {
    let output = sandbox.launcher(&[&["check", "--json"], arguments].concat()).output().unwrap();
    let report: Value = serde_json::from_slice(&output.stdout)
        .unwrap_or_else(|_| panic!("{}", sandbox.transcript(&output)));
    assert_eq!(output.status.code(), Some(if report["passed"] == true { 0 } else { 78 }));
    report
}

/// Each as `severity code`.
pub fn findings(sandbox: &Sandbox, arguments: &[&str]) -> Vec<String> {
    let report = report(sandbox, arguments);
    let name = |f: &Value| ["severity", "code"].map(|field| f[field].as_str().unwrap()).join(" ");
    report["findings"].as_array().unwrap().iter().map(name).collect()
}

/// The lines, and each shipped size that they do not set themselves.
pub fn sandbox_with(version: &str, lines: &str) -> Sandbox {
    let sandbox = Sandbox::fake(version);
    let sizes = SIZES.lines().filter(|size| !lines.contains(size.split(' ').next().unwrap()));
    sandbox.config(sizes.chain(lines.lines()).map(|line| format!("{line}\n")).collect::<String>());
    sandbox
}

#[test]
fn findings_name_the_place_and_a_fix() {
    let cases = [
        (
            "2.3.0",
            "taskmanager.memory.process.size: 2048m\ntaskmanager.memory.framework.heap.size: 1024m",
        ),
        ("2.3.0", "taskmanager.memory.process.size: 4096m\ntaskmanager.memory.flink.size: 1280m"),
        ("2.3.0", "taskmanager.memory.process.size: 2048\njobmanager.memory.process.size: 500m"),
        ("2.3.0", "taskmanager.memory.process.size: 1.5g\njobmanager.memory.process.size: 4Gi"),
        ("2.3.0", "taskmanager.memory.managed.size: 0.3"),
        ("2.3.0", "taskmanager.memory.task.heap.size: 384m\ntaskmanager.memory.network.min: 128m"),
        ("2.3.0", "rest.port: 1\nrest.port: 2"),
        ("2.3.0", "taskmanager.memory.fraction: 0.3\ntaskmanager.heap.size: 1280m"),
        ("2.3.0", "taskmanager.memory.jvm-overhead.size: 256m\ntaskmanager.memory.managed: 1"),
        (
            "2.3.0",
            "taskmanager.numberoftaskslots: 4\nlauncher.netty.alocator: pooled\nquery.server.port: 6125",
        ),
        ("1.16.3", "env.java.opts.all: -ea\ns3.secret-key: abc#def\nrest.port: 1\nrest.port: 2"),
        (
            "1.20.5",
            "jobmanager.heap.mb: 1024\ntaskmanager.network.numberOfBuffers: 2048\nakka.ask.timeout: 1 min",
        ),
        (
            "1.20.5",
            "env.java.opts: -Da=1\nenv.java.opts.all: -Xmx1g\ntaskmanager.memory.network.min: 64",
        ),
        ("2.3.0", "parallelism.default: 400\ntaskmanager.numberOfTaskSlots: 8"),
        ("2.3.0", "execution.runtime-mode: BATCH\ntaskmanager.memory.managed.fraction: 0"),
        ("2.3.0", "state.backend.type: forst\nstate.backend.forst.memory.fixed-per-slot: 1g"),
    ];
    let run = |(version, lines)| {
        format!("=== Flink {version}\n{}", sandbox_with(version, lines).run(&["check", USUAL]))
    };
    snapshot!("check", cases.map(run).join("\n"));
}

#[test]
fn what_cannot_work_is_found() {
    let cases = [
        "heartbeat.timeout: 2 minuts\nexecution.checkpointing.timeout: 10x\nrest.flamegraph.enabled: yes\n\
         execution.checkpointing.mode: EXACTLY-ONCE\nweb.history: 1.5\nmetrics.reporter.a.interval: 1.5h",
        "state.backend.type: rockdb\nrestart-strategy.type: fixed_dealy\nhigh-availability.type: zookeper",
        "env.java.opts.taskmanager: -Xss1mb -XX:+PrintGCDateStamps -javaagent:/gone/agent.jar=1 \
         -Xlog:gc:file=/gone/gc.log -Xloggc:${FLINK_LOG_PREFIX}.gc -XX:HeapDumpPath=/gone/dumps",
        "rest.port: 6123\nhistoryserver.web.port: 6124\nblob.server.port: 6124",
        "high-availability.type: zookeeper\nexecution.checkpointing.interval: 1min",
        "execution.checkpointing.dir: s3://bucket/a\njobmanager.archive.fs.dir: gs://bucket/b",
        "metrics.reporter.a.class: org.apache.flink.metrics.prometheus.PrometheusReporter\n\
         metrics.reporter.b.class: com.example.Own",
        "jobmanager.rpc.address: master\njobmanager.bind-host: localhost\ntaskmanager.host: localhost",
        "taskmanager.memory.task.off-heap.size: 380m",
        "taskmanager.memory.task.off-heap.size: 380",
        "taskmanager.numberOfTaskSlots: 128\ntaskmanager.memory.framework.off-heap.size: 128m",
        "execution.checkpoints.dir: /a\nstate.backend.rocksdb.local-directories: /b",
    ];
    let run =
        |lines| sandbox_with("2.3.0", lines).run(&["check", USUAL, "--allow=direct-memory-growth"]);
    snapshot!("check-cannot-work", cases.map(run).join("\n"));
}

#[test]
fn what_can_work_is_left_alone() {
    let lines = "env.log.max: 10\nrest.port: 6123\nrest.bind-port: 8081-8090\nstate.backend.type: com.example.Own\n\
        execution.checkpointing.dir: s3://bucket/a\nexecution.checkpointing.interval: PT1M\n\
        akka.ask.timeout: never\npekko.ask.timeout: 1m\nmetrics.reporters: b\nmetrics.reporter.a.class: A\n\
        jobmanager.rpc.address: 127.0.0.1\njobmanager.bind-host: localhost\n\
        env.java.opts.jobmanager: -javaagent:$FLINK_LIB_DIR/log4j-core.jar -Xlog:gc:$FLINK_LOG_DIR/gc.log";
    let sandbox = sandbox_with("2.3.0", lines);
    sandbox.write("flink/plugins/s3/flink-s3-fs-presto-2.3.0.jar", "");
    assert_eq!(findings(&sandbox, &[USUAL]), ["warning overridden-key"]);
}

#[test]
fn more_taskmanagers_than_the_machine_holds_are_found() {
    let sandbox = sandbox_with("2.3.0", "taskmanager.data.port: 6121");
    sandbox.write("flink/conf/workers", "localhost\nfar\nfar\n");
    assert_eq!(findings(&sandbox, &[USUAL]), [""; 0]);
    sandbox.write("flink/conf/workers", "localhost\n".repeat(10_000));
    assert_eq!(findings(&sandbox, &[USUAL]), ["error port-clash", "warning larger-than-machine"]);
}

#[test]
fn missing_opens_are_told_once_and_by_the_java_that_is_named() {
    let sandbox = sandbox_with("1.20.5", "env.java.opts.all: -ea");
    let file = format!("--config={}", sandbox.config_file.display());
    let opens = |arguments: &[&str]| {
        findings(&sandbox, &[&["--allow=idle-managed-memory"], arguments].concat())
    };
    assert_eq!(opens(&[]), ["warning missing-opens"]);
    assert_eq!(opens(&["--java-version=11"]), [""; 0]);
    assert_eq!(opens(&[&file]), ["note missing-opens"]);
    assert_eq!(opens(&[&file, "--java-version=21"]), ["warning missing-opens"]);
    assert!(!sandbox.run(&["check"]).contains("jdk.compiler"));
    let said = sandbox.run(&["check", "-Denv.java.opts.jobmanager=@opens.txt"]);
    assert!(said.contains("for the TaskManager, the JVM options lack"), "{said}");
}

#[test]
fn advice_follows_the_mode() {
    let sandbox = Sandbox::fake("2.3.0");
    let standalone = sandbox.run(&["check"]);
    sandbox.config("taskmanager.memory.flink.size: 1280m\nstate.backend.type: rocksdb\nparallelism.default: 2000");
    let container = ["--mode=container", "--memory-limit=2g", "--allow=missing-opens"];
    let container = sandbox.run(&[&["check", "taskmanager"], &container[..]].concat());
    snapshot!("check-modes", standalone + &container);
}

#[test]
fn only_errors_fail_unless_it_is_strict() {
    let sandbox = sandbox_with("2.3.0", "taskmanager.memory.fraction: 0.3");
    let passes = |arguments: &[&str]| report(&sandbox, arguments)["passed"] == true;
    assert!(passes(&[]));
    assert!(!passes(&["--strict"]));
    assert!(passes(&["--strict", "--allow", "dead-key,missing-opens"]));
    assert!(!passes(&["--allow=no-room", "-Djobmanager.memory.process.size=500m"]));
}

#[test]
fn a_file_alone_is_enough_and_is_not_judged_by_this_machine() {
    let sandbox = Sandbox::fake("2.3.0");
    let file = sandbox.write(
        "ci/flink-conf.yaml",
        "taskmanager.memory.flink.size: 500t\nenv.java.home: /nowhere",
    );
    let mut command = sandbox.launcher(&["check", "taskmanager", "--strict", "--json", "--config"]);
    let report: Value =
        serde_json::from_str(&sandbox.succeed(command.arg(file).env_clear())).unwrap();
    let codes: Vec<_> = report["findings"].as_array().unwrap().iter().map(|f| &f["code"]).collect();
    let expected = [
        "assumed-release",
        "no-java",
        "missing-opens",
        "larger-than-machine",
        "idle-managed-memory",
    ];
    assert_eq!(codes, expected);
}

#[test]
fn keys_of_jobs_and_plugins_are_left_alone() {
    let keys = "s3.path.style.access: true\nmetrics.reporter.prom.port: 9249\nmy.job.topic: a\n\
                kubernetes.jobmanager.labels.team: a\ncontainerized.taskmanager.env.TZ: UTC\n\
                taskmanager.compute.numa: false\nrest.port: 8081 # a comment\nenv.java.opts.client: -ea";
    for version in ["1.18.1", "2.3.0"] {
        assert_eq!(findings(&sandbox_with(version, keys), &[USUAL, "-Drest.port=1"]), [""; 0]);
    }
}

#[test]
fn secrets_stay_out_of_findings() {
    let lines = "security.ssl.keystore-pasword: hunter2\ns3.secret-key: hunter#2\nfs.token: hunter2\n\
                 fs.token: hunter3\nenv.java.opts: -Ddb.password=hunter2\n\
                 state.checkpoints.dir: s3://me:hunter2@bucket/a";
    let sandbox = Sandbox::fake("1.20.5");
    sandbox.write("flink/conf/flink-conf.yaml", format!("{SIZES}{lines}"));
    let said = sandbox.run(&["check"]) + &sandbox.run(&["check", "--json"]);
    for code in ["unknown-key", "cut-value", "overridden-key", "deprecated-key", "ignored-file"] {
        assert!(said.contains(code), "{code} is missing from\n{said}");
    }
    assert!(!said.contains("hunter"), "{said}");
}

#[test]
fn a_launch_warns_when_own_options_replace_the_shipped_opens() {
    let warns = |version, options: &str| {
        let sandbox = sandbox_with(version, &format!("env.java.opts.all: {options}"));
        sandbox.run(&["taskmanager", "print"]).contains("closed to Flink: java.lang, ")
    };
    assert!(warns("2.3.0", "-ea"));
    assert!(!warns("2.3.0", "--add-opens java.base/java.lang=ALL-UNNAMED"));
    assert!(!warns("2.3.0", "-ea @options.txt"));
    assert!(!warns("1.17.2", "-ea"));
}

/// The code, severity and example of each rule in the page.
fn documented() -> Vec<[String; 3]> {
    let page = fs::read_to_string(project().join("docs/rules.md")).unwrap();
    let row = |line: &str| match line.split('|').map(str::trim).collect::<Vec<_>>()[..] {
        ["", code, severity @ ("error" | "warning" | "note"), _, example, ""] => {
            Some([code.trim_matches('`'), severity, example].map(String::from))
        }
        _ => None,
    };
    page.lines().filter_map(row).collect()
}

#[test]
fn every_documented_example_gives_its_finding() {
    for [code, severity, example] in documented().into_iter().filter(|[.., e]| !e.is_empty()) {
        let items = example.split('`').skip(1).step_by(2);
        let (arguments, lines): (Vec<_>, Vec<_>) = items.partition(|item| item.starts_with("--"));
        let version = arguments.iter().find_map(|item| item.strip_prefix("--flink-version "));
        let sandbox = sandbox_with(version.unwrap_or("2.3"), &lines.join("\n"));
        let arguments: Vec<_> = arguments.iter().flat_map(|item| item.split(' ')).collect();
        let found = findings(&sandbox, &arguments);
        assert!(found.contains(&format!("{severity} {code}")), "{code}: {found:?}");
    }
}

#[test]
fn the_page_lists_every_rule_and_no_other() {
    let documented: BTreeSet<_> = documented().into_iter().map(|[code, ..]| code).collect();
    assert_eq!(documented, Code::RULES.iter().map(Code::to_string).collect());
}

#[test]
fn the_page_shows_real_output() {
    let sandbox = Sandbox::fake("2.3.0");
    let opens = "env.java.opts.all: \"@opens.txt\"";
    sandbox.write("config.yaml", format!("{SIZES}{opens}\ntaskmanager.memory.fraction: 0.3\n"));
    let page = fs::read_to_string(project().join("docs/check.md")).unwrap();
    let session = page.split("$ flink-launcher ").nth(1).unwrap().split("```").next().unwrap();
    let (command, output) = session.split_once('\n').unwrap();
    assert_eq!(sandbox.stdout(&command.split(' ').collect::<Vec<_>>()), output);
}

#[test]
fn a_removal_names_every_line_that_must_go() {
    let heap = "taskmanager:\n  heap:\n    # old\n    size: 1g\n";
    let cases = [
        (heap.into(), "dead-key", ":3-6", ""),
        (format!("{heap}\n  host: a\n"), "dead-key", ":4-6", "taskmanager:\n\n  host: a\n"),
        ("launcher:\n  x:\n  - a\n  - b\n# end\n".into(), "unknown-key", ":3-6", "# end\n"),
        ("launcher: {\n  x: a\n}\n".into(), "unknown-key", ":3-5", ""),
    ];
    for (nested, code, lines, left) in cases {
        let sandbox = Sandbox::fake("2.3.0");
        let text = format!("{SIZES}{nested}");
        let said = sandbox.config(&text).run(&["check", USUAL]);
        assert!(said.contains(&format!("config.yaml{lines}")), "{said}");
        let report = report(&sandbox, &[USUAL]);
        assert_eq!(report["findings"][0]["code"], code);
        let origins = report["findings"][0]["fix"]["edits"][0]["origins"].as_array().unwrap();
        let is_kept = |number: &u64| origins.iter().all(|origin| origin["line"]["line"] != *number);
        let kept = (1..).zip(text.split_inclusive('\n')).filter(|(number, _)| is_kept(number));
        let fixed: String = kept.map(|(_, line)| line).collect();
        assert_eq!(fixed, format!("{SIZES}{left}"));
        assert_eq!(findings(sandbox.config(fixed), &[USUAL]), [""; 0]);
    }
}

#[test]
fn removals_that_empty_a_parent_together_name_it_once() {
    let nested = "state.backend.type: rocksdb\nstate.backend.rocksdb:\n  memory:\n    \
                  managed: false\n    fixed-per-slot: 9g";
    let said = sandbox_with("2.3.0", nested).run(&["check", USUAL]);
    assert!(said.contains("config.yaml:4-5 and ") && said.contains("config.yaml:7    #"), "{said}");
}

#[test]
fn a_whole_key_may_override_a_nested_one() {
    let (nested, whole) = ("rest:\n  port: 1\n", "rest.port: 2\n");
    let found = |lines: String| findings(&sandbox_with("2.3.0", &lines), &[USUAL]);
    assert_eq!(found(format!("{nested}{whole}")), ["note overridden-key"]);
    assert_eq!(found(format!("{whole}{nested}")), ["warning overridden-key"]);
}

#[test]
fn values_that_the_release_lacks_are_found() {
    let adaptive =
        "env.java.opts.all: -Dorg.apache.flink.shaded.netty4.io.netty.allocator.type=adaptive";
    let cases: [(_, _, &[&str]); 7] = [
        ("2.3.0", "state.backend.type: filesystem", &["error bad-value"]),
        ("2.0.2", "state.backend.type: JobManager", &["error bad-value"]),
        ("1.20.5", "state.backend.type: filesystem", &["error no-checkpoint-folder"]),
        ("1.12.5", "state.backend: hashmap", &["error bad-value", "warning new-java"]),
        ("2.3.0", "launcher.container.memory: fitt", &["warning bad-value"]),
        ("2.2.1", adaptive, &["warning netty-unsupported"]),
        ("2.3.0", adaptive, &[]),
    ];
    for (version, line, expected) in cases {
        assert_eq!(findings(&sandbox_with(version, line), &[USUAL]), expected, "{version} {line}");
    }
}

#[test]
fn a_file_name_that_the_release_never_reads_is_found() {
    let sandbox = Sandbox::fake("2.3.0");
    let is_found = |name: &str, version| {
        let file = sandbox.write(&format!("c/{name}"), SIZES);
        let arguments = ["--config", file.to_str().unwrap(), "--flink-version", version];
        findings(&sandbox, &arguments).contains(&"warning ignored-file".into())
    };
    assert!(is_found("flink-conf.yaml", "2.3") && is_found("config.yaml", "1.16"));
    assert!(!is_found("flink-conf.yaml", "1.20") && !is_found("prod.yaml", "1.16"));
}

#[test]
fn an_unknown_code_cannot_be_allowed() {
    let sandbox = Sandbox::fake("2.3.0");
    let output = sandbox.launcher(&["check", "--allow", "size-by,deadkey"]).output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(sandbox.transcript(&output).contains("did you mean `dead-key`?"));
}
