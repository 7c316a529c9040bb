//! Carries a file to a later release, so that Flink reads from it what it read before.

use std::collections::HashSet;

use super::{rules::winner_over, successors};
use crate::{
    base::units::human_size,
    config::{
        Config, ConfigFile, Entry, Format,
        editor::{self, Conversion, Removed},
    },
    flink::{
        Manager, Mode, Release,
        catalogue::{Catalogue, Verdict},
    },
    memory::{self, Memory, Part},
    report::{Code, Diagnostic, Edit, Origin, Result},
    workload::Backend,
};

pub struct Migration {
    pub file: ConfigFile,
    /// What became of each line that did not stay as it was.
    pub findings: Vec<Diagnostic>,
}

pub fn migrate(file: &ConfigFile, from: Release, to: Release, mode: Mode) -> Result<Migration> {
    let before = file.parse(from)?;
    let (mut result, mut findings) = (file.clone(), Vec::new());
    if file.format == Format::Legacy && Format::shipped_with(to) == Format::Standard {
        let Conversion { file, commented, garbled } = editor::to_standard(file, &before);
        findings.extend(commented.into_iter().map(|origin| unread_line(&before, origin)));
        findings.extend(garbled.into_iter().map(garbled_line));
        result = file;
    }
    // Each line is still where it was, so that messages can name the file that the user knows.
    let path = std::mem::replace(&mut result.path, file.path.clone());
    let config = result.parse(to)?;
    let mut plan =
        Plan { before: &before, config: &config, mode, edits: Vec::new(), touched: HashSet::new() };
    findings.extend(config.effective().filter_map(|entry| plan.carry_over(entry)));
    result = editor::apply(&result, to, &plan.edits, Removed::Commented)?;

    let config = result.parse(to)?;
    if let Some(edits) = successors::of_backend(&config) {
        let backend = Backend::setting(&before).or(config.by_name(edits[0].key()));
        findings.retain(|found| backend.is_none_or(|entry| found.places[0].origin != entry.origin));
        findings.extend(backend.map(|entry| replaced(entry, &edits)));
        result = editor::apply(&result, to, &edits, Removed::Commented)?;
    }
    findings.sort_by_key(|finding| finding.places[0].origin.line());
    findings.extend(size_changes(&before, &result.parse(to)?, mode));
    Ok(Migration { file: ConfigFile { path, ..result }, findings })
}

struct Plan<'a> {
    before: &'a Config,
    /// The same settings, as the new release sees them.
    config: &'a Config,
    mode: Mode,
    edits: Vec<Edit>,
    /// The keys that the edits remove or set.
    touched: HashSet<String>,
}

impl Plan<'_> {
    fn carry_over(&mut self, entry: &Entry) -> Option<Diagnostic> {
        let (config, key) = (self.config, entry.key.as_str());
        if self.touched.contains(key) {
            return Some(
                Diagnostic::info(Code::Migrated, format!("{key} is merged into its successor"))
                    .at(entry),
            );
        }
        let new_name = successors::new_name(config, self.mode, key);
        let translated = successors::translated(config, entry);
        let is_gone = matches!(Catalogue::of(config.release).verdict(key), Verdict::Removed { .. });
        if new_name.is_none() && translated.is_none() && !is_gone {
            return None;
        }
        let edits = translated.or(new_name.map(|name| successors::renamed(config, entry, name)));
        let (edits, finding) = match (self.winner_over(entry, new_name), edits) {
            (None, Some(edits)) if edits.len() > 1 => {
                let finding = replaced(entry, &edits);
                (edits, finding)
            }
            (winner, edits) => {
                let reason = match winner {
                    Some(winner) => format!("it had no effect beside {winner}"),
                    None if edits.is_some() => "its successor is set".into(),
                    None => format!("Flink {} has nothing in its place", config.release),
                };
                let finding =
                    Diagnostic::warning(Code::NotMigrated, format!("{key} is now a comment"));
                (vec![config.removal(key)], finding.at(entry).note(reason))
            }
        };
        self.touched.extend(edits.iter().map(|edit| edit.key().to_string()));
        self.edits.extend(edits);
        Some(finding)
    }

    fn winner_over(&self, entry: &Entry, new_name: Option<&str>) -> Option<String> {
        let stronger = [self.before, self.config]
            .map(|one| Catalogue::of(one.release).stronger_names(&entry.key));
        let mut names = stronger.into_iter().flatten().chain(new_name);
        let by_name = names.find(|name| self.config.by_name(name).is_some());
        let by_model = winner_over(self.before, self.mode, entry).map(|winner| winner.key.as_str());
        let earlier = new_name.filter(|name| self.touched.contains(*name));
        by_name.or(by_model).or(earlier).map(String::from)
    }
}

