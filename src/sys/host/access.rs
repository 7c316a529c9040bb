//! Who may use a path.

use std::{os::unix::fs::MetadataExt, path::Path};

use nix::unistd::{AccessFlags, access};

/// The path itself, or the folder in which it would be created.
pub fn nearest_existing(path: &Path) -> &Path {
    path.ancestors().find(|ancestor| ancestor.exists()).unwrap_or(Path::new("."))
}

/// Whether this process can write to the folder, or create it. `EROFS` means that nothing but a
/// read-only mount is in the way.
pub fn check_writable(folder: &Path) -> nix::Result<()> {
    access(nearest_existing(folder), AccessFlags::W_OK)
}

/// Empty for a user who does not exist yet.
#[derive(Default)]
pub struct Account {
    uid: Option<u32>,
    groups: Vec<u32>,
}

impl Account {
    /// A static program cannot load the name service's modules, so children ask.
    pub fn find(user: &str, group: Option<&str>) -> Account {
        let ask = |program, option, name| {
            let answer = duct::cmd!(program, option, name).stdin_null().stderr_null().read();
            let answer = answer.unwrap_or_default();
            Vec::from_iter(answer.split([' ', ':']).filter_map(|word| word.parse::<u32>().ok()))
        };
        let mut groups = ask("id", "-G", user);
        groups.extend(group.and_then(|name| ask("getent", "group", name).first().copied()));
        Account { uid: ask("id", "-u", user).first().copied(), groups }
    }

    /// The first folder or program on the way to `path` whose mode shuts this account out.
    pub fn barrier_before(&self, path: &Path) -> Option<std::path::PathBuf> {
        let resolved = path.canonicalize().ok()?;
        let is_closed = |step: &&Path| {
            step.metadata().is_ok_and(|found| {
                let bit = if self.uid == Some(found.uid()) {
                    0o100
                } else if self.groups.contains(&found.gid()) {
                    0o010
                } else {
                    0o001
                };
                found.mode() & bit == 0
            })
        };
        path.ancestors().chain(resolved.ancestors()).filter(is_closed).last().map(Path::to_owned)
    }
}
