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

use crate::support::{Cluster, Sandbox, unprivileged, wait_for};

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
