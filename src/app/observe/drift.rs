//! Looks for all that a start would do otherwise now than it did for a running process.

use std::{
    path::{Path, PathBuf},
    time::SystemTime,
};

use crate::{
    app::{Context, prepare::Prepared},
    config::{Config, Format},
    flink::{Style, keys},
    jvm::Runtime,
    launch::{
        RoleArguments,
        running::{Arguments, Record, drift},
    },
    sys::host::flink_process::FlinkProcess,
};

pub struct Drift<'a> {
    pub context: &'a Context,
    pub config: &'a Config,
    pub process: &'a FlinkProcess,
    pub started: SystemTime,
}

impl Drift<'_> {
    /// Whoever runs a process in the foreground has variables of their own, so only a daemon's
    /// command can be held against the one that a start from here would give.
    pub fn all(&self, arguments: &Arguments, is_of_unit: bool) -> Vec<String> {
        let (context, process) = (self.context, self.process);
        let mut stale = self.of_settings(arguments);
        let request = context.request(process.role, Style::Daemon, &arguments.own);
        let prepared = if is_of_unit { None } else { context.prepare_quietly(&request).ok() };
        if let Some(Prepared { plan, .. }) = &prepared {
            let is_explained = |by: fn(&str) -> bool| stale.iter().any(|key| by(key));
            let (by_size, by_options) = (
                is_explained(|key| key.starts_with("taskmanager.") || key.contains(".memory.")),
                is_explained(keys::is_for_launcher),
            );
            if !by_size {
                stale.extend(drift::of_sizes(
                    arguments,
                    &Arguments::split(process.role, plan.release, &plan.arguments),
                ));
            }
            if !process.is_in_foreground {
                let now = plan.preview(self.slot()).map(|command| command.argv).unwrap_or_default();
                let differences = drift::of_commands(&process.argv, &now).into_iter();
                stale.extend(differences.filter(|what| !by_options || what != drift::OPTIONS));
            }
        }
        let wanted = prepared
            .as_ref()
            .map(|prepared| &prepared.plan.java)
            .filter(|_| !process.is_in_foreground);
        let wanted = wanted.filter(|java| !matches!(java.runtime, Runtime::Wrapper));
        if self.runs_other_java(wanted.and_then(|java| java.path.canonicalize().ok())) {
            stale.push(drift::JAVA.into());
        }
        if !stale.iter().any(|what| what == drift::JARS) && self.has_new_jars() {
            stale.push(drift::JARS.into());
        }
        stale
    }

    fn of_settings(&self, arguments: &Arguments) -> Vec<String> {
        let Some(then) = self.process.record() else {
            let files = Format::read_by(self.config.release);
            let mut files = files.map(|format| self.process.conf_dir.join(format.file_name()));
            return Vec::from_iter(
                files.any(|file| self.is_newer(&file)).then(|| drift::FILE.into()),
            );
        };
        let overridden = RoleArguments::parse(self.process.role, &arguments.own).settings;
        drift::of_settings(&then, &Record::of(self.config), self.process.role, &overridden)
    }

    /// The number in the name of its log, which JVM options may repeat.
    fn slot(&self) -> usize {
        let (name, role) = (self.process.log_file.to_string_lossy(), self.process.role.service());
        let number =
            name.rsplit_once(&format!("-{role}-")).and_then(|(_, rest)| rest.split('-').next());
        number.and_then(|number| number.parse().ok()).unwrap_or(0)
    }

    fn runs_other_java(&self, wanted: Option<PathBuf>) -> bool {
        let Ok(program) = std::fs::read_link(format!("/proc/{}/exe", self.process.pid)) else {
            return false;
        };
        // JDK 8 has a second `java` in `jre/`.
        let home = |java: &Path| java.ancestors().nth(2).map(Path::to_owned);
        program.to_string_lossy().ends_with(" (deleted)")
            || wanted
                .is_some_and(|wanted| program.ends_with("java") && home(&wanted) != home(&program))
    }

    /// A folder is newer once something has been put into it, or taken out.
    fn has_new_jars(&self) -> bool {
        let Ok(install) = self.context.install() else { return true };
        let inside = |folder: &PathBuf| {
            std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
        };
        let plugins = Vec::from_iter(inside(&install.plugins));
        let mut all = [install.jars, plugins.iter().flat_map(inside).collect(), plugins].concat();
        all.extend([install.dist_jar, install.plugins]);
        all.iter().any(|path| self.is_newer(path))
    }

    /// A copy can keep the time of its last change, but not that of its making.
    fn is_newer(&self, path: &Path) -> bool {
        let times = path.metadata().into_iter().flat_map(|file| [file.modified(), file.created()]);
        times.flatten().any(|time| time > self.started && time <= SystemTime::now())
    }
}
