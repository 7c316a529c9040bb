//! One setting, and its value read as each of Flink's types.

use std::{borrow::Cow, sync::Arc};

use serde::Serialize;

use super::{Format, standard::flow_list};
use crate::{
    base::{secret, units},
    flink::catalogue,
    report::{Block, Code, Diagnostic, Edit, Origin, Place, Result},
};

pub(super) const A_SIZE: &str =
    "a whole number with one of the units b, k, m, g or t, below 8388608t";

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Text(String),
    List(Vec<String>),
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Entry {
    pub key: String,
    #[serde(skip)]
    pub value: Value,
    pub origin: Origin,
    /// Only for a setting of `config.yaml`, and for JVM options that take several lines.
    #[serde(skip)]
    pub block: Option<Arc<Block>>,
    /// Only for a setting of a line for YARN, which has other options than `-D`.
    #[serde(skip)]
    pub typed: Option<Typed>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Typed {
    /// Such as `-ytm` or `-yD`.
    pub option: Arc<str>,
    /// The option with its value, as it may be shown.
    pub shown: String,
    /// Whether it was typed under another key, so that this one is not there to be deleted.
    pub is_renamed: bool,
}

impl From<&Entry> for Place {
    fn from(entry: &Entry) -> Place {
        let value = secret::mask_value(&entry.key, &entry.text());
        let text = match (&entry.typed, &entry.origin) {
            (Some(typed), _) => typed.shown.clone(),
            (_, Origin::CommandLine) => format!("-D {}={value}", entry.key),
            (_, Origin::Variable(name)) => format!("{name}={value}"),
            _ => format!("{}: {value}", entry.key),
        };
        Place { origin: entry.origin.clone(), text }
    }
}

/// `text` without one pair of quotes around all of it.
pub fn unquote(text: &str) -> &str {
    let inside = |quote| text.strip_prefix(quote)?.strip_suffix(quote);
    inside('"').or_else(|| inside('\'')).unwrap_or(text)
}

impl Entry {
    pub fn new(key: impl Into<String>, text: impl Into<String>, origin: Origin) -> Entry {
        Entry::with_value(key, Value::Text(text.into()), origin)
    }

    pub fn with_value(key: impl Into<String>, value: Value, origin: Origin) -> Entry {
        Entry { key: key.into(), value, origin, block: None, typed: None }
    }

    pub fn text(&self) -> Cow<'_, str> {
        match &self.value {
            Value::Text(text) => text.into(),
            Value::List(items) => format!("[{}]", items.join(", ")).into(),
        }
    }

    pub fn holds_secret(&self) -> bool {
        secret::is_in_setting(&self.key, &self.text())
    }

    /// Whether it is one of Flink's own keys with a plain value, such as a number or a path. Of
    /// any other setting, nobody can tell that it holds no secret.
    pub fn is_known_harmless(&self) -> bool {
        let is_plain = |c: char| c.is_alphanumeric() || " .-_:/,;".contains(c);
        // A map or a list of arguments may hold anything.
        let open_ended =
            ["labels", "annotations", "selector", "parameters", "variables.additional", "args"];
        (catalogue::is_defined(&self.key) || self.key.starts_with("launcher."))
            && !open_ended.iter().any(|ending| self.key.ends_with(ending))
            && self.text().chars().all(is_plain)
            && !self.holds_secret()
    }

    /// Its place with only the key shown, for a value that may hold anything.
    pub fn key_place(&self) -> Place {
        Place { origin: self.origin.clone(), text: format!("{} …", self.key) }
    }

    /// This setting of a command line under another key. It is still shown as it was typed.
    pub fn renamed(&self, key: &str, value: impl Into<String>) -> Entry {
        let option = self.typed.as_ref().map_or("-D".into(), |typed| typed.option.clone());
        let typed = Some(Typed { option, shown: Place::from(self).text, is_renamed: true });
        Entry { typed, ..Entry::new(key, value, Origin::CommandLine) }
    }

    pub fn set_to(&self, value: impl Into<String>) -> Edit {
        Edit::Set {
            key: self.key.clone(),
            value: value.into(),
            replaces: Some(self.origin.clone()),
            option: self.typed.as_ref().map(|typed| typed.option.clone()),
        }
    }

    pub fn removal(&self) -> Edit {
        Entry::removal_of(&self.key, &[self])
    }

    pub fn removal_of(key: &str, entries: &[&Entry]) -> Edit {
        Edit::Remove {
            key: key.into(),
            origins: entries.iter().map(|entry| entry.origin.clone()).collect(),
            blocks: entries.iter().filter_map(|entry| entry.block.clone()).collect(),
        }
    }

    /// The error for a value that is not `expected`. Its fix is `meant`, if that is known.
    pub fn unreadable(&self, expected: &str, meant: Option<String>) -> Diagnostic {
        let mut error =
            Diagnostic::config(Code::BadValue, format!("{} must be {expected}", self.key));
        error = error.at(self);
        if unquote(&self.text()) != self.text() {
            error = error.note("Flink takes these quotes as part of the value");
        }
        match meant {
            // Tidying can garble a secret until it no longer looks like one.
            _ if self.holds_secret() => {
                error.help("correct the value by hand, as it holds a secret")
            }
            Some(value) => error.fix(vec![self.set_to(value)], "").sure(),
            None => error.help("correct the value, or delete the setting to take Flink's default"),
        }
    }

    /// The same for a setting that a launch reads, whose fix may also be to drop the line.
    pub fn invalid(&self, expected: &str, meant: Option<String>) -> Diagnostic {
        let is_dropped = meant.is_none() && !self.holds_secret();
        let error = self.unreadable(expected, meant);
        if is_dropped {
            Diagnostic { help: None, ..error }.fix(vec![self.removal()], "")
        } else {
            error
        }
    }

    /// The value without the quotes and odd spaces that keep Flink from reading it.
    fn tidied(&self) -> String {
        unquote(self.text().trim()).split_whitespace().collect()
    }

    pub fn size(&self) -> Result<u64> {
        units::parse_size(&self.text()).ok_or_else(|| {
            let tidied = self.tidied();
            let fraction_key = self.key.strip_suffix(".managed.size");
            match (fraction_key, tidied.parse::<f64>()) {
                (Some(prefix), Ok(0.0..1.0)) => {
                    let set = Edit::new_line(format!("{prefix}.managed.fraction"), tidied);
                    self.invalid(A_SIZE, None).fix(vec![self.removal(), set], "").sure()
                }
                _ => {
                    let meant = units::parse_size_leniently(&tidied);
                    self.invalid(A_SIZE, meant.map(units::config_size))
                }
            }
        })
    }

    /// A fraction as Flink holds it: a 32-bit float, widened.
    pub fn fraction(&self, format: Format) -> Result<f64> {
        // A number in config.yaml is a double first, and one too small for a float is refused.
        let is_double = format == Format::Standard && matches!(self.origin, Origin::Line { .. });
        let underflows = |text: &str| {
            let smallest = f64::from(f32::from_bits(1));
            is_double && text.parse::<f64>().is_ok_and(|f| f != 0.0 && f.abs() < smallest)
        };
        let read = |text: &str| {
            units::parse_decimal::<f32>(text)
                .filter(|f| (0.0..1.0).contains(f) && !underflows(text))
        };
        read(&self.text()).ok_or_else(|| {
            let tidied = self.tidied().replace(',', ".");
            let meant = match tidied.strip_suffix('%').map(str::parse::<f64>) {
                Some(Ok(percent)) => (percent / 100.0).to_string(),
                _ => tidied,
            };
            self.invalid("a fraction, at least 0 and below 1", read(&meant).map(|_| meant))
        })
    }

    /// Reads the value with `read`. If only a tidied value would pass, that is the fix.
    pub fn read<T>(&self, expected: &str, read: impl Fn(&str) -> Option<T>) -> Result<T> {
        read(&self.text()).ok_or_else(|| {
            let tidied = self.tidied();
            let whole = tidied.trim_end_matches('0').strip_suffix('.');
            let meant = [Some(&*tidied), whole].into_iter().flatten().find(|t| read(t).is_some());
            self.invalid(expected, meant.map(String::from))
        })
    }

    pub fn integer(&self) -> Result<i32> {
        self.read("a whole number", |text| text.parse().ok())
    }

    pub fn boolean(&self) -> Result<bool> {
        self.read("true or false", |text| text.to_ascii_lowercase().parse().ok())
    }

    /// A YAML list, or Flink's older `a;b`. Nothing, where Flink would refuse the quoting.
    pub fn list(&self) -> Vec<String> {
        self.checked_list(Format::Legacy).unwrap_or_default()
    }

    /// Beside a `config.yaml`, Flink also reads the text `[a, b]` as a list.
    pub fn checked_list(&self, format: Format) -> Result<Vec<String>> {
        let Value::List(items) = &self.value else {
            let as_yaml = |text: &str| (format == Format::Standard).then(|| flow_list(text))?;
            return self.read("a list such as a;b, with quotes only around whole items", |text| {
                as_yaml(text).or_else(|| split_quoted(text, ';'))
            });
        };
        Ok(items.clone())
    }
}

/// An item in quotes may hold the separator, and its own quote if that is doubled.
pub(super) fn split_quoted(mut rest: &str, separator: char) -> Option<Vec<String>> {
    let mut items = Vec::new();
    loop {
        rest = rest.trim_start_matches(|c: char| c == separator || c.is_whitespace());
        let Some(first) = rest.chars().next() else { return Some(items) };
        let mut item = String::new();
        if first == '"' || first == '\'' {
            while let Some(opened) = rest.strip_prefix(first) {
                let (part, after) = opened.split_once(first)?;
                item.push_str(part);
                item.extend(after.starts_with(first).then_some(first));
                rest = after;
            }
            if !rest.trim_start().starts_with(separator) && !rest.trim().is_empty() {
                return None;
            }
        } else {
            let (part, after) = rest.split_once(separator).unwrap_or((rest, ""));
            (item, rest) = (units::trim(part).into(), after);
        }
        items.push(item);
    }
}
