//! Settings that another setting leaves without effect.

use std::collections::HashMap;

use super::Subject;
use crate::{
    config::{Config, Entry},
    flink::{
        Feature, Manager, Mode,
        catalogue::{Catalogue, Verdict},
        keys,
    },
    report::{Code, Diagnostic, Origin, Place, Severity},
};

const MAX_SHOWN: usize = 5;

/// Variables that replace whole keys of JVM options.
const OPTION_VARIABLES: [(&str, &[&keys::Key]); 3] = [
    ("FLINK_ENV_JAVA_OPTS", &[keys::OPTS, keys::OPTS_ALL, keys::DEFAULT_OPTS_ALL]),
    ("FLINK_ENV_JAVA_OPTS_TM", &[keys::OPTS_TM, keys::DEFAULT_OPTS_TM]),
    ("FLINK_ENV_JAVA_OPTS_JM", &[keys::OPTS_JM, keys::DEFAULT_OPTS_JM]),
];

/// Within one file only: to override a file from outside is what `-D` is for.
pub fn repeated_keys(subject: &Subject) -> Vec<Diagnostic> {
    let mut lines: HashMap<(&str, &str), Vec<&Entry>> = HashMap::new();
    let mut repeated = Vec::new();
    for entry in subject.config.entries() {
        let Origin::Line { file, .. } = &entry.origin else { continue };
        let same_key = lines.entry((file, &entry.key)).or_default();
        same_key.push(entry);
        repeated.extend((same_key.len() == 2).then_some((&**file, entry.key.as_str())));
    }
    let finding = |setting: (&str, &str)| {
        let (last, earlier) = lines[&setting].split_last()?;
        let key = setting.1;
        // A whole key after a nested spelling is the way to add a setting to `config.yaml`.
        let is_pasted = last.block.as_ref().is_some_and(|block| block.parent.is_none());
        let finding = if earlier.iter().all(|entry| entry.value == last.value) {
            Diagnostic::info(Code::RepeatedKey, format!("{key} is set again, to the same value"))
        } else {
            let message = format!("{key} is set again, and only the last value counts");
            Diagnostic::warning(Code::OverriddenKey, message).severity(if is_pasted {
                Severity::Note
            } else {
                Severity::Warning
            })
        };
        let shown = earlier.iter().take(MAX_SHOWN - 1).chain([last]).copied();
        Some(finding.at_all(shown).fix(vec![Entry::removal_of(key, earlier)], ""))
    };
    repeated.into_iter().filter_map(finding).collect()
}

pub fn outranked_keys(subject: &Subject) -> Vec<Diagnostic> {
    let config = subject.config;
    let catalogue = Catalogue::of(config.release);
    let finding = |entry: &Entry| {
        let Verdict::Read(_) = catalogue.verdict(&entry.key) else { return None };
        let mut stronger = catalogue.stronger_names(&entry.key).into_iter();
        let new_name = stronger.find_map(|name| config.by_name(name));
        let by_key = new_name.or_else(|| winner_over(config, subject.site.mode(), entry));
        let (name, place) = match by_key {
            Some(winner) => (winner.key.clone(), winner.into()),
            None => replacing_variable(subject, entry)?,
        };
        let finding = Diagnostic::warning(
            Code::OverriddenKey,
            format!("{} has no effect beside {name}", entry.key),
        );
        let finding = finding.at(entry).at(place);
        if keys::holds_jvm_options(&entry.key) {
            return Some(
                finding.help(format!("move the options you need to {name}, and delete the key")),
            );
        }
        let finding = finding.fix(vec![config.removal(&entry.key)], "");
        // With two values, either may be the one that was meant.
        Some(if new_name.is_some_and(|winner| winner.value == entry.value) {
            finding.sure()
        } else {
            finding
        })
    };
    config.effective().filter_map(finding).collect()
}

fn replacing_variable(subject: &Subject, entry: &Entry) -> Option<(String, Place)> {
    let replaces = |keys: &[&keys::Key]| keys.iter().any(|key| key.name == entry.key);
    let (name, _) = OPTION_VARIABLES.iter().find(|(_, keys)| replaces(keys))?;
    subject.site.env.get(name)?;
    Some((name.to_string(), Place::from(Origin::Variable(name))))
}

/// The memory setting that Flink takes in place of `entry`.
pub fn winner_over<'a>(config: &'a Config, mode: Mode, entry: &Entry) -> Option<&'a Entry> {
    let is = |key: &keys::Key| key.has_name(&entry.key);
    let first_of = |keys: &[&keys::Key]| keys.iter().find_map(|key| config.get(key));
    if is(keys::TM_MANAGED_FRACTION) {
        return config.get(keys::TM_MANAGED);
    }
    if !config.release.has(Feature::OldMemoryKeys) {
        return None;
    }
    if is(keys::TM_NETWORK_BUFFERS) {
        return first_of(&[keys::TM_NETWORK_MIN, keys::TM_NETWORK_MAX, keys::TM_NETWORK_FRACTION]);
    }
    Manager::BOTH.into_iter().find_map(|manager| {
        let (own, heir) = (keys::of(manager), keys::heir_of_old_heap(manager, mode));
        match (is(own.old_heap), is(own.old_heap_mb)) {
            (true, _) => config.get(heir),
            (_, true) => first_of(&[heir, own.old_heap]),
            _ => None,
        }
    })
}
