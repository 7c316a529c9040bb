//! Which JVM options a role takes, from where, and in which order.

use std::{
    ffi::{OsStr, OsString},
    os::unix::ffi::OsStrExt,
};

use super::words::{self, Scope, Syntax};
use crate::{
    config::{
        Config, Entry, Value,
        keys::{self, Key},
    },
    diagnostic::{Diagnostic, Origin, Place, Result},
    facts::Environment,
    memory::Memory,
    release::Feature,
    role::{Manager, Role, Style},
    secret,
};

/// One argument of the JVM.
#[derive(Clone, Debug, PartialEq)]
pub struct JvmOption {
    pub text: OsString,
    /// None for an option that the scripts or the memory model add.
    pub origin: Option<Origin>,
}

impl JvmOption {
    pub fn place(&self) -> Option<Place> {
        let text = secret::mask_text(&self.text.to_string_lossy());
        Some(Place { origin: self.origin.clone()?, text })
    }
}

#[derive(Clone, Debug)]
pub enum Source {
    Added(String),
    Variable(&'static str, OsString, Syntax),
    Setting(Entry, Syntax),
}

impl Source {
    fn variable(env: &Environment, name: &'static str, syntax: Syntax) -> Option<Source> {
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

    pub fn split(&self, scope: Scope) -> Result<Vec<JvmOption>> {
        let (split, place) = match self {
            Source::Added(flag) => return Ok(vec![JvmOption { text: flag.into(), origin: None }]),
            Source::Variable(name, text, syntax) => {
                let place = Place { origin: Origin::Variable(name), text: String::new() };
                (words::split(text, *syntax, scope), place)
            }
            Source::Setting(entry, syntax) => {
                let split = match &entry.value {
                    Value::Text(text) => words::split(text.as_ref(), *syntax, scope),
                    Value::List(items) => items
                        .iter()
                        .map(|item| words::split_item(item.as_ref(), *syntax, scope))
                        .collect::<std::result::Result<Vec<_>, _>>()
                        .map(|lists| lists.concat()),
                };
                (split, Place { origin: entry.origin.clone(), text: format!("{}: …", entry.key) })
            }
        };
        let origin = Some(place.origin.clone());
        let words = split.map_err(|error| unreadable(error).at(place))?;
        Ok(words.into_iter().map(|text| JvmOption { text, origin: origin.clone() }).collect())
    }
}

pub fn unreadable(error: words::Error) -> Diagnostic {
    match error {
        words::Error::Unclosed(opening) => {
            let message = format!("a {opening} in the JVM options is never closed");
            Diagnostic::config("bad-jvm-options", message)
                .help(format!("close it, or write \\{opening} to mean the character itself"))
        }
        words::Error::Expansion(written) => {
            let message = format!("bash could not expand {}", secret::mask_text(&written));
            Diagnostic::config("bad-jvm-options", message)
                .help("correct it, or put a backslash before it to pass it on as text")
        }
    }
}

/// The two strings of options that the scripts build.
#[derive(Clone, Debug)]
pub struct JvmOptions {
    /// `JVM_ARGS`: the user's variable, then the memory flags.
    pub args: Vec<Source>,
    /// `FLINK_ENV_JAVA_OPTS`: the options for all roles, then the role's own.
    pub opts: Vec<Source>,
    /// How many of `opts` are for all roles.
    pub shared_opts: usize,
    opts_first: bool,
}

impl JvmOptions {
    pub fn new(
        config: &Config,
        env: &Environment,
        (role, style): (Role, Style),
        java_major: Option<u32>,
        memory: Option<&Memory>,
    ) -> JvmOptions {
        let has = |feature| config.release.has(feature);
        let evaluates = style == Style::Daemon || has(Feature::ForegroundExpandsOptions);
        let syntax = if evaluates && !role.is_client() { Syntax::Shell } else { Syntax::Variables };
        let reader = Reader { config, env, syntax };
        let (shared, own) = match role.has_own_options(config.release) {
            true => (reader.for_all_roles(java_major), reader.for_role(role).1),
            false if role.is_client() => Default::default(),
            false => (reader.for_all_roles(java_major), Vec::new()),
        };
        let (shared_opts, opts) = (shared.len(), [shared, own].concat());
        let mut args = Vec::from_iter(Source::variable(env, "JVM_ARGS", Syntax::Quotes));
        // The script adds G1 beside the user's collector too, and the JVM then refuses to start.
        let user_args = env.get("JVM_ARGS").unwrap_or_default().to_string_lossy();
        let picks_collector = user_args.split_whitespace().any(|word| collector(word).is_some());
        if role.manager() == Some(Manager::TaskManager) && opts.is_empty() && !picks_collector {
            args.push(Source::Added("-XX:+UseG1GC".into()));
        }
        args.extend(memory.into_iter().flat_map(Memory::jvm_flags).map(Source::Added));
        args.extend(match role {
            Role::YarnSession => Some(Source::Added("-Xmx512m".into())),
            Role::KubernetesTaskManager => {
                let name = "FLINK_TM_JVM_MEM_OPTS";
                Some(Source::Variable(
                    name,
                    env.get(name).unwrap_or_default().into(),
                    Syntax::Quotes,
                ))
            }
            _ => None,
        });
        JvmOptions { args, opts, shared_opts, opts_first: role == Role::SqlClient }
    }

