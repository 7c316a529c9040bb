//! Our commands against those of the stock scripts, both run with a recording `java`.

use std::collections::BTreeSet;

use flink_launcher::flink::{Release, Role};

use crate::support::{RELEASES, Recorded, Sandbox, fetched};

const CALLS: [(Role, &[&str]); 12] = [
    (Role::TaskManager, &["start-foreground", "-D", "taskmanager.numberOfTaskSlots=3"]),
    (Role::TaskManager, &["start"]),
    (Role::JobManager, &["start-foreground"]),
    (Role::JobManager, &["start", "master", "8082"]),
    (Role::StandaloneJob, &["start-foreground", "--job-classname", "a.Job"]),
    (Role::HistoryServer, &["start-foreground"]),
    (Role::SqlGateway, &["start-foreground", "-Da=b"]),
    (Role::KubernetesTaskManager, &["-Da=b"]),
    (Role::KubernetesApplication, &["kubernetes-application"]),
    (Role::Client, &["run", "-Da=b", "my job.jar"]),
    (Role::SqlClient, &["embedded"]),
    (Role::YarnSession, &["-d"]),
];

const EVERY_KEY: &str = "\
env.java.opts: -Dold=1
env.java.opts.taskmanager: \"-Dtm=1 -Dtm=2\"
env.java.opts.jobmanager: -Djm=1
env.java.opts.historyserver: -Dhs=1
env.java.opts.sql-gateway: -Dgateway=1
env.java.opts.client: -Dcli=1
env.java.default-opts.all: -Ddefault=1
env.java.default-opts.taskmanager: -Ddefault.tm=1
env.java.default-opts.jobmanager: -Ddefault.jm=1
env.log.max: 3
env.log.level: WARN
env.hadoop.conf.dir: /hadoop
env.yarn.conf.dir: /yarn
env.hbase.conf.dir: /hbase
env.stdout-err.redirect-to-file: true";

const EVERY_VARIABLE: [(&str, &str); 8] = [
    ("JVM_ARGS", "-Duser=1"),
    ("FLINK_ENV_JAVA_OPTS", "-Dall=1"),
    ("FLINK_ENV_JAVA_OPTS_TM", "-Dtm=3"),
    ("FLINK_TM_JVM_MEM_OPTS", "-Xmx1g"),
    ("FLINK_IDENT_STRING", "blue"),
    ("HADOOP_CLASSPATH", "/a/*:/b"),
    ("HADOOP_CONF_DIR", "/c"),
    ("MAX_LOG_FILE_NUMBER", "7"),
];

/// Less the listed differences, and what bash itself sets.
fn comparable(mut recorded: Recorded) -> Recorded {
    let at = recorded.args.iter().position(|word| word == "-classpath").unwrap() + 1;
    let entries: Vec<_> = recorded.args[at].split(':').filter(|entry| !entry.is_empty()).collect();
    recorded.args[at] = entries.join(":");
    recorded.env.retain(|name, _| !["_", "PWD", "OLDPWD", "SHLVL"].contains(&name.as_str()));
    if let Some(logs) = recorded.env.get_mut("FLINK_INHERITED_LOGS") {
        logs.truncate(logs.find("\nlogs:").unwrap());
    }
    recorded
}

