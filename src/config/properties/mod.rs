//! `FLINK_PROPERTIES`: settings as people type them into a Compose file or a pod's environment.
//!
//! It looks like YAML but has always been read line by line, so real values have uneven
//! indentation, repeated keys and `key=value`. Both readings are taken where they cannot clash.

pub(super) mod names;
mod options;
mod value;
mod variables;

use std::sync::Arc;

pub use options::keep_hidden_options;
pub use variables::expand_set_variables;

use super::{Entry, MAX_DEPTH, MAX_FILE_BYTES, MAX_VALUES, keys, unquote};
use crate::{
    diagnostic::{Diagnostic, Origin, Place, Result},
    facts::Environment,
};

pub const VARIABLE: &str = "FLINK_PROPERTIES";
const MAX_KEY_BYTES: usize = 1000;

#[derive(Debug, Default)]
pub struct Properties {
    /// In order; of two with one key the later wins.
    pub entries: Vec<Entry>,
    pub warnings: Vec<Diagnostic>,
}

#[derive(Clone, Copy)]
struct Line<'a> {
    number: usize,
    indent: usize,
    /// Without the blanks around it.
    text: &'a str,
}

impl<'a> Line<'a> {
    fn is_blank(&self) -> bool {
        self.text.is_empty() || self.text.starts_with('#') || self.text == "---"
    }

    fn is_list_item(&self) -> bool {
        self.text.starts_with("- ")
    }

    /// The key and the value of `key: value`, `key:value` or `key=value`.
    fn setting(&self) -> Option<(&'a str, &'a str)> {
        let (key, value) = self.text.split_once([':', '=', '：'])?;
        let key = unquote(key.trim_end());
        let in_key = |c: char| c.is_alphanumeric() || "._-/$@+*".contains(c);
        (!key.is_empty() && !key.starts_with('-') && key.chars().all(in_key))
            .then_some((key, value.trim_start()))
    }

    /// Whether YAML too would see a key here. To YAML, `a:b` and `a=b` are plain text.
    fn has_yaml_key(&self) -> bool {
        self.setting().is_some_and(|(_, value)| {
            let head = &self.text[..self.text.len() - value.len()];
            head.trim_end().ends_with([':', '：']) && (value.is_empty() || !head.ends_with(':'))
        })
    }

    /// Whether it starts a setting even where it is indented as if to continue one.
    fn has_whole_key(&self) -> bool {
        let undotted = ["high-availability", keys::EXTERNAL_RESOURCES.name];
        self.setting().is_some_and(|(key, _)| key.contains('.') || undotted.contains(&key))
    }

    fn origin(&self) -> Origin {
        Origin::Line { file: Arc::from(VARIABLE), line: self.number }
    }

    /// Only a key is shown: a line that was not understood may hold anything.
    fn place(&self, key: Option<&str>) -> Place {
        Place { origin: self.origin(), text: key.map_or(String::new(), |key| format!("{key} …")) }
    }

    fn unclear(&self, above: &str) -> Diagnostic {
        let help = "write a setting as `whole.key: value`, indented like the key above; \
                    put a value on the line of its key, in quotes";
        self.error(None, &format!("may be a setting, or part of the value of {above}"), help)
    }

    fn error(&self, key: Option<&str>, problem: &str, help: impl Into<String>) -> Diagnostic {
        let message = format!("line {} of {VARIABLE} {problem}", self.number);
        Diagnostic::config("bad-properties", message).at(self.place(key)).help(help)
    }
}

