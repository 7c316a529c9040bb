//! A real cluster on three hosts. It needs root.

#[path = "../support/mod.rs"]
mod support;

mod network;

use std::{fs, path::Path};

use network::Network;
use serde_json::{Value, json};
use support::{Sandbox, fetched, wait_for};

const COUNT: u64 = 100_000;

struct Hosts<'a> {
    sandbox: &'a Sandbox,
    network: Network<'a>,
}

/// One story, since each step needs a cluster that has a job and a past.
#[test]
fn a_cluster_is_rolled_mended_and_stopped() {
    let sandbox = Sandbox::real("1.20", 17);
    let root = sandbox.root.display().to_string();
    sandbox.write("flink/conf/workers", "worker-a\nworker-b\n");
    // The shipped file keeps everything on loopback.
    let shipped = sandbox.read("flink/conf/config.yaml").replace("  host: localhost\n", "");
    let open = shipped.replace("address: localhost", "address: master");
    sandbox.config(open.replace("bind-host: localhost", "bind-host: 0.0.0.0"));
    sandbox.add_config(&format!(
        "parallelism.default: 2\nio.tmp.dirs: {root}/tmp\n\
         web.tmpdir: {root}/tmp\nexecution.checkpointing.dir: file://{root}/checkpoints\n\
         heartbeat.interval: 1s\nenv.java.opts.taskmanager: -XX:TieredStopAtLevel=1\n\
         jobmanager.memory.process.size: 1024m\ntaskmanager.memory.process.size: 1024m\n"
    ));
    let job = fetched("build-java", &["1.20", "CountingJob"]);
    let hosts = Hosts { sandbox: &sandbox, network: Network::start(&sandbox) };
    assert_eq!(hosts.results(&["start"]), (true, json!(["started", "started", "started"])));
    assert_eq!(hosts.results(&["start"]), (false, json!(["running", "running", "running"])));
    let run = ["flink", "run", "--detached", job.to_str().unwrap(), &root, &COUNT.to_string()];
    sandbox.succeed(&mut hosts.network.launcher(&run));
    hosts.wait_for_more_output();

    hosts.a_bad_configuration_touches_nothing();
    hosts.a_memory_change_is_rolled_out();
    hosts.a_killed_taskmanager_is_mended();
    hosts.what_is_frozen_or_cut_off_is_named();

    sandbox.write("hurry", "");
    wait_for("the job's end", || (hosts.cluster(&["status"]).1["jobs"] == json!([])).then_some(()));
    assert!(hosts.output() == Vec::from_iter(1..=COUNT), "numbers are missing, or there twice");
    hosts.a_stop_leaves_nothing();
}

