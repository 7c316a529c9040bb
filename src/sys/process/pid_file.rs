//! The scripts' pid file: one pid a line, changed under a lock on its folder.

use std::{
    fs::{File, Metadata, TryLockError},
    io::{self, Cursor, ErrorKind, Read, Write},
    os::unix::fs::{MetadataExt, PermissionsExt, fchown},
    path::Path,
    time::{Duration, Instant},
};

use fs_err::os::unix::fs::OpenOptionsExt;
use nix::{
    libc::{O_NOFOLLOW, O_NONBLOCK},
    unistd::{Pid, geteuid},
};

use crate::{
    launch::Files,
    report::{Code, Diagnostic, Result},
    sys::host::{flink_process::FlinkProcess, procfs},
};

/// Anyone can lock `/tmp`, so a wait must end. A stop holds the lock for up to 10 s.
const LOCK_PATIENCE: Duration = Duration::from_secs(60);
const MAX_BYTES: u64 = 1 << 20;

fn unusable(files: &Files, reason: io::Error) -> Diagnostic {
    Diagnostic::failed(Code::PidFile, format!("cannot use {}", files.pid_file().display()))
        .note(reason.to_string())
        .help("set env.pid.dir or FLINK_PID_DIR to a folder that only this user can write to")
}

/// Released when dropped, and by an exec.
pub struct FolderLock(#[expect(dead_code, reason = "held for its lock")] File);

impl FolderLock {
    pub fn acquire(files: &Files) -> Result<FolderLock> {
        lock_folder(&files.pid_dir).map(FolderLock).map_err(|error| unusable(files, error))
    }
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

pub struct PidFile<'a> {
    pub files: &'a Files,
    pub pids: Vec<Pid>,
    /// None if there was no file.
    found: Option<Found>,
}

struct Found {
    text: String,
    metadata: Metadata,
}

impl<'a> PidFile<'a> {
    /// To change it, hold the `FolderLock` from before this call.
    pub fn read(files: &'a Files) -> Result<Self> {
        let found = read_plain_file(&files.pid_file()).map_err(|error| unusable(files, error))?;
        let lines = found.iter().flat_map(|found| found.text.lines());
        let numbers = lines.filter_map(|line| line.trim().parse().ok());
        let pids = numbers.filter(|pid| *pid > 0).map(Pid::from_raw).collect();
        Ok(PidFile { files, pids, found })
    }

    pub fn unusable(&self, reason: io::Error) -> Diagnostic {
        unusable(self.files, reason)
    }

    /// In a shared folder such as `/tmp` anyone can plant the file, so a user's word counts only
    /// for that user's own processes.
    pub fn vouches_for(&self, process: &FlinkProcess) -> bool {
        let trusted = [0, geteuid().as_raw(), process.uid];
        let is_trusted =
            self.found.as_ref().is_some_and(|found| trusted.contains(&found.metadata.uid()));
        is_trusted && self.pids.contains(&process.pid)
    }

    /// Drops the pids that are no longer this role's. Another install may share the file.
    pub fn prune(&mut self) -> Result<()> {
        let role = self.files.role;
        self.pids.retain(|pid| FlinkProcess::read(*pid, role).is_some() || procfs::is_hidden(*pid));
        self.save()
    }

    /// The listed processes that are this role's, of whatever install.
    pub fn processes(&self) -> Vec<FlinkProcess> {
        self.pids.iter().filter_map(|pid| FlinkProcess::read(*pid, self.files.role)).collect()
    }

    /// The slot for one more JVM: as in the scripts, the number of lines.
    pub fn next_slot(&mut self, running: &[FlinkProcess]) -> usize {
        // In a restarted container the launcher has the pid of the JVM before it.
        if !self.pids.iter().any(|pid| *pid != Pid::this() && procfs::is_alive(*pid)) {
            self.pids.clear();
        }
        // Once a line has been taken out, that number can belong to a JVM that still runs.
        let is_free = |slot: &usize| {
            let log_file = self.files.log_file(*slot, "log");
            running.iter().all(|process| process.log_file != log_file)
        };
        (self.pids.len()..).find(is_free).unwrap_or(0)
    }

    fn lines(&self) -> String {
        self.pids.iter().map(|pid| format!("{pid}\n")).collect()
    }

    /// Makes the file hold `pids`, whole or not at all. An empty file is removed.
    pub fn save(&self) -> Result<()> {
        let saved = if self.pids.is_empty() {
            fs_err::remove_file(self.files.pid_file()).or_else(super::ignore_missing)
        } else {
            self.replace()
        };
        saved.map_err(|error| self.unusable(error))
    }

    fn replace(&self) -> io::Result<()> {
        let mut file = tempfile::Builder::new()
            .prefix(".flink-pid")
            .permissions(PermissionsExt::from_mode(0o644))
            .tempfile_in(&self.files.pid_dir)?;
        file.write_all(self.lines().as_bytes())?;
        // The user whose daemon root has stopped must still be able to change the file.
        if let Some(Found { metadata, .. }) = &self.found
            && geteuid().is_root()
        {
            fchown(&file, Some(metadata.uid()), Some(metadata.gid()))?;
        }
        file.persist(self.files.pid_file())?;
        Ok(())
    }

    /// Saves `pids`, and opens the file for one more line.
    pub fn appender(&self) -> Result<Appender> {
        let is_saved = match &self.found {
            Some(found) => !self.pids.is_empty() && found.text == self.lines(),
            None => self.pids.is_empty(),
        };
        if !is_saved {
            self.save()?;
        }
        let mut options = fs_err::OpenOptions::new();
        options.append(true).create_new(self.pids.is_empty()).mode(0o644).custom_flags(O_NOFOLLOW);
        let file = options.open(self.files.pid_file()).map_err(|error| self.unusable(error))?;
        Ok(Appender(file.into()))
    }

    pub fn record_this_process(&self) -> Result<()> {
        if let Err(error) = self.appender()?.record_this_process() {
            // It may have written half a line.
            self.save()?;
            return Err(self.unusable(error));
        }
        Ok(())
    }
}

/// Takes out the line of a start that has failed.
pub fn strike(files: &Files, pid: Pid) -> Result<()> {
    let _lock = FolderLock::acquire(files)?;
    let mut pid_file = PidFile::read(files)?;
    pid_file.pids.retain(|listed| *listed != pid);
    pid_file.save()
}

pub struct Appender(File);

impl Appender {
    /// One write, and no allocation, so that a forked child can call it.
    pub fn record_this_process(&self) -> io::Result<()> {
        let mut line = Cursor::new([0; 16]);
        writeln!(line, "{}", std::process::id())?;
        (&self.0).write_all(&line.get_ref()[..line.position() as usize])
    }
}

/// Follows no link, and does not hang on a pipe.
fn read_plain_file(path: &Path) -> io::Result<Option<Found>> {
    let opened =
        fs_err::OpenOptions::new().read(true).custom_flags(O_NOFOLLOW | O_NONBLOCK).open(path);
    let file = match opened {
        Ok(file) => file,
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        Err(_) if path.is_symlink() => return Err(io::Error::other("it is a symbolic link")),
        Err(error) => return Err(error),
    };
    let metadata = file.metadata()?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    let mut bytes = Vec::new();
    file.take(MAX_BYTES).read_to_end(&mut bytes)?;
    Ok(Some(Found { text: String::from_utf8_lossy(&bytes).into(), metadata }))
}
