//! The scripts' pid file: one pid a line, changed under a lock on its folder.

use std::{
    fs::{File, TryLockError},
    io::{self, ErrorKind, Read, Write},
    os::unix::fs::{MetadataExt, PermissionsExt},
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use fs_err::os::unix::fs::OpenOptionsExt;
use nix::{
    libc::{O_NOFOLLOW, O_NONBLOCK},
    unistd::{Pid, geteuid},
};

use crate::{
    diagnostic::{Diagnostic, Result},
    host::procfs,
    plan::{Files, concat},
};

/// Anyone can lock `/tmp`, so a wait must end. The scripts hold the lock for up to 10 s a stop.
const LOCK_PATIENCE: Duration = Duration::from_secs(60);
const MAX_BYTES: u64 = 1 << 20;

pub struct PidFile<'a> {
    files: &'a Files,
    path: PathBuf,
    pub pids: Vec<Pid>,
    /// Released when dropped, and by an exec.
    _lock: Option<File>,
}

fn unusable(files: &Files, reason: impl ToString) -> Diagnostic {
    Diagnostic::failed("pid-file", format!("cannot use {}", files.pid_file().display()))
        .note(reason.to_string())
        .help("set env.pid.dir or FLINK_PID_DIR to a folder that only this user can write to")
}

impl<'a> PidFile<'a> {
    /// For looking only.
    pub fn read(files: &'a Files) -> Result<Self> {
        let path = files.pid_file();
        let pids = read_pids(&path, &files.pid_dir).map_err(|error| unusable(files, error))?;
        Ok(PidFile { files, path, pids, _lock: None })
    }

    pub fn lock(files: &'a Files) -> Result<Self> {
        let lock = lock_folder(&files.pid_dir).map_err(|error| unusable(files, error))?;
        Ok(PidFile { _lock: Some(lock), ..PidFile::read(files)? })
    }

    /// The listed processes that are still this role's JVM, oldest first.
    pub fn running(&self) -> Vec<Pid> {
        let main_class = self.files.role.main_class();
        let is_role = |pid: &Pid| procfs::arguments(*pid).iter().any(|word| *word == *main_class);
        let mut seen = std::collections::HashSet::new();
        self.pids.iter().copied().filter(|pid| seen.insert(*pid)).filter(is_role).collect()
    }

    /// The slot for one more JVM: as in the scripts, the number of lines.
    pub fn next_slot(&mut self) -> usize {
        // In a restarted container the launcher has the pid of the JVM before it.
        let is_other_process = |pid: &Pid| *pid != Pid::this() && procfs::is_alive(*pid);
        let alive: Vec<_> = self.pids.iter().copied().filter(is_other_process).collect();
        if alive.is_empty() {
            self.pids.clear();
        }
        // Once a line has been taken out, that number can belong to a JVM that still runs.
        let arguments: Vec<_> = alive.into_iter().flat_map(procfs::arguments).collect();
        let log_option = |slot| concat(&[&"-Dlog.file=", &self.files.log_file(slot, "log")]);
        (self.pids.len()..).find(|slot| !arguments.contains(&log_option(*slot))).unwrap_or(0)
    }

    /// Writes `pids` back, whole or not at all.
    pub fn save(&self) -> Result<()> {
        let saved = match self.pids.is_empty() {
            true => fs_err::remove_file(&self.path).or_else(ignore_missing),
            false => self.replace(),
        };
        saved.map_err(|error| unusable(self.files, error))
    }

    fn replace(&self) -> io::Result<()> {
        let lines: String = self.pids.iter().map(|pid| format!("{pid}\n")).collect();
        let mut file = tempfile::Builder::new()
            .prefix(".flink-pid")
            .permissions(PermissionsExt::from_mode(0o644))
            .tempfile_in(&self.files.pid_dir)?;
        file.write_all(lines.as_bytes())?;
        file.persist(&self.path)?;
        Ok(())
    }
}

fn ignore_missing<T: Default>(error: io::Error) -> io::Result<T> {
    if error.kind() == ErrorKind::NotFound { Ok(T::default()) } else { Err(error) }
}

fn lock_folder(folder: &Path) -> io::Result<File> {
    fs_err::create_dir_all(folder)?;
    let lock = File::from(fs_err::File::open(folder)?);
    let deadline = Instant::now() + LOCK_PATIENCE;
    loop {
        match lock.try_lock() {
            Ok(()) => return Ok(lock),
            Err(TryLockError::Error(error)) => return Err(error),
            Err(TryLockError::WouldBlock) if Instant::now() > deadline => {
                return Err(io::Error::other("another process keeps its folder locked"));
            }
            Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(2)),
        }
    }
}

/// In a shared folder such as `/tmp`, another user could plant a file that names any process.
fn read_pids(path: &Path, folder: &Path) -> io::Result<Vec<Pid>> {
    let opened =
        fs_err::OpenOptions::new().read(true).custom_flags(O_NOFOLLOW | O_NONBLOCK).open(path);
    let file = match opened {
        Ok(file) => file,
        Err(_) if path.is_symlink() => return Err(io::Error::other("it is a symbolic link")),
        Err(error) => return ignore_missing(error),
    };
    let metadata = file.metadata()?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    let owner = metadata.uid();
    if ![geteuid().as_raw(), 0].contains(&owner) && fs_err::metadata(folder)?.mode() & 0o002 != 0 {
        return Err(io::Error::other(format!(
            "it belongs to user {owner}, in a folder open to all"
        )));
    }
    let mut bytes = Vec::new();
    file.take(MAX_BYTES).read_to_end(&mut bytes)?;
    let text = String::from_utf8_lossy(&bytes);
    let pids = text.lines().filter_map(|line| line.trim().parse().ok());
    Ok(pids.filter(|pid| *pid > 0).map(Pid::from_raw).collect())
}
