//! `entrypoint`: what its JVM, its other commands and later clients get.

use std::{
    fs,
    os::unix::fs::{PermissionsExt, chown, symlink},
    path::PathBuf,
    process::Command,
};

use nix::unistd::geteuid;

use crate::support::{Running, Sandbox, snapshot, wait_for};

const LAUNCHER: &str = env!("CARGO_BIN_EXE_flink-launcher");
const SHOW_CONFIG: [&str; 3] = ["sh", "-c", "cat \"$FLINK_CONF_DIR\"/*.yaml"];

fn entrypoint(sandbox: &Sandbox, properties: &str, arguments: &[&str]) -> Command {
    let mut command = sandbox.launcher(&["--memory-limit", "2g", "entrypoint"]);
    command.args(arguments).envs([("FLINK_PROPERTIES", properties), ("DISABLE_JEMALLOC", "true")]);
    command
}

fn base(sandbox: &Sandbox) -> PathBuf {
    sandbox.root.join(format!("tmp/flink-launcher-{}", geteuid()))
}

/// The folder that the last recorded JVM was pointed at, and its merged file.
fn merged(sandbox: &Sandbox, command: &mut Command) -> (String, String) {
    let folder = sandbox.record(command).env["FLINK_CONF_DIR"].replace("[ROOT]/", "");
    let name = sandbox.config_file.file_name().unwrap().display();
    (sandbox.read(&format!("{folder}/{name}")), folder)
}

#[test]
fn every_role_in_both_formats() {
    let mut shown = String::new();
    for version in ["1.18.1", "2.3.0"] {
        for role in ["taskmanager", "jobmanager", "standalone-job", "history-server"] {
            let sandbox = Sandbox::fake(version);
            sandbox.config("rest.port: 8082\nparallelism.default: 1\n");
            let properties =
                "env.java.opts: -Da=1 -Db=2\nparallelism.default: 4\npipeline.jars: [a, b]";
            let mut command = entrypoint(&sandbox, properties, &[role]);
            command.env("TASK_MANAGER_NUMBER_OF_TASK_SLOTS", "3");
            let (file, folder) = merged(&sandbox, &mut command);
            let again = sandbox.record(&mut command);
            let arguments = again.args.join("\n").replace("-D\n", "-D ");
            let section = format!("=== {version} {role}\n{arguments}\n\n{file}\n");
            shown += &section.replace(&format!("[ROOT]/{folder}"), "[MERGED]");
            assert_eq!(again.env["MALLOC_ARENA_MAX"], "4");
            assert_eq!(fs::read_dir(sandbox.home.join("conf")).unwrap().count(), 1);
            assert_eq!(base(&sandbox).metadata().unwrap().permissions().mode() & 0o777, 0o700);
        }
    }
    snapshot!("container-commands", shown);
}

#[test]
fn options_under_the_older_key_follow_those_of_the_file() {
    for file in ["-Dfile=1", "[-Dfile=1]", "|\n  -Dfile=1\n  # why"] {
        let sandbox = Sandbox::fake("2.3.0");
        sandbox.config(format!("env.java.opts.all: {file}\n"));
        let mut command = entrypoint(&sandbox, "env.java.opts: -Da=1 -Db=2", &["taskmanager"]);
        let arguments = sandbox.record(&mut command).args.join("|");
        assert!(arguments.contains("|-Dfile=1|-Da=1|-Db=2|"), "{arguments}");
    }
}

