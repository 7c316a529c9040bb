//! A real YARN ResourceManager and NodeManager on loopback.

use std::{fs, path::PathBuf, process::Command};

use serde_json::Value;
use tempfile::TempDir;

use super::{
    Running, Sandbox, fetched, free_port,
    hadoop::{server, site_xml},
    wait_for,
};

pub struct Yarn {
    resource_manager: Running,
    node_manager: Running,
    web_port: u16,
    client_jars: PathBuf,
    folder: TempDir,
}

/// A container that YARN has launched.
#[derive(Debug)]
pub struct Container {
    pub granted_mib: u64,
    /// The options that its JVM reports in Flink's log.
    pub jvm_options: Vec<String>,
    /// YARN's `launch_container.sh`.
    pub script: String,
}

impl Yarn {
    /// Containers run on the JDK of `sandbox`. `scheduler` adds to `yarn-site.xml`.
    pub fn start(sandbox: &Sandbox, scheduler: &[(&str, &str)]) -> Yarn {
        let hadoop = fetched("fetch-hadoop", &[]);
        let folder = tempfile::Builder::new().prefix("flink-launcher-yarn").tempdir().unwrap();
        let (root, client_jars) = (folder.path().display(), hadoop.join("client/*"));
        let web_port = free_port();
        let address = |port: u16| format!("127.0.0.1:{port}");
        let mut site = vec![
            ("yarn.resourcemanager.webapp.address", address(web_port)),
            ("yarn.nodemanager.local-dirs", format!("{root}/local")),
            ("yarn.nodemanager.log-dirs", format!("{root}/logs")),
            ("hadoop.tmp.dir", format!("{root}/tmp")),
            ("yarn.application.classpath", format!("{root}/conf,{}", client_jars.display())),
        ];
        let listeners = [
            "yarn.resourcemanager.address",
            "yarn.resourcemanager.scheduler.address",
            "yarn.resourcemanager.resource-tracker.address",
            "yarn.resourcemanager.admin.address",
            "yarn.nodemanager.address",
            "yarn.nodemanager.localizer.address",
            "yarn.nodemanager.webapp.address",
        ];
        site.extend(listeners.map(|key| (key, address(free_port()))));
        let fixed = [
            ("yarn.resourcemanager.hostname", "127.0.0.1"),
            ("yarn.nodemanager.hostname", "127.0.0.1"),
            ("yarn.nodemanager.resource.memory-mb", "16384"),
            ("yarn.nodemanager.resource.cpu-vcores", "16"),
            // A JVM reserves far more address space than it uses, and a test disk may be full.
            ("yarn.nodemanager.vmem-check-enabled", "false"),
            ("yarn.nodemanager.disk-health-checker.enable", "false"),
            ("yarn.resourcemanager.nodemanagers.heartbeat-interval-ms", "100"),
            ("yarn.resourcemanager.am.max-attempts", "1"),
            ("yarn.scheduler.fair.user-as-default-queue", "false"),
            ("yarn.scheduler.capacity.root.queues", "default"),
            ("yarn.scheduler.capacity.root.default.capacity", "100"),
            ("yarn.scheduler.capacity.maximum-am-resource-percent", "1"),
        ];
        site.extend(fixed.iter().chain(scheduler).map(|(key, value)| (*key, value.to_string())));
        let conf = folder.path().join("conf");
        fs::create_dir(&conf).unwrap();
        fs::write(conf.join("yarn-site.xml"), site_xml(&site)).unwrap();

        let daemon = |class: &str| {
            let class = format!("org.apache.hadoop.yarn.server.{class}");
            Running::start(&mut server(sandbox, folder.path(), &class))
        };
        let mut yarn = Yarn {
            resource_manager: daemon("resourcemanager.ResourceManager"),
            node_manager: daemon("nodemanager.NodeManager"),
            web_port,
            client_jars,
            folder,
        };
        wait_for("the NodeManager", || {
            yarn.resource_manager.assert_alive();
            yarn.node_manager.assert_alive();
            (yarn.rest("metrics")?["clusterMetrics"]["activeNodes"] == 1).then_some(())
        });
        yarn
    }

