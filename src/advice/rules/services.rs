//! Settings that Flink reads well one by one, and that cannot work together.

use super::Subject;
use crate::{
    advice::successors,
    config::{Config, Entry},
    flink::{Feature, Mode, duration, keys},
    report::{Code, Diagnostic},
    workload::Backend,
};

pub fn incomplete_high_availability(subject: &Subject) -> Vec<Diagnostic> {
    let config = subject.config;
    let Some(kind) = config.get(keys::high_availability(config.release)) else { return Vec::new() };
    let quorum = (keys::HA_QUORUM, "ZooKeeper's servers, as HOST:2181,HOST:2181");
    let storage = (keys::HA_STORAGE, "a folder that every host reaches, such as hdfs:///flink/ha");
    let needed = match kind.text().to_ascii_lowercase() {
        name if name == "zookeeper" => vec![quorum, storage],
        name if name.contains("kubernetes") => vec![storage],
        _ => Vec::new(),
    };
    let finding = |(key, value): (&keys::Key, &str)| {
        let message = format!("high availability needs {}", key.name);
        let error = Diagnostic::config(Code::IncompleteHa, message).at(kind);
        error.note("no process starts without it").help(format!("set it to {value}"))
    };
    needed.into_iter().filter(|(key, _)| config.script_entry(key).is_none()).map(finding).collect()
}

pub fn checkpoints_without_folder(subject: &Subject) -> Vec<Diagnostic> {
    let config = subject.config;
    if config.get(keys::CHECKPOINTS_DIR).is_some() {
        return Vec::new();
    }
    let is = |entry: &&Entry, name: &str| entry.text().eq_ignore_ascii_case(name);
    let (storage, backend) = (config.get(keys::CHECKPOINT_STORAGE), Backend::setting(config));
    let old_backend = backend.filter(|entry| {
        is(entry, "filesystem") && config.release.has(Feature::OldStateBackends)
            || is(entry, "rocksdb") && !config.release.has(Feature::HashMapBackend)
    });
    let is_on = |entry: &&Entry| {
        duration::parse(&entry.text(), config.release).is_some_and(|d| !d.is_zero())
    };
    let is_chosen = storage.is_some() || backend.is_some_and(|entry| is(&entry, "jobmanager"));
    let finding =
        if let Some(needy) = storage.filter(|entry| is(entry, "filesystem")).or(old_backend) {
            Diagnostic::config(
                Code::NoCheckpointFolder,
                format!("{} needs a folder for checkpoints", needy.text()),
            )
            .at(needy)
            .note("every job that does not name its own will fail")
        } else if let Some(interval) =
            config.get(keys::CHECKPOINT_INTERVAL).filter(|e| is_on(e) && !is_chosen)
        {
            Diagnostic::warning(Code::NoCheckpointFolder, "checkpoints are on, and have no folder")
            .at(interval)
            .note(
                "unless a job names one, they stay in the JobManager's heap, and fail above 5 MiB",
            )
        } else {
            return Vec::new();
        };
    let key = successors::name_in(config, keys::CHECKPOINTS_DIR);
    vec![finding.help(format!("set {key} to a folder that every host reaches"))]
}

pub fn reporters_by_class(subject: &Subject) -> Vec<Diagnostic> {
    let config = subject.config;
    if config.release.has(Feature::ReporterClassKey) {
        return Vec::new();
    }
    let finding = |entry: &Entry| {
        let name = successors::reporter_of_class_key(&entry.key)?;
        let factory = format!("metrics.reporter.{name}.factory.class");
        if config.by_name(&factory).is_some() || !is_enabled(config, name) {
            return None;
        }
        let message = format!("Flink {} loads no reporter by its class", config.release);
        let error = Diagnostic::config(Code::ReporterClass, message)
            .at(entry)
            .note("the cluster then runs without these metrics");
        Some(match successors::translated(config, entry) {
            Some(edits) => error.fix(edits, "").sure(),
            None => error.help(format!("name its MetricReporterFactory in {factory}")),
        })
    };
    config.effective().filter_map(finding).collect()
}

fn is_enabled(config: &Config, reporter: &str) -> bool {
    let listed = config.by_name("metrics.reporters");
    listed.is_none_or(|list| list.text().split(',').any(|name| name.trim() == reporter))
}

/// On YARN, Flink's client drops a `bind-host` of `localhost` by itself.
pub fn unreachable_processes(subject: &Subject) -> Vec<Diagnostic> {
    let config = subject.config;
    let address = config.get(keys::RPC_ADDRESS).filter(|entry| !subject.is_loopback(&entry.text()));
    let (Some(address), false) = (address, subject.site.mode() == Mode::Yarn) else {
        return Vec::new();
    };
    let local = |key: &str| {
        let is_asked = subject.managers.iter().any(|manager| manager.owns(key));
        config.by_name(key).filter(|entry| is_asked && subject.is_loopback(&entry.text()))
    };
    let mut findings = Vec::new();
    if let Some(bind) = local("jobmanager.bind-host") {
        let message = format!(
            "the JobManager listens only on {}, and is sought at {}",
            bind.text(),
            address.text()
        );
        let error = Diagnostic::config(Code::Unreachable, message).at(bind).at(address);
        let error = error.note("no TaskManager can register");
        findings.push(error.fix(vec![bind.set_to(address.text())], ""));
    }
    let own = ["taskmanager.bind-host", "taskmanager.host"].map(local);
    if let Some(first) = own.iter().flatten().next() {
        let message =
            format!("a TaskManager at {} is reached only from its own host", first.text());
        let warning = Diagnostic::warning(Code::Unreachable, message);
        let removals = own.iter().flatten().map(|entry| config.removal(&entry.key)).collect();
        let warning = warning.at_all(own.into_iter().flatten()).at(address);
        findings.push(warning.fix(removals, "it then listens on every address"));
    }
    findings
}
