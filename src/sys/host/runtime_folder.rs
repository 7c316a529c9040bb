//! Finds the runtime folder of an entry point that is running.

use std::{
    io,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
};

use nix::unistd::{Pid, geteuid};

use super::procfs;
use crate::{
    base::Environment,
    config::Format,
    launch::runtime_folder::{self, CONF, INPUTS, Inputs, SOURCE},
};

/// In a shared `/tmp` another user could plant the folder, to read secrets or to add JVM options.
pub fn check_private(base: &Path, uid: u32) -> io::Result<()> {
    let metadata = base.symlink_metadata()?;
    Err(io::Error::other(match (metadata.uid(), metadata.mode()) {
        _ if !metadata.is_dir() => "it is a link or a file, not a folder".into(),
        (owner, _) if owner != uid => format!("it belongs to user {owner}"),
        (_, mode) if mode & 0o077 != 0 => "it is open to other users".into(),
        _ => return Ok(()),
    }))
}

/// An entry point's link to its folder.
pub struct Claim {
    pub link: PathBuf,
    /// None once the process has ended.
    pub started: Option<u64>,
}

/// Containers that share a `/tmp` have the same pids, so links are named after the namespace too.
fn link_prefix() -> io::Result<String> {
    Ok(format!("process-{}-", fs_err::metadata("/proc/self/ns/pid")?.ino()))
}

pub fn own_link(base: &Path) -> io::Result<PathBuf> {
    let (pid, prefix) = (Pid::this(), link_prefix()?);
    Ok(base.join(format!("{prefix}{pid}-{}", procfs::start_time(pid).unwrap_or(0))))
}

pub fn claims(base: &Path) -> io::Result<Vec<Claim>> {
    let prefix = link_prefix()?;
    let claims = fs_err::read_dir(base)?.filter_map(|entry| {
        let link = entry.ok()?.path();
        let (pid, started) = link.file_name()?.to_str()?.strip_prefix(&prefix)?.split_once('-')?;
        let actual = procfs::start_time(Pid::from_raw(pid.parse().ok()?));
        Some(Claim { started: actual.filter(|time| started.parse() == Ok(*time)), link })
    });
    Ok(claims.collect())
}

/// The folders of the running entry points, the oldest first.
pub fn in_use(env: &Environment) -> Vec<PathBuf> {
    let own = geteuid().as_raw();
    // `docker exec` is often root's, in a container whose main process is not.
    let main = (own == 0).then(|| Path::new("/proc/1").metadata().ok()).flatten();
    let users = [own].into_iter().chain(main.map(|process| process.uid()).filter(|uid| *uid != 0));
    let of_user = |uid| {
        let base = runtime_folder::base(env, uid);
        check_private(&base, uid).and_then(|()| claims(&base)).unwrap_or_default()
    };
    let mut claims: Vec<_> = users.flat_map(of_user).filter(|c| c.started.is_some()).collect();
    claims.sort_by_key(|claim| claim.started);
    claims.iter().filter_map(|claim| claim.link.read_link().ok()).collect()
}

/// The configuration folder that `folder` was merged from.
pub fn source(folder: &Path) -> Option<PathBuf> {
    folder.join(SOURCE).read_link().ok()
}

pub fn inputs(folder: &Path) -> Option<Inputs> {
    serde_json::from_slice(&std::fs::read(folder.join(INPUTS)).ok()?).ok()
}

/// Whether the file was edited after the merge, as by a script that the entry point has run.
pub fn is_outdated(folder: &Path) -> bool {
    [Format::Standard, Format::Legacy].iter().any(|format| {
        let modified =
            |part| folder.join(part).join(format.file_name()).metadata().ok()?.modified().ok();
        modified(CONF).is_some_and(|merged| modified(SOURCE) >= Some(merged))
    })
}

/// In container mode a JVM reads a merged copy of its configuration.
pub fn unmerged(conf_dir: &Path) -> PathBuf {
    conf_dir.parent().and_then(source).unwrap_or(conf_dir.into())
}
