//! The scripts' pid file: one pid a line, changed under a lock on its folder.

use std::{
    collections::HashSet,
    fs::{File, TryLockError},
    io::{self, Cursor, ErrorKind, Read, Write},
    os::unix::fs::{MetadataExt, PermissionsExt},
    path::Path,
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

/// Anyone can lock `/tmp`, so a wait must end. A stop holds the lock for up to 10 s.
const LOCK_PATIENCE: Duration = Duration::from_secs(60);
const MAX_BYTES: u64 = 1 << 20;

fn unusable(files: &Files, reason: io::Error) -> Diagnostic {
    Diagnostic::failed("pid-file", format!("cannot use {}", files.pid_file().display()))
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
    /// The content when it was read; none if there was no file.
    found: Option<String>,
}

impl<'a> PidFile<'a> {
    /// To change it, hold the `FolderLock` from before this call.
    pub fn read(files: &'a Files) -> Result<Self> {
        let found = read_trusted(&files.pid_file(), &files.pid_dir)
            .map_err(|error| unusable(files, error))?;
        let numbers =
            found.iter().flat_map(|text| text.lines()).filter_map(|line| line.trim().parse().ok());
        let pids = numbers.filter(|pid| *pid > 0).map(Pid::from_raw).collect();
        Ok(PidFile { files, pids, found })
    }

    pub fn unusable(&self, reason: io::Error) -> Diagnostic {
        unusable(self.files, reason)
    }

    /// The listed processes that are still this role's JVM, oldest first. A reused pid may belong
    /// to another cluster's, whose log file has another name.
    pub fn running(&self) -> Vec<Pid> {
        let (main_class, log_name) = (self.files.role.main_class(), self.files.stem("".as_ref()));
        let log_name = log_name.to_string_lossy();
        let is_role = |pid: &Pid| {
            let arguments = procfs::arguments(*pid);
            let mut words = arguments.iter().map(|word| word.to_string_lossy());
            let log_option =
                words.rfind(|word| word.starts_with("-Dlog.file=") && word.contains("/flink-"));
            arguments.iter().any(|word| *word == *main_class)
                && log_option.is_none_or(|option| option.contains(&*log_name))
        };
        let mut seen = HashSet::new();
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

    fn lines(&self) -> String {
        self.pids.iter().map(|pid| format!("{pid}\n")).collect()
    }

    /// Makes the file hold `pids`, whole or not at all. An empty file is removed.
    pub fn save(&self) -> Result<()> {
        let path = self.files.pid_file();
        let saved = match self.pids.is_empty() {
            true => fs_err::remove_file(path).or_else(super::ignore_missing),
            false => replace(&path, &self.files.pid_dir, &self.lines()),
        };
        saved.map_err(|error| self.unusable(error))
    }

    /// Saves `pids`, and opens the file for one more line.
    pub fn recorder(&self) -> Result<Recorder> {
        if self.found != Some(self.lines()).filter(|lines| !lines.is_empty()) {
            self.save()?;
        }
        let mut options = fs_err::OpenOptions::new();
        options.append(true).create_new(self.pids.is_empty()).mode(0o644).custom_flags(O_NOFOLLOW);
        let file = options.open(self.files.pid_file()).map_err(|error| self.unusable(error))?;
        Ok(Recorder(file.into()))
    }

    pub fn record_this_process(&self) -> Result<()> {
        let recorded = self.recorder()?.record_this_process();
        recorded.or_else(|error| self.save().and(Err(self.unusable(error))))
    }
}

pub struct Recorder(File);

impl Recorder {
    /// One write, and no allocation, so that a forked child can call it.
    pub fn record_this_process(&self) -> io::Result<()> {
        let mut line = Cursor::new([0; 16]);
        writeln!(line, "{}", std::process::id())?;
        (&self.0).write_all(&line.get_ref()[..line.position() as usize])
    }
}

fn replace(path: &Path, folder: &Path, text: &str) -> io::Result<()> {
    let mut file = tempfile::Builder::new()
        .prefix(".flink-pid")
        .permissions(PermissionsExt::from_mode(0o644))
        .tempfile_in(folder)?;
    file.write_all(text.as_bytes())?;
    file.persist(path)?;
    Ok(())
}

/// In a shared folder such as `/tmp`, another user could plant a file that names any process.
fn read_trusted(path: &Path, folder: &Path) -> io::Result<Option<String>> {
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
    let owner = metadata.uid();
    if ![geteuid().as_raw(), 0].contains(&owner) && fs_err::metadata(folder)?.mode() & 0o002 != 0 {
        return Err(io::Error::other(format!(
            "it belongs to user {owner}, in a folder open to all"
        )));
    }
    let mut bytes = Vec::new();
    file.take(MAX_BYTES).read_to_end(&mut bytes)?;
    Ok(Some(String::from_utf8_lossy(&bytes).into()))
}
