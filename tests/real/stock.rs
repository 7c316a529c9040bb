//! Our commands against those of the stock scripts, both run with a recording `java`.

use flink_launcher::{release::Release, role::Role};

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

fn assert_same(
    version: &str,
    calls: &[(Role, &[&str])],
    settings: &str,
    variables: &[(&str, &str)],
) {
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
        assert_eq!(ours.args, stock.args, "{version} {role:?} {arguments:?}");
        for name in ours.env.keys().chain(stock.env.keys()) {
            assert_eq!(ours.env.get(name), stock.env.get(name), "{version} {role:?} {name}");
        }
    }
}

#[test]
fn a_taskmanager_gets_the_stock_command_on_the_main_releases() {
    for version in ["1.12", "1.18", "1.20", "2.3"] {
        assert_same(version, &CALLS[..1], "", &[]);
    }
}

#[test]
fn every_role_gets_the_stock_command_on_1_12_and_2_3() {
    for version in ["1.12", "2.3"] {
        assert_same(version, &CALLS, EVERY_KEY, &[]);
    }
}

#[test]
#[ignore = "fetches 14 releases, and runs 450 stock scripts"]
fn every_role_gets_the_stock_command_on_every_release() {
    for version in RELEASES {
        assert_same(version, &CALLS, "", &[]);
        assert_same(version, &CALLS, EVERY_KEY, &[]);
        assert_same(version, &CALLS, EVERY_KEY, &EVERY_VARIABLE);
    }
}
