//! Flink takes a byte order mark for a part of the first key.

use super::{Config, Entry};
use crate::{
    flink::{Mode, keys},
    report::{Code, Diagnostic},
};

impl Config {
    /// The setting on that line, if it is to reach Flink as an argument, where every user sees it.
    pub fn passed_behind_bom(&self, mode: Mode) -> Option<&Entry> {
        self.needed_behind_bom(mode).filter(|entry| entry.is_known_harmless())
    }

    /// A warning where the setting has to stay in the file.
    pub fn missed_behind_bom(&self, mode: Mode) -> Option<Diagnostic> {
        let entry = self.needed_behind_bom(mode).filter(|entry| !entry.is_known_harmless())?;
        let warning = Diagnostic::warning(Code::DroppedLine, "Flink ignores this line")
            .at(entry.key_place())
            .note("the file starts with a byte order mark, which Flink takes for a part of the key")
            .note("the value may hold a secret, so it is not passed as an argument")
            .help("save the file without the mark, or add an empty line at its top");
        Some(warning)
    }

    fn needed_behind_bom(&self, mode: Mode) -> Option<&Entry> {
        let entry = self.behind_bom.as_ref()?;
        let is_in_effect = self.by_name(&entry.key) == Some(entry);
        // On YARN it is Flink that builds the JVM's command.
        let is_applied_by_us = mode != Mode::Yarn
            && (keys::is_for_launcher(&entry.key) || keys::bears_on_launch(&entry.key));
        (is_in_effect && !is_applied_by_us).then_some(entry)
    }
}