/// Reads the variable's text. `env` supplies the `$NAME`s in it.
pub fn parse(text: &str, env: &Environment) -> Result<Properties> {
    if text.len() as u64 > MAX_FILE_BYTES || text.lines().count() > MAX_VALUES {
        return Err(super::too_large(VARIABLE, "is too long".into()));
    }
    let lines = lines(text);
    let mut rest = &lines[..];
    let mut properties = Properties::default();
    let mut parents: Vec<(usize, &str)> = Vec::new();
    let mut room = MAX_FILE_BYTES as usize;
    while let Some((line, after)) = rest.split_first() {
        rest = after;
        if line.is_blank() {
            continue;
        }
        let (name, first) = line.setting().ok_or_else(|| {
            line.error(None, "is not a setting", "write it as `key: value`, or start it with `#`")
        })?;
        parents.retain(|(indent, _)| *indent < line.indent);
        let parent = parents.iter().map(|(_, name)| *name).collect::<Vec<_>>().join(".");
        let key = if parents.is_empty() { name.into() } else { format!("{parent}.{name}") };
        check_key(line, &key, parents.len())?;
        if !parents.is_empty() {
            check_nesting(line, &parent, name)?;
        }
        let (value, continued) = value::read(line, &key, first, rest)?;
        rest = &rest[continued..];
        let next = rest.iter().find(|line| !line.is_blank());
        // A secret that slipped onto a line of its own must not be shown as a key.
        let is_stray = |next: &&Line| match next.setting() {
            Some((name, "" | "=")) if next.has_yaml_key() && next.indent <= line.indent => {
                name.contains(char::is_uppercase) && !names::is_flink_key(name)
            }
            Some((name, "" | "=")) => {
                !names::is_flink_key(name) && !names::belongs_under(&key, name)
            }
            _ => false,
        };
        if let Some(stray) = next.filter(is_stray).filter(|_| names::ends_in_secret(&key)) {
            return Err(stray.unclear(&key));
        }
        match value {
            Some(value) => {
                let mut entry = Entry { key, value, origin: line.origin(), block: None };
                variables::expand(&mut entry, line, env, &mut room, &mut properties.warnings)?;
                properties.entries.push(entry);
            }
            None if next.is_some_and(|next| next.indent > line.indent) => {
                parents.push((line.indent, name));
            }
            None => properties.warnings.push(
                Diagnostic::warning(
                    "no-value",
                    format!("{key} has no value, and is left as it was"),
                )
                .at(line.place(Some(&key)))
                .help(format!("for an empty value, write {key}: ''")),
            ),
        }
    }
    Ok(properties)
}

/// The lines, less what the file around the variable left in it: quotes, or YAML's `|`.
fn lines(text: &str) -> Vec<Line<'_>> {
    let text = text.trim_start_matches('\u{feff}');
    let inside = unquote(text.trim_end());
    let is_wrapped = inside.len() < text.trim_end().len() && !inside.contains(&text[..1]);
    let lines = if is_wrapped { inside } else { text }.lines().flat_map(|line| line.split('\r'));
    let lines = lines.zip(1..).map(|(line, number)| {
        let indent = line.chars().take_while(|c| c.is_whitespace()).count();
        Line { number, indent, text: line.trim() }
    });
    lines.filter(|line| line.number > 1 || !matches!(line.text, "|" | "|-")).collect()
}

fn check_nesting(line: &Line, parent: &str, name: &str) -> Result<()> {
    if names::is_misplaced(parent, name) {
        let help = "give the key above a value or remove it, and indent this line like it";
        return Err(line.error(None, &format!("nests a whole key under {parent}"), help));
    }
    // This may be the secret itself, and messages show keys.
    if names::ends_in_secret(parent) && !names::belongs_under(parent, name) {
        return Err(line.unclear(parent));
    }
    Ok(())
}

fn check_key(line: &Line, key: &str, depth: usize) -> Result<()> {
    if depth >= MAX_DEPTH || key.len() > MAX_KEY_BYTES {
        return Err(line.error(None, "has too long a key", "check the indentation above it"));
    }
    if key.contains('_')
        && key.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_')
    {
        let help = format!("make {key} a variable of its own, beside {VARIABLE}");
        return Err(line.error(Some(key), "sets an environment variable, not a Flink key", help));
    }
    Ok(())
}
