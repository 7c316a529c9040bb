//! From 1.19 the client ships its configuration as nested YAML, where a key cannot both have a
//! value and begin another key. It then crashes, or loses the longer keys.

use std::{collections::BTreeSet, ops::Bound};

use crate::{
    config::{Config, Entry, Format},
    flink::{
        catalogue::{Catalogue, Standing, Verdict},
        keys,
    },
    report::{Code, Diagnostic, Origin},
};

/// The client sets these by itself.
const ADDED_BY_CLIENT: [&str; 3] =
    [keys::HA_CLUSTER_ID.name, keys::EXECUTION_TARGET.name, "pipeline.jars"];
const MAX_SHOWN: usize = 3;

/// Each setting that begins other keys, with those keys.
fn clashes(config: &Config) -> Vec<(&Entry, Vec<&str>)> {
    if config.format != Format::Standard {
        return Vec::new();
    }
    let all =
        BTreeSet::from_iter(config.effective().map(|entry| &*entry.key).chain(ADDED_BY_CLIENT));
    let below = |key: &str| {
        let start = format!("{key}.");
        let from_start = all.range::<str, _>((Bound::Included(&*start), Bound::Unbounded));
        Vec::from_iter(from_start.take_while(|other| other.starts_with(&start)).copied())
    };
    let parents = config.effective().map(|entry| (entry, below(&entry.key)));
    parents.filter(|(_, children)| !children.is_empty()).collect()
}

fn newer_name(config: &Config, key: &str) -> Option<&'static str> {
    match Catalogue::of(config.release).verdict(key) {
        Verdict::Read(Standing::Renamed(name)) => Some(name),
        _ => None,
    }
}

/// Gives the settings of a command line their newer names, where that parts them from other keys.
/// `file` does not hold them yet. Returns a warning for each that its newer name outranks.
pub fn rename_clashing(given: &mut Vec<Entry>, file: &Config) -> Vec<Diagnostic> {
    let merged = file.with(given);
    let is_only_given = |key: &str| file.by_name(key).is_none() && !ADDED_BY_CLIENT.contains(&key);
    let mut renames = Vec::new();
    for (parent, children) in clashes(&merged) {
        let renamed = |key: &str| Some((key.to_owned(), newer_name(file, key)?));
        match renamed(&parent.key) {
            Some(rename) if is_only_given(&parent.key) => renames.push(rename),
            _ => renames
                .extend(children.into_iter().filter(|key| is_only_given(key)).filter_map(renamed)),
        }
    }
    let mut warnings = Vec::new();
    for (old, new) in renames {
        let Some(at) = given.iter().rposition(|entry| entry.key == old) else { continue };
        if let Some(newer) = given.iter().rfind(|entry| entry.key == new) {
            let message = format!("{old} has no effect beside {new}");
            let warning =
                Diagnostic::warning(Code::OverriddenKey, message).at(&given[at]).at(newer);
            warnings.push(warning.help(format!("remove {old}")));
        } else {
            given[at] = given[at].renamed(new, given[at].text());
        }
        given.retain(|entry| entry.key != old);
    }
    warnings
}

/// One error for each clash, with the rename that ends it.
pub fn refusals(config: &Config) -> Vec<Diagnostic> {
    let refusal = |(parent, children): (&Entry, Vec<&str>)| {
        let message = format!("{} has a value, and also begins {}", parent.key, children[0]);
        let set = Vec::from_iter(children.iter().filter_map(|key| config.by_name(key)));
        let mut error = Diagnostic::config(Code::YarnNestedKey, message)
            .at(parent)
            .at_all(set.iter().copied().take(MAX_SHOWN))
            .note("Flink's client cannot write both for the containers: it fails, or loses a key");
        if config.by_name(children[0]).is_none() {
            error = error.note(format!("the client sets {} by itself", children[0]));
        }
        with_rename(error, config, parent, &set, set.len() == children.len())
    };
    clashes(config).into_iter().map(refusal).collect()
}

fn with_rename(
    error: Diagnostic,
    config: &Config,
    parent: &Entry,
    children: &[&Entry],
    has_all_children: bool,
) -> Diagnostic {
    let with_name = |entry| Some((entry, newer_name(config, &Entry::clone(entry).key)?));
    let of_children = || children.iter().map(|child| with_name(*child)).collect::<Option<Vec<_>>>();
    let renames = with_name(parent).map(|rename| vec![rename]);
    let Some(renames) = renames.or_else(|| of_children().filter(|_| has_all_children)) else {
        return error.help(format!("remove {}, or the keys that it begins", parent.key));
    };
    let mut edits = Vec::new();
    for (entry, name) in &renames {
        edits.push(config.removal(&entry.key));
        // The line's own value of the newer key is not in the file for the next submit.
        let is_set = config.entries().iter().any(|other| {
            other.key == *name
                && (other.origin != Origin::CommandLine || other.origin == entry.origin)
        });
        edits.extend((!is_set).then(|| config.setting_beside(entry, name, entry.text())));
    }
    error.fix(edits.clone(), "").mended_by(edits)
}
