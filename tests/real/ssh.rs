//! A cluster whose hosts are reached through a real sshd on loopback.

use std::{
    collections::BTreeSet,
    io::Read,
    net::{TcpListener, TcpStream},
    process::Command,
    time::{Duration, Instant},
};

use crate::{
    support::{Cluster, Running, Sandbox, Sshd, fetched, free_port, wait_for},
    terminal::Terminal,
};

fn sandbox_with_workers(workers: &str) -> Sandbox {
    let sandbox = Sandbox::fake("2.3.0").with_listening_java();
    sandbox.add_config("rest.port: 0").write("flink/conf/workers", workers);
    sandbox
}

fn numbered(name: &str, count: usize) -> String {
    (1..=count).map(|number| format!("{name}{number}\n")).collect()
}

fn transcript(sandbox: &Sandbox, mut command: Command) -> String {
    sandbox.transcript(&command.output().unwrap())
}

fn add_to_profile(sandbox: &Sandbox, line: &str) {
    sandbox.write(".profile", format!("{}{line}\n", sandbox.read(".profile")));
}

/// Hosts whose name starts with `mute` accept a connection, and then say nothing.
fn mute_hosts(sshd: &Sshd) -> TcpListener {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    sshd.add_client_config(&format!("Host mute*\nPort {}", listener.local_addr().unwrap().port()));
    listener
}

#[test]
fn the_scripts_run_a_job_on_workers_behind_ssh() {
    let sandbox = Sandbox::real("1.20", 17);
    let mut cluster = Cluster::configure(&sandbox);
    let sshd = Sshd::start(&sandbox);
    sandbox.write("flink/conf/workers", "worker-a\nworker-b\n");
    sandbox.stdout(&["install", "--no-warm", "--force"]);
    sandbox.succeed(&mut sshd.login.with_ssh(sandbox.script("start-cluster.sh", &[])));
    cluster.wait_for_taskmanagers(2);
    cluster.run_job(&fetched("build-java", &["1.20", "SmallJob"]));
    // The two workers are one machine, so each shows both TaskManagers.
    assert_eq!(sandbox.succeed(&mut sshd.cluster(&["status"])).matches("  running").count(), 5);
    sandbox.succeed(&mut sshd.login.with_ssh(sandbox.script("stop-cluster.sh", &[])));
    assert_eq!((cluster.try_rest("/overview"), sandbox.pids("taskexecutor")), (None, vec![]));
}

#[test]
fn one_failed_host_fails_the_command_but_not_the_other_hosts() {
    let sandbox = sandbox_with_workers("down\nworker\n");
    let sshd = Sshd::start(&sandbox);
    sshd.add_client_config(&format!("Host down\nPort {}", free_port()));
    sandbox.add_config("high-availability.type: zookeeper");
    sandbox.write("flink/conf/masters", "master\n");
    for (verb, running) in [("start", 1), ("stop", 0)] {
        let said = transcript(&sandbox, sshd.cluster(&[verb]));
        assert!(
            said.starts_with("exit 1") && said.contains("down    taskmanager  failed"),
            "{said}"
        );
        assert!(said.contains("down: ssh: connect to host"), "{said}");
        assert_eq!(
            [sandbox.pids("standalonesession").len(), sandbox.pids("taskexecutor").len()],
            [running; 2]
        );
    }
}

