//! Servers from Hadoop's own jars, on loopback.

use std::{fs, net::TcpStream, path::Path, process::Command};

use super::{Running, Sandbox, cluster::get_json, fetched, free_port, wait_for};

const LOG_SETTINGS: &str = "\
log4j.rootLogger=INFO,console
log4j.appender.console=org.apache.log4j.ConsoleAppender
log4j.appender.console.layout=org.apache.log4j.SimpleLayout
";

pub fn site_xml<K: AsRef<str>, V: AsRef<str>>(properties: &[(K, V)]) -> String {
    let line = |(name, value): &(K, V)| {
        let (name, value) = (name.as_ref(), value.as_ref());
        format!("  <property><name>{name}</name><value>{value}</value></property>\n")
    };
    format!("<configuration>\n{}</configuration>\n", String::from_iter(properties.iter().map(line)))
}

/// Runs `class` with its files in `folder`, and its configuration in `folder/conf`.
pub(super) fn server(sandbox: &Sandbox, folder: &Path, class: &str) -> Command {
    fs::create_dir_all(folder).unwrap();
    fs::write(folder.join("log4j.properties"), LOG_SETTINGS).unwrap();
    let (root, hadoop) = (folder.display(), fetched("fetch-hadoop", &[]));
    let mut java = sandbox.command(sandbox.java_home.join("bin/java"));
    java.args(["-Xmx256m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]);
    java.args(["-XX:+IgnoreUnrecognizedVMOptions", "--add-opens=java.base/java.lang=ALL-UNNAMED"]);
    java.arg(format!("-Djava.io.tmpdir={root}")).arg("-classpath");
    java.arg(format!("{root}:{root}/conf:{}/server/*", hadoop.display())).arg(class);
    java
}

pub struct Hdfs {
    pub url: String,
    web_port: u16,
    _servers: [Running; 2],
}

impl Hdfs {
    pub fn start(sandbox: &Sandbox) -> Hdfs {
        let (folder, web_port) = (sandbox.root.join("hdfs"), free_port());
        let url = format!("hdfs://127.0.0.1:{}", free_port());
        let mut site = vec![
            ("fs.defaultFS", url.clone()),
            ("hadoop.tmp.dir", folder.display().to_string()),
            ("dfs.namenode.http-address", format!("127.0.0.1:{web_port}")),
        ];
        let listeners =
            ["dfs.datanode.address", "dfs.datanode.ipc.address", "dfs.datanode.http.address"];
        site.extend(listeners.map(|key| (key, format!("127.0.0.1:{}", free_port()))));
        sandbox.write("hdfs/conf/core-site.xml", site_xml(&site[..2]));
        // The web pages are not in the jars, and the servers need only their folders.
        for name in ["hdfs", "datanode", "static"] {
            fs::create_dir_all(folder.join("webapps").join(name)).unwrap();
        }
        sandbox.write("hdfs/conf/hdfs-site.xml", site_xml(&site[2..]));
        let node =
            |class| server(sandbox, &folder, &format!("org.apache.hadoop.hdfs.server.{class}"));
        sandbox.succeed(node("namenode.NameNode").args(["-format", "-nonInteractive"]));
        let mut servers = ["namenode.NameNode", "datanode.DataNode"]
            .map(|class| Running::start(&mut node(class)));
        wait_for("the DataNode", || {
            servers.iter_mut().for_each(Running::assert_alive);
            let state =
                get_json(web_port, "/jmx?qry=Hadoop:service=NameNode,name=FSNamesystemState")?;
            (state["beans"][0]["NumLiveDataNodes"] == 1).then_some(())
        });
        Hdfs { url, web_port, _servers: servers }
    }

    pub fn files_created(&self) -> u64 {
        let activity =
            get_json(self.web_port, "/jmx?qry=Hadoop:service=NameNode,name=NameNodeActivity");
        activity.unwrap()["beans"][0]["CreateFileOps"].as_u64().unwrap()
    }
}

/// With its address.
pub fn start_zookeeper(sandbox: &Sandbox) -> (Running, String) {
    let (folder, port) = (sandbox.root.join("zookeeper"), free_port());
    let settings = format!(
        "clientPortAddress=127.0.0.1\nclientPort={port}\ndataDir={}\nadmin.enableServer=false\n",
        folder.display()
    );
    let mut command = server(sandbox, &folder, "org.apache.zookeeper.server.ZooKeeperServerMain");
    let mut zookeeper = Running::start(command.arg(sandbox.write("zookeeper/zoo.cfg", settings)));
    wait_for("ZooKeeper", || {
        zookeeper.assert_alive();
        TcpStream::connect(("127.0.0.1", port)).ok()
    });
    (zookeeper, format!("127.0.0.1:{port}"))
}
