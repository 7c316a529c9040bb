//! A cluster whose workers are reached through a real sshd on loopback.

use std::net::TcpStream;

use crate::support::{Cluster, Running, Sandbox, fetched, free_port, wait_for};

/// Every host name leads to it, except `down`.
fn start_sshd(sandbox: &Sandbox) -> Running {
    let (root, port, closed) = (sandbox.root.display(), free_port(), free_port());
    for key in ["host_key", "user_key"] {
        sandbox.succeed(
            sandbox.command("ssh-keygen").args(["-q", "-t", "ed25519", "-N", "", "-f", key]),
        );
    }
    let server = format!(
        "ListenAddress 127.0.0.1:{port}\nHostKey {root}/host_key\nPidFile none\nStrictModes no\n\
         AuthorizedKeysFile {root}/user_key.pub\nPasswordAuthentication no\n\
         SetEnv HOME={root} FLINK_PID_DIR={root}/pid FLINK_IDENT_STRING=tester\n"
    );
    let client = format!(
        "Host down\nPort {closed}\nHost *\nHostName 127.0.0.1\nPort {port}\nIdentityFile {root}/user_key\n\
         BatchMode yes\nStrictHostKeyChecking no\nUserKnownHostsFile /dev/null\nLogLevel error\n"
    );
    sandbox.write(
        ".profile",
        format!("echo Welcome\nexport JAVA_HOME={}\n", sandbox.java_home.display()),
    );
    sandbox
        .add_config(&format!("env.ssh.opts: -F {}", sandbox.write("ssh_config", client).display()));
    if nix::unistd::geteuid().is_root() {
        std::fs::create_dir_all("/run/sshd").unwrap();
    }
    let mut sshd = sandbox.command(fetched("fetch-tool", &["sshd"]));
    let sshd =
        Running::start(sshd.args(["-D", "-e", "-f"]).arg(sandbox.write("sshd_config", server)));
    wait_for("sshd", || TcpStream::connect(("127.0.0.1", port)).ok());
    sshd
}

#[test]
fn the_scripts_run_a_job_on_workers_behind_ssh() {
    let sandbox = Sandbox::real("1.20", 17);
    let mut cluster = Cluster::configure(&sandbox);
    let _sshd = start_sshd(&sandbox);
    sandbox.write("flink/conf/workers", "worker-a\nworker-b\n");
    sandbox.stdout(&["install", "--no-warm", "--force"]);
    sandbox.succeed(&mut sandbox.script("start-cluster.sh", &[]));
    cluster.wait_for_taskmanagers(2);
    cluster.run_job(&fetched("build-java", &["1.20", "SmallJob"]));
    assert_eq!(sandbox.json(&["cluster", "status"])[2]["result"], "running");
    sandbox.succeed(&mut sandbox.script("stop-cluster.sh", &[]));
    assert_eq!((cluster.try_rest("/overview"), sandbox.pids("taskexecutor")), (None, vec![]));
}

#[test]
fn one_failed_host_fails_the_command_but_not_the_other_hosts() {
    let sandbox = Sandbox::fake("2.3.0").with_listening_java();
    let _sshd = start_sshd(&sandbox);
    sandbox.add_config("high-availability.type: zookeeper");
    sandbox.write("flink/conf/masters", "master\n");
    sandbox.write("flink/conf/workers", "down\nworker\n");
    for (verb, running) in [("start", 1), ("stop", 0)] {
        let said = sandbox.run(&["cluster", verb]);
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