fn differences(
    version: &str,
    calls: &[(Role, &[&str])],
    settings: &str,
    variables: &[(&str, &str)],
) -> String {
    let sandbox = Sandbox::real(version, 17).with_recording_java();
    let real_java = fetched("fetch-jdk", &["17"]).join("bin/java");
    sandbox.add_config(settings);
    // The PyPI packages lack these.
    for name in ["flink-sql-gateway", "flink-sql-client"] {
        let opt = std::fs::read_dir(sandbox.home.join("opt")).unwrap();
        if !opt.flatten().any(|jar| jar.file_name().to_str().unwrap().starts_with(name)) {
            sandbox.write(&format!("flink/opt/{name}-0.jar"), "");
        }
    }
    let mut differences = String::new();
    let release = Release::parse(version).unwrap();
    for (role, arguments) in
        calls.iter().filter(|(role, _)| role.needs().is_none_or(|f| release.has(f)))
    {
        let mut ours = sandbox.launcher(&[&[role.command()], *arguments].concat());
        ours.args((arguments[0] == "start").then_some("--no-wait"));
        let [stock, ours] = [sandbox.script(role.script(), arguments), ours].map(|mut command| {
            let _ = std::fs::remove_dir_all(sandbox.root.join("pid"));
            command
                .env("REAL_JAVA", &real_java)
                .env("JAVA_TOOL_OPTIONS", "-XX:TieredStopAtLevel=1");
            comparable(sandbox.record(command.envs(variables.iter().copied())))
        });
        let case = format!("{version} {role:?} {arguments:?}");
        let mut compare = |ours: String, stock: String| {
            differences.extend(
                (ours != stock).then(|| format!("{case}\n ours: {ours}\nstock: {stock}\n")),
            );
        };
        if ours.args != stock.args {
            let only = |one: &[String], other: &[String]| {
                format!("{:?}", Vec::from_iter(one.iter().filter(|word| !other.contains(word))))
            };
            compare(
                format!("arguments {}", only(&ours.args, &stock.args)),
                only(&stock.args, &ours.args),
            );
        }
        for name in BTreeSet::from_iter(ours.env.keys().chain(stock.env.keys())) {
            compare(
                format!("{name}={:?}", ours.env.get(name)),
                format!("{name}={:?}", stock.env.get(name)),
            );
        }
    }
    differences
}

#[track_caller]
fn assert_none(differences: &[String]) {
    assert!(differences.concat().is_empty(), "{}", differences.concat());
}

#[test]
fn a_taskmanager_gets_the_stock_command_on_the_main_releases() {
    assert_none(
        &["1.12", "1.18", "1.20", "2.3"].map(|version| differences(version, &CALLS[..1], "", &[])),
    );
}

#[test]
fn every_role_gets_the_stock_command_on_1_12_and_2_3() {
    assert_none(&["1.12", "2.3"].map(|version| differences(version, &CALLS, EVERY_KEY, &[])));
}

#[test]
#[ignore = "fetches 14 releases, and runs some 480 stock scripts"]
fn every_role_gets_the_stock_command_on_every_release() {
    let setups = [("", &[][..]), (EVERY_KEY, &[]), (EVERY_KEY, &EVERY_VARIABLE)];
    let of_release =
        |version| setups.map(|(keys, variables)| differences(version, &CALLS, keys, variables));
    assert_none(RELEASES.map(of_release).as_flattened());
}

/// Loop counters, usage texts and the like, which `docs/differences.md` lists as left out.
const SCRATCH: &str = "USAGE ARGS IS_NUMBER YAML_CONF KEY_ENV_JAVA_OPTS KEY_HIGH_AVAILABILITY KEY_ZK_HEAP_MB \
    JAVA_VERSION FLINK_ENV_JAVA_OPTS FLINK_INHERITED_LOGS iteration count all_dead flock_exist log_setting dir prefix";

#[test]
fn the_scripts_own_variables_expand_as_in_the_scripts() {
    for (version, call) in [("1.13", 1), ("1.17", 1), ("2.3", 0), ("2.3", 1)] {
        let bin = fetched("fetch-flink", &[version]).join("bin");
        let scripts = ["config.sh", "bash-java-utils.sh", "flink-daemon.sh", "flink-console.sh"];
        let text = scripts
            .map(|name| std::fs::read_to_string(bin.join(name)).unwrap_or_default())
            .concat();
        let is_name =
            |name: &&str| !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || c == '_');
        let assigned =
            text.lines().filter_map(|line| line.trim().split_once('=')).map(|(name, _)| name);
        let mut names = BTreeSet::from_iter(assigned.filter(is_name).chain(["0", "1", "2", "3"]));
        names.retain(|name| !SCRATCH.split_whitespace().any(|scratch| scratch == *name));
        assert!(names.is_superset(&["bin", "pid", "DEFAULT_FLINK_LOG_DIR"].into()));
        // These hold blanks, or the very options that are being expanded.
        names.retain(|name| {
            !["JVM_ARGS", "FLINK_ENV_JAVA_OPTS_TM", "FLINK_ENV_JAVA_OPTS_JM"].contains(name)
        });
        let options: String = names.iter().map(|name| format!(" -D{name}=${{{name}}}")).collect();
        let settings = format!(
            "env.java.opts.taskmanager:{options} $FLINK_ENV_JAVA_OPTS_JM\nenv.java.opts.jobmanager: -Djm"
        );
        assert_none(&[differences(version, &CALLS[call..=call], &settings, &[])]);
    }
}
