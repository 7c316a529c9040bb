//! Flink's processes on this host, as their command lines describe them.
//!
//! A pid file cannot tell whose a process is: pids are reused, installs share `/tmp`, and the
//! file may have been cleaned away. The command line names the install and the configuration.

use std::{
    ffi::{OsStr, OsString},
    io::Read,
    os::unix::{ffi::OsStrExt, fs::MetadataExt},
    path::{Path, PathBuf},
};

use nix::unistd::Pid;

use super::{procfs, runtime_folder::unmerged};
use crate::{
    base::concat,
    config::Setting,
    flink::{Role, keys},
    launch::{RoleArguments, running::Record},
};

pub const RECORD_NAME: &str = "flink-launcher-settings";
const MAX_LOG_START: u64 = 1 << 20;

/// A JVM that the scripts or the launcher started, or a wrapper that was given its arguments.
#[derive(Clone, Debug)]
pub struct FlinkProcess {
    pub pid: Pid,
    pub parent: Pid,
    pub uid: u32,
    /// In ticks since boot.
    pub started: u64,
    pub dist_jar: PathBuf,
    pub conf_dir: PathBuf,
    pub log_file: PathBuf,
    pub is_in_foreground: bool,
    pub role: Role,
    pub argv: Vec<OsString>,
    /// Where the arguments after the main class begin.
    first_argument: usize,
}

/// Those of one role, oldest first. A container's processes are its own affair.
pub fn all(role: Role) -> Vec<FlinkProcess> {
    let mut found: Vec<_> = procfs::all().filter_map(|pid| FlinkProcess::read(pid, role)).collect();
    found.sort_by_key(|process| (process.started, process.pid));
    found
}

impl FlinkProcess {
    pub fn read(pid: Pid, role: Role) -> Option<FlinkProcess> {
        let (argv, main_class) = (procfs::arguments(pid), role.main_class());
        // The scripts put their own options last, so that neither the user's options before them
        // nor a job's arguments after the main class can be taken for them.
        let at = argv
            .windows(3)
            .position(|words| words[0] == "-classpath" && words[2] == *main_class)?;
        let property = |name: &str| {
            let value = argv[..at]
                .iter()
                .rev()
                .find_map(|word| word.as_bytes().strip_prefix(name.as_bytes()));
            value.map(|value| Path::new(OsStr::from_bytes(value)))
        };
        let process = procfs::open(pid)?;
        let (stat, status) = (process.stat().ok()?, process.status().ok()?);
        let is_in_container = status.nspid.is_some_and(|pids| pids.len() > 1);
        if status.tgid != pid.as_raw() || is_in_container {
            return None;
        }
        let log_config = property("-Dlogback.configurationFile=file:")?;
        Some(FlinkProcess {
            pid,
            parent: Pid::from_raw(stat.ppid),
            uid: status.ruid,
            started: stat.starttime,
            dist_jar: std::env::split_paths(&argv[at + 1]).find(|jar| is_dist_jar(jar))?,
            conf_dir: log_config.parent()?.into(),
            is_in_foreground: log_config.ends_with("logback-console.xml"),
            log_file: property("-Dlog.file=")?.into(),
            role,
            first_argument: at + 3,
            argv: argv.clone(),
        })
    }

    /// Whether it runs the jars in `lib` with the configuration in `conf_dir`.
    pub fn runs(&self, lib: &Path, conf_dir: &Path) -> bool {
        let runs_jars = self.dist_jar.ancestors().any(|folder| self.means(folder, lib));
        runs_jars && self.means(&unmerged(&self.conf_dir), &unmerged(conf_dir))
    }

    /// The name that its pid and log files carry: `FLINK_IDENT_STRING`, or else the user's.
    pub fn ident(&self) -> Option<String> {
        let name = self.log_file.file_name()?.to_string_lossy();
        let (ident, _) =
            name.strip_prefix("flink-")?.rsplit_once(&format!("-{}-", self.role.service()))?;
        Some(ident.into())
    }

    /// Its `-D` options.
    pub fn settings(&self) -> Vec<Setting> {
        RoleArguments::parse(self.role, self.arguments()).settings
    }

    pub fn arguments(&self) -> &[OsString] {
        &self.argv[self.first_argument..]
    }

    pub fn variable(&self, name: &str) -> Option<OsString> {
        procfs::open(self.pid)?.environ().ok()?.remove(OsStr::new(name))
    }

    /// The settings that it was started with: from the launcher, or else from its log.
    pub fn record(&self) -> Option<Record> {
        let descriptors =
            std::fs::read_dir(format!("/proc/{}/fd", self.pid)).into_iter().flatten().flatten();
        let is_record = |path: &PathBuf| {
            path.read_link().is_ok_and(|target| {
                target.to_string_lossy().starts_with(&format!("/memfd:{RECORD_NAME}"))
            })
        };
        if let Some(path) = descriptors.map(|entry| entry.path()).find(is_record) {
            return Some(Record::decode(&std::fs::read(path).ok()?));
        }
        let mut start = Vec::new();
        std::fs::File::open(&self.log_file)
            .ok()?
            .take(MAX_LOG_START)
            .read_to_end(&mut start)
            .ok()?;
        Record::from_log(&String::from_utf8_lossy(&start))
    }

    /// The pid folder that its start named in place of the configuration's.
    pub fn named_pid_dir(&self) -> Option<PathBuf> {
        let variable = self.variable("FLINK_PID_DIR");
        let setting =
            self.settings().into_iter().rfind(|setting| setting.key == keys::PID_DIR.name);
        let named =
            variable.filter(|folder| !folder.is_empty()).or(setting.map(|s| s.value.into()));
        named.map(PathBuf::from)
    }

    /// Whether this user may read its variables.
    pub fn is_open_to_inspection(&self) -> bool {
        self.own_view(Path::new("/")).is_dir()
    }

    /// Whether `its_path`, as this process sees it, is the folder that we see at `our_path`.
    pub fn means(&self, its_path: &Path, our_path: &Path) -> bool {
        let identity = |path: &Path| path.metadata().ok().map(|found| (found.dev(), found.ino()));
        let its =
            if self.is_open_to_inspection() { self.own_view(its_path) } else { its_path.into() };
        match (identity(&its), identity(our_path)) {
            (None, None) => its_path == our_path,
            (its, ours) => its == ours,
        }
    }

    /// It may have another working directory, and other mounts.
    fn own_view(&self, path: &Path) -> PathBuf {
        let base = if path.is_absolute() { "root" } else { "cwd" };
        concat(&[&format!("/proc/{}/{base}/", self.pid), &path]).into()
    }
}

fn is_dist_jar(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_bytes().starts_with(b"flink-dist"))
}
