//! Keys that are misspelt, dead or deprecated.

use std::collections::HashSet;

use super::{MAX_FINDINGS, Subject};
use crate::{
    advice::successors,
    base::{
        secret,
        units::{self, config_size},
    },
    config::{Config, Entry, Value},
    flink::{
        Feature, Manager,
        catalogue::{Catalogue, Standing, Verdict},
        keys,
    },
    report::{Code, Diagnostic, Edit, Origin},
};

/// Jobs and plugins may read keys of their own, but not under these prefixes.
const CLOSED: [&str; 4] = ["taskmanager.memory.", "jobmanager.memory.", "env.java.", "launcher."];

/// A longer value is easier renamed than pasted.
const MAX_PASTED: usize = 80;
const IMAGE_KEY: &str = "query.server.port";

/// Keys of the memory model before 1.10, and the keys that took over their jobs.
const BEFORE_THE_MODEL: [(&str, Option<&keys::Key>); 5] = [
    ("taskmanager.memory.fraction", Some(keys::TM_MANAGED_FRACTION)),
    ("taskmanager.memory.off-heap", None),
    ("taskmanager.memory.preallocate", None),
    ("containerized.heap-cutoff-ratio", Some(keys::TM_OVERHEAD_FRACTION)),
    ("containerized.heap-cutoff-min", Some(keys::TM_OVERHEAD_MIN)),
];

pub fn unknown_dead_or_deprecated_keys(subject: &Subject) -> Vec<Diagnostic> {
    let config = subject.config;
    let catalogue = Catalogue::of(config.release);
    let judge = Judge { subject, config, catalogue };
    // A line that Flink drops has its own finding.
    let dropped: HashSet<_> = config.dropped.iter().map(|d| d.origin.to_string()).collect();
    let is_users = |entry: &&Entry| {
        !matches!(entry.origin, Origin::Launcher(_)) && !dropped.contains(&entry.origin.to_string())
    };
    let mut all = config.effective().filter(is_users).filter_map(|entry| judge.finding(entry));
    let mut shown: Vec<_> = all.by_ref().take(MAX_FINDINGS).collect();
    if let (Some(last), Some(_)) = (shown.last_mut(), all.next()) {
        last.notes
            .push(format!("after {MAX_FINDINGS} findings, the remaining keys are not judged"));
    }
    shown
}

pub fn dead_variables(subject: &Subject) -> Vec<Diagnostic> {
    let release = subject.config.release;
    let finding = |manager| {
        let name = keys::of(manager).old_heap_variable;
        if release.has(Feature::OldMemoryKeys) || subject.site.env.get(name).is_none() {
            return None;
        }
        let finding =
            Diagnostic::warning(Code::DeadKey, format!("{name} has no effect in Flink {release}"));
        let heir = keys::heir_of_old_heap(manager, subject.site.mode()).name;
        Some(finding.at(Origin::Variable(name)).help(format!("unset it, and use {heir}")))
    };
    Manager::BOTH.into_iter().filter_map(finding).collect()
}

struct Judge<'a> {
    subject: &'a Subject<'a>,
    config: &'a Config,
    catalogue: Catalogue,
}

