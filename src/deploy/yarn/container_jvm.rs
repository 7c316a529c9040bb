//! The JVM in a YARN container. Flink builds its command, so all that we add travels as settings.

use super::{container_shell, scheduler::Scheduler};
use crate::{
    base::Environment,
    config::{Config, Entry, Format},
    deploy::malloc::GLIBC_ARENAS,
    flink::{Manager, keys},
    jvm::{netty::Netty, sources},
    report::{Code, Diagnostic, Origin, Result, Severity},
};

/// How the JVM's own flags start.
const JVM_FLAGS: [&str; 7] =
    ["-X", "--add-", "-ea", "-da", "-server", "-verbose", "-Dfile.encoding="];

pub struct ContainerJvm<'a> {
    pub(super) config: &'a Config,
    pub(super) scheduler: &'a Scheduler,
    manager: Manager,
    /// The settings that Flink takes JVM options from, in its order.
    options: Vec<Entry>,
    /// The variables that the configuration sets in the container.
    pub env: Environment,
}

impl<'a> ContainerJvm<'a> {
    /// No script runs in a container, and neither this machine's variables nor its Java reach it.
    pub fn new(config: &'a Config, manager: Manager, scheduler: &'a Scheduler) -> Self {
        let (options, env) = (sources::settings_of(config, manager), variables(config, manager));
        ContainerJvm { config, scheduler, manager, options, env }
    }

    pub fn options_as_meant(&self) -> Vec<Entry> {
        self.options.iter().map(container_shell::as_meant).collect()
    }

    /// The option settings that would break the container's command, each with its safe form.
    pub(super) fn requoted(&self, warnings: &mut Vec<Diagnostic>) -> Result<Vec<(&Entry, String)>> {
        let mut requoted = Vec::new();
        for entry in &self.options {
            let safe = container_shell::rewritten(entry, self.config.format)?;
            if safe == entry.text() {
                continue;
            }
            if must_stay_in_file(entry) {
                warnings.push(cannot_requote(entry));
            } else {
                requoted.push((entry, safe));
            }
        }
        Ok(requoted)
    }

    /// A setting replaces the file's, so it must repeat the user's options. Where those may hold a
    /// secret, the JVM gets ours from a variable instead.
    pub(super) fn netty_setting(
        &self,
        netty: &Netty,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Option<(String, String)>> {
        if netty.options.is_empty() {
            return Ok(None);
        }
        let added = netty.options.join(" ");
        let key = match self.manager {
            Manager::TaskManager => keys::OPTS_TM,
            Manager::JobManager => keys::OPTS_JM,
        };
        let own = self.config.script_entry(key);
        // See `nesting`: our key cannot stand beside this one.
        let parent = self.config.by_name(keys::OPTS.name);
        let parent = parent.filter(|_| self.config.format == Format::Standard);
        let Some(own) = own.or(parent) else {
            return Ok(Some((key.name.into(), added)));
        };
        if !must_stay_in_file(own) && parent.is_none() {
            let safe = container_shell::rewritten(own, self.config.format)?;
            let is_passed_anyway = safe != own.text();
            if is_passed_anyway || can_be_repeated(own) {
                return Ok(Some((key.name.into(), format!("{safe} {added}"))));
            }
        }
        let variable = format!("{}JAVA_TOOL_OPTIONS", variable_prefix(self.manager));
        let Some(tool) = self.config.by_name(&variable) else {
            return Ok(Some((variable, added)));
        };
        if !must_stay_in_file(tool) && can_be_repeated(tool) {
            return Ok(Some((variable, format!("{} {added}", tool.text()))));
        }
        let message = "Netty's options cannot be added without moving what may be a secret";
        let problem = Diagnostic::config(Code::YarnSecret, message)
            .at(own)
            .at(tool)
            .help(format!("add this to {} yourself: {added}", own.key));
        if must_stay_in_file(own) && must_stay_in_file(tool) {
            return Err(problem);
        }
        warnings.push(problem.severity(Severity::Warning));
        Ok(None)
    }

    /// A NodeManager turns `MALLOC_ARENA_MAX=4` into `4:4`. Older glibc reads that as 4, but 2.39
    /// ignores it, and so needs the tunable.
    pub(super) fn malloc_settings(&self) -> Vec<(String, String)> {
        let own_cap = self.env.get("MALLOC_ARENA_MAX").map(|cap| cap.to_string_lossy());
        let is_decided = ["GLIBC_TUNABLES", "LD_PRELOAD"].map(|name| self.env.get(name).is_some());
        let variables = match own_cap {
            _ if is_decided.contains(&true) => vec![],
            Some(cap) if cap.parse::<u32>().is_ok() => vec![tunable(&cap)],
            None if !self.scheduler.caps_malloc_arenas => {
                vec![("MALLOC_ARENA_MAX", GLIBC_ARENAS.into()), tunable(GLIBC_ARENAS)]
            }
            _ => vec![],
        };
        let prefix = variable_prefix(self.manager);
        variables.into_iter().map(|(name, value)| (format!("{prefix}{name}"), value)).collect()
    }
}

fn tunable(arenas: &str) -> (&'static str, String) {
    ("GLIBC_TUNABLES", format!("glibc.malloc.arena_max={arenas}"))
}

fn variable_prefix(manager: Manager) -> &'static str {
    match manager {
        Manager::TaskManager => "containerized.taskmanager.env.",
        Manager::JobManager => "containerized.master.env.",
    }
}

fn variables(config: &Config, manager: Manager) -> Environment {
    let variable = |entry: &Entry| {
        let name = entry.key.strip_prefix(variable_prefix(manager))?;
        Some((name.to_string(), entry.text().into_owned()))
    };
    config.effective().filter_map(variable).collect()
}

/// What the user typed on the command line is among a process's arguments already.
pub fn must_stay_in_file(entry: &Entry) -> bool {
    entry.origin != Origin::CommandLine && entry.holds_secret()
}

/// A property or an agent may take a secret under any name. The JVM's own flags take none.
fn can_be_repeated(options: &Entry) -> bool {
    let is_jvms_own = |word: &str| JVM_FLAGS.iter().any(|start| word.starts_with(start));
    options.origin == Origin::CommandLine || options.text().split_whitespace().all(is_jvms_own)
}

fn cannot_requote(entry: &Entry) -> Diagnostic {
    let message = format!("{} may not survive the shells that start a container", entry.key);
    Diagnostic::warning(Code::YarnQuoting, message)
        .at(entry)
        .note("it holds a secret, so it stays in the file as it is")
        .help(r"write it on one line, with values as -Dname='two words' and a $ in them as \$")
}
