//! Which of the Flink processes on this host are a role's daemons.

use std::{
    ffi::OsString,
    path::{Path, PathBuf},
};

use nix::unistd::Pid;
use serde::{Deserialize, Serialize};

use super::Context;
use crate::{
    base::{secret, shell},
    config::{Config, Format, Setting},
    flink::{Release, Role, keys},
    launch::{Files, RoleArguments},
    report::{Code, Diagnostic, Origin, Result, Severity},
    sys::{
        host::{
            self,
            flink_process::{self, FlinkProcess},
            numa, procfs,
        },
        output,
        process::pid_file::PidFile,
    },
};

/// What tells a role's daemons from other processes. It needs neither Java nor valid settings.
pub struct Tracked {
    pub files: Files,
    /// How many JVMs one `start` starts.
    pub batch: usize,
    lib: PathBuf,
    conf_dir: PathBuf,
    /// Whether the caller chose these, as one does to keep several clusters of one Flink apart.
    names_ident: bool,
    names_pid_dir: bool,
    pub config: Config,
    /// If so, `config` holds only what the command line sets.
    pub is_file_unreadable: bool,
}

/// A daemon: the process that was started, and those that a wrapper has passed its command on to.
pub struct Running {
    pub pid: Pid,
    /// Each before the one that started it.
    pub heirs: Vec<Pid>,
}

impl Running {
    pub fn jvm(&self) -> Pid {
        self.heirs.first().copied().unwrap_or(self.pid)
    }
}

/// A JVM that systemd runs, and that is therefore systemd's to stop.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct UnitProcess {
    pub pid: i32,
    pub unit: String,
}

impl UnitProcess {
    /// For a `verb` that is systemd's to carry out.
    pub fn refusal(&self, role: Role, verb: &str) -> Diagnostic {
        let message = format!("the {} of pid {} is run by {}", role.title(), self.pid, self.unit);
        Diagnostic::failed(Code::RunByUnit, message).help(self.command(verb))
    }

    pub fn already_running(&self, role: Role) -> Diagnostic {
        let message = format!("a {} already runs as {}", role.title(), self.unit);
        Diagnostic::info(Code::RunByUnit, message).help(self.command("restart"))
    }

    fn command(&self, verb: &str) -> String {
        let unit = shell::quote_os(self.unit.as_ref());
        format!("to {verb} it, run: sudo systemctl {verb} {}", unit.display())
    }
}

#[derive(Default)]
pub struct Found {
    /// Oldest first.
    pub daemons: Vec<Running>,
    pub units: Vec<UnitProcess>,
    /// Why something of this Flink may be running all the same.
    pub doubts: Vec<Diagnostic>,
    /// Of processes that seem to be ours, and are not.
    pub strangers: Vec<Diagnostic>,
}

impl Tracked {
    pub fn new(context: &Context, role: Role, arguments: &[OsString]) -> Result<Tracked> {
        let (typed, arguments) = (arguments, RoleArguments::parse(role, arguments));
        // `standalone-job.sh stop` takes the job's arguments, and ignores them.
        if role != Role::StandaloneJob
            && let Some(word) = arguments.other_than_settings()
        {
            let shown = secret::mask_stray_word(&word.to_string_lossy(), typed);
            let message = format!("unexpected argument {shown}");
            return Err(Diagnostic::usage(message)
                .help("`stop` stops the daemon started last, and `stop-all` all"));
        }
        Tracked::of_settings(context, role, &arguments.settings)
    }

    pub fn of_settings(context: &Context, role: Role, settings: &[Setting]) -> Result<Tracked> {
        match context.setup_of(context.install().ok(), settings) {
            Ok(setup) => Tracked::with_config(context, role, &setup.config),
            Err(error) => {
                output::diagnostics([&error.severity(Severity::Warning)]);
                let release = context.install().map_or(Release::NEWEST, |install| install.release);
                let given = context.options.settings.iter().chain(settings).map(Setting::entry);
                let config = Config::empty(release, Format::Standard).with(&Vec::from_iter(given));
                let tracked = Tracked::with_config(context, role, &config)?;
                Ok(Tracked { is_file_unreadable: true, ..tracked })
            }
        }
    }

    pub fn with_config(context: &Context, role: Role, config: &Config) -> Result<Tracked> {
        let (home, env) = (context.home()?, &context.env);
        let pid_dir_origin = config.get(keys::PID_DIR).map(|entry| &entry.origin);
        let moved_lib = || env.path("FLINK_LIB_DIR").unwrap_or(home.join("lib"));
        Ok(Tracked {
            files: Files::new(role, config, env, &home, &host::hostname(env)),
            is_file_unreadable: false,
            batch: numa::placements(role, config, env)?.len(),
            lib: context.install().map_or_else(|_| moved_lib(), |install| install.lib),
            conf_dir: context.conf_dir(&home),
            config: config.clone(),
            names_ident: env.get("FLINK_IDENT_STRING").is_some(),
            names_pid_dir: env.get("FLINK_PID_DIR").is_some()
                || pid_dir_origin == Some(&Origin::CommandLine),
        })
    }

