//! Reads the machine into plain facts, and changes nothing on it.

pub mod config_file;
pub mod container;
pub mod hadoop;
pub mod install;
pub mod java;
pub mod numa;
pub mod procfs;
pub mod runtime_folder;
pub mod yarn;

use std::ffi::OsString;

use crate::facts::Environment;

pub fn environment() -> Environment {
    std::env::vars_os().collect()
}

/// Bash's `$HOSTNAME`.
pub fn hostname(env: &Environment) -> OsString {
    let from_kernel = || nix::unistd::gethostname().unwrap_or_default();
    env.get("HOSTNAME").map_or_else(from_kernel, OsString::from)
}

/// A program on the captured `PATH`.
pub fn find_program(env: &Environment, name: &str) -> Option<std::path::PathBuf> {
    which::which_in_global(name, env.get("PATH")).ok()?.next()
}
