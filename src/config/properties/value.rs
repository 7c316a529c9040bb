//! The value of one setting in `FLINK_PROPERTIES`, which may run over several lines.

use super::line::Line;
use crate::{
    base::{secret, shell::words::takes_next_word},
    config::{
        Value,
        standard::flow_list,
        unquote,
        yaml::{self, Node},
    },
    flink::keys,
    report::Result,
};

/// Reads the value that begins with `first`, and counts the lines of `after` that it takes.
pub fn read(line: &Line, key: &str, first: &str, after: &[Line]) -> Result<(Option<Value>, usize)> {
    let is_comment = first.starts_with('#') && line.has_yaml_key();
    let first = if is_comment { "" } else { without_comment(first) };
    let is_deeper = |next: &Line| next.indent > line.indent;
    if matches!(first, "|" | "|-" | "|+" | ">" | ">-" | ">+") {
        let block = leading(after, |next| next.text.is_empty() || is_deeper(next));
        if block.iter().all(|next| next.text.is_empty()) {
            return Err(line.error(Some(key), "opens an empty block", "indent the value under it"));
        }
        return Ok((Some(as_yaml(line, key, first, block)?), block.len()));
    }
    let next = after.iter().find(|next| !next.is_blank());
    if let Some(item) = next.filter(|next| first.is_empty() && next.is_list_item()) {
        let list = leading(after, |l| l.is_blank() || l.is_list_item() || l.indent > item.indent);
        return Ok((Some(as_yaml(line, key, first, list)?), list.len()));
    }
    let mut parts = Vec::from_iter(Some(first).filter(|first| !first.is_empty()));
    let mut taken = 0;
    for next in after {
        if !next.is_blank() {
            if !continues(line, key, &parts, next)? {
                break;
            }
            parts.push(without_comment(next.text));
        }
        taken += 1;
    }
    let value = (!parts.is_empty()).then(|| inline(line, key, parts.join(" "))).transpose()?;
    Ok((value, taken))
}

/// Whether `next` adds to the `parts` of the value that starts on `line`.
fn continues(line: &Line, key: &str, parts: &[&str], next: &Line) -> Result<bool> {
    let holds_options = keys::holds_jvm_options(key);
    if holds_options && next.text.starts_with('-') && !next.is_list_item() {
        return Ok(true);
    }
    if next.indent <= line.indent {
        return Ok(false);
    }
    let nested = || {
        let help = "write its whole key, and indent it like the line above";
        next.error(None, &format!("is nested under {key}, which has a value"), help)
    };
    let Some((name, _)) = next.setting() else {
        return if next.is_list_item() { Err(nested()) } else { Ok(true) };
    };
    let last = parts.last().copied().unwrap_or_default();
    let is_in_braces = parts.first().is_some_and(|first| first.starts_with('{'));
    if is_in_braces && !last.ends_with('}') {
        return Ok(true);
    }
    if next.has_yaml_key() {
        let is_own_setting = parts.is_empty() || name.contains('.') && !last.ends_with(',');
        return if is_own_setting { Ok(false) } else { Err(nested()) };
    }
    // What is left reads `a:b` or `a=b`, as do a host with its port and the value of --add-opens.
    if last.ends_with(',') || holds_options && takes_next_word(last_word(last).as_bytes()) {
        return Ok(true);
    }
    if !line.has_yaml_key() && !parts.is_empty() && name.contains('.') {
        return Ok(false);
    }
    Err(next.unclear(key))
}

fn last_word(text: &str) -> &str {
    text.rsplit(' ').next().unwrap_or(text)
}

fn leading<'l, 'a>(lines: &'l [Line<'a>], belongs: impl Fn(&Line) -> bool) -> &'l [Line<'a>] {
    &lines[..lines.iter().take_while(|line| belongs(line)).count()]
}