    /// `pid_file` is none if it cannot be read.
    pub fn find(&self, pid_file: Option<&PidFile>) -> Found {
        let all = flink_process::all(self.files.role);
        let is_started_by_other =
            |process: &FlinkProcess| all.iter().any(|other| other.pid == process.parent);
        let mut found = Found::default();
        for process in all.iter().filter(|process| !is_started_by_other(process)) {
            let is_listed = pid_file.is_some_and(|file| file.vouches_for(process));
            let unit = host::systemd::unit_running(process);
            if !process.runs(&self.lib, &self.conf_dir) {
                // As after an upgrade that has moved the link to Flink's folder.
                let listed = is_listed.then(|| self.files.pid_file().display().to_string());
                found
                    .strangers
                    .extend(unit.or(listed).map(|place| of_other_flink(process, &place)));
                continue;
            }
            if let Some(unit) = unit {
                found.units.push(UnitProcess { pid: process.pid.as_raw(), unit });
                continue;
            }
            let has_ident = process.ident().is_some_and(|ident| *ident == *self.files.ident);
            let has_pid_dir = is_listed || self.has_pid_dir_of(process);
            if has_ident && has_pid_dir {
                found
                    .daemons
                    .push(Running { pid: process.pid, heirs: heirs_of(process.pid, &all) });
            } else if (has_ident || !self.names_ident) && (has_pid_dir || !self.names_pid_dir) {
                found.doubts.push(self.under_other_name(process, has_ident));
            }
        }
        let listed = pid_file.into_iter().flat_map(|file| &file.pids);
        found
            .doubts
            .extend(listed.filter(|pid| procfs::is_hidden(**pid)).map(|pid| self.hidden(*pid)));
        found
    }

    pub fn find_quietly(&self) -> Found {
        self.find(PidFile::read(&self.files).ok().as_ref())
    }

    /// As `find`, and its doubts are shown as warnings.
    pub fn running(&self) -> Found {
        let pid_file = PidFile::read(&self.files);
        let mut found = self.find(pid_file.as_ref().ok());
        for doubt in found.strangers.drain(..).chain(found.doubts.drain(..)).chain(pid_file.err()) {
            output::diagnostics([&doubt.severity(Severity::Warning)]);
        }
        found
    }

    /// It says nothing of other processes, so that a start stays quiet.
    pub fn units(&self) -> Vec<UnitProcess> {
        let mut all = flink_process::all(self.files.role);
        all.retain(|process| process.runs(&self.lib, &self.conf_dir));
        let of_unit = |process: &FlinkProcess| {
            Some(UnitProcess {
                pid: process.pid.as_raw(),
                unit: host::systemd::unit_running(process)?,
            })
        };
        all.iter().filter_map(of_unit).collect()
    }

    /// Whether it belongs in our pid file, though it is not there. The file may have been cleaned
    /// away or moved since, and the scripts take quotes and a CR for part of the folder's name.
    fn has_pid_dir_of(&self, process: &FlinkProcess) -> bool {
        match process.named_pid_dir() {
            Some(folder) => process.means(&folder, &self.files.pid_dir),
            None => !self.names_pid_dir && process.is_open_to_inspection(),
        }
    }

    fn under_other_name(&self, process: &FlinkProcess, has_ident: bool) -> Diagnostic {
        let quoted = |text: &std::ffi::OsStr| shell::quote_os(text).to_string_lossy().into_owned();
        let mut variables = Vec::new();
        match process.ident().unwrap_or_default() {
            _ if has_ident => {}
            ident if ident.is_empty() => variables.push("USER=".into()),
            ident => variables.push(format!("FLINK_IDENT_STRING={}", quoted(ident.as_ref()))),
        }
        if let Some(folder) = process.named_pid_dir() {
            variables.push(format!("FLINK_PID_DIR={}", quoted(folder.as_ref())));
        }
        let help = if variables.is_empty() {
            "run this command as root".into()
        } else {
            format!("to mean that one, put {} before this command", variables.join(" "))
        };
        let (pid, role) = (process.pid, self.files.role.command());
        let message = format!("pid {pid} is a {role} of this Flink, under another pid file");
        Diagnostic::failed(Code::OtherPidFile, message).help(help)
    }

    fn hidden(&self, pid: Pid) -> Diagnostic {
        let message = format!("cannot tell whether pid {pid} is a {}", self.files.role.command());
        Diagnostic::failed(Code::HiddenProcess, message)
            .note("it is in the pid file and runs, but /proc hides it from this user")
            .help("run this command as root")
    }
}

fn of_other_flink(process: &FlinkProcess, place: &str) -> Diagnostic {
    let home = process.dist_jar.ancestors().nth(2).unwrap_or(Path::new("/"));
    let options: [OsString; 5] = [
        "flink-launcher".into(),
        "--flink-home".into(),
        home.into(),
        "--conf-dir".into(),
        process.conf_dir.clone().into(),
    ];
    let message =
        format!("pid {} is in {place}, but runs another Flink or configuration", process.pid);
    Diagnostic::warning(Code::OtherFlink, message)
        .help(format!("to mean that one, use {}", shell::join(options).display()))
}

fn heirs_of(parent: Pid, all: &[FlinkProcess]) -> Vec<Pid> {
    let children = all.iter().filter(|process| process.parent == parent);
    children.flat_map(|child| [heirs_of(child.pid, all), vec![child.pid]].concat()).collect()
}
