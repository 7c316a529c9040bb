//! Where a role's pid and log files are, named as the scripts name them.

use std::{
    ffi::{OsStr, OsString},
    path::{Path, PathBuf},
};

use crate::{
    base::{Environment, concat},
    config::Config,
    flink::{Role, keys},
};

#[derive(Clone, Debug)]
pub struct Files {
    pub role: Role,
    pub pid_dir: PathBuf,
    pub log_dir: PathBuf,
    pub ident: OsString,
    pub hostname: OsString,
}

impl Files {
    pub const LOG_DIR_VARIABLE: &str = "FLINK_LOG_DIR";

    pub fn new(role: Role, config: &Config, env: &Environment, home: &Path, host: &OsStr) -> Files {
        let folder = |variable, key| config.script_value(env, variable, key).map(PathBuf::from);
        Files {
            role,
            pid_dir: folder("FLINK_PID_DIR", keys::PID_DIR).unwrap_or("/tmp".into()),
            log_dir: folder(Files::LOG_DIR_VARIABLE, keys::LOG_DIR).unwrap_or(home.join("log")),
            ident: env.get("FLINK_IDENT_STRING").or(env.get("USER")).unwrap_or_default().into(),
            hostname: host.into(),
        }
    }

    /// How the pid and log files in `folder` begin.
    pub fn stem(&self, folder: &Path) -> OsString {
        concat(&[&folder, &"/flink-", &self.ident, &"-", &self.role.service()])
    }

    pub fn pid_file(&self) -> PathBuf {
        concat(&[&self.stem(&self.pid_dir), &".pid"]).into()
    }

    /// The name of the log files, less the extension. A client has no slot.
    pub fn log_prefix(&self, slot: usize) -> OsString {
        let slot = if self.role.is_client() { String::new() } else { format!("-{slot}") };
        concat(&[&self.stem(&self.log_dir), &slot, &"-", &self.hostname])
    }

    pub fn log_file(&self, slot: usize, extension: &str) -> PathBuf {
        concat(&[&self.log_prefix(slot), &".", &extension]).into()
    }
}
