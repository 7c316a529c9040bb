//! Hosts that share a disk and nothing else: each has its own network, processes and name.

use std::process::Command;

use crate::support::{Login, Running, Sandbox, wait_for};

pub const NAMES: [&str; 3] = ["master", "worker-a", "worker-b"];

/// The first process of a host. It collects orphans, and the host ends with it.
const INIT: &str = r#"set -e
hostname "$1"
mount --bind hosts /etc/hosts
mount -t tmpfs none pid
ip link set lo up
echo ready
sleep 1000 & wait"#;

pub struct Network<'a> {
    sandbox: &'a Sandbox,
    login: Login<'a>,
    /// The pid of each one's first process.
    inits: Vec<String>,
    processes: Vec<Running>,
}

impl<'a> Network<'a> {
    /// The master's bridge joins them, so nothing here can be reached from the machine.
    pub fn start(sandbox: &'a Sandbox) -> Self {
        let names = (1..).zip(NAMES).map(|(number, name)| format!("10.0.0.{number} {name}\n"));
        sandbox.write("hosts", format!("127.0.0.1 localhost\n{}", String::from_iter(names)));
        let login = Login::configure(sandbox, "", "ConnectTimeout 3");
        let mut network = Network { sandbox, login, inits: Vec::new(), processes: Vec::new() };
        NAMES.iter().for_each(|name| network.boot(name));
        network.shell("master", "ip link add lan type bridge");
        for (name, init) in NAMES.iter().zip(&network.inits).skip(1) {
            let cable = ["link", "add", name, "netns", &network.inits[0], "type", "veth"];
            let other_end = ["peer", "name", "lan", "netns", init];
            sandbox.succeed(Command::new("ip").args(cable).args(other_end));
            network.shell("master", &format!("ip link set {name} master lan up"));
        }
        for (number, name) in (1..).zip(NAMES) {
            network.shell(name, &format!("ip addr add 10.0.0.{number}/24 dev lan"));
            network.shell(name, "ip link set lan up");
            let mut sshd = network.login.serve(network.on(name));
            wait_for("sshd", || {
                sshd.assert_alive();
                sshd.output().contains("Server listening").then_some(())
            });
            network.processes.push(sshd);
        }
        network
    }

    fn boot(&mut self, name: &str) {
        let mut unshare = Command::new("unshare");
        unshare.args(["--net", "--uts", "--pid", "--mount-proc", "--kill-child"]);
        unshare.args(["bash", "-c", INIT, "init", name]).current_dir(&self.sandbox.root);
        let mut host = Running::start(&mut unshare);
        wait_for(name, || {
            host.assert_alive();
            host.output().contains("ready").then_some(())
        });
        let children = format!("/proc/{0}/task/{0}/children", host.child.id());
        self.inits.push(std::fs::read_to_string(children).unwrap().trim().into());
        self.processes.push(host);
    }

    /// Runs its further arguments on that host.
    fn on(&self, name: &str) -> Command {
        let init = &self.inits[NAMES.iter().position(|other| *other == name).unwrap()];
        let mut nsenter = self.login.with_ssh(self.sandbox.command("nsenter"));
        nsenter.args(["--target", init, "--net", "--uts", "--pid", "--mount", "--wd"]);
        nsenter.env_remove("HOSTNAME");
        nsenter
    }

    #[track_caller]
    pub fn shell(&self, name: &str, script: &str) -> String {
        let mut shell = self.on(name);
        shell.env("PATH", "/usr/sbin:/usr/bin:/sbin:/bin").args(["sh", "-c", script]);
        self.sandbox.succeed(&mut shell)
    }

    /// On the master.
    pub fn launcher(&self, arguments: &[&str]) -> Command {
        let mut command = self.on("master");
        command.arg(env!("CARGO_BIN_EXE_flink-launcher")).args(arguments);
        command
    }
}