#[test]
fn hung_hosts_are_named_and_fail_and_hold_back_no_other() {
    let workers = format!("stuck\npatient\n{}{}", numbered("mute", 9), numbered("worker", 64));
    let sandbox = sandbox_with_workers(&workers);
    let sshd = Sshd::with_config(&sandbox, "AcceptEnv STUCK");
    let _mute = mute_hosts(&sshd);
    add_to_profile(&sandbox, r#"while [ -n "$STUCK" ] && [ -d "$HOME" ]; do sleep 1; done"#);
    // `patient` gets through only once the launcher has given up on the others.
    let gate = format!("until [ -e {0}/gate ] || [ ! -d {0} ]", sandbox.root.display());
    let gate =
        sandbox.program("wait", &format!("#!/bin/sh\n{gate}; do sleep 1; done\nexec \"$@\"\n"));
    sshd.add_client_config(&format!(
        "Host stuck\nSetEnv STUCK=1\n\
         Host patient\nConnectTimeout 600\nProxyCommand {} ssh -F {}/ssh_config -W %h:%p jump",
        gate.display(),
        sandbox.root.display()
    ));
    let mut status = Running::start(&mut sshd.cluster(&["status", "--timeout=0"]));
    let has_said = |text| status.output().contains(text).then_some(());
    wait_for("the last worker", || has_said("worker64: Welcome"));
    wait_for("the end of the wait", || has_said("mute9: no login within 30 s"));
    sandbox.write("gate", "");
    assert_eq!(wait_for("the end", || status.child.try_wait().unwrap()).code(), Some(1));
    let said = status.output();
    for expected in [
        "Waiting for stuck, patient, mute1, ",
        "stuck: no answer within 30 s",
        "stuck      taskmanager  failed",
        "mute1      taskmanager  failed",
        "patient    taskmanager  not running",
    ] {
        assert!(said.contains(expected), "{expected}\n{said}");
    }
    assert_eq!(said.matches("failed").count(), 10, "{said}");
}

#[test]
fn eight_hosts_log_in_at_once_and_no_ssh_outlives_the_launcher() {
    let sandbox = sandbox_with_workers(&numbered("mute", 9));
    let sshd = Sshd::start(&sandbox);
    let mute = mute_hosts(&sshd);
    mute.set_nonblocking(true).unwrap();
    let began = Instant::now();
    let status = Running::start(&mut sshd.cluster(&["status"]));
    let connections = [(); 9].map(|()| wait_for("a connection", || mute.accept().ok()).0);
    // A slow machine can only lengthen the ninth one's wait for a place.
    assert!(began.elapsed() >= Duration::from_secs(2));
    drop(status);
    for mut connection in connections {
        connection.set_nonblocking(true).unwrap();
        wait_for("the end of ssh", || connection.read_to_end(&mut Vec::new()).ok());
    }
}

#[test]
fn the_users_connect_timeout_ends_the_wait() {
    let sandbox = sandbox_with_workers("mute\n");
    let sshd = Sshd::start(&sandbox);
    let _mute = mute_hosts(&sshd);
    let options = "-Denv.ssh.opts=-F ssh_config -o ConnectTimeout=1";
    let said = transcript(&sandbox, sshd.cluster(&["status", options]));
    assert!(said.starts_with("exit 1") && said.contains("mute: Connection timed out"), "{said}");
}

#[test]
fn a_host_that_is_listed_many_times_gets_one_connection() {
    let sandbox = sandbox_with_workers(&"worker\n".repeat(32));
    let sshd = Sshd::start(&sandbox);
    for (verb, result, running) in
        [("start", "started", 32), ("status", "running", 32), ("stop", "stopped", 0)]
    {
        let table = sandbox.succeed(&mut sshd.cluster(&[verb]));
        let rows = table.lines().filter(|row| row.contains(&format!("taskmanager  {result}  pid")));
        assert_eq!(BTreeSet::from_iter(rows).len(), 32, "{table}");
        assert_eq!(sandbox.pids("taskexecutor").len(), running);
    }
    assert_eq!(sshd.logged("Accepted publickey"), 3);
}

#[test]
fn many_hosts_behind_one_sshd_are_all_reached_even_with_few_descriptors() {
    let sandbox = sandbox_with_workers(&numbered("worker", 40));
    let sshd = Sshd::start(&sandbox);
    for descriptors in ["1024", "16"] {
        let mut shell = sshd.login.with_ssh(sandbox.command("sh"));
        shell.args(["-c", r#"ulimit -n "$1" && exec "$0" cluster status"#]);
        shell.args([env!("CARGO_BIN_EXE_flink-launcher"), descriptors]);
        let said = transcript(&sandbox, shell);
        assert_eq!(said.matches("taskmanager  not running").count(), 40, "{said}");
    }
}

#[test]
fn a_connection_that_sshd_turned_away_is_made_again() {
    let sandbox = sandbox_with_workers("worker\n");
    let sshd = Sshd::with_config(&sandbox, "MaxStartups 1");
    let rival = wait_for("sshd's only place", || {
        let mut rival = TcpStream::connect(("127.0.0.1", sshd.port)).ok()?;
        let mut greeting = [0; 4];
        rival.read_exact(&mut greeting).ok()?;
        (&greeting == b"SSH-").then_some(rival)
    });
    // ssh runs this each time it reads its configuration.
    sshd.add_client_config("Match exec \"echo >>attempts\"");
    sandbox.write("attempts", "");
    let mut start = Running::start(&mut sshd.cluster(&["start"]));
    wait_for("a second attempt", || {
        start.assert_alive();
        (sandbox.read("attempts").len() > 1).then_some(())
    });
    drop(rival);
    assert!(wait_for("the end", || start.child.try_wait().unwrap()).success());
    assert_eq!(sandbox.pids("taskexecutor").len(), 1);
    sandbox.succeed(&mut sshd.cluster(&["stop"]));
}

#[test]
fn a_connection_that_is_lost_after_the_login_is_not_made_again() {
    let sandbox = sandbox_with_workers("worker\n");
    let sshd = Sshd::start(&sandbox);
    add_to_profile(&sandbox, "echo kex_exchange_identification: reset >&2; exit 255");
    let said = transcript(&sandbox, sshd.cluster(&["status"]));
    assert!(said.contains("worker     taskmanager  failed"), "{said}");
    assert_eq!(sshd.logged("Accepted publickey"), 1);
}

#[test]
fn questions_come_one_at_a_time_and_each_host_starts_once() {
    let sandbox = sandbox_with_workers("new1\nnew2\nlocked1\nlocked2\nfar1\nfar2\nworker\n");
    let sshd = Sshd::start(&sandbox);
    let known = sandbox.root.join("known_hosts");
    sshd.add_client_config(&format!(
        "Host new1\nHostKeyAlias new1\nHost new2\nHostKeyAlias new2\n\
         Host new*\nStrictHostKeyChecking ask\nUserKnownHostsFile {}\n\
         Host locked*\nPubkeyAuthentication no\nHost far*\nProxyJump locked-jump",
        known.display()
    ));
    let answers = [("[fingerprint])? ", "yes"), ("password: ", &sshd.login.password)];
    let (code, screen) = Terminal::start(sshd.cluster(&["start"])).answer(&answers);
    assert_eq!((code, sandbox.pids("taskexecutor").len()), (Some(0), 7), "{screen}");
    assert_eq!((sshd.logged("Accepted password"), sshd.logged("Failed ")), (4, 0));
    assert!(!screen.contains(&sshd.login.password), "{screen}");

    // It gives a wrong answer if another is running.
    let askpass = format!(
        "#!/bin/sh\nmkdir asking && sleep 0.1 && rmdir asking && echo {}\n",
        sshd.login.password
    );
    let mut stop = sshd.cluster(&["stop"]);
    stop.env("SSH_ASKPASS", sandbox.program("askpass", &askpass));
    sandbox.succeed(stop.env("SSH_ASKPASS_REQUIRE", "force"));
    assert_eq!((sshd.logged("Accepted password"), sshd.logged("Failed ")), (8, 0));
}

#[test]
fn a_question_that_nobody_can_answer_fails_its_host() {
    let sandbox = sandbox_with_workers("new\nworker\n");
    let sshd = Sshd::start(&sandbox);
    sshd.add_client_config("Host new\nStrictHostKeyChecking ask");
    let mut without_terminal = sshd.login.with_ssh(sandbox.command("setsid"));
    without_terminal.args(["--wait", env!("CARGO_BIN_EXE_flink-launcher"), "cluster", "status"]);
    let said = transcript(&sandbox, without_terminal);
    assert!(said.contains("new: Host key verification failed"), "{said}");
    assert!(said.contains("worker     taskmanager  not running"), "{said}");
}

#[test]
fn what_a_host_says_is_shown_as_text_without_secrets_and_within_bounds() {
    let sandbox = sandbox_with_workers("worker\n");
    let sshd = Sshd::start(&sandbox);
    add_to_profile(
        &sandbox,
        r"seq 100000; printf '\033]0;title\007 -Ddb.password=hunter2\n' >&2; printf '{\n\033[2J'",
    );
    let mut status = sshd.cluster(&["status"]);
    status.env("CLICOLOR_FORCE", "1");
    let said = transcript(&sandbox, status);
    assert!(said.len() < 10_000 && said.starts_with("exit 3"), "{} bytes", said.len());
    assert!(said.contains(r"worker: \u{1b}]0;title\u{7} -Ddb.password=******"), "{said}");
    assert!(said.contains(r"worker: \u{1b}[2J") && !said.contains("hunter2"), "{said}");
}

#[test]
fn a_start_that_a_host_cannot_confirm_is_unconfirmed() {
    let sandbox = sandbox_with_workers("bare\nblind\n");
    let sshd = Sshd::with_config(&sandbox, "AcceptEnv BLIND");
    sshd.add_client_config("Host blind\nSetEnv BLIND=1");
    sandbox.write("flink/bin/taskmanager.sh", "echo \"Flink's script: $*\"\n");
    // The hosts share one disk, so each one's profile replaces the launcher by a function.
    let launcher = env!("CARGO_BIN_EXE_flink-launcher");
    let report = r#"{"role": "taskmanager", "pids": [7], "up": false}"#;
    sandbox.write(
        ".bash_profile",
        format!("test() {{ [ -n \"$BLIND\" ]; }}\n{launcher}() {{ echo '{report}'; }}\n"),
    );
    let said = transcript(&sandbox, sshd.cluster(&["start"]));
    sandbox.stdout(&["jobmanager", "stop"]);
    assert!(said.starts_with("exit 0") && said.contains("bare: Flink's script: start"), "{said}");
    assert!(said.contains("bare       taskmanager  unconfirmed\n"), "{said}");
    assert!(said.contains("blind      taskmanager  unconfirmed  pid 7\n"), "{said}");
}

#[test]
fn users_ports_and_uris_reach_ssh_and_only_the_host_reaches_flink() {
    let sandbox = sandbox_with_workers("");
    let sshd = Sshd::start(&sandbox);
    let port = sshd.port;
    sshd.add_client_config(&format!("Host moved\nPort {}", free_port()));
    sandbox.add_config("high-availability.type: zookeeper");
    sandbox.write("flink/conf/masters", "tester@master\n");
    sandbox.write("flink/conf/workers", format!("ssh://tester@moved:{port}\r::1\rweb+1\r"));
    sandbox.succeed(&mut sshd.cluster(&["start"]));
    let jobmanager = sandbox.pids("standalonesession")[0];
    let arguments = std::fs::read_to_string(format!("/proc/{jobmanager}/cmdline")).unwrap();
    assert!(arguments.contains("jobmanager.rpc.address=master\0"), "{arguments}");
    assert_eq!(sandbox.pids("taskexecutor").len(), 3);
    sandbox.succeed(&mut sshd.cluster(&["stop"]));
}

#[test]
fn status_needs_no_thread() {
    let sandbox = sandbox_with_workers("worker\n");
    let sshd = Sshd::start(&sandbox);
    let mut status = sshd.cluster(&["status"]);
    // No stack of this size can be mapped.
    status.env("RUST_MIN_STACK", (1_u64 << 60).to_string());
    let said = transcript(&sandbox, status);
    assert!(said.contains("worker     taskmanager  not running"), "{said}");
}