#[test]
fn a_dollar_in_jvm_options_follows_the_rules_of_the_variable() {
    let properties = "env.java.opts: -Da=ab$cd -Db=$${Y} -Dc=\"x $y\" -Dd=pa$$w$1 -De=${Y} \
                      -Df=${NOPE:-z} -Dg='$${Y}' -Dh=${FLINK_LOG_PREFIX}";
    let expected = "|-Da=ab$cd|-Db=${Y}|-Dc=x $y|-Dd=pa$$w$1|-De=$y|-Df=z|-Dg=${Y}|-Dh=[ROOT]/";
    let through_file = [LAUNCHER, "taskmanager", "start-foreground"];
    for version in ["1.11.6", "1.18.1", "2.3.0"] {
        let sandbox = Sandbox::fake(version);
        for start in [&["taskmanager"][..], &through_file] {
            let recorded = sandbox.record(entrypoint(&sandbox, properties, start).env("Y", "$y"));
            let arguments = recorded.args.join("|");
            assert!(arguments.contains(expected), "{version}: {arguments}");
        }
        let unset = entrypoint(&sandbox, "env.java.opts: -Da=${NOPE}", &["taskmanager"]).output();
        assert_eq!(unset.unwrap().status.code(), Some(78));
    }
}

#[test]
fn fixes_keep_what_the_later_layer_asks_for() {
    let flink_size = "taskmanager.memory.flink.size: 2g";
    let process = r#""action":"remove","key":"taskmanager.memory.process.size""#;
    let slots = |value| format!(r#""key":"taskmanager.numberOfTaskSlots","value":"{value}""#);
    for (properties, options, edit) in [
        (flink_size, &["--memory-limit=4g"][..], process.into()),
        ("", &["--memory-limit=4g", "-Dtaskmanager.memory.flink.size=2g"], process.into()),
        (flink_size, &["--memory-limit=2g"], process.replace("process", "flink")),
        ("taskmanager.numberOfTaskSlots: 4.0", &["--memory-limit=2g"], slots(4)),
        ("taskmanager.numberOfTaskSlots: many", &["--memory-limit=2g"], slots(3)),
    ] {
        let sandbox = Sandbox::fake("2.3.0");
        sandbox
            .config("taskmanager.memory.process.size: 1728m\ntaskmanager.numberOfTaskSlots: 3\n");
        let mut check =
            sandbox.launcher(&[&["--mode=container"], options, &["check", "--json"]].concat());
        let report = check.env("FLINK_PROPERTIES", properties).output().unwrap().stdout;
        let report: String = String::from_utf8(report).unwrap().split_whitespace().collect();
        assert!(report.contains(&edit), "{edit}\n{report}");
    }
}

#[test]
fn defaults_yield_to_every_setting() {
    let cases = [
        ("", "", "", "host"),
        ("jobmanager.rpc.address: file", "", "", "file"),
        ("jobmanager.rpc.address: localhost", "", "", "localhost"),
        ("jobmanager.rpc.address: localhost\njobmanager.bind-host: 0.0.0.0", "", "", "host"),
        ("jobmanager.rpc.address: file", "variable", "", "variable"),
        (
            "jobmanager.bind-host: 0.0.0.0",
            "variable",
            "jobmanager.rpc.address: localhost",
            "localhost",
        ),
    ];
    for (file, variable, properties, address) in cases {
        let sandbox = Sandbox::fake("2.3.0");
        sandbox.config(format!("{file}\nblob.server.port: 7000\n"));
        let mut command = entrypoint(&sandbox, properties, &SHOW_CONFIG);
        let seen = sandbox.succeed(command.env("JOB_MANAGER_RPC_ADDRESS", variable));
        assert!(seen.contains(&format!("jobmanager.rpc.address: {address}\n")), "{file}\n{seen}");
        assert!(
            seen.contains("blob.server.port: \"7000\"\n") && seen.contains("\"6125\""),
            "{seen}"
        );
    }
}

#[test]
fn old_releases_expand_the_file_and_refuse_what_it_cannot_hold() {
    let sandbox = Sandbox::fake("1.18.1");
    sandbox.add_config("taskmanager.host: ${POD_IP}\na.b: ab$cd");
    let seen = sandbox.succeed(entrypoint(&sandbox, "", &SHOW_CONFIG).env("POD_IP", "10.0.0.7"));
    assert!(
        seen.contains("taskmanager.host: 10.0.0.7\n") && seen.contains("a.b: ab$cd\n"),
        "{seen}"
    );
    let refused = entrypoint(&sandbox, "s3.secret-key: ab#cd", &["taskmanager"]).output().unwrap();
    let refused = sandbox.transcript(&refused);
    assert!(refused.starts_with("exit 78") && refused.contains("FLINK_PROPERTIES:1"), "{refused}");
    assert!(!refused.contains("ab#cd"));
}

#[test]
fn other_commands_keep_their_arguments_and_exit_code() {
    let sandbox = Sandbox::fake("2.3.0");
    sandbox.write("flink/conf/log4j.properties", "logging\n");
    let script = "cat \"$FLINK_CONF_DIR/log4j.properties\"; echo \"$@\"; exit 7";
    let output =
        entrypoint(&sandbox, "", &["sh", "-c", script, "-", "--json", "-Da", "--"]).output();
    assert_eq!(
        sandbox.transcript(&output.unwrap()),
        "exit 7\n--- stdout\nlogging\n--json -Da --\n"
    );
    assert!(sandbox.run(&["entrypoint", "no-such-program"]).starts_with("exit 127"));
    assert!(sandbox.stdout(&["entrypoint", "help"]).contains("FLINK_PROPERTIES"));
    fs::remove_file(&sandbox.config_file).unwrap();
    assert_eq!(sandbox.stdout(&["entrypoint", "echo", "ran"]), "ran\n");
}

#[test]
fn a_script_may_edit_the_file_before_it_starts_flink() {
    for start in ["taskmanager start-foreground", "--memory-limit 2g entrypoint taskmanager"] {
        let sandbox = Sandbox::fake("2.3.0");
        let script = format!("echo 'late.key: edited' >>flink/conf/config.yaml && \"$0\" {start}");
        let mut command = entrypoint(&sandbox, "a.b: c", &["sh", "-c", &script, LAUNCHER]);
        let (file, _) = merged(&sandbox, &mut command);
        assert!(file.contains("late.key: edited\n") && file.contains("a.b: c\n"), "{file}");
    }
}

#[test]
fn later_clients_see_the_settings_while_the_container_runs() {
    let sandbox = Sandbox::fake("2.3.0");
    let script = ["sh", "-c", "echo ready; exec sleep 600"];
    let main = Running::start(&mut entrypoint(&sandbox, "rest.address: elsewhere", &script));
    wait_for("the main process", || main.output().contains("ready").then_some(()));
    // A health check comes and goes in between.
    sandbox.succeed(&mut entrypoint(&sandbox, "", &["true"]));
    let client = || merged(&sandbox, &mut sandbox.launcher(&["flink", "list"]));
    assert!(client().0.contains("rest.address: elsewhere"));
    sandbox.write("other/config.yaml", "");
    let other = sandbox.record(&mut sandbox.launcher(&["--conf-dir", "other", "flink", "list"]));
    assert_eq!(other.env["FLINK_CONF_DIR"], "other");
    drop(main);
    assert_eq!(client().1, "flink/conf");
}

#[test]
fn plugins_are_enabled_beside_the_installed_ones() {
    let sandbox = Sandbox::fake("2.3.0");
    for jar in ["opt/s3-1.jar", "opt/gs-1.jar", "plugins/jmx/jmx.jar", "plugins/gs-1/extra.jar"] {
        sandbox.write(&format!("flink/{jar}"), "");
    }
    let list = ["sh", "-c", "cd \"$FLINK_PLUGINS_DIR\" && find -L . -type f | sort"];
    let mut command = entrypoint(&sandbox, "", &list);
    let listed = sandbox.succeed(command.env("ENABLE_BUILT_IN_PLUGINS", "s3-1.jar;gs-1.jar"));
    assert_eq!(listed, "./gs-1/extra.jar\n./gs-1/gs-1.jar\n./jmx/jmx.jar\n./s3-1/s3-1.jar\n");
    assert!(!sandbox.home.join("plugins/gs-1/gs-1.jar").exists());
    let refused = command.env("ENABLE_BUILT_IN_PLUGINS", "s3-2.jar").output().unwrap();
    let refused = sandbox.transcript(&refused);
    assert!(refused.starts_with("exit 78") && refused.contains("closest is s3-1.jar"), "{refused}");
}

#[test]
fn a_planted_runtime_folder_is_refused_and_gets_nothing() {
    let sandbox = Sandbox::fake("2.3.0");
    let (base, elsewhere) = (base(&sandbox), sandbox.root.join("pid"));
    let assert_refused = |reason| {
        let output = entrypoint(&sandbox, "s3.secret-key: x", &["taskmanager"]).output().unwrap();
        let shown = sandbox.transcript(&output);
        assert!(shown.starts_with("exit 1\n") && shown.contains(reason), "{shown}");
        assert_eq!(fs::read_dir(&base).unwrap().count(), 0);
    };
    symlink(elsewhere, &base).unwrap();
    assert_refused("it is a link");
    fs::remove_file(&base).unwrap();
    fs::create_dir(&base).unwrap();
    fs::set_permissions(&base, PermissionsExt::from_mode(0o777)).unwrap();
    assert_refused("open to other users");
    // Only root can make a folder that is someone else's.
    if geteuid().is_root() {
        chown(&base, Some(4321), None).unwrap();
        assert_refused("belongs to user 4321");
    }
}

#[test]
fn root_becomes_flinks_owner_where_the_image_has_gosu() {
    let sandbox = Sandbox::fake("1.18.1");
    symlink("/bin/echo", sandbox.root.join("gosu")).unwrap();
    let mut command = sandbox.launcher(&["entrypoint", "/bin/echo", "ran"]);
    command.env("PATH", &sandbox.root);
    assert_eq!(sandbox.succeed(&mut command), "ran\n");
    if geteuid().is_root() {
        chown(&sandbox.home, Some(9999), None).unwrap();
        assert_eq!(
            sandbox.succeed(&mut command),
            format!("9999 {LAUNCHER} entrypoint /bin/echo ran\n")
        );
    }
}

#[test]
fn old_releases_leave_the_file_alone_where_the_official_image_does() {
    let sandbox = Sandbox::fake("1.18.1");
    sandbox.add_config("$internal.application.program-args: ${X};${X:-d};${Y:-d};$${X};$${Y};$Y");
    let arguments = |options: &[&str]| {
        let mut command = sandbox.launcher(&[options, &["entrypoint"], &SHOW_CONFIG].concat());
        let seen = sandbox.succeed(command.env("X", "x"));
        seen.lines().find_map(|line| line.split_once("program-args: ")).unwrap().1.to_owned()
    };
    let rest = ";${X:-d};${Y:-d};$${X};$${Y};$Y";
    assert_eq!(arguments(&[]), format!("x{rest}"));
    sandbox.succeed(sandbox.command("cp").args(["-r", "flink/conf", "other"]));
    assert_eq!(arguments(&["--conf-dir=other"]), format!("${{X}}{rest}"));
    fs::set_permissions(&sandbox.config_file, PermissionsExt::from_mode(0o444)).unwrap();
    assert_eq!(arguments(&[]), format!("${{X}}{rest}"));
}

#[test]
fn the_oldest_images_have_a_slot_for_each_cpu_and_read_a_typed_line_break() {
    let cpus = fs::read_to_string("/proc/cpuinfo").unwrap().matches("processor\t").count();
    for (version, file, slots) in
        [("1.11.4", 1, cpus), ("1.12.5", 1, cpus), ("1.11.4", 99, 99), ("1.13.6", 1, 1)]
    {
        let sandbox = Sandbox::fake(version);
        sandbox.add_config(&format!("taskmanager.numberOfTaskSlots: {file}"));
        let seen = sandbox.succeed(&mut entrypoint(&sandbox, "", &SHOW_CONFIG));
        assert!(seen.contains(&format!("numberOfTaskSlots: {slots}\n")), "{version}\n{seen}");
    }
    let sandbox = Sandbox::fake("1.11.4");
    let seen = sandbox.succeed(&mut entrypoint(&sandbox, "a.b: 1\\nc.d: 2", &SHOW_CONFIG));
    assert!(seen.contains("a.b: 1\nc.d: 2\n"), "{seen}");
}

#[test]
fn lines_that_the_official_image_would_not_apply_are_named() {
    let properties = "a.b: 1\nc.d:2\ne.f=3\ng:\n  h: 4";
    let said = ["1.18.1", "2.3.0"].map(|version| {
        let sandbox = Sandbox::fake(version);
        sandbox.transcript(&entrypoint(&sandbox, properties, &["taskmanager"]).output().unwrap())
    });
    snapshot!("container-newly-read", said.concat());
}

#[test]
fn a_server_heeds_the_limit_however_it_is_reached() {
    let sandbox = Sandbox::fake("2.3.0");
    let script = ["sh", "-c", "\"$0\" taskmanager start-foreground", LAUNCHER];
    let passed = [&["--memory-limit=1200m", "entrypoint"][..], &script].concat();
    let mut passed = sandbox.launcher(&passed);
    let mut bypassed =
        sandbox.launcher(&["--memory-limit=1200m", "taskmanager", "start-foreground"]);
    bypassed.env("FLINK_LAUNCHER_IN_CONTAINER", "true");
    for command in [&mut passed, &mut bypassed] {
        sandbox.config("taskmanager.memory.process.size: 1728m\n");
        let said = sandbox.transcript(&command.output().unwrap());
        assert!(said.starts_with("exit 78") && said.contains("flink/conf/config.yaml:1"), "{said}");
        sandbox.config("");
        assert!(sandbox.record(command).args.contains(&"-Xmx260046843".into()));
    }
}

#[test]
fn a_cluster_in_one_container_must_fit_it_as_a_whole() {
    let sandbox = Sandbox::fake("2.3.0");
    sandbox.config("").write("flink/conf/workers", "localhost\n");
    let output = entrypoint(&sandbox, "", &[LAUNCHER, "cluster", "start"]).output().unwrap();
    snapshot!("container-shared", sandbox.transcript(&output));
}

#[test]
fn a_check_beside_the_entry_point_names_what_the_user_wrote() {
    let sandbox = Sandbox::fake("2.3.0");
    sandbox.add_config("taskmanager.memory.fraction: 0.3");
    let script = ["sh", "-c", "echo ready; exec sleep 600"];
    let mut command =
        entrypoint(&sandbox, "taskmanager.memory.off-heap: ${SET_BY_SCRIPT}", &script);
    let main = Running::start(command.env("SET_BY_SCRIPT", "true").env("UNRELATED", "hunter2"));
    wait_for("the main process", || main.output().contains("ready").then_some(()));
    let said = sandbox.run(&["check", "taskmanager"]);
    let expected =
        ["flink/conf/config.yaml:3", "FLINK_PROPERTIES:1", "2048 MiB limit", "in a container"];
    assert!(expected.iter().all(|text| said.contains(text)) && !said.contains("/tmp/"), "{said}");
    let search = sandbox.command("grep").args(["-r", "hunter2", "tmp"]).output().unwrap();
    assert_eq!(search.status.code(), Some(1));
}

#[test]
fn a_limit_that_kubernetes_has_rounded_down_holds_its_process() {
    for (size, limit, exit) in [
        ("flink.size: 2g", "2560m", 0),
        ("process.size: 2500000000", "2384m", 0),
        ("process.size: 2500000000", "2383m", 78),
    ] {
        let sandbox = Sandbox::fake("2.3.0");
        sandbox.config(format!("taskmanager.memory.{size}\n"));
        let said = sandbox.run(&["--memory-limit", limit, "entrypoint", "taskmanager"]);
        assert!(said.starts_with(&format!("exit {exit}\n")), "{said}");
    }
}
