//! Which JVM options a role takes, from where, and in which order.

use std::{
    ffi::{OsStr, OsString},
    os::unix::ffi::OsStrExt,
};

use super::{EffectiveOptions, JvmOption};
use crate::{
    base::{
        Environment, secret,
        shell::words::{self, Scope, Syntax},
    },
    config::{Config, Entry, Value},
    flink::{
        Feature, Manager, Role, Style,
        keys::{self, Key},
    },
    memory::Memory,
    report::{Code, Diagnostic, Origin, Place, Result},
};

#[derive(Clone, Debug)]
pub enum Source {
    Added(String),
    Variable(&'static str, OsString, Syntax),
    Setting(Entry, Syntax),
}

impl Source {
    pub(super) fn variable(
        env: &Environment,
        name: &'static str,
        syntax: Syntax,
    ) -> Option<Source> {
        env.get(name).map(|text| Source::Variable(name, text.into(), syntax))
    }

    /// The options as written, less quotes around them all.
    pub fn text(&self) -> OsString {
        match self {
            Source::Added(flag) => flag.into(),
            Source::Variable(_, text, _) => text.clone(),
            Source::Setting(entry, _) => {
                OsStr::from_bytes(words::without_outer_quotes(entry.text().as_bytes())).into()
            }
        }
    }

    fn origin(&self) -> Option<Origin> {
        match self {
            Source::Added(_) => None,
            Source::Variable(name, ..) => Some(Origin::Variable(name)),
            Source::Setting(entry, _) => Some(entry.origin.clone()),
        }
    }

    pub fn split(&self, scope: Scope) -> Result<Vec<OsString>> {
        match self {
            Source::Added(flag) => Ok(vec![flag.into()]),
            Source::Variable(name, text, syntax) => words::split(text, *syntax, scope)
                .map_err(|error| unreadable(error).at(Origin::Variable(name))),
            Source::Setting(entry, syntax) => {
                split_setting(entry, *syntax, scope).map_err(|error| {
                    let text = format!("{}: …", entry.key);
                    unreadable(error).at(Place { origin: entry.origin.clone(), text })
                })
            }
        }
    }

    pub(super) fn options(&self, scope: Scope) -> Result<Vec<JvmOption>> {
        let option = |word: OsString| JvmOption {
            text: word.to_string_lossy().into(),
            origin: self.origin(),
        };
        Ok(self.split(scope)?.into_iter().map(option).collect())
    }
}

fn split_setting(
    entry: &Entry,
    syntax: Syntax,
    scope: Scope,
) -> std::result::Result<Vec<OsString>, words::Error> {
    match &entry.value {
        Value::Text(text) => words::split(text.as_ref(), syntax, scope),
        Value::List(items) => {
            let mut all = Vec::new();
            for item in items {
                all.extend(words::split_item(item.as_ref(), syntax, scope)?);
            }
            Ok(all)
        }
    }
}

pub fn unreadable(error: words::Error) -> Diagnostic {
    match error {
        words::Error::Unclosed(opening) => {
            let message = format!("a {opening} in the JVM options is never closed");
            Diagnostic::config(Code::BadJvmOptions, message)
                .help(format!("close it, or write \\{opening} to mean the character itself"))
        }
        words::Error::Expansion(written) => {
            let message = format!("bash could not expand {}", secret::mask_text(&written));
            Diagnostic::config(Code::BadJvmOptions, message)
                .help("correct it, or put a backslash before it to pass it on as text")
        }
    }
}

/// How a script is called, as far as that bears on its JVM options.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub role: Role,
    pub style: Style,
    pub env: &'a Environment,
    pub java_major: Option<u32>,
}

/// The two strings of options that the scripts build.
#[derive(Clone, Debug, Default)]
pub struct Sources {
    /// `JVM_ARGS`: the user's variable, then the memory flags.
    pub args: Vec<Source>,
    /// `FLINK_ENV_JAVA_OPTS`: the options for all roles, then the role's own.
    pub opts: Vec<Source>,
    /// How many of `opts` are for all roles.
    pub shared_opts: usize,
    opts_first: bool,
}

