//! Finds changes to the scripts that a shim keeps from running.

use std::path::{Path, PathBuf};

use crate::{
    base::{concat, digest},
    launch::stock::{self, shim},
};

pub struct Modified {
    pub path: PathBuf,
    pub digest: String,
}

/// Those that are not as Apache released them, of all that a shim in place of `name` bypasses.
pub fn modified(bin: &Path, name: &str) -> Vec<Modified> {
    let scripts = stock::bypassed_by(name).into_iter().chain([name]);
    scripts.filter_map(|script| modified_script(bin, script)).collect()
}

fn modified_script(bin: &Path, name: &str) -> Option<Modified> {
    let mut path = bin.join(name);
    let mut content = std::fs::read(&path).ok()?;
    if shim::is_as_written(&content) {
        path = concat(&[&path, &shim::ORIGINAL_SUFFIX]).into();
        content = std::fs::read(&path).ok()?;
    }
    let digest = digest::short(&content);
    (!stock::is_released(name, &digest)).then_some(Modified { path, digest })
}

/// A script that the shim at `path` bypasses, and that was changed after the install.
pub fn edited_since_install(path: &Path) -> Option<PathBuf> {
    let mut modified = modified(path.parent()?, path.file_name()?.to_str()?);
    // A shim that was edited has just run, edit and all.
    modified.retain(|script| script.path != path);
    if modified.is_empty() {
        return None;
    }
    let accepted = shim::accepted(&std::fs::read(path).ok()?);
    let time = |path: &Path| path.metadata().and_then(|file| file.modified()).ok();
    let is_edited = |script: &Modified| match &accepted {
        Some(digests) => !digests.contains(&script.digest),
        None => time(&script.path) > time(path),
    };
    modified.into_iter().find(is_edited).map(|script| script.path)
}
