//! Reads the machine into plain facts, and changes nothing on it.

pub mod access;
pub mod bypassed;
pub mod cache;
pub mod config_file;
pub mod container;
pub mod fingerprint;
pub mod flink_process;
pub mod hadoop;
pub mod install;
pub mod jar;
pub mod java;
pub mod logs;
pub mod machine;
pub mod numa;
pub mod procfs;
pub mod rest;
pub mod runtime_folder;
pub mod systemd;
pub mod yarn;

use std::ffi::OsString;

use crate::base::Environment;

pub fn environment() -> Environment {
    std::env::vars_os().collect()
}

/// Bash's `$HOSTNAME`.
pub fn hostname(env: &Environment) -> OsString {
    let from_kernel = || nix::unistd::gethostname().unwrap_or_default();
    env.get("HOSTNAME").map_or_else(from_kernel, OsString::from)
}

/// Where bash looks without a `PATH`, less the working directory.
const DEFAULT_PATH: &str = "/usr/local/bin:/usr/local/sbin:/usr/bin:/usr/sbin:/bin:/sbin";

/// A program on the captured `PATH`.
pub fn find_program(env: &Environment, name: &str) -> Option<std::path::PathBuf> {
    which::which_in_global(name, env.get("PATH").or(Some(DEFAULT_PATH.as_ref()))).ok()?.next()
}