impl Judge<'_> {
    fn finding(&self, entry: &Entry) -> Option<Diagnostic> {
        let (key, release) = (entry.key.as_str(), self.config.release);
        let dead = |reason: String| {
            let message = format!("{key} has no effect in Flink {release}");
            Diagnostic::warning(Code::DeadKey, message).at(entry).note(reason)
        };
        if let Some((_, heir)) = BEFORE_THE_MODEL.iter().find(|(name, _)| *name == key) {
            let finding = dead("it belongs to the memory model that Flink had before 1.10".into());
            return Some(self.replace(finding, entry, heir.map(|heir| heir.name)));
        }
        let deprecated = |message| Diagnostic::info(Code::DeprecatedKey, message).at(entry);
        let new_name = successors::new_name(self.config, self.subject.site.mode(), key);
        let is_set = |name: &str| self.config.by_name(name).is_some();
        match self.catalogue.verdict(key) {
            Verdict::Read(Standing::Current | Standing::Named) => None,
            // Beside the key that outranks it, it has no effect, which is another finding.
            Verdict::Read(_) if self.catalogue.stronger_names(key).into_iter().any(is_set) => None,
            Verdict::Read(Standing::Renamed(name)) => {
                let finding = deprecated(format!("{key} is now called {name}"));
                Some(self.rename(finding, entry, name))
            }
            Verdict::Read(Standing::Deprecated) => {
                let name = if let Origin::Variable(name) = entry.origin { name } else { key };
                self.deprecated(deprecated(format!("{name} is deprecated")), entry, new_name)
            }
            Verdict::Removed { last, .. } => {
                let finding = dead(format!("Flink {last} was the last to have it"));
                Some(match (successors::translated(self.config, entry), new_name) {
                    (Some(edits), _) => self.translate(finding, edits),
                    (None, Some(name)) => self.rename(finding, entry, name),
                    (None, None) => self.delete(finding, entry).sure(),
                })
            }
            Verdict::TooNew { first, predecessor } => {
                Some(self.replace(dead(format!("it came with Flink {first}")), entry, predecessor))
            }
            Verdict::Unknown => self.unknown(entry),
        }
    }

    fn deprecated(
        &self,
        finding: Diagnostic,
        entry: &Entry,
        heir: Option<&str>,
    ) -> Option<Diagnostic> {
        if super::overrides::winner_over(self.config, self.subject.site.mode(), entry).is_some() {
            return None;
        }
        if let Some(heir) = heir {
            return Some(self.rename(
                finding.note(format!("Flink reads it as {heir}")),
                entry,
                heir,
            ));
        }
        if let Some(edits) = successors::translated(self.config, entry) {
            return Some(self.translate(finding, edits));
        }
        // With no other key to name, it is worth a word only if a later release drops it.
        let last = self.catalogue.last_release_with(&entry.key)?;
        Some(finding.help(format!(
            "Flink {last} is the last to have it; `migrate` tells what becomes of it"
        )))
    }

    fn translate(&self, finding: Diagnostic, edits: Vec<Edit>) -> Diagnostic {
        let is_triable = edits.iter().all(|edit| !self.subject.is_blind_to(edit.key()));
        match self.subject.with_fix(&finding, edits.clone(), None).filter(|_| is_triable) {
            Some(tried) => tried.sure_if_only(&edits),
            None => {
                let heirs = Vec::from_iter(edits.iter().skip(1).map(Edit::key));
                finding.help(format!("use {} in its place", heirs.join(" and ")))
            }
        }
    }

    fn unknown(&self, entry: &Entry) -> Option<Diagnostic> {
        let key = entry.key.as_str();
        if key == IMAGE_KEY {
            let finding = Diagnostic::info(Code::UnknownKey, format!("there is no key {key}"));
            let finding =
                finding.at(entry).note("Flink's Docker image writes it, and nothing reads it");
            return Some(self.delete(finding, entry));
        }
        let is_closed = CLOSED.iter().any(|prefix| key.starts_with(prefix));
        if keys::bears_on_launch(key) || !is_closed && self.catalogue.is_in_a_map(key) {
            return None;
        }
        let finding =
            Diagnostic::warning(Code::UnknownKey, format!("there is no key {key}")).at(entry);
        let slip = self.catalogue.nearest(key);
        if let Some(meant) = slip.or_else(|| self.catalogue.akin(key)) {
            let mut finding = finding.note(format!("it is close to {meant}"));
            if secret::is_sensitive(meant) {
                // The slip may be in the very word that marks a secret.
                finding.places[0].text = format!("{key}: {}", secret::MASK);
            }
            let is_sure = slip.is_some() && self.config.by_name(meant).is_none();
            let finding = self.replace(finding, entry, Some(meant));
            return Some(if is_sure { self.sure_to_move(finding, entry, meant) } else { finding });
        }
        if !is_closed {
            return None;
        }
        let mut near = self.catalogue.siblings(key);
        if let Some(finding) = self.with_bounds(finding.clone(), entry, &near) {
            return Some(finding);
        }
        // `taskmanager.memory.process` lacks its last part.
        let below = self.catalogue.siblings(&format!("{key}."));
        near = if below.is_empty() { near } else { below };
        Some(match near[..] {
            [] => self.replace(finding, entry, None),
            [only] if only.starts_with(key) => self.replace(finding, entry, Some(only)),
            _ => self.replace(finding.note(format!("there are {}", near.join(", "))), entry, None),
        })
    }

    /// For the `.size` of a region that has only a fraction between two bounds.
    fn with_bounds(
        &self,
        finding: Diagnostic,
        entry: &Entry,
        siblings: &[&str],
    ) -> Option<Diagnostic> {
        let region = entry.key.strip_suffix(".size")?;
        let bounds = ["min", "max"].map(|bound| format!("{region}.{bound}"));
        if !siblings.contains(&bounds[0].as_str()) {
            return None;
        }
        let finding = finding.note("to give this region one size, set its .min and .max alike");
        if self.subject.is_blind_to(&bounds[0]) {
            return Some(finding.help(format!("use {} in its place", bounds.join(" and "))));
        }
        let size = config_size(units::parse_size_leniently(&entry.text())?);
        let mut edits = vec![self.config.removal(&entry.key)];
        edits.extend(bounds.map(|bound| self.config.setting(&bound, &size)));
        self.subject.with_fix(&finding, edits, None).or_else(|| {
            Some(self.replace(
                finding.note(format!("the other sizes rule out {size}")),
                entry,
                None,
            ))
        })
    }

    /// As `replace`, where the new key means the same.
    fn rename(&self, finding: Diagnostic, entry: &Entry, name: &str) -> Diagnostic {
        let finding = self.replace(finding, entry, Some(name));
        match self.config.by_name(name) {
            Some(_) => finding.sure(),
            None => self.sure_to_move(finding, entry, name),
        }
    }

    /// `--fix` can also move a value that cannot be shown, or tried.
    fn sure_to_move(&self, finding: Diagnostic, entry: &Entry, name: &str) -> Diagnostic {
        let edits = successors::renamed(self.config, entry, name);
        if finding.fix.is_some() { finding.sure_if_only(&edits) } else { finding.mended_by(edits) }
    }

    /// Moves the value to the key `name`, or else just deletes it.
    fn replace(&self, finding: Diagnostic, entry: &Entry, name: Option<&str>) -> Diagnostic {
        let Some(name) = name else { return self.delete(finding, entry) };
        // On the command line, the author meant to override the file.
        let is_overridden = |other: &&Entry| {
            entry.origin == Origin::CommandLine && other.origin != Origin::CommandLine
        };
        if let Some(other) = self.config.by_name(name).filter(|other| !is_overridden(other)) {
            return self.delete(finding.note(format!("{name} is set at {}", other.origin)), entry);
        }
        if self.subject.is_blind_to(name) || !self.is_pasteable(entry, name) {
            return finding.help(format!("replace {} with {name}", entry.key));
        }
        let renamed = successors::renamed(self.config, entry, name);
        self.subject.with_fix(&finding, renamed, None).unwrap_or_else(|| {
            self.delete(finding.note(format!("{name} would not work with this value")), entry)
        })
    }

    /// A deprecated key is still read, so even deleting one is tried.
    fn delete(&self, finding: Diagnostic, entry: &Entry) -> Diagnostic {
        let edits = vec![self.config.removal(&entry.key)];
        self.subject.with_fix(&finding, edits, None).unwrap_or(finding.help("replace it by hand"))
    }

    /// Whether the value is no secret, and needs no quotes under `name`.
    fn is_pasteable(&self, entry: &Entry, name: &str) -> bool {
        let Value::Text(text) = &entry.value else { return false };
        let is_secret = entry.holds_secret() || secret::is_in_setting(name, text);
        let reads_back = || {
            let (release, line) = (self.config.release, format!("{name}: {text}"));
            let pasted = Config::parse(release, self.config.format, "", line.as_bytes());
            pasted.is_ok_and(|pasted| pasted.by_name(name).is_some_and(|e| e.value == entry.value))
        };
        !is_secret && text.len() <= MAX_PASTED && !text.contains(char::is_control) && reads_back()
    }
}
