//! Values that Flink cannot read. The JVM finds these only once it needs them.

use super::Subject;
use crate::{
    advice::successors,
    base::spelling,
    config::{Config, Entry, unquote},
    flink::{Feature, Manager, catalogue::Catalogue, keys},
    report::{Diagnostic, Origin},
    workload::Backend,
};

pub fn of_wrong_type(subject: &Subject) -> Vec<Diagnostic> {
    let config = subject.config;
    let catalogue = Catalogue::of(config.release);
    let finding = |entry: &Entry| {
        let error = config.check_type(entry, catalogue.value_type(&entry.key)).err()?;
        let mut stronger = catalogue.stronger_names(&entry.key).into_iter();
        let is_read = stronger.all(|name| config.by_name(name).is_none());
        // The memory model knows which of its keys it reads, and has its own errors.
        let is_of_model = keys::bears_on_launch(&entry.key)
            && Manager::BOTH.iter().any(|manager| manager.owns(&entry.key));
        (is_read && !is_of_model && !matches!(entry.origin, Origin::Launcher(_))).then_some(error)
    };
    config.effective().filter_map(finding).take(super::MAX_FINDINGS).collect()
}

/// Keys of the type text that take only some names.
pub fn unknown_names(subject: &Subject) -> Vec<Diagnostic> {
    let (config, release) = (subject.config, subject.config.release);
    let with =
        |feature, names: &'static [&'static str]| if release.has(feature) { names } else { &[] };
    let restarts = [
        &["none", "off", "disable", "fixed-delay", "fixeddelay", "failure-rate", "failurerate"],
        with(Feature::ExponentialRestarts, &["exponential-delay", "exponentialdelay"]),
    ];
    let availability =
        [&["none", "zookeeper", "standalone"], with(Feature::KubernetesHaName, &["kubernetes"])];
    let choices = [
        (config.get(keys::RESTART_STRATEGY), restarts.concat(), false),
        (config.get(keys::high_availability(release)), availability.concat(), true),
        (config.get(keys::CHECKPOINT_STORAGE), vec!["jobmanager", "filesystem"], true),
        (config.by_name("classloader.resolve-order"), vec!["child-first", "parent-first"], false),
        (config.by_name("jobmanager.execution.failover-strategy"), vec!["region", "full"], false),
    ];
    let finding = |(entry, names, takes_class): (Option<&Entry>, Vec<&str>, bool)| {
        unknown_name(entry?, &names, takes_class)
    };
    choices.into_iter().filter_map(finding).chain(unknown_backend(config)).collect()
}

fn unknown_name(entry: &Entry, names: &[&str], takes_class: bool) -> Option<Diagnostic> {
    let text = entry.text();
    if names.iter().any(|name| name.eq_ignore_ascii_case(&text))
        || takes_class && text.contains('.')
    {
        return None;
    }
    // The names without a hyphen are only other spellings.
    let is_alias =
        |name: &&str| names.iter().any(|other| other != name && other.replace('-', "") == *name);
    let shown = Vec::from_iter(names.iter().copied().filter(|name| !is_alias(name)));
    let class = if takes_class { ", or a factory's class" } else { "" };
    let meant = spelling::only_name_near(unquote(&text), shown.iter().copied());
    Some(entry.unreadable(&format!("one of {}{class}", shown.join(", ")), meant.map(String::from)))
}

fn unknown_backend(config: &Config) -> Option<Diagnostic> {
    let entry = Backend::setting(config)?;
    let error = match (Backend::check_exists(config), successors::of_backend(config)) {
        (Some(error), Some(edits)) => error.fix(edits, "").sure(),
        // Its nearest kin is another backend, and so a choice.
        (Some(error), None) => error.mended_by(Vec::new()),
        (None, _) => unknown_name(entry, &Backend::names(config.release), true)?,
    };
    Some(error.note("every job that does not choose its own will fail"))
}
