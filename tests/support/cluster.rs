//! A real cluster on loopback.

use std::{
    fs::{self, File},
    net::{TcpListener, TcpStream},
    path::Path,
    process::{Child, Command, Stdio},
    sync::atomic::{AtomicU32, Ordering},
};

use flink_launcher::flink::keys;
use serde_json::Value;

use super::{Sandbox, wait_for};

/// Below the ports that the kernel hands out, so that no JVM takes it in the meantime.
pub fn free_port() -> u16 {
    static TAKEN: AtomicU32 = AtomicU32::new(0);
    let next =
        || 10_000 + (std::process::id() * 97 + TAKEN.fetch_add(1, Ordering::Relaxed)) % 10_000;
    let mut ports = std::iter::repeat_with(|| next() as u16);
    ports.find(|port| TcpListener::bind(("127.0.0.1", *port)).is_ok()).unwrap()
}

pub fn get_json(port: u16, path: &str) -> Option<Value> {
    let agent = ureq::Agent::config_builder().proxy(None).build().new_agent();
    let response = agent.get(format!("http://127.0.0.1:{port}{path}")).call();
    serde_json::from_str(&response.ok()?.body_mut().read_to_string().ok()?).ok()
}

/// A process that ends with the test, and shows its output if the test fails.
pub struct Running {
    pub child: Child,
    output: tempfile::NamedTempFile,
}

impl Running {
    pub fn start(command: &mut Command) -> Running {
        let output = tempfile::NamedTempFile::new().unwrap();
        let file = File::options().append(true).open(output.path()).unwrap();
        command.stdin(Stdio::null()).stdout(file.try_clone().unwrap()).stderr(file);
        Running { child: command.spawn().unwrap(), output }
    }

    pub fn output(&self) -> String {
        String::from_utf8_lossy(&fs::read(self.output.path()).unwrap()).into()
    }

    #[track_caller]
    pub fn assert_alive(&mut self) {
        assert_eq!(self.child.try_wait().unwrap(), None, "the process has ended");
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
        if std::thread::panicking() {
            let output = self.output();
            let lines: Vec<_> = output.lines().collect();
            eprintln!("{}", lines[lines.len().saturating_sub(40)..].join("\n"));
        }
    }
}

pub struct Cluster<'a> {
    pub sandbox: &'a Sandbox,
    pub rpc_port: u16,
    pub rest_port: u16,
    pub processes: Vec<Running>,
}

impl<'a> Cluster<'a> {
    /// Adds loopback addresses and free ports to the configuration, and starts nothing.
    pub fn configure(sandbox: &'a Sandbox) -> Self {
        let (rpc_port, rest_port) = (free_port(), free_port());
        sandbox.add_config(&keys::ADDRESSES.map(|key| format!("{key}: 127.0.0.1")).join("\n"));
        sandbox.add_config(&format!(
            "jobmanager.rpc.port: {rpc_port}\nrest.port: {rest_port}\n\
             io.tmp.dirs: {tmp}\nweb.tmpdir: {tmp}\nenv.java.opts.client: -XX:TieredStopAtLevel=1",
            tmp = sandbox.root.join("tmp").display()
        ));
        Cluster { sandbox, rpc_port, rest_port, processes: Vec::new() }
    }

    /// A JobManager and some TaskManagers, each started by the launcher in the foreground.
    pub fn start(sandbox: &'a Sandbox, taskmanagers: usize) -> Self {
        let mut cluster = Cluster::configure(sandbox);
        cluster.start_jobmanager(&mut sandbox.launcher(&["jobmanager", "start-foreground"]));
        for _ in 0..taskmanagers {
            cluster.spawn(&mut sandbox.launcher(&["taskmanager", "start-foreground"]));
        }
        cluster.wait_for_taskmanagers(taskmanagers);
        cluster
    }

    /// Test JVMs live for seconds, and start sooner without the optimising compiler.
    pub fn spawn(&mut self, command: &mut Command) {
        self.processes
            .push(Running::start(command.env("JAVA_TOOL_OPTIONS", "-XX:TieredStopAtLevel=1")));
    }

    /// Returns once it listens, so that no TaskManager has to retry.
    pub fn start_jobmanager(&mut self, command: &mut Command) {
        self.spawn(command);
        self.wait("the JobManager", |this| TcpStream::connect(("127.0.0.1", this.rest_port)).ok());
    }

    pub fn wait_for_taskmanagers(&mut self, count: usize) {
        self.wait("the TaskManagers", |this| {
            // A TaskManager is listed a moment before its slots are.
            let listed = this.try_rest("/taskmanagers")?["taskmanagers"].as_array()?.clone();
            let slots: u64 = listed.iter().filter_map(|one| one["slotsNumber"].as_u64()).sum();
            let has_slots = slots >= count as u64;
            (listed.len() == count
                && has_slots
                && this.try_rest("/overview")?["slots-total"] == slots)
                .then_some(())
        });
    }

    fn wait<T>(&mut self, what: &str, probe: impl Fn(&Self) -> Option<T>) -> T {
        wait_for(what, || {
            self.processes.iter_mut().for_each(Running::assert_alive);
            probe(self)
        })
    }

    pub fn try_rest(&self, path: &str) -> Option<Value> {
        get_json(self.rest_port, path)
    }

    #[track_caller]
    pub fn rest(&self, path: &str) -> Value {
        wait_for(path, || self.try_rest(path))
    }

    /// Runs a jar through the launcher's `flink run`, and sees that a job has finished.
    #[track_caller]
    pub fn run_job(&self, jar: &Path) {
        self.sandbox.stdout(&["flink", "run", jar.to_str().unwrap()]);
        self.wait_for_finished_job();
    }

    pub fn wait_for_finished_job(&self) {
        wait_for("a finished job", || (self.rest("/overview")["jobs-finished"] != 0).then_some(()));
    }
}
