//! What differs when one of our systemd units starts a server.

pub mod console_log;
pub mod folders;
pub mod needs;

use std::path::PathBuf;

use crate::{base::Environment, deploy::cgroup};

/// Our units set it to their own name.
pub const UNIT_VARIABLE: &str = "FLINK_LAUNCHER_UNIT";
pub const STATE_DIR: &str = "/var/lib/flink";
pub const LOG_DIR: &str = "/var/log/flink";

#[derive(Clone, Debug)]
pub struct Service {
    pub unit: String,
    pub state_dir: PathBuf,
    /// Where logs go unless the configuration names a folder that can be written.
    pub log_dir: PathBuf,
}

impl Service {
    pub fn of(env: &Environment) -> Option<Service> {
        // From systemd 240 on, these tell of a drop-in that has moved the folder.
        let folder = |variable, default: &str| {
            let named = env.get(variable).and_then(|list| std::env::split_paths(list).next());
            named.unwrap_or(default.into())
        };
        Some(Service {
            unit: env.get(UNIT_VARIABLE)?.to_string_lossy().into(),
            state_dir: folder("STATE_DIRECTORY", STATE_DIR),
            log_dir: folder("LOGS_DIRECTORY", LOG_DIR),
        })
    }

    /// Exists from a start until its JVM is up, and so tells the next start of a failure.
    pub fn attempt_file(&self) -> PathBuf {
        self.state_dir.join(format!(".starting-{}", self.unit))
    }
}

/// The system service in the text of `/proc/PID/cgroup`, on cgroup v1 or v2.
pub fn unit_in_cgroups(cgroups: &str) -> Option<&str> {
    let (path, _) = cgroup::membership(cgroups, "name=systemd")?;
    let unit = path.split('/').find(|name| name.ends_with(".service"))?;
    // What a user's own systemd runs is for that user to stop.
    (!unit.starts_with("user@")).then_some(unit)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_unit_is_read_from_the_tree_that_systemd_keeps() {
        let v1 = "4:memory:/\n1:name=systemd:/system.slice/a.service\n0::/init.scope\n";
        assert_eq!(unit_in_cgroups(v1), Some("a.service"));
        let instance = "0::/system.slice/system-flink.slice/flink@b.service\n";
        assert_eq!(unit_in_cgroups(instance), Some("flink@b.service"));
        assert_eq!(unit_in_cgroups("0::/user.slice/user@1000.service/app.slice/a.service"), None);
        assert_eq!(unit_in_cgroups("0::/user.slice/user-0.slice/session-3.scope"), None);
    }
}