impl Sources {
    pub fn of_script(config: &Config, call: Call, memory: Option<&Memory>) -> Sources {
        let Call { role, env, java_major, .. } = call;
        let reader = Reader::new(config, call);
        let (shared, own) = if role.has_own_options(config.release) {
            (reader.for_all_roles(java_major), reader.for_role(role))
        } else if role.is_client() {
            Default::default()
        } else {
            (reader.for_all_roles(java_major), Vec::new())
        };
        let (shared_opts, opts) = (shared.len(), [shared, own].concat());
        let mut args = Vec::from_iter(Source::variable(env, "JVM_ARGS", Syntax::Quotes));
        if role.manager() == Some(Manager::TaskManager)
            && opts.is_empty()
            && !chooses_collector(&args, call)
        {
            args.push(Source::Added("-XX:+UseG1GC".into()));
        }
        args.extend(memory_flags(memory));
        if role == Role::YarnSession {
            args.push(Source::Added("-Xmx512m".into()));
        }
        if role == Role::KubernetesTaskManager {
            let name = "FLINK_TM_JVM_MEM_OPTS";
            let text = env.get(name).unwrap_or_default();
            args.push(Source::Variable(name, text.into(), Syntax::Quotes));
        }
        Sources { args, opts, shared_opts, opts_first: role == Role::SqlClient }
    }

    /// For a JVM that no script starts: the memory flags, and then these settings.
    pub fn without_script(memory: Option<&Memory>, settings: Vec<Entry>) -> Sources {
        let opts = settings.into_iter().map(|entry| Source::Setting(entry, Syntax::Shell));
        Sources { args: memory_flags(memory).collect(), opts: opts.collect(), ..Sources::default() }
    }

    /// `env` is the JVM's own. No command is run, and no secret variable is expanded.
    pub fn in_effect(
        &self,
        env: &Environment,
        java_major: Option<u32>,
    ) -> Result<EffectiveOptions> {
        let mut command = Vec::new();
        for source in self.in_order(Vec::from_iter(&self.args), Vec::from_iter(&self.opts)) {
            command.extend(source.options(Scope { variables: env, shell: None })?);
        }
        Ok(EffectiveOptions::new(command, env, java_major))
    }

    /// Most launches use no variable, and are spared the work of collecting them.
    pub fn expand_anything(&self) -> bool {
        let expands =
            |source: &Source| source.text().as_bytes().iter().any(|byte| b"$`".contains(byte));
        self.args.iter().chain(&self.opts).any(expands)
    }

    pub fn in_order<T>(&self, args: Vec<T>, opts: Vec<T>) -> Vec<T> {
        let groups = if self.opts_first { [opts, args] } else { [args, opts] };
        groups.into_iter().flatten().collect()
    }
}

pub fn split_all(sources: &[Source], scope: Scope) -> Result<Vec<OsString>> {
    let lists: Result<Vec<_>> = sources.iter().map(|source| source.split(scope)).collect();
    Ok(lists?.concat())
}

fn memory_flags(memory: Option<&Memory>) -> impl Iterator<Item = Source> {
    memory.into_iter().flat_map(Memory::jvm_flags).map(Source::Added)
}

/// The script adds G1 beside the user's collector too, and the JVM then refuses to start.
fn chooses_collector(args: &[Source], call: Call) -> bool {
    let so_far = Sources { args: args.into(), ..Sources::default() };
    so_far
        .in_effect(call.env, call.java_major)
        .is_ok_and(|options| !options.collectors().is_empty())
}

struct Reader<'a> {
    config: &'a Config,
    env: &'a Environment,
    /// Whether the script has a shell read the options.
    evaluates: bool,
}

impl<'a> Reader<'a> {
    fn new(config: &'a Config, call: Call<'a>) -> Self {
        let evaluates = !call.role.is_client()
            && (call.style == Style::Daemon
                || config.release.has(Feature::ForegroundExpandsOptions));
        Reader { config, env: call.env, evaluates }
    }