/// As in YAML, `#` starts a comment only after a blank. It never does between quotes.
fn without_comment(text: &str) -> &str {
    let mut from = 0;
    while let Some(found) = text[from..].find(['#', '"', '\'']) {
        let (before, rest) = text.split_at(from + found);
        let (mark, rest) = rest.split_at(1);
        if mark == "#" && before.ends_with([' ', '\t']) {
            return before.trim_end();
        }
        let opens = mark != "#" && !before.ends_with(char::is_alphanumeric);
        let closing = opens.then(|| rest.find(mark)).flatten();
        from = before.len() + 1 + closing.map_or(0, |at| at + 1);
    }
    text
}

/// A block or a list, which mean what they mean in YAML.
fn as_yaml(line: &Line, key: &str, first: &str, lines: &[Line]) -> Result<Value> {
    let body = lines.iter().map(|line| format!(" {}{}\n", " ".repeat(line.indent), line.text));
    let text = format!("key: {first}\n{}", body.collect::<String>());
    let node = match yaml::parse(&text) {
        Ok(Node::Map(mut fields)) if fields.len() == 1 => fields.remove(0).value,
        _ => {
            let help = "indent the lines under it evenly, and quote items that start with a symbol";
            return Err(line.error(
                Some(key),
                "opens a block or list that is not valid YAML",
                help,
            ));
        }
    };
    Ok(match node {
        Node::List(items) => Value::List(items.into_iter().map(Node::into_text).collect()),
        scalar => Value::Text(scalar.into_text().trim_end().into()),
    })
}

fn inline(line: &Line, key: &str, text: String) -> Result<Value> {
    let inside = unquote(&text);
    if inside.len() < text.len() {
        return Ok(Value::Text(match yaml::parse(&text) {
            Ok(Node::Text(scalar)) => scalar,
            // A backslash that is no YAML escape, as in a regular expression.
            _ if !inside.contains(&text[..1]) => inside.into(),
            _ => text.clone(),
        }));
    }
    // Brackets also stand around IPv6 addresses, and in passwords.
    let may_be_list = text.starts_with('[') && !text.contains("::") && !secret::is_sensitive(key);
    if let Some(items) = may_be_list.then(|| flow_list(&text)).flatten() {
        return Ok(Value::List(items));
    }
    if !text.starts_with('{') && hides_a_setting(line, key, &text) {
        let help = "put each setting on a line of its own (in YAML, with `|` and not `>`), \
                    or put quotes around the value";
        return Err(line.error(Some(key), "seems to hold more than one setting", help));
    }
    Ok(Value::Text(text))
}

/// Finds a dotted key with its `:` or `=` inside a value, other than between double quotes.
fn hides_a_setting(line: &Line, key: &str, text: &str) -> bool {
    let text = text.replace("\\n", " ");
    // JVM options and a JAAS entry have pairs after blanks, and a map has them after commas.
    let has_own_pairs = keys::holds_jvm_options(key) || text.ends_with(';');
    let is_map = text.split([' ', ',']).next().is_some_and(|first| first.ends_with(':'));
    let in_key = |c: char| c.is_ascii_alphanumeric() || ".-_".contains(c);
    let (mut in_quotes, mut separator) = (false, None::<char>);
    for piece in text.split_inclusive([' ', '\t', ';', ',']) {
        let (name, rest) = piece.split_at(piece.find(|c| !in_key(c)).unwrap_or(piece.len()));
        let is_dotted = name.starts_with(|c: char| c.is_ascii_lowercase()) && name.contains('.');
        if let Some(before) = separator
            && is_dotted
            && !in_quotes
        {
            let is_setting = match rest.trim_end().as_bytes() {
                b":" => !(is_map && before == ','),
                _ if has_own_pairs => false,
                [b'=', ..] => before.is_whitespace() || !line.has_yaml_key(),
                // After a comma this is a host with its port.
                [b':', ..] => before != ',' && !line.has_yaml_key(),
                _ => false,
            };
            if is_setting {
                return true;
            }
        }
        in_quotes ^= piece.matches('"').count() % 2 == 1;
        if !piece.trim().is_empty() {
            separator = piece.chars().last();
        }
    }
    false
}