fn replaced(entry: &Entry, edits: &[Edit]) -> Diagnostic {
    let successor = |edit: &Edit| match edit {
        Edit::Set { key, value, .. } if *value == entry.text() || entry.holds_secret() => {
            Some(key.clone())
        }
        Edit::Set { key, value, .. } => Some(format!("{key}: {value}")),
        Edit::Remove { .. } => None,
    };
    let successors = Vec::from_iter(edits.iter().filter_map(successor)).join(", and ");
    Diagnostic::info(Code::Migrated, format!("{} is now {successors}", entry.key)).at(entry)
}

fn unread_line(config: &Config, origin: Origin) -> Diagnostic {
    let finding = Diagnostic::warning(Code::NotMigrated, "this line is now a comment");
    if let Some(entry) = config.entries().iter().find(|entry| entry.origin == origin) {
        return finding.at(entry).note("a later line sets the same key");
    }
    let dropped = config.dropped.iter().find(|line| line.origin == origin);
    let reason = dropped.map_or("it gives no value", |line| line.reason);
    let place =
        dropped.and_then(|line| line.meant.as_ref()).map_or(origin.into(), Entry::key_place);
    finding.at(place).note(format!("Flink passed over it: {reason}"))
}

fn garbled_line(origin: Origin) -> Diagnostic {
    Diagnostic::warning(Code::NotMigrated, "this line is not UTF-8, and has lost characters")
        .at(origin)
        .help("to keep them, convert the old file with iconv, and migrate it again")
}

fn size_changes(before: &Config, after: &Config, mode: Mode) -> Vec<Diagnostic> {
    let sizes = |memory: &Memory| {
        let pools = [Part::Managed, Part::Network].map(|part| memory.region(part));
        let regions =
            [Some(memory.user_heap()), Some(&memory.envelope().process)].into_iter().chain(pools);
        Vec::from_iter(regions.flatten().map(|region| (region.name, region.bytes)))
    };
    let finding = |manager: Manager| {
        let [old, new] = [before, after].map(|config| memory::derive(config, manager, mode).ok());
        let pairs = sizes(&old?).into_iter().zip(sizes(&new?)).filter(|(old, new)| old != new);
        let changes = pairs.map(|((name, old), (_, new))| {
            format!("{name}: {} becomes {}", human_size(old), human_size(new))
        });
        let message =
            format!("the {} is sized otherwise by Flink {}", manager.title(), after.release);
        let finding = Diagnostic::warning(Code::SizeChanges, message).notes(changes);
        (!finding.notes.is_empty())
            .then(|| finding.help("to keep a size, set it; `explain` shows its key"))
    };
    Manager::BOTH.into_iter().filter_map(finding).collect()
}

/// The keys of `old` for which `new` has no setting, under any name. `new` may be of a later release.
pub fn lacked_keys<'a>(old: &'a Config, new: &Config, mode: Mode) -> Vec<&'a str> {
    let newest = |key: &str| successors::new_name(new, mode, key).unwrap_or(key).to_string();
    let present: HashSet<_> = new.effective().map(|entry| newest(&entry.key)).collect();
    let is_lacked = |entry: &&Entry| {
        let translated = successors::translated(new, entry);
        !present.contains(&newest(&entry.key))
            && translated
                .is_none_or(|edits| edits.iter().any(|edit| matches!(edit, Edit::Set { .. })))
    };
    old.effective().filter(is_lacked).map(|entry| entry.key.as_str()).collect()
}