    /// Up to 1.13 only a daemon's script has a shell read the options, and it loses them all over
    /// a lone quote. What the other scripts pass on as text must start as a daemon too.
    fn source(&self, with: impl Fn(Syntax) -> Source) -> Source {
        let is_text_elsewhere = !self.config.release.has(Feature::ForegroundExpandsOptions);
        let scope = Scope { variables: self.env, shell: None };
        if !self.evaluates || is_text_elsewhere && with(Syntax::Shell).split(scope).is_err() {
            return with(Syntax::Variables);
        }
        with(Syntax::Shell)
    }

    fn variable(&self, name: &'static str) -> Option<Source> {
        let text = self.env.get(name)?;
        Some(self.source(|syntax| Source::Variable(name, text.into(), syntax)))
    }

    fn setting(&self, key: &Key) -> Option<Source> {
        let entry = self.config.script_entry(key)?;
        Some(self.source(|syntax| Source::Setting(entry.clone(), syntax)))
    }

    fn setting_since(&self, feature: Feature, key: &Key) -> Option<Source> {
        if self.config.release.has(feature) { self.setting(key) } else { None }
    }

    fn for_all_roles(&self, java_major: Option<u32>) -> Vec<Source> {
        if let Some(variable) = self.variable("FLINK_ENV_JAVA_OPTS") {
            return vec![variable];
        }
        let has = |feature| self.config.release.has(feature);
        let flag = |is_added: bool, flag: &str| is_added.then(|| Source::Added(flag.into()));
        // JDK 24 removed the security manager, and refuses to start with the flag.
        let allows_security_manager =
            has(Feature::SecurityManagerFlag) && matches!(java_major, Some(18..=23));
        let sources = [
            flag(has(Feature::IgnoreUnrecognizedOptions), "-XX:+IgnoreUnrecognizedVMOptions"),
            self.setting_since(Feature::DefaultOptsKeys, keys::DEFAULT_OPTS_ALL),
            self.setting_since(Feature::OptsAllKey, keys::OPTS_ALL).or(self.setting(keys::OPTS)),
            flag(allows_security_manager, "-Djava.security.manager=allow"),
        ];
        sources.into_iter().flatten().collect()
    }

    fn for_role(&self, role: Role) -> Vec<Source> {
        let (variable, defaults, key) = match (role.manager(), role) {
            (Some(Manager::TaskManager), _) => {
                ("FLINK_ENV_JAVA_OPTS_TM", Some(keys::DEFAULT_OPTS_TM), keys::OPTS_TM)
            }
            (Some(Manager::JobManager), _) => {
                ("FLINK_ENV_JAVA_OPTS_JM", Some(keys::DEFAULT_OPTS_JM), keys::OPTS_JM)
            }
            (_, Role::HistoryServer) => ("FLINK_ENV_JAVA_OPTS_HS", None, keys::OPTS_HISTORY_SERVER),
            (_, Role::SqlGateway) => {
                ("FLINK_ENV_JAVA_OPTS_SQL_GATEWAY", None, keys::OPTS_SQL_GATEWAY)
            }
            _ => ("FLINK_ENV_JAVA_OPTS_CLI", None, keys::OPTS_CLIENT),
        };
        if let Some(source) = self.variable(variable) {
            return vec![source];
        }
        let defaults = defaults.and_then(|key| self.setting_since(Feature::DefaultOptsKeys, key));
        defaults.into_iter().chain(self.setting(key)).collect()
    }
}

/// A role's own options.
pub fn of_role(config: &Config, env: &Environment, role: Role) -> Vec<Source> {
    Reader { config, env, evaluates: false }.for_role(role)
}

/// The settings that give a manager its options, in the order in which Flink reads them.
pub fn settings_of(config: &Config, manager: Manager) -> Vec<Entry> {
    let reader = Reader { config, env: &Environment::default(), evaluates: false };
    let sources = [reader.for_all_roles(None), reader.for_role(manager.role())].concat();
    let setting = |source| if let Source::Setting(entry, _) = source { Some(entry) } else { None };
    sources.into_iter().filter_map(setting).collect()
}
