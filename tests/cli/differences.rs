//! Where the launcher differs from the stock scripts on purpose.

use std::{
    ffi::OsStr,
    fs,
    os::unix::{ffi::OsStrExt, fs::symlink},
};

use crate::support::Sandbox;

const SIZE: &str = "taskmanager.memory.process.size: 1728m\n";

fn start(sandbox: &Sandbox) -> Vec<String> {
    sandbox
        .record(sandbox.launcher(&["taskmanager", "start-foreground"]).env("DIR", "/my logs"))
        .args
}

/// The options between the memory flags and the log properties.
fn options(version: &str, lines: &str) -> Vec<String> {
    let sandbox = Sandbox::fake(version);
    sandbox.config(format!("{lines}\n{SIZE}"));
    let words =
        start(&sandbox).into_iter().skip_while(|word| word != "-XX:+IgnoreUnrecognizedVMOptions");
    words.skip(1).take_while(|word| !word.starts_with("-Dlog.file")).collect()
}

#[test]
fn jvm_options_arrive_as_meant_from_both_formats() {
    let cases: &[(&str, &[&str])] = &[
        (
            r#"-XX:OnOutOfMemoryError="kill -9 %p" -Da='x y'"#,
            &["-XX:OnOutOfMemoryError=kill -9 %p", "-Da=x y"],
        ),
        (r#""-Da=1 -Db=2""#, &["-Da=1", "-Db=2"]),
        (
            "-Da=localhost|*.example -Db=(x) -Dc=x;y",
            &["-Da=localhost|*.example", "-Db=(x)", "-Dc=x;y"],
        ),
        ("|\n  -Da=1\n  -Db=2", &["-Da=1", "-Db=2"]),
        (">-\n  -Da=1\n  -Db=2", &["-Da=1", "-Db=2"]),
        ("\n  - -Da=x y\n  - -Db=2", &["-Da=x y", "-Db=2"]),
        ("[-Da=1, \"-Db=2\"]", &["-Da=1", "-Db=2"]),
        ("-Da=${OSTYPE%%-*}.$SERVICE.$SECONDS", &["-Da=linux.taskexecutor.0"]),
        ("-Da=$DIR/x -Db=${UNSET:-y}", &["-Da=/my logs/x", "-Db=y"]),
        (
            "-Xloggc:${FLINK_LOG_PREFIX}.gc",
            &["-Xloggc:[ROOT]/flink/log/flink-tester-taskexecutor-0-host.gc"],
        ),
        ("-Da=$(echo 1 2) -Db=`echo 3` -Dc=${DIR%s}", &["-Da=1 2", "-Db=3", "-Dc=/my log"]),
    ];
    for version in ["1.18.1", "2.3.0"] {
        for (written, expected) in cases {
            assert_eq!(
                options(version, &format!("env.java.opts.all: {written}")),
                *expected,
                "{version} {written}"
            );
        }
    }
}

#[test]
fn a_report_runs_no_command_and_shows_no_secret() {
    let sandbox = Sandbox::fake("2.3.0");
    sandbox
        .add_config("env.java.opts.all: -Da=$(touch ran) -Db=$DB_PASSWORD -Dssl.password=hunter2");
    for command in [
        &["taskmanager", "print"][..],
        &["taskmanager", "print", "--json"],
        &["explain"],
        &["check"],
    ] {
        let output = sandbox.launcher(command).env("DB_PASSWORD", "hunter2").output().unwrap();
        assert!(
            output.status.success() && !sandbox.transcript(&output).contains("hunter2"),
            "{command:?}"
        );
    }
    assert!(!sandbox.root.join("ran").exists());
}

#[test]
fn a_file_saved_on_windows_gives_the_same_command() {
    for version in ["1.18.1", "2.3.0"] {
        let sandbox = Sandbox::fake(version);
        let clean = format!("{SIZE}env.java.opts: -Da=1\nenv.log.dir: /proc/none\n");
        sandbox.config(&clean);
        let expected = start(&sandbox);
        sandbox.config(format!("\u{feff}{}", clean.replace('\n', "\r\n")));
        assert_eq!(start(&sandbox), expected);
    }
}

#[test]
fn flink_conf_yaml_wins_where_the_release_reads_both() {
    for (version, winner) in
        [("1.18.1", "-Dlegacy"), ("1.19.3", "-Dlegacy"), ("2.0.2", "-Dstandard")]
    {
        let sandbox = Sandbox::fake(version);
        sandbox.write("flink/conf/flink-conf.yaml", format!("{SIZE}env.java.opts: -Dlegacy"));
        sandbox.write("flink/conf/config.yaml", format!("{SIZE}env.java.opts: -Dstandard"));
        assert!(start(&sandbox).contains(&winner.into()), "{version}");
    }
}

#[test]
fn all_layers_merge_before_any_check() {
    let sandbox = Sandbox::fake("1.12.5");
    sandbox.config("");
    let arguments = [
        "-Denv.java.opts=-ea",
        "jobmanager",
        "start-foreground",
        "-Da=b c",
        "-Djobmanager.memory.heap.size=1g",
    ];
    let words = sandbox.record(&mut sandbox.launcher(&arguments)).args;
    assert_eq!(
        words[..4],
        ["-Xmx1073741824", "-Xms1073741824", "-XX:MaxMetaspaceSize=268435456", "-ea"]
    );
    assert!(words.contains(&"-Da=b c".into()) && !words.contains(&"--host".into()));
}

#[test]
fn options_survive_twenty_thousand_keys() {
    let keys: String = (0..20_000).map(|number| format!("my.key{number}: value\n")).collect();
    for version in ["1.18.1", "2.3.0"] {
        assert_eq!(options(version, &format!("env.java.opts: -Da=1\n{keys}")), ["-Da=1"]);
    }
}

#[test]
fn paths_may_hold_blanks_links_and_any_bytes() {
    let sandbox = Sandbox::fake("2.3.0");
    let home = sandbox.root.join(OsStr::from_bytes(b"my fl\xefnk"));
    fs::rename(&sandbox.home, &home).unwrap();
    fs::rename(home.join("lib"), sandbox.root.join("jars")).unwrap();
    symlink(sandbox.root.join("jars"), home.join("lib")).unwrap();
    symlink(&sandbox.java_home, sandbox.root.join("my jdk")).unwrap();
    let mut command = sandbox.launcher(&["taskmanager", "start-foreground"]);
    command
        .arg(OsStr::from_bytes(b"\xff"))
        .env("FLINK_HOME", &home)
        .env("JAVA_HOME", sandbox.root.join("my jdk"));
    sandbox.succeed(&mut command);
    let recorded = fs::read(sandbox.java_home.join("bin/java.args")).unwrap();
    let jar = b"my fl\xefnk/lib/flink-dist-2.3.0.jar\0";
    assert!(
        recorded.windows(jar.len()).any(|bytes| bytes == jar) && recorded.ends_with(b"\0\xff\0")
    );
}

#[test]
fn the_security_manager_flag_is_for_the_jdks_that_need_and_take_it() {
    for (jdk, expected) in [("17.0.9", false), ("21.0.3", true), ("25", false)] {
        let sandbox = Sandbox::fake("2.3.0");
        sandbox.write("jdk/release", format!("JAVA_VERSION=\"{jdk}\"\n"));
        assert_eq!(start(&sandbox).contains(&"-Djava.security.manager=allow".into()), expected);
    }
}

#[test]
fn a_nested_and_quoted_java_home_is_honoured() {
    let sandbox = Sandbox::fake("2.3.0");
    sandbox.add_config(&format!("env:\n  java:\n    home: \"{}\"", sandbox.java_home.display()));
    let recorded = sandbox
        .record(sandbox.launcher(&["taskmanager", "start-foreground"]).env("JAVA_HOME", "/usr"));
    assert_eq!(recorded.env["JAVA_HOME"], "[ROOT]/jdk");
}

#[test]
fn what_starts_under_the_scripts_is_not_refused() {
    assert_eq!(options("1.18.1", r#"env.java.opts: "-Da=1 -Db=2 #-Dc=3""#), ["-Da=1", "-Db=2"]);
    assert_eq!(options("2.3.0", "env.java.opts: -Xmso512k -Xmxcl9"), ["-Xmso512k", "-Xmxcl9"]);
}

#[test]
fn a_dropped_line_stops_only_the_server_that_it_bears_on() {
    let sandbox = Sandbox::fake("1.18.1");
    sandbox.add_config("taskmanager.numberOfTaskSlots:4");
    for (call, exit) in [
        ("taskmanager start-foreground", 78),
        ("jobmanager start-foreground", 0),
        ("flink list", 0),
    ] {
        let said = sandbox.run(&Vec::from_iter(call.split(' ')));
        assert!(said.starts_with(&format!("exit {exit}")) && said.contains("Slots: 4"), "{said}");
    }
    sandbox.add_config("env.java.opts.all:-ea");
    sandbox.stdout(&["flink", "list"]);
}
