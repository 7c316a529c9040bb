//! What the test binaries share.
#![allow(dead_code, unused_imports, unused_macros)] // Each binary uses a part.

mod cluster;
mod hadoop;
mod sandbox;
mod site;
mod sshd;
mod yarn;

use std::{
    os::unix::process::CommandExt,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    time::{Duration, Instant},
};

pub use cluster::{Cluster, Running, free_port, get_json};
pub use hadoop::{Hdfs, site_xml, start_zookeeper};
pub use sandbox::{Recorded, Sandbox};
pub use site::{assumed_site, open_site};
pub use sshd::{Login, Sshd};
pub use yarn::Yarn;

/// One release of each line, as `scripts/fetch-flink` fetches it.
pub const RELEASES: [&str; 14] = [
    "1.11.4", "1.12.5", "1.13.6", "1.14.6", "1.15.4", "1.16.3", "1.17.2", "1.18.1", "1.19.3",
    "1.20.5", "2.0.2", "2.1.3", "2.2.1", "2.3.0",
];

pub fn project() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// Runs one of `scripts/` that prints a path, such as `fetch-flink 2.3`.
pub fn fetched(script: &str, arguments: &[&str]) -> PathBuf {
    let mut command = Command::new(project().join("scripts").join(script));
    let output = command.args(arguments).stderr(Stdio::inherit()).output().unwrap();
    assert!(output.status.success(), "scripts/{script} {arguments:?} failed");
    String::from_utf8(output.stdout).unwrap().trim().into()
}

/// Root hands the command to a user who has no entry in `/etc/passwd`, as on OpenShift.
pub fn unprivileged(command: &mut Command) -> &mut Command {
    if nix::unistd::geteuid().is_root() { command.uid(1_000_650_000).gid(0) } else { command }
}

/// Polls until `probe` gives a value. The limit only ends a test that has failed.
#[track_caller]
pub fn wait_for<T>(what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_secs(180);
    loop {
        if let Some(value) = probe() {
            return value;
        }
        assert!(Instant::now() < deadline, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(50));
    }
}

/// Pins text as `snapshots/NAME.snap`.
macro_rules! snapshot {
    ($name:expr, $text:expr) => {
        insta::with_settings!(
            { snapshot_path => "../../snapshots", prepend_module_to_snapshot => false, omit_expression => true },
            { insta::assert_snapshot!($name, $text) }
        )
    };
}
pub(crate) use snapshot;
