//! `FLINK_PROPERTIES`: settings as people type them into a Compose file or a pod's environment.
//!
//! It looks like YAML but has always been read line by line, so real values have uneven
//! indentation, repeated keys and `key=value`. `docs/containers.md` states the whole grammar. It
//! goes by the shape of the text alone, and refuses what could be read in two ways.

mod line;
mod value;
mod variables;

use line::{Form, Line};
use variables::Expander;
pub use variables::expand_set_variables;

use super::{Config, Entry, MAX_DEPTH, MAX_FILE_BYTES, MAX_VALUES, Value};
use crate::{
    base::{Environment, secret, shell::words::without_outer_quotes},
    flink::{Feature, Release, keys},
    report::{Code, Diagnostic, PROPERTIES_VARIABLE, Place, Result, Severity},
};

const MAX_KEY_BYTES: usize = 1000;
const MAX_SHOWN_LINES: usize = 10;

#[derive(Debug, Default)]
pub struct Properties {
    /// In order; of two with one key the later wins.
    pub entries: Vec<Entry>,
    pub warnings: Vec<Diagnostic>,
    /// The settings that are not written as `whole.key: value`.
    forms: Vec<(Form, Place)>,
}

impl Properties {
    /// Tells of settings that had no effect in the official image, and so may be a surprise here.
    pub fn newly_read(&self, release: Release) -> Vec<Diagnostic> {
        let ignores_colon = release.has(Feature::ImageAppendsProperties);
        let finding = |severity, is_meant: &dyn Fn(Form) -> bool| {
            let found = Vec::from_iter(self.forms.iter().filter(|(form, _)| is_meant(*form)));
            let message = match found.len() {
                0 => return None,
                1 => format!("a line of {PROPERTIES_VARIABLE} takes effect here"),
                count => format!("{count} lines of {PROPERTIES_VARIABLE} take effect here"),
            };
            let places = found.iter().take(MAX_SHOWN_LINES).map(|(_, place)| place.clone());
            let finding =
                Diagnostic::warning(Code::NewlyRead, message + ", but not in the official image");
            let help = "write `whole.key: value` if you mean it, and otherwise remove it";
            Some(finding.severity(severity).at_all(places).help(help))
        };
        let is_slip = |form| form == Form::OtherSign || form == Form::BareColon && ignores_colon;
        let nested = finding(Severity::Note, &|form| form == Form::Nested);
        finding(Severity::Warning, &is_slip).into_iter().chain(nested).collect()
    }
}

/// Reads the variable's text. `env` supplies the `$NAME`s in it, and JVM options may also use
/// those that `is_set_at_launch`.
pub fn parse(
    text: &str,
    env: &Environment,
    is_set_at_launch: fn(&str) -> bool,
) -> Result<Properties> {
    if text.len() as u64 > MAX_FILE_BYTES || text.lines().count() > MAX_VALUES {
        return Err(super::too_large(PROPERTIES_VARIABLE, "is too long".into()));
    }
    let lines = line::split(text);
    let mut rest = &lines[..];
    let mut expander = Expander::new(env, is_set_at_launch);
    let mut properties = Properties::default();
    // The keys that are open, each with its indentation.
    let mut parents: Vec<(usize, String)> = Vec::new();
    let mut previous_key = String::new();
    while let Some((line, after)) = rest.split_first() {
        rest = after;
        if line.is_blank() {
            continue;
        }
        let (name, first) = line.setting().ok_or_else(|| {
            line.error(None, "is not a setting", "write it as `key: value`, or start it with `#`")
        })?;
        parents.retain(|(indent, _)| *indent < line.indent);
        let key = whole_key(line, &parents, name)?;
        let (value, continued) = value::read(line, &key, first, rest)?;
        rest = &rest[continued..];
        let next = rest.iter().find(|line| !line.is_blank());
        let has_children = value.is_none() && next.is_some_and(|next| next.indent > line.indent);
        // A secret that slipped onto a line of its own may end in `:` or `=`, and keys are shown.
        let is_bare = !has_children && (value.is_none() || first == "=");
        if is_bare && !name.contains('.') && secret::is_sensitive(&previous_key) {
            return Err(line.unclear(&previous_key));
        }
        match value {
            Some(value) => {
                let mut entry = Entry::with_value(&key, value, line.origin());
                properties.warnings.extend(expander.expand(&mut entry, line)?);
                properties.entries.push(entry);
                let form = if parents.is_empty() { line.odd_form() } else { Some(Form::Nested) };
                properties.forms.extend(form.map(|form| (form, line.place(Some(&key)))));
            }
            None if has_children => parents.push((line.indent, key.clone())),
            None => properties.warnings.push(no_value(line, &key)),
        }
        previous_key = key;
    }
    Ok(properties)
}

fn whole_key(line: &Line, parents: &[(usize, String)], name: &str) -> Result<String> {
    let key = match parents.last() {
        None => name.into(),
        Some((_, parent)) if name.contains('.') && first_word(name) == first_word(parent) => {
            let help = "give the key above a value or remove it, and indent this line like it";
            return Err(line.error(None, &format!("nests a whole key under {parent}"), help));
        }
        Some((_, parent)) => format!("{parent}.{name}"),
    };
    if parents.len() >= MAX_DEPTH || key.len() > MAX_KEY_BYTES {
        return Err(line.error(None, "has too long a key", "check the indentation above it"));
    }
    let is_in_variable_name = |c: char| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_';
    if key.contains('_') && key.chars().all(is_in_variable_name) {
        let help = format!("make {key} a variable of its own, beside {PROPERTIES_VARIABLE}");
        return Err(line.error(Some(&key), "sets an environment variable, not a Flink key", help));
    }
    Ok(key)
}

fn first_word(key: &str) -> &str {
    key.split('.').next().unwrap_or(key)
}

fn no_value(line: &Line, key: &str) -> Diagnostic {
    Diagnostic::warning(Code::NoValue, format!("{key} has no value, and is left as it was"))
        .at(line.place(Some(key)))
        .help(format!("for an empty value, write {key}: ''"))
}

/// Moves the options of `env.java.opts` to the end of the key that would hide them.
pub fn keep_hidden_options(entries: &mut Vec<Entry>, config: &Config) {
    let Some((newer, old)) = config.hidden_options(entries) else { return };
    let items = |entry: &Entry| match &entry.value {
        Value::Text(text) => {
            vec![String::from_utf8_lossy(without_outer_quotes(text.trim().as_bytes())).into()]
        }
        Value::List(items) => items.clone(),
    };
    let both = [items(&newer), items(&old)].concat();
    let value = match (&newer.value, &old.value) {
        // A comment lasts to the end of its line.
        (Value::Text(first), Value::Text(_)) if first.contains('#') => Value::Text(both.join("\n")),
        (Value::Text(_), Value::Text(_)) => Value::Text(both.join(" ").trim().into()),
        _ => Value::List(both),
    };
    entries.retain(|entry| entry.key != keys::OPTS.name);
    entries.push(Entry { key: newer.key, value, ..old });
}
