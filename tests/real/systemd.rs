//! A unit's `ExecStart`, run as systemd would run it: unprivileged, with a notify socket.

use std::{
    fs,
    net::TcpStream,
    os::{
        linux::net::SocketAddrExt,
        unix::net::{SocketAddr, UnixDatagram},
    },
};

use nix::{
    sys::signal::{SIGTERM, kill},
    unistd::Pid,
};

use crate::support::{Cluster, Running, Sandbox, fetched, unprivileged, wait_for};

/// The processes that run this program.
fn instances(program: &std::path::Path) -> usize {
    let runs_it = |process: &fs::DirEntry| {
        process.path().join("exe").read_link().is_ok_and(|exe| exe == program)
    };
    fs::read_dir("/proc").unwrap().flatten().filter(runs_it).count()
}

#[test]
fn ready_is_sent_once_each_jvm_listens_and_no_helper_stays() {
    let sandbox = Sandbox::real("2.3", 17);
    let mut cluster = Cluster::configure(&sandbox);
    let launcher = sandbox.copy_of_launcher();
    let path = sandbox.root.join("notify");
    let name = path.to_str().unwrap();
    let sockets = [
        ("jobmanager", name.to_owned(), UnixDatagram::bind(&path)),
        (
            "taskmanager",
            format!("@{name}"),
            UnixDatagram::bind_addr(&SocketAddr::from_abstract_name(name).unwrap()),
        ),
    ];
    sandbox.succeed(sandbox.command("chmod").args(["a+w", "notify", "pid", "tmp", "flink/log"]));
    for (role, address, socket) in sockets {
        let unit = sandbox.succeed(sandbox.command(&launcher).args(["systemd", "unit", role]));
        let exec_start: Vec<_> = unit
            .lines()
            .find_map(|line| line.strip_prefix("ExecStart="))
            .unwrap()
            .split(' ')
            .collect();
        let mut command = sandbox.command(exec_start[0]);
        cluster.spawn(
            unprivileged(&mut command)
                .args(&exec_start[1..])
                .env_remove("FLINK_HOME")
                .env("NOTIFY_SOCKET", address),
        );

        let (socket, mut message) = (socket.unwrap(), [0; 64]);
        socket.set_nonblocking(true).unwrap();
        let length = wait_for("a message", || socket.recv(&mut message).ok());
        assert_eq!(&message[..length], b"READY=1");
        TcpStream::connect(("127.0.0.1", cluster.rest_port)).unwrap();
        let pid = cluster.processes.last().unwrap().child.id();
        assert_eq!(fs::read_to_string(format!("/proc/{pid}/comm")).unwrap(), "java\n");
        wait_for("the watcher's end", || (instances(&launcher) == 0).then_some(()));
    }
    cluster.wait_for_taskmanagers(1);
    for process in cluster.processes.iter_mut().rev() {
        kill(Pid::from_raw(process.child.id() as i32), SIGTERM).unwrap();
        assert_eq!(process.child.wait().unwrap().code(), Some(143));
    }
}

/// log4j's merging of two files has changed often between these releases.
#[test]
fn a_service_keeps_what_jobs_print_apart_from_its_log_and_follows_its_log4j_file() {
    for (version, jdk) in [("1.11", 8), ("2.3", 17)] {
        let sandbox = Sandbox::real(version, jdk);
        let log4j = sandbox.read("flink/conf/log4j-console.properties");
        let log4j = log4j.replace("monitorInterval=30", "") + "monitorInterval=1\n";
        sandbox.write("flink/conf/log4j-console.properties", &log4j);
        let mut cluster = Cluster::configure(&sandbox);
        cluster.start_jobmanager(&mut sandbox.service("jobmanager", &[]));
        cluster.spawn(&mut sandbox.service("taskmanager", &[]));
        cluster.wait_for_taskmanagers(1);
        cluster.run_job(&fetched("build-java", &[version, "SmallJob"]));
        sandbox.write("flink/conf/log4j-console.properties", log4j + "rootLogger.level = DEBUG\n");
        let journal = || cluster.processes[1].output();
        wait_for("the new log level", || journal().contains(" DEBUG ").then_some(()));

        let printed = sandbox.read("logs/flink-tester-taskexecutor-0-host.out");
        assert_eq!(printed, "square 1\nsquare 4\nsquare 9\nsquare 16\nsquare 25\n");
        assert!(journal().contains("Successful registration") && !journal().contains("square 25"));
    }
}

#[test]
fn a_start_that_follows_a_failure_asks_the_jvm_about_its_options() {
    for jdk in [8, 17] {
        let sandbox = Sandbox::real("1.20", jdk);
        let notify = sandbox.root.join("notify");
        let _systemd = UnixDatagram::bind(&notify).unwrap();
        for option in ["-Xss1mb", "-javaagent:gone.jar", "-agentlib:gone"] {
            let setting = format!("-Denv.java.opts.taskmanager={option}");
            let mut start = sandbox.service("taskmanager", &[&setting]);
            start.env("NOTIFY_SOCKET", &notify);
            let exits = [(); 2].map(|()| {
                let mut process = Running::start(&mut start);
                wait_for("its end", || process.child.try_wait().unwrap()).code()
            });
            assert_eq!(exits, [Some(1), Some(78)], "{option} on {jdk}");
            fs::remove_file(sandbox.root.join("state/.starting-flink-taskmanager.service"))
                .unwrap();
        }
    }
}
