//! The rules that need more of an installation than its configuration file.

use std::path::Path;

use super::{Subject, ports};
use crate::{
    base::units::{MIB, human_size},
    config::{Config, Entry},
    deploy::Process,
    flink::{Manager, Role, keys},
    jvm::JvmOption,
    report::{Code, Diagnostic, Origin, Severity},
};

/// The schemes that Flink leaves to a plugin, a word in the name of each such plugin, and Flink's.
const FILE_SYSTEMS: [(&[&str], &str, &str); 4] = [
    (&["s3", "s3a", "s3p"], "-s3-fs-", "flink-s3-fs-hadoop"),
    (&["gs"], "-gs-fs-", "flink-gs-fs-hadoop"),
    (&["abfs", "abfss", "wasb", "wasbs"], "-azure-fs-", "flink-azure-fs-hadoop"),
    (&["oss"], "-oss-fs-", "flink-oss-fs-hadoop"),
];

/// `providers` gives the names of the installed jars that bring a file system.
pub fn missing_file_systems(
    config: &Config,
    providers: impl Fn() -> Vec<String>,
) -> Vec<Diagnostic> {
    let by_hadoop = config.by_name("fs.allowed-fallback-filesystems").map(Entry::list);
    let paths =
        Vec::from_iter(keys::OF_WRITTEN_FOLDERS.iter().filter_map(|key| config.by_name(key)));
    let finding = |(schemes, word, plugin): (&[&str], &str, &str)| {
        let scheme_of = |entry: &Entry| {
            let scheme = entry.text().split_once("://")?.0.to_string();
            let is_hadoops = by_hadoop.as_ref().is_some_and(|listed| listed.contains(&scheme));
            (schemes.contains(&scheme.as_str()) && !is_hadoops).then_some(scheme)
        };
        let scheme = paths.iter().find_map(|entry| scheme_of(entry))?;
        // Of a jar that is not Flink's, nobody can tell which schemes it has.
        let is_other = |jar: &String| {
            !jar.contains(word) && FILE_SYSTEMS.iter().any(|(_, own, _)| jar.contains(own))
        };
        if !providers().iter().all(is_other) {
            return None;
        }
        let error =
            Diagnostic::config(Code::NoFileSystem, format!("no plugin reads {scheme}:// paths"));
        let error = error.at_all(
            paths.iter().filter(|entry| scheme_of(entry).is_some()).map(|entry| entry.key_place()),
        );
        Some(error.help(format!("copy opt/{plugin}-*.jar into a folder of its own under plugins/")))
    };
    FILE_SYSTEMS.into_iter().filter_map(finding).collect()
}

/// `count` lines of the file `workers` name this machine.
pub fn crowded_host(subject: &Subject, workers: &Path, count: u64) -> Vec<Diagnostic> {
    let Some((taskmanager, _)) = subject.taskmanager().filter(|_| count > 1) else {
        return Vec::new();
    };
    let file = Origin::Line { file: workers.to_string_lossy().into(), line: 1 };
    let clash = |port: ports::Port| {
        let message = format!("{count} TaskManagers on this machine all take port {}", port.number);
        let error =
            Diagnostic::config(Code::PortClash, message).at_all(port.set_by).at(file.clone());
        error.help(format!("give {} a range of ports, or 0", port.service))
    };
    let own = ports::fixed(subject.config).filter(|port| port.role == Role::TaskManager);
    let mut findings = Vec::from_iter(own.map(clash));
    let size_of = |process: &Process| process.memory.process_bytes();
    let jobmanager =
        subject.processes.iter().find(|process| process.manager() == Manager::JobManager);
    let (each, beside) = (size_of(taskmanager), jobmanager.map_or(0, size_of));
    let taken = each.saturating_mul(count).saturating_add(beside);
    if let Some(installed) =
        subject.site.machine.map(|machine| machine.memory).filter(|has| taken > *has)
    {
        let message = format!(
            "the cluster takes {} of this machine, which has {}",
            human_size(taken),
            human_size(installed / MIB * MIB)
        );
        let fitting = installed.saturating_sub(beside) / each;
        findings.push(
            Diagnostic::warning(Code::LargerThanMachine, message)
                .at(file)
                .at_all(&taskmanager.totals)
                .note(format!("`workers` starts {count} TaskManagers of {} here", human_size(each)))
                .help(format!("list it at most {fitting} times, or make the TaskManagers smaller")),
        );
    }
    findings
}

/// Relative paths and those that a command or the JVM completes cannot be known.
pub fn missing_file(
    option: &JvmOption,
    java: Option<u32>,
    exists: impl Fn(&Path) -> bool,
) -> Option<Diagnostic> {
    let is_missing = |path: &Path| {
        path.is_absolute() && !path.to_string_lossy().contains(['$', '`', '%']) && !exists(path)
    };
    if let Some(agent) = option.agent().filter(|agent| is_missing(agent)) {
        let error =
            Diagnostic::config(Code::MissingFile, format!("there is no agent {}", agent.display()));
        let error = error.at_all(option.place()).note("the JVM does not start without it");
        return Some(error.help("put the file there, or take the option out"));
    }
    let folder = option.written_folder().filter(|folder| is_missing(folder))?;
    let is_fatal = option.text.starts_with("-Xlog") && java.is_none_or(|major| major > 8);
    let (severity, effect) = if is_fatal {
        (Severity::Error, "the JVM does not start without it")
    } else {
        (Severity::Warning, "the JVM does not make it, and so cannot write there")
    };
    let message = format!("there is no folder {}", folder.display());
    let finding = Diagnostic::config(Code::MissingFile, message).severity(severity);
    Some(finding.at_all(option.place()).note(effect).help("make the folder, or name another"))
}
