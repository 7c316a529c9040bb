//! The commands that look at a configuration or at a cluster, and launch nothing.

use std::process::Command;

use crate::{
    Samples, launcher,
    support::{Cluster, Sandbox},
    time,
};

/// Runs the remote command here.
const STAND_IN_SSH: &str = "#!/bin/sh\nfor last; do :; done\nexec sh -c \"$last\"\n";

pub fn run() {
    let sandbox = Sandbox::real("2.3", 17);
    let mut cluster = Cluster::configure(&sandbox);
    time(&mut launcher(&sandbox, &["cluster", "start"]));
    cluster.wait_for_taskmanagers(1);
    println!("| Beside a healthy cluster | Time |\n|---|--:|");
    for command in ["status --check", "cluster status", "cluster start", "explain", "check"] {
        let arguments = Vec::from_iter(command.split(' '));
        print_median(&format!("`{command}`"), 21, &mut launcher(&sandbox, &arguments));
    }
    sandbox.program("tools/ssh", STAND_IN_SSH);
    for count in [10, 100, 1000] {
        let hosts = (0..count).map(|number| format!("worker{number}\n"));
        sandbox.write("flink/conf/workers", String::from_iter(hosts));
        let mut status = launcher(&sandbox, &["cluster", "status"]);
        status.env("PATH", format!("{}/tools:/usr/bin:/bin", sandbox.root.display()));
        print_median(&format!("`cluster status`, {count} stand-in hosts"), 3, &mut status);
    }
    sandbox.write("flink/conf/workers", "localhost\n");
    time(&mut launcher(&sandbox, &["cluster", "stop"]));
}

fn print_median(name: &str, runs: usize, command: &mut Command) {
    let samples = Samples((0..runs).map(|_| time(command)).collect());
    println!("| {name} | {:.1} ms |", samples.median().unwrap() * 1000.0);
}
