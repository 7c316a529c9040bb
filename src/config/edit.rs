//! Spells changes to a configuration, and tries them on a copy.

use super::{Config, Entry};
use crate::{
    flink::keys::Key,
    report::{Edit, Origin},
};

/// Where a setting comes from that an edit has added.
pub const NEW_LINE: Origin = Origin::Launcher("the suggested fix");

impl Config {
    /// A copy with only some settings, in which any earlier one of a dropped one's key holds again.
    pub fn only(&self, keep: impl Fn(&Entry) -> bool) -> Config {
        let mut kept = Config::empty(self.release, self.format);
        kept.extend(self.entries.iter().filter(|entry| keep(entry)).cloned());
        kept
    }

    /// The edit that gives the key `name` this value, wherever it is set now.
    pub fn setting(&self, name: &str, value: impl Into<String>) -> Edit {
        match self.by_name(name) {
            Some(entry) => entry.set_to(value),
            None => Edit::new_line(name, value),
        }
    }

    /// As `setting`, under the spelling of `key` that is in effect.
    pub fn setting_of(&self, key: &Key, value: impl Into<String>) -> Edit {
        self.setting(self.get(key).map_or(key.name, |entry| &entry.key), value)
    }

    /// As `setting`, but on the command line if `cause` is: that is where its author is at work.
    pub fn setting_beside(&self, cause: &Entry, name: &str, value: impl Into<String>) -> Edit {
        let is_typed = |entry: &Entry| entry.origin == Origin::CommandLine;
        if is_typed(cause) && !self.by_name(name).is_some_and(is_typed) {
            return Entry::new(name, "", Origin::CommandLine).set_to(value);
        }
        self.setting(name, value)
    }

    /// The edit that removes the key `name` from every place that sets it.
    pub fn removal(&self, name: &str) -> Edit {
        Entry::removal_of(name, &Vec::from_iter(self.entries.iter().filter(|e| e.key == name)))
    }

    /// The settings after each edit was made where it says.
    pub fn edited(&self, edits: &[Edit]) -> Config {
        let is_gone = |entry: &Entry, edit: &Edit| match edit {
            Edit::Set { key, replaces, .. } => {
                entry.key == *key && replaces.as_ref().is_none_or(|origin| *origin == entry.origin)
            }
            Edit::Remove { key, origins, .. } => {
                entry.key == *key && origins.contains(&entry.origin)
            }
        };
        let mut edited = self.only(|entry| !edits.iter().any(|edit| is_gone(entry, edit)));
        for edit in edits {
            let Edit::Set { key, value, replaces, .. } = edit else { continue };
            let origin = replaces.clone().unwrap_or(NEW_LINE);
            if !edited.by_name(key).is_some_and(|other| other.origin.outranks(&origin)) {
                edited.push(Entry::new(key, value, origin));
            }
        }
        edited
    }

    /// `first` and then `later` as one list of edits to this configuration. `later` was worked out
    /// on a changed copy, whose lines the user does not have.
    pub fn combined(&self, first: &[Edit], later: Vec<Edit>) -> Vec<Edit> {
        let mut edits = first.to_vec();
        for edit in later {
            let is_superseded = |earlier: &Edit| {
                let deletes_dropped =
                    matches!(earlier, Edit::Remove { origins, .. } if self.is_dropped(&origins[0]));
                earlier.key() == edit.key() && !deletes_dropped
            };
            let earlier = edits.iter().position(is_superseded);
            match (earlier.map(|at| edits.remove(at)), edit) {
                (Some(Edit::Set { key, replaces: Some(line), .. }), Edit::Remove { .. })
                    if self.is_dropped(&line) =>
                {
                    edits.push(Entry::new(key, "", line).removal());
                }
                (Some(Edit::Set { key, replaces, option, .. }), Edit::Set { value, .. }) => {
                    edits.push(Edit::Set { key, value, replaces, option });
                }
                (_, Edit::Set { key, value, replaces: Some(Origin::CommandLine), .. }) => {
                    let typed = Entry::new(&key, "", Origin::CommandLine);
                    edits.push(self.setting_beside(&typed, &key, value));
                }
                (_, Edit::Set { key, value, .. }) => edits.push(self.setting(&key, value)),
                (_, Edit::Remove { key, .. }) if self.by_name(&key).is_some() => {
                    edits.push(self.removal(&key));
                }
                (_, Edit::Remove { .. }) => {}
            }
        }
        edits
    }

    /// Whether `origin` is a line that gives no setting.
    fn is_dropped(&self, origin: &Origin) -> bool {
        origin.is_in_file() && self.entries.iter().all(|entry| entry.origin != *origin)
    }
}