    /// A folder with the logs of an application's containers, and the NodeManager's.
    pub fn logs(&self, name: &str) -> PathBuf {
        let id = self.application(name)["id"].clone();
        let folder = self.folder.path().join("logs").join(id.as_str().unwrap());
        fs::write(folder.join("nodemanager.log"), self.node_manager.output()).unwrap();
        folder
    }

    /// For the clients and containers that start from now on.
    pub fn use_file_system(&self, url: &str) {
        let site = site_xml(&[("fs.defaultFS", url)]);
        fs::write(self.folder.path().join("conf/core-site.xml"), site).unwrap();
    }

    /// Keeps the files and ports of a Flink on this YARN inside `sandbox` and on loopback.
    pub fn configure(&self, sandbox: &Sandbox) {
        sandbox.add_config(&format!(
            "jobmanager.bind-host: 127.0.0.1\ntaskmanager.bind-host: 127.0.0.1\n\
             yarn.staging-directory: file://{tmp}\nyarn.properties-file.location: {tmp}\n\
             web.tmpdir: {tmp}\nenv.java.opts.client: -XX:TieredStopAtLevel=1 -Duser.home={tmp}\n\
             classloader.check-leaked-classloader: false",
            tmp = sandbox.root.join("tmp").display()
        ));
    }

    /// The launcher, in the environment of a machine that submits to this YARN.
    pub fn launcher(&self, sandbox: &Sandbox, arguments: &[&str]) -> Command {
        let mut command = sandbox.launcher(arguments);
        command.env("HADOOP_CONF_DIR", self.folder.path().join("conf"));
        command.env("HADOOP_CLASSPATH", &self.client_jars);
        command
    }

    fn rest(&self, path: &str) -> Option<Value> {
        super::cluster::get_json(self.web_port, &format!("/ws/v1/cluster/{path}"))
    }

    /// What the ResourceManager reports about the application of this name.
    pub fn application(&self, name: &str) -> Value {
        wait_for(name, || {
            let report = self.rest("apps")?;
            report["apps"]["app"].as_array()?.iter().find(|app| app["name"] == name).cloned()
        })
    }

    /// Waits for the application to end, and gives YARN's verdict.
    pub fn final_status(&self, name: &str) -> String {
        wait_for("the application's end", || {
            let status = self.application(name)["finalStatus"].as_str()?.to_string();
            (status != "UNDEFINED").then_some(status)
        })
    }

    /// The containers that were launched for the application, the JobManager's first.
    pub fn containers(&self, name: &str) -> Vec<Container> {
        let logs =
            self.folder.path().join("logs").join(self.application(name)["id"].as_str().unwrap());
        let mut folders =
            Vec::from_iter(fs::read_dir(logs).unwrap().map(|entry| entry.unwrap().path()));
        folders.sort();
        let scheduler_log = self.resource_manager.output();
        let container = |folder: PathBuf| {
            let id = folder.file_name().unwrap().display();
            let assigned = format!("CONTAINERID={id}\tRESOURCE=<memory:");
            let granted = scheduler_log.split_once(&assigned).unwrap().1.split(',').next().unwrap();
            let read = |name| fs::read_to_string(folder.join(name));
            // log4j can roll a log at any time, and other threads can write between the options.
            let files = fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path());
            let logs = files.filter(|path| path.to_str().unwrap().contains("manager.log"));
            let mut logs = logs.filter_map(|path| fs::read_to_string(path).ok());
            let log =
                logs.find(|log| log.contains("JVM Options:")).expect("a log with the options");
            let lines = log.lines().skip_while(|line| !line.ends_with("JVM Options:"));
            let lines = lines.take_while(|line| !line.contains("Program Arguments:"));
            let options = lines.filter_map(|line| Some(line.split_once("] -     ")?.1.to_string()));
            Container {
                granted_mib: granted.parse().unwrap(),
                jvm_options: options.collect(),
                script: read("launch_container.sh").unwrap(),
            }
        };
        folders.into_iter().map(container).collect()
    }
}

/// Containers are sessions of their own, and only a NodeManager that gets TERM ends them.
impl Drop for Yarn {
    fn drop(&mut self) {
        if let Ok(None) = self.node_manager.child.try_wait() {
            let pid = nix::unistd::Pid::from_raw(self.node_manager.child.id() as i32);
            let _ = nix::sys::signal::kill(pid, nix::sys::signal::SIGTERM);
            let _ = self.node_manager.child.wait();
        }
    }
}
