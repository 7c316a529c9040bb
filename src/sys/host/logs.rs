//! Finds and opens the logs that `diagnose` reads.

use std::{
    io::{self, Read},
    path::{Path, PathBuf},
};

use encoding_rs_io::DecodeReaderBytes;
use flate2::read::MultiGzDecoder;
use walkdir::WalkDir;

use crate::{advice::diagnose::Run, base::units::GIB, report::Result};

/// Of one archive, unpacked.
const MAX_BYTES: u64 = 4 * GIB;
const NOT_LOGS: [&str; 6] = ["hprof", "jar", "jfr", "jsa", "class", "pid"];

pub enum Log {
    File(PathBuf),
    Stdin,
    Unit(String),
    KernelSince(String),
}

/// The file itself, or those in the folder.
pub fn at(path: &Path) -> Result<Vec<Log>> {
    if path == Path::new("-") {
        return Ok(vec![Log::Stdin]);
    }
    if !fs_err::metadata(path)?.is_dir() {
        return Ok(vec![Log::File(path.into())]);
    }
    let all =
        WalkDir::new(path).sort_by_file_name().into_iter().flatten().map(|entry| entry.into_path());
    let is_log = |path: &PathBuf| {
        path.is_file()
            && path.extension().is_none_or(|end| NOT_LOGS.iter().all(|other| end != *other))
    };
    Ok(all.filter(is_log).map(Log::File).collect())
}

/// Those that have written to the journal, and have "flink" in their names.
pub fn units() -> Vec<Log> {
    let listed =
        duct::cmd!("journalctl", "--field=_SYSTEMD_UNIT").stdin_null().stderr_null().read();
    let listed = listed.unwrap_or_default();
    listed
        .lines()
        .filter(|unit| unit.contains("flink"))
        .map(|unit| Log::Unit(unit.into()))
        .collect()
}

/// A file's name less `.log`, `.out` and what rotation adds.
pub fn process_of(file: &str) -> &str {
    let name = file.rfind('/').map_or(0, |at| at + 1);
    let end = [".log", ".out", ".err"].iter().filter_map(|end| file[name..].rfind(end)).max();
    end.map_or(file, |end| &file[..name + end])
}

impl Log {
    pub fn name(&self) -> String {
        match self {
            Log::File(path) => path.to_string_lossy().into(),
            Log::Stdin => "stdin".into(),
            Log::Unit(unit) => format!("the journal of {unit}"),
            Log::KernelSince(_) => "the kernel's log".into(),
        }
    }

    /// What its name tells.
    pub fn first_run(&self) -> Run {
        let name = self.name();
        let mut run = Run::new(name.as_str().into(), process_of(&name).into());
        // A `.out` file is rotated only by a start, and holds no times.
        run.is_superseded =
            name.starts_with(&format!("{}.out.", run.process)) && !name.ends_with(".out.gz");
        run
    }

    pub fn open(&self) -> io::Result<impl Read> {
        let journal = |filter: &[&str]| {
            let options = ["--no-pager", "--output=short-iso-precise", "--lines=200000"];
            duct::cmd("journalctl", options.iter().chain(filter))
                .stdin_null()
                .stderr_null()
                .reader()
        };
        let bytes: Box<dyn Read> = match self {
            Log::File(path) if path.extension().is_some_and(|end| end == "gz") => {
                Box::new(Bounded(MultiGzDecoder::new(fs_err::File::open(path)?).take(MAX_BYTES)))
            }
            Log::File(path) => Box::new(fs_err::File::open(path)?),
            Log::Stdin => Box::new(io::stdin()),
            Log::Unit(unit) => Box::new(journal(&["--unit", unit])?),
            Log::KernelSince(time) => Box::new(journal(&["--dmesg", "--since", time])?),
        };
        // This also reads the UTF-16 that PowerShell's `>` writes.
        Ok(DecodeReaderBytes::new(bytes))
    }
}

/// Fails at its limit, so that what was not read is not taken for clean.
struct Bounded<R>(io::Take<R>);

impl<R: Read> Read for Bounded<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.0.limit() == 0 {
            return Err(io::Error::other(format!(
                "it unpacks to more than {} GiB",
                MAX_BYTES / GIB
            )));
        }
        self.0.read(buffer)
    }
}
