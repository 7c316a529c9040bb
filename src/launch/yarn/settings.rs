//! The settings that a submit passes to Flink's client.

use std::collections::HashMap;

use super::line::SubmitLine;
use crate::{
    config::{Config, Entry, list_item},
    deploy::yarn::{container_shell, must_stay_in_file, rename_old_heap_sizes},
    flink::Feature,
    report::{Code, Diagnostic, Origin, Result},
};

/// The newer key, and the older.
const SHIP_KEYS: [&str; 2] = ["yarn.ship-files", "yarn.ship-directories"];

/// Each key once, where it first came, with the value that came last.
#[derive(Default)]
pub struct Passed {
    entries: Vec<Entry>,
    positions: HashMap<String, usize>,
}

impl Passed {
    pub fn put(&mut self, entry: Entry) {
        if entry.key.starts_with("launcher.") {
            return;
        }
        let position = *self.positions.entry(entry.key.clone()).or_insert(self.entries.len());
        match self.entries.get_mut(position) {
            Some(earlier) => *earlier = entry,
            None => self.entries.push(entry),
        }
    }

    pub fn put_all<'a>(&mut self, entries: impl IntoIterator<Item = &'a Entry>) {
        entries.into_iter().for_each(|entry| self.put(entry.clone()));
    }

    pub fn derived(&mut self, key: impl Into<String>, value: impl ToString) {
        self.put(Entry::new(key, value.to_string(), Origin::Launcher("the launcher")));
    }

    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }
}

/// The line's settings, under the keys that this release and file will read.
pub fn translated(line: &SubmitLine, file: &Config) -> Result<Vec<Entry>> {
    let mut given = line.settings.clone();
    if !line.ship.is_empty() {
        add_shipped(&mut given, &line.ship, file)?;
    }
    rename_old_heap_sizes(&mut given, file.release)?;
    if let Some((newer, old)) = file.hidden_options(&given) {
        if must_stay_in_file(&newer) {
            let message = format!("{} hides {}, and holds a secret", newer.key, old.key);
            return Err(Diagnostic::config(Code::YarnSecret, message).at(&newer).at(&old).help(
                "pass the options as env.java.opts.jobmanager and env.java.opts.taskmanager",
            ));
        }
        let safe = |entry| container_shell::rewritten(entry, file.format);
        let both = format!("{} {}", safe(&newer)?, safe(&old)?);
        given.retain(|entry| entry.key != old.key && entry.key != newer.key);
        given.push(Entry::new(newer.key, both.trim(), Origin::CommandLine));
    }
    Ok(given)
}

/// `-yt` adds to the line's list of files, or else to the file's.
fn add_shipped(given: &mut Vec<Entry>, paths: &[String], file: &Config) -> Result<()> {
    let mut lists = Vec::from_iter(given.extract_if(.., |entry| SHIP_KEYS.contains(&&*entry.key)));
    if lists.is_empty() {
        lists.extend(SHIP_KEYS.iter().find_map(|key| file.by_name(key)).cloned());
    }
    let mut all = Vec::new();
    for list in &lists {
        all.extend(list.checked_list(file.format)?);
    }
    let new = Vec::from_iter(paths.iter().filter(|path| !all.contains(path)));
    let items = Vec::from_iter(all.iter().chain(new).map(|path| list_item(path)));
    let key = SHIP_KEYS[usize::from(!file.release.has(Feature::YarnShipFilesKey))];
    given.push(Entry::new(key, items.join(";"), Origin::CommandLine));
    Ok(())
}
