//! How a running process differs from what a start would give now.

use std::{collections::BTreeSet, ffi::OsString, path::PathBuf};

use super::{Arguments, Record};
use crate::{
    config::Setting,
    flink::{Manager, Role, keys},
    jvm::cache,
};

pub const OPTIONS: &str = "JVM options";
pub const JAVA: &str = "Java";
pub const JARS: &str = "jars";
/// Where the file has changed since the start, or cannot be read, and nothing tells how.
pub const FILE: &str = "the configuration file";

/// `overridden` are the process's own `-D` options, which a restart keeps.
pub fn of_settings(then: &Record, now: &Record, role: Role, overridden: &[Setting]) -> Vec<String> {
    let differs = |key: &&String| match (then.0.get(*key), now.0.get(*key)) {
        (Some(None), Some(_)) => false,
        (then, now) => then != now,
    };
    let matters =
        |key: &&String| concerns(key, role) && overridden.iter().all(|own| own.key != **key);
    let all = BTreeSet::from_iter(then.0.keys().chain(now.0.keys()));
    all.into_iter().filter(differs).filter(matters).cloned().collect()
}

/// One file serves every role, and most of its keys are one role's.
fn concerns(key: &str, role: Role) -> bool {
    if keys::bears_on_launch(key) {
        return keys::bears_on_launch_of(key, role);
    }
    let is_manager = |manager| role.manager() == Some(manager);
    match key.split('.').next().unwrap_or(key) {
        "taskmanager" => is_manager(Manager::TaskManager),
        "jobmanager" if key.starts_with("jobmanager.rpc.") => true,
        "jobmanager" | "rest" | "web" | "resourcemanager" | "slotmanager" => {
            !is_manager(Manager::TaskManager)
        }
        "historyserver" => role == Role::HistoryServer,
        "sql-gateway" => role == Role::SqlGateway,
        "client" | "sql-client" | "yarn" | "containerized" => false,
        _ => true,
    }
}

pub fn of_sizes(then: &Arguments, now: &Arguments) -> Vec<String> {
    let changed = now.derived.iter().filter(|pair| !then.derived.contains(pair));
    changed.map(|pair| pair.key.clone()).collect()
}

/// Of two whole commands. The sizes are left to `of_sizes`.
pub fn of_commands(then: &[OsString], now: &[OsString]) -> Vec<String> {
    let ((old_options, old_jars), (new_options, new_jars)) = (parts(then), parts(now));
    // What a command or the pid fills in is new at every start.
    let is_same = |(old, new): (&String, &String)| {
        old.starts_with(new.split(['$', '`']).next().unwrap_or(new))
            && (old == new || new.contains(['$', '`']))
    };
    let has_same_options =
        old_options.len() == new_options.len() && old_options.iter().zip(&new_options).all(is_same);
    let differences = [(!has_same_options, OPTIONS), (old_jars != new_jars, JARS)];
    differences.into_iter().filter(|(differs, _)| *differs).map(|(_, what)| what.into()).collect()
}

/// The options that tell of the configuration, and the class path.
fn parts(argv: &[OsString]) -> (Vec<String>, BTreeSet<PathBuf>) {
    let at = argv.iter().rposition(|word| word == "-classpath").unwrap_or(argv.len());
    let derived = ["-Xmx", "-Xms", "-XX:MaxDirectMemorySize=", "-XX:MaxMetaspaceSize=", "-Dlog"];
    let is_telling = |option: &String| {
        let is_derived =
            derived.iter().any(|flag| option.strip_prefix(flag).is_some_and(is_of_start));
        !is_derived && !cache::is_own_option(option)
    };
    // A wrapper script is listed behind its interpreter.
    let words = argv.iter().take(at).map(|word| word.to_string_lossy().into_owned());
    let options = words.skip_while(|word| !word.starts_with('-'));
    let jars = argv.get(at + 1).into_iter().flat_map(std::env::split_paths);
    (options.filter(is_telling).collect(), jars.filter(|jar| !jar.as_os_str().is_empty()).collect())
}

/// The rest of a flag that a start adds: a count of bytes, or a file of the log.
fn is_of_start(rest: &str) -> bool {
    rest.parse::<u64>().is_ok() || rest.starts_with(".file=") || rest.contains(".configuration")
}
