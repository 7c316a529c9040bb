//! Lines that look like settings, but that Flink passes over.

use super::{Config, Entry};
use crate::{
    base::secret,
    flink::{Role, catalogue, keys},
    report::{Code, Diagnostic, Edit, Origin, Place, Result},
};

const MAX_SHOWN: usize = 5;

#[derive(Clone, Debug)]
pub struct Dropped {
    pub origin: Origin,
    pub reason: &'static str,
    /// The setting its author meant, where that can be told.
    pub meant: Option<Entry>,
}

pub const ODD_SPACE: &str = "a no-break space or the like, as web pages have, is no blank to Flink";

pub fn has_odd_space(text: &str) -> bool {
    !text.is_ascii() && text.contains(|c: char| c.is_whitespace() && !c.is_ascii())
}

/// Splits `key:value`, `key=value`, `key<TAB>value` and their kin.
pub fn split_loosely(line: &str) -> Option<(&str, &str)> {
    let end = line.find(|c: char| !c.is_ascii_alphanumeric() && !".-_".contains(c))?;
    let (key, rest) = line.split_at(end);
    let after_separator = rest.trim_start().strip_prefix([':', '=', '：']);
    let value = match after_separator {
        None if key.contains('.') => rest.strip_prefix(char::is_whitespace)?.trim(),
        value => value?.trim(),
    };
    // A secret in Base64, on a line of its own, ends in `==`.
    let has_value = !value.is_empty() && value != "=";
    (key.starts_with(|c: char| c.is_ascii_alphabetic()) && has_value).then_some((key, value))
}

impl Dropped {
    /// Only the key is shown: a line that was not understood may hold anything.
    fn place(&self) -> Place {
        self.meant.as_ref().map_or(self.origin.clone().into(), Entry::key_place)
    }

    fn describe(&self, diagnostic: Diagnostic) -> Diagnostic {
        let diagnostic = diagnostic.at(self.place()).note(self.reason);
        match &self.meant {
            Some(meant) if secret::is_in_setting(&meant.key, &meant.text()) => diagnostic
                .help("write the whole key, a colon and one space before the value, on one line"),
            Some(meant) => diagnostic.fix(vec![meant.set_to(meant.text())], ""),
            None => diagnostic.help("write it as `key: value`, or start it with `#`"),
        }
    }
}

impl Config {
    /// They go together: a line that is mended can change what the next is nested under.
    pub fn mends_of_dropped(&self) -> Vec<Edit> {
        let meant = self.dropped.iter().filter_map(|line| line.meant.as_ref());
        // Prose in a file looks much like `key value`.
        let is_flinks =
            |entry: &Entry| entry.key.contains('.') || catalogue::is_defined(&entry.key);
        let is_sure = |entry: &Entry| is_flinks(entry) && self.by_name(&entry.key).is_none();
        if !meant.clone().all(is_sure) {
            return Vec::new();
        }
        meant.map(|entry| entry.set_to(entry.text())).collect()
    }

    /// An error if a dropped line bears on the launch of one of `roles`, and otherwise one warning
    /// for them all. A client is never refused: it is how one reaches a running cluster.
    pub fn check_dropped_lines(&self, roles: &[Role]) -> Result<Option<Diagnostic>> {
        let matters = |entry: &&Entry| {
            roles
                .iter()
                .any(|role| !role.is_client() && keys::bears_on_launch_of(&entry.key, *role))
        };
        let mut lost = self.dropped.iter().filter_map(|line| Some((line, line.meant.as_ref()?)));
        if let Some((first, meant)) = lost.find(|(_, meant)| matters(meant)) {
            let message = format!("Flink would not see this setting of {}", meant.key);
            let error = first.describe(Diagnostic::config(Code::DroppedLine, message));
            let others: Vec<_> = lost.map(|(_, meant)| meant).filter(matters).collect();
            if others.is_empty() {
                return Err(error);
            }
            let edits = [meant].into_iter().chain(others.clone()).map(|e| e.set_to(e.text()));
            let places = others.into_iter().take(MAX_SHOWN - 1).map(Entry::key_place);
            return Err(error.at_all(places).fix(edits.collect(), ""));
        }
        let Some((first, others)) = self.dropped.split_first() else { return Ok(None) };
        let message = match others.len() {
            0 => "Flink ignores this line".into(),
            count => format!("Flink ignores {} lines of the configuration", count + 1),
        };
        let warning = first.describe(Diagnostic::warning(Code::DroppedLine, message));
        Ok(Some(warning.at_all(others.iter().take(MAX_SHOWN - 1).map(Dropped::place))))
    }
}