impl Hosts<'_> {
    fn a_bad_configuration_touches_nothing(&self) {
        let (before, good) = (self.pids(), self.sandbox.read("flink/conf/config.yaml"));
        self.sandbox.write("bad.yaml", good.replace("process.size: 1024m", "process.size: 200m"));
        self.network.shell("worker-b", "mount --bind bad.yaml flink/conf/config.yaml");
        let said = self.said(&["restart", "--force"]);
        assert!(said.starts_with("exit 1") && said.contains("worker-b has not passed"), "{said}");
        assert!(said.contains("config.yaml:"), "{said}");
        self.network.shell("worker-b", "umount flink/conf/config.yaml");
        assert_eq!(self.pids(), before);
    }

    fn a_memory_change_is_rolled_out(&self) {
        let key = "taskmanager.memory.process.size";
        let old = self.sandbox.read("flink/conf/config.yaml");
        self.sandbox.config(old.replace(&format!("{key}: 1024m"), &format!("{key}: 1280m")));
        let (code, status) = self.cluster(&["status", "--check"]);
        assert_eq!((code, of_each(&status, "stale")), (1, json!([[], [key], [key]])));

        // The JobManager is due too, and has a job to lose.
        let expected = json!(["left alone", "restarted", "restarted"]);
        assert_eq!(self.results(&["restart"]), (true, expected));
        let (code, status) = self.cluster(&["status", "--check"]);
        let sizes = json!([1024 << 20, 1280 << 20, 1280 << 20]);
        assert_eq!((code, of_each(&status, "size_bytes")), (0, sizes), "{status:#}");
        assert_eq!(status["jobs"][0]["state"], "RUNNING");
        assert!(!self.results(&["restart", "--stale"]).0);
        self.wait_for_more_output();
    }

    fn a_killed_taskmanager_is_mended(&self) {
        let before = self.pids();
        self.network.shell("worker-a", &format!("kill -KILL {}", before[1]));
        wait_for("its end", || (self.cluster(&["status"]).0 == 3).then_some(()));
        assert_eq!(self.results(&["start"]), (true, json!(["running", "started", "running"])));
        let after = self.pids();
        assert_eq!([0, 1, 2].map(|at| after[at] == before[at]), [true, false, true]);
        self.wait_for_more_output();
    }

    fn what_is_frozen_or_cut_off_is_named(&self) {
        let pids = self.pids();
        for (host, pid, row) in [
            ("master", &pids[0], "localhost  jobmanager   not responding"),
            ("worker-b", &pids[2], "worker-b   taskmanager  not responding"),
        ] {
            self.network.shell(host, &format!("kill -STOP {pid}"));
            let said = self.said(&["status", "--check"]);
            self.network.shell(host, &format!("kill -CONT {pid}"));
            assert!(said.starts_with("exit 1") && said.contains(row), "{said}");
        }
        self.network.shell("master", "ip link set worker-b nomaster");
        let said = self.said(&["status"]);
        self.network.shell("master", "ip link set worker-b master lan");
        assert!(said.starts_with("exit 1") && said.contains("worker-b   taskmanager  failed"));
        assert!(said.contains("worker-b: ssh: connect to host"), "{said}");
        assert!(said.contains("worker-a   taskmanager  running"), "{said}");
    }

    fn a_stop_leaves_nothing(&self) {
        // One more than `workers` lists, on a host that it does not list.
        self.sandbox.succeed(&mut self.network.launcher(&["taskmanager", "start"]));
        assert_eq!(self.results(&["stop"]), (true, Value::from(["stopped"; 4].to_vec())));
        for host in network::NAMES {
            let programs = self.network.shell(host, "cat /proc/[0-9]*/comm || true");
            assert!(!programs.contains("java"), "{host}: {programs}");
        }
        assert!(!self.results(&["stop"]).0);
    }

    fn said(&self, arguments: &[&str]) -> String {
        let output = self.network.launcher(&[&["cluster"], arguments].concat()).output();
        self.sandbox.transcript(&output.unwrap())
    }

    fn cluster(&self, arguments: &[&str]) -> (i32, Value) {
        let mut command = self.network.launcher(&[&["--json", "cluster"], arguments].concat());
        let output = command.output().unwrap();
        eprint!("{}", String::from_utf8_lossy(&output.stderr));
        (output.status.code().unwrap(), serde_json::from_slice(&output.stdout).unwrap())
    }

    /// Of a verb that must succeed: whether it changed anything, and how each line fared.
    #[track_caller]
    fn results(&self, arguments: &[&str]) -> (bool, Value) {
        let (code, report) = self.cluster(arguments);
        assert_eq!(code, 0, "{report:#}");
        let members = report["members"].as_array().unwrap();
        (report["changed"] == true, members.iter().map(|one| one["result"].clone()).collect())
    }

    fn pids(&self) -> Value {
        of_each(&self.cluster(&["status"]).1, "pid")
    }

    fn wait_for_more_output(&self) {
        let before = self.output().len();
        wait_for("more output", || (self.output().len() > before).then_some(()));
    }

    /// What the job has committed, in order.
    fn output(&self) -> Vec<u64> {
        let inside = |folder: &Path| fs::read_dir(folder).into_iter().flatten().flatten();
        let files = inside(&self.sandbox.root.join("out")).flat_map(|hour| inside(&hour.path()));
        let committed = files.filter(|file| file.file_name().to_string_lossy().starts_with("part"));
        let text =
            String::from_iter(committed.map(|file| fs::read_to_string(file.path()).unwrap()));
        let mut numbers = Vec::from_iter(text.lines().map(|line| line.parse().unwrap()));
        numbers.sort();
        numbers
    }
}

fn of_each(status: &Value, field: &str) -> Value {
    let members = status["members"].as_array().unwrap();
    members.iter().map(|member| member["processes"][0][field].clone()).collect()
}
