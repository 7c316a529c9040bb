//! `flink-conf.yaml`: Flink cuts each line at `#`, splits it at the first `": "`, and drops the rest.

use std::{iter::Peekable, sync::Arc};

use super::{
    Config, Dropped, Entry, MAX_DEPTH, MAX_VALUES, Value,
    dropped::{ODD_SPACE, has_odd_space},
    split_loosely, unquote,
};
use crate::{
    base::{secret, units::trim},
    flink::{catalogue, keys},
    report::{Block, Origin, Place, Result},
};

const NO_SEPARATOR: &str = "in flink-conf.yaml a colon and a space must follow the key";

/// A line with something on it, less its comment.
struct Line<'a> {
    number: usize,
    indent: usize,
    text: &'a str,
    /// Whether its `#` touches the text or stands between quotes, unlike that of a comment.
    seems_cut: bool,
}

fn content_lines(text: &str) -> impl Iterator<Item = Line<'_>> {
    // Like Java's reader, take a lone CR as the end of a line too.
    let lines = text.lines().flat_map(|line| line.split('\r')).zip(1..);
    lines.filter_map(|(line, number)| {
        let (kept, comment) = line.split_once('#').unwrap_or((line, ""));
        let text = trim(kept);
        let in_quotes = |quote| kept.matches(quote).count() % 2 == 1 && comment.contains(quote);
        let seems_cut = kept.len() < line.len()
            && (!kept.ends_with(char::is_whitespace) || in_quotes('"') || in_quotes('\''));
        let indent = line.len() - line.trim_start().len();
        (!text.is_empty()).then_some(Line { number, indent, text, seems_cut })
    })
}

pub fn read(config: &mut Config, file: &Arc<str>, text: &str) -> Result<()> {
    let mut lines = content_lines(text).peekable();
    let mut parents: Vec<(usize, &str)> = Vec::new();
    while let Some(line) = lines.next() {
        if config.entries.len() + config.dropped.len() >= MAX_VALUES {
            return Err(super::too_many_values(file));
        }
        let origin = Origin::Line { file: file.clone(), line: line.number };
        parents.retain(|(indent, _)| *indent < line.indent);
        let mut drop_line = |reason, setting: Option<(&str, &str)>| {
            let path: Vec<_> = parents.iter().map(|(_, name)| *name).collect();
            let mut meant = setting.map(|(key, value)| {
                Entry::new([&path[..], &[key]].concat().join("."), value, origin.clone())
            });
            // Under the key of a secret stands that secret, and messages show keys.
            if ends_in_secret(&path.join(".")) {
                meant = None;
            }
            config.dropped.push(Dropped { origin: origin.clone(), reason, meant });
        };
        let bare_key = || Some((line.text.strip_suffix(':')?, ""));
        let pair = line.text.split_once(": ").or_else(bare_key).map(|(k, v)| (trim(k), trim(v)));
        // In `key=a: b` Flink finds a key too, but not the one that was meant.
        let Some((key, value)) = pair.filter(|(key, _)| is_key(key)) else {
            if line.text != "---" && line.text != "..." {
                let reason = if has_odd_space(line.text) { ODD_SPACE } else { NO_SEPARATOR };
                drop_line(reason, split_loosely(line.text.trim()));
            }
            continue;
        };
        if line.seems_cut && !value.is_empty() {
            config.cut_short.push(Place { origin: origin.clone(), text: format!("{key}: …") });
        }
        if let Some((value, last)) = multi_line_options(key, value, &line, &mut lines) {
            let block =
                Block { file: file.clone(), lines: line.number..=last, children: 0, parent: None };
            config
                .push(Entry { block: Some(block.into()), ..Entry::with_value(key, value, origin) });
        } else if !value.is_empty() {
            if !parents.is_empty() && !keys::bears_on_launch(key) {
                drop_line(
                    "flink-conf.yaml has no nesting; write the whole key",
                    Some((key, value)),
                );
            }
            config.push(Entry::new(key, value, origin));
        } else if parents.len() < MAX_DEPTH && key.len() < 256 {
            parents.push((line.indent, key));
        } else {
            return Err(super::too_deep(file));
        }
    }
    Ok(())
}

/// Whether it names a secret, and not a group of keys such as `security.delegation.tokens`.
fn ends_in_secret(key: &str) -> bool {
    secret::is_sensitive(key)
        && !key.rsplit_once('.').is_some_and(|(group, _)| secret::is_sensitive(group))
        && !key.ends_with("account.key")
        && !catalogue::is_group(key)
}

fn is_key(text: &str) -> bool {
    !text.is_empty() && !text.contains(|c: char| c == '=' || c.is_whitespace())
}

/// JVM options written as a YAML block or list. Only the launcher reads them, so it can honour
/// what Flink's own reader would garble. Returns their last line too.
fn multi_line_options<'a>(
    key: &str,
    value: &str,
    first: &Line,
    lines: &mut Peekable<impl Iterator<Item = Line<'a>>>,
) -> Option<(Value, usize)> {
    if !keys::holds_jvm_options(key) {
        return None;
    }
    if value.starts_with('[') {
        return super::standard::flow_list(value).map(|items| (Value::List(items), first.number));
    }
    let is_block = matches!(value, "|" | "|-" | "|+" | ">" | ">-" | ">+");
    let continues = |line: &Line| {
        // The last is the value of an --add-opens on the line before.
        let is_option = line.text.starts_with(['-', '$', '@', '"', '\'', '`'])
            || line.text.ends_with("=ALL-UNNAMED");
        line.text.starts_with("- ") || line.indent > first.indent && (is_block || is_option)
    };
    let more = Vec::from_iter(std::iter::from_fn(|| lines.next_if(continues)));
    let last = more.last().unwrap_or(first).number;
    let more = Vec::from_iter(more.iter().map(|line| line.text));
    let items: Option<Vec<_>> = more.iter().map(|line| line.strip_prefix("- ")).collect();
    let whole = match items {
        _ if is_block => Value::Text(more.join("\n")),
        _ if more.is_empty() => return None,
        Some(items) if value.is_empty() => {
            Value::List(items.into_iter().map(|item| unquote(trim(item)).into()).collect())
        }
        _ => Value::Text(format!("{value}\n{}", more.join("\n"))),
    };
    Some((whole, last))
}
