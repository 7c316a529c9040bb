//! Lines that look like settings, but that Flink passes over.

use super::{Config, Entry, keys};
use crate::{
    diagnostic::{Diagnostic, Origin, Place, Result},
    role::Role,
    secret,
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
    let after_blank = || rest.strip_prefix(char::is_whitespace).filter(|_| key.contains('.'));
    let value = after_separator.or_else(after_blank)?.trim();
    // A secret in Base64, on a line of its own, ends in `==`.
    let has_value = !value.is_empty() && value != "=";
    (key.starts_with(|c: char| c.is_ascii_alphabetic()) && has_value).then_some((key, value))
}

impl Dropped {
    /// Only the key is shown: a line that was not understood may hold anything.
    fn place(&self) -> Place {
        let text = self.meant.as_ref().map_or(String::new(), |entry| format!("{} …", entry.key));
        Place { origin: self.origin.clone(), text }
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
    /// An error if a dropped line bears on any launch, and otherwise one warning for them all.
    pub fn check_dropped_lines(&self) -> Result<Option<Diagnostic>> {
        self.refuse_dropped(keys::bears_on_launch)
    }

    /// As above, for one launch. A client is never refused: it is how one reaches a running cluster.
    pub fn check_dropped_lines_for(&self, role: Role) -> Result<Option<Diagnostic>> {
        self.refuse_dropped(|key| !role.is_client() && keys::bears_on_launch_of(key, role))
    }

    fn refuse_dropped(&self, matters: impl Fn(&str) -> bool) -> Result<Option<Diagnostic>> {
        for line in &self.dropped {
            if let Some(meant) = line.meant.as_ref().filter(|entry| matters(&entry.key)) {
                let message = format!("Flink would not see this setting of {}", meant.key);
                return Err(line.describe(Diagnostic::config("dropped-line", message)));
            }
        }
        Ok(self.dropped.split_first().map(|(first, others)| {
            let message = match others.len() {
                0 => "Flink ignores this line".into(),
                count => format!("Flink ignores {} lines of the configuration", count + 1),
            };
            let warning = first.describe(Diagnostic::warning("dropped-line", message));
            others
                .iter()
                .take(MAX_SHOWN - 1)
                .fold(warning, |warning, line| warning.at(line.place()))
        }))
    }
}
