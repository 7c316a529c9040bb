//! Asks the systemd of this host.

use nix::unistd::Pid;

use super::{flink_process::FlinkProcess, procfs};
use crate::launch::service::unit_in_cgroups;

fn systemctl(arguments: &[&str]) -> Option<String> {
    duct::cmd("systemctl", arguments).stdin_null().stderr_null().read().ok()
}

pub fn version() -> Option<u32> {
    systemctl(&["--version"])?.split_whitespace().nth(1)?.parse().ok()
}

fn unit_of(pid: Pid) -> Option<String> {
    unit_in_cgroups(&procfs::cgroups(pid)).map(String::from)
}

/// The unit whose main process it is, and which would start it again. To be in a unit is not
/// enough: so is all that cron or a build server starts. Nor does our own unit count, whose
/// `ExecStop=` this may be.
pub fn unit_running(process: &FlinkProcess) -> Option<String> {
    let unit = unit_of(process.pid)?;
    if !process.is_in_foreground || unit_of(Pid::this()).as_ref() == Some(&unit) {
        return None;
    }
    let is_main = match systemctl(&["show", "--property=MainPID", &unit]) {
        Some(answer) => answer == format!("MainPID={}", process.pid),
        // Without D-Bus, systemd answers only root.
        None => unit.starts_with("flink-"),
    };
    is_main.then_some(unit)
}
