//! The settings in effect as a file from which Flink reads the same values.

use std::fmt::Write;

use super::{Config, Entry, Format, Value};
use crate::{
    base::units,
    flink::keys,
    report::{Code, Diagnostic, Result},
};

impl Config {
    pub fn to_file_text(&self) -> Result<String> {
        let mut text = String::from("# Merged by flink-launcher, and replaced at each start.\n");
        for entry in self.effective() {
            let (key, value) = match self.format {
                Format::Standard => (standard_key(&entry.key), standard_value(&entry.value)),
                Format::Legacy => (entry.key.clone(), legacy_value(entry)?),
            };
            // In flink-conf.yaml a key without a value is the same as no key.
            if !value.is_empty() {
                text.extend([&key, ": ", &value, "\n"]);
            }
        }
        Ok(text)
    }
}

/// Nested keys add up, and YAML wants a mark before a key of over 1,024 characters.
fn standard_key(key: &str) -> String {
    match scalar(key) {
        long if long.len() > 1000 => format!("? {long}\n"),
        key => key,
    }
}

pub(super) fn standard_value(value: &Value) -> String {
    // A map or list inside a list is held as JSON.
    let item = |item: &String| match serde_json::from_str(item) {
        Ok(nested @ (serde_json::Value::Object(_) | serde_json::Value::Array(_)))
            if serde_json::to_string(&nested).is_ok_and(|json| json == *item) =>
        {
            flow(&nested).unwrap_or_else(|| scalar(item))
        }
        _ => scalar(item),
    };
    match value {
        Value::Text(text) => scalar(text),
        Value::List(items) => {
            format!("[{}]", items.iter().map(item).collect::<Vec<_>>().join(", "))
        }
    }
}

/// None for text that only looks like ours: a nested value holds its numbers as strings.
fn flow(value: &serde_json::Value) -> Option<String> {
    let field = |(key, value): (&String, _)| {
        Some(format!("{}: {}", standard_key(key).replace('\n', " "), flow(value)?))
    };
    let joined = |parts: Option<Vec<String>>| parts.map(|parts| parts.join(", "));
    match value {
        serde_json::Value::Object(fields) => {
            Some(format!("{{{}}}", joined(fields.iter().map(field).collect())?))
        }
        serde_json::Value::Array(items) => {
            Some(format!("[{}]", joined(items.iter().map(flow).collect())?))
        }
        serde_json::Value::String(text) => Some(scalar(text)),
        other => other.is_null().then(|| "null".into()),
    }
}

/// Keys and paths stay plain, since the stock scripts look for `env.java.home` with `sed`.
pub(super) fn scalar(text: &str) -> String {
    let is_plain = text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '/')
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "./-_".contains(c))
        && !["true", "false", "null"].iter().any(|word| text.eq_ignore_ascii_case(word));
    if is_plain {
        return text.into();
    }
    format!("\"{}\"", escape_unprintable(&text.replace('\\', "\\\\").replace('"', "\\\"")))
}

fn escape_unprintable(text: &str) -> String {
    text.chars().fold(String::with_capacity(text.len()), |mut out, c| {
        let _ = match u32::from(c) {
            0x20..0x7f => out.write_char(c),
            code @ ..0x10000 => write!(out, "\\u{code:04x}"),
            code => write!(out, "\\U{code:08x}"),
        };
        out
    })
}

/// An item of Flink's `a;b` lists.
pub fn list_item(item: &str) -> String {
    if item.contains([';', '\'', '"']) {
        format!("'{}'", item.replace('\'', "''"))
    } else {
        item.into()
    }
}

fn legacy_value(entry: &Entry) -> Result<String> {
    let holds_options = keys::holds_jvm_options(&entry.key);
    let text = match &entry.value {
        Value::Text(text) if holds_options => text.replace(['\n', '\r'], " "),
        Value::Text(text) => text.clone(),
        Value::List(items) if holds_options => items.join(" "),
        Value::List(items) => {
            items.iter().map(|item| list_item(item)).collect::<Vec<_>>().join(";")
        }
    };
    let cause = match text.chars().find(|c| "#\n\r".contains(*c)) {
        None if holds_options || units::trim(&text) == text => return Ok(text),
        None => "first or last blank",
        Some('#') => "`#`",
        Some(_) => "line break",
    };
    Err(Diagnostic::config(
        Code::UnwritableValue,
        format!("Flink would cut {} at its {cause}", entry.key),
    )
    .at(entry)
    .note("flink-conf.yaml has no way to quote it")
    .help("choose a value without it, or use config.yaml, which Flink reads from 1.19"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::flink::Release;

    #[test]
    fn a_value_that_flink_would_trim_is_refused() {
        let mut config = Config::empty(Release::NEWEST, Format::Legacy);
        config.push(Entry::new("a.b", "c ", crate::report::Origin::CommandLine));
        assert_eq!(config.to_file_text().unwrap_err().code, Code::UnwritableValue);
    }

    #[test]
    fn a_long_key_in_a_list_and_text_like_a_list_are_read_back() {
        let read = |text: &str| {
            Config::parse(Release::NEWEST, Format::Standard, "file", text.as_bytes()).unwrap()
        };
        let config = read(&format!("a:\n- '[5]'\n- b{}: c", "\"".repeat(600)));
        assert_eq!(
            read(&config.to_file_text().unwrap()).entries()[0].value,
            config.entries()[0].value
        );
    }

    #[test]
    fn a_key_that_nesting_made_very_long_is_read_back() {
        let read =
            |text: &str| Config::parse(Release::NEWEST, Format::Standard, "file", text.as_bytes());
        let part = "k".repeat(600);
        let written = read(&format!("{part}:\n  {part}: value")).unwrap().to_file_text().unwrap();
        assert_eq!(
            read(&written).unwrap().by_name(&format!("{part}.{part}")).unwrap().text(),
            "value"
        );
    }
}
