//! The files that take a JVM's own output.

use std::{fs::File, io, path::Path};

use nix::unistd::{AccessFlags, access};

use crate::{
    diagnostic::{Diagnostic, Result},
    plan::{Plan, concat},
};

fn unwritable(plan: &Plan, error: io::Error) -> Diagnostic {
    let message = format!("cannot write logs to {}", plan.files.log_dir.display());
    Diagnostic::failed("log-dir", message)
        .note(error.to_string())
        .help("set env.log.dir or FLINK_LOG_DIR to a folder that this user can write to")
}

pub fn check_folder(plan: &Plan) -> Result<()> {
    let folder = &plan.files.log_dir;
    let checked = match access(folder, AccessFlags::W_OK) {
        Err(nix::Error::ENOENT) => fs_err::create_dir_all(folder),
        checked => checked.map_err(io::Error::from),
    };
    checked.map_err(|error| unwritable(plan, error))
}

/// A new, empty file. The previous one is kept: after a crash it may hold the only trace.
pub fn create(plan: &Plan, slot: usize, extension: &str) -> Result<File> {
    let path = plan.files.log_file(slot, extension);
    let created = rotate(&path, plan.kept_logs).and_then(|()| fs_err::File::create(&path));
    created.map(File::from).map_err(|error| unwritable(plan, error))
}

/// Renames `path` to `path.1`, and that to `path.2`, up to `kept`.
pub fn rotate(path: &Path, kept: usize) -> io::Result<()> {
    if !path.symlink_metadata().is_ok_and(|file| file.is_file() && file.len() > 0) {
        return Ok(());
    }
    let numbered = |number| match number {
        0 => path.into(),
        _ => concat(&[&path, &format!(".{number}")]),
    };
    let last = (1..kept).find(|number| !Path::new(&numbered(*number)).exists()).unwrap_or(kept);
    (1..=last).rev().try_for_each(|number| fs_err::rename(numbered(number - 1), numbered(number)))
}