    /// The arguments in order, as a report may show them: no command is run for them.
    pub fn preview(&self, variables: &Environment) -> Result<Vec<JvmOption>> {
        let scope = Scope { variables, shell: None };
        Ok(self.in_order(split_all(&self.args, scope)?, split_all(&self.opts, scope)?))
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

pub fn split_all(sources: &[Source], scope: Scope) -> Result<Vec<JvmOption>> {
    let lists: Result<Vec<_>> = sources.iter().map(|source| source.split(scope)).collect();
    Ok(lists?.into_iter().flatten().collect())
}

/// The collector that an option such as `-XX:+UseG1GC` turns on.
pub fn collector(option: &str) -> Option<&str> {
    let name = option.strip_prefix("-XX:+Use")?.strip_suffix("GC")?;
    let known = ["G1", "Serial", "Parallel", "ConcMarkSweep", "Z", "Shenandoah", "Epsilon"];
    known.contains(&name).then_some(name)
}

struct Reader<'a> {
    config: &'a Config,
    env: &'a Environment,
    syntax: Syntax,
}

impl Reader<'_> {
    fn setting(&self, key: &Key) -> Option<Source> {
        self.config.script_entry(key).map(|entry| Source::Setting(entry.clone(), self.syntax))
    }

    fn setting_since(&self, feature: Feature, key: &Key) -> Option<Source> {
        self.setting(key).filter(|_| self.config.release.has(feature))
    }

    fn for_all_roles(&self, java_major: Option<u32>) -> Vec<Source> {
        if let Some(variable) = Source::variable(self.env, "FLINK_ENV_JAVA_OPTS", self.syntax) {
            return vec![variable];
        }
        let flag = |feature, flag: &str| {
            self.config.release.has(feature).then(|| Source::Added(flag.into()))
        };
        // JDK 24 removed the security manager, and refuses to start with the flag.
        let security_manager = flag(Feature::SecurityManagerFlag, "-Djava.security.manager=allow")
            .filter(|_| matches!(java_major, Some(18..=23)));
        let sources = [
            flag(Feature::IgnoreUnrecognizedOptions, "-XX:+IgnoreUnrecognizedVMOptions"),
            self.setting_since(Feature::DefaultOptsKeys, keys::DEFAULT_OPTS_ALL),
            self.setting_since(Feature::OptsAllKey, keys::OPTS_ALL).or(self.setting(keys::OPTS)),
            security_manager,
        ];
        sources.into_iter().flatten().collect()
    }

    fn for_role(&self, role: Role) -> (&'static str, Vec<Source>) {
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
        if let Some(source) = Source::variable(self.env, variable, self.syntax) {
            return (variable, vec![source]);
        }
        let defaults = defaults.and_then(|key| self.setting_since(Feature::DefaultOptsKeys, key));
        (variable, defaults.into_iter().chain(self.setting(key)).collect())
    }
}

/// A role's own options, and the variable in which the scripts keep them.
pub fn of_role(config: &Config, env: &Environment, role: Role) -> (&'static str, Vec<Source>) {
    Reader { config, env, syntax: Syntax::Shell }.for_role(role)
}
