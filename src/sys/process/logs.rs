//! The files that take a JVM's own output.

use std::{
    fs::File,
    io::{self, Read, Seek, SeekFrom},
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use nix::unistd::{AccessFlags, access};

use crate::{
    base::{concat, secret},
    flink::Feature,
    launch::{Files, Plan},
    report::{Code, Diagnostic, Result},
};

const TAIL_BYTES: u64 = 64 << 10;
const TAIL_LINES: usize = 10;

fn unwritable(plan: &Plan, error: io::Error) -> Diagnostic {
    let message = format!("cannot write logs to {}", plan.files.log_dir.display());
    Diagnostic::failed(Code::LogDir, message)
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
fn rotate(path: &Path, kept: usize) -> io::Result<()> {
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

/// The `.out` file of a daemon, after any rotation that the release leaves to its scripts.
pub fn prepare_for_daemon(plan: &Plan, slot: usize) -> Result<File> {
    if plan.release.has(Feature::ScriptRotatesLogs) {
        rotate_all(plan, slot).map_err(|error| unwritable(plan, error))?;
    }
    create(plan, slot, "out")
}

fn rotate_all(plan: &Plan, slot: usize) -> io::Result<()> {
    let prefix = plan.files.log_prefix(slot);
    let prefix = Path::new(&prefix).file_name().unwrap_or_default().as_bytes();
    let entries: Vec<_> = fs_err::read_dir(&plan.files.log_dir)?.collect::<io::Result<_>>()?;
    let is_rotated =
        |path: &Path| path.extension().is_some_and(|e| e.as_bytes().iter().all(u8::is_ascii_digit));
    let own = entries.iter().filter(|entry| entry.file_name().as_bytes().starts_with(prefix));
    own.map(|entry| entry.path())
        .filter(|path| !is_rotated(path))
        .try_for_each(|path| rotate(&path, plan.kept_logs))
}

pub fn written_since(files: &Files, slot: usize, since: SystemTime) -> Vec<PathBuf> {
    // File times come from a coarser clock.
    let is_fresh = |path: &PathBuf| {
        path.metadata()
            .and_then(|file| file.modified())
            .is_ok_and(|time| time + Duration::from_secs(1) >= since)
    };
    let paths = ["log", "out"].map(|extension| files.log_file(slot, extension));
    paths.into_iter().filter(is_fresh).collect()
}

/// What a JVM last wrote, less stack frames and secrets.
pub fn tail(path: &Path) -> io::Result<Vec<String>> {
    let (mut file, mut bytes) = (File::open(path)?, Vec::new());
    file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(TAIL_BYTES)))?;
    file.take(TAIL_BYTES).read_to_end(&mut bytes)?;
    Ok(telling_lines(&String::from_utf8_lossy(&bytes)))
}

fn telling_lines(text: &str) -> Vec<String> {
    let is_frame = |line: &str| line.starts_with('\t') && !line.contains("Caused by");
    // Flink logs each setting, and hides fewer secrets than we do.
    let is_noise = |line: &str| {
        line.trim().is_empty() || is_frame(line) || line.contains("configuration property: ")
    };
    let mut lines: Vec<_> = text.lines().filter(|line| !is_noise(line)).collect();
    // The cause is the first error. What Flink logs around it is routine.
    if let Some(cause) = lines.iter().position(|line| line.contains(" ERROR ")) {
        lines.drain(..cause);
        lines.retain(|line| !line.contains(" INFO "));
    }
    // Errors that follow from the first must not push it out.
    let start =
        if lines.first().is_some_and(|line| line.contains(" ERROR ")) { TAIL_LINES / 2 } else { 0 };
    let excess = lines.len().saturating_sub(TAIL_LINES);
    let kept = lines.iter().enumerate().filter(|(at, _)| !(start..start + excess).contains(at));
    kept.map(|(_, line)| secret::mask_text(line)).collect()
}
