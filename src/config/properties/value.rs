//! The value of one setting in `FLINK_PROPERTIES`, which may run over several lines.

use super::{Line, names};
use crate::{
    config::{
        Value, keys,
        standard::flow_list,
        unquote,
        yaml::{self, Node},
    },
    diagnostic::Result,
    secret,
};

/// Reads the value that begins with `first`, and counts the lines of `after` that it takes.
pub fn read(line: &Line, key: &str, first: &str, after: &[Line]) -> Result<(Option<Value>, usize)> {
    let first = match line.text.strip_suffix(first).is_some_and(|head| head.ends_with([' ', '\t']))
    {
        true if first.starts_with('#') => "",
        _ => without_comment(first),
    };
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
    let holds_options = keys::holds_jvm_options(key);
    let mut parts = Vec::from_iter(Some(first).filter(|first| !first.is_empty()));
    let mut taken = 0;
    for next in after {
        if !next.is_blank() {
            let is_option = holds_options && next.text.starts_with('-') && !next.is_list_item();
            if !(is_option || is_deeper(next) && continues(line, key, &parts, next)?) {
                break;
            }
            parts.push(without_comment(next.text));
        }
        taken += 1;
    }
    let value = (!parts.is_empty()).then(|| inline(line, key, parts.join(" "))).transpose()?;
    Ok((value, taken))
}

/// Whether `next`, which is indented under `line`, adds to the `parts` of its value.
fn continues(line: &Line, key: &str, parts: &[&str], next: &Line) -> Result<bool> {
    let nested = || {
        let help = "write its whole key, and indent it like the line above";
        Err(next.error(None, &format!("is nested under {key}, which has a value"), help))
    };
    let Some((name, value)) = next.setting() else {
        return if next.is_list_item() { nested() } else { Ok(true) };
    };
    let is_url = value.starts_with("//");
    let (Some(first), Some(last)) = (parts.first(), parts.last()) else {
        return match () {
            _ if next.has_yaml_key() || names::belongs_under(key, name) => Ok(false),
            _ if is_url => Ok(true),
            _ if names::is_misplaced(key, name) => Ok(false),
            _ if names::is_defined(key) || names::ends_in_secret(key) => Ok(true),
            _ => Err(next.unclear(key)),
        };
    };
    let in_braces = first.starts_with('{') && !last.ends_with('}');
    let is_unfinished = match () {
        _ if key.ends_with("jaas.config") => !last.ends_with(';'),
        // As in `--add-opens java.base/java.lang=ALL-UNNAMED`.
        _ if keys::holds_jvm_options(key) && name.contains('/') => true,
        _ => last.ends_with([',', ';']),
    };
    let is_port = value.starts_with(|c: char| c.is_ascii_digit()) && !next.has_yaml_key();
    let is_flink_key =
        || names::is_defined(name) || names::is_flink_key(name) && !(is_unfinished && is_port);
    match () {
        _ if in_braces => Ok(true),
        _ if next.has_whole_key() && is_flink_key() => Ok(false),
        _ if next.has_yaml_key() && next.has_whole_key() && !last.ends_with(',') => Ok(false),
        _ if next.has_yaml_key() || names::belongs_under(key, name) => nested(),
        _ if is_unfinished => Ok(true),
        _ if next.has_whole_key() && !line.has_yaml_key() => Ok(false),
        _ if !next.has_whole_key() && (parts.len() > 1 || first.contains(' ')) => Ok(true),
        _ => Err(next.unclear(key)),
    }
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
    if !text.starts_with('{') && hides_a_setting(key, &text) {
        let help = "put each setting on a line of its own (in YAML, with `|` and not `>`), \
                    or put quotes around the value";
        return Err(line.error(Some(key), "seems to hold more than one setting", help));
    }
    Ok(Value::Text(text))
}

/// Finds a second setting after a blank, a typed `\n`, `;` or `,`, but not in a map or in quotes.
fn hides_a_setting(key: &str, text: &str) -> bool {
    let text = text.replace("\\n", " ");
    let has_own_pairs = names::holds_pairs(key) || keys::holds_jvm_options(key);
    let in_key = |c: char| c.is_ascii_alphanumeric() || ".-_".contains(c);
    let (mut in_quotes, mut separator) = (false, None);
    text.split_inclusive([' ', '\t', ';', ',']).any(|piece| {
        let before = separator.filter(|_| !in_quotes);
        in_quotes ^= piece.matches('"').count() % 2 == 1;
        if !piece.trim().is_empty() {
            separator = piece.chars().last();
        }
        let (name, rest) = piece.split_at(piece.find(|c| !in_key(c)).unwrap_or(piece.len()));
        let is_dotted = name.starts_with(|c: char| c.is_ascii_lowercase()) && name.contains('.');
        let Some(before) = before.filter(|_| is_dotted) else { return false };
        let is_spaced = rest.trim_end() == ":";
        match rest.as_bytes() {
            _ if is_spaced && before != ',' => true,
            _ if has_own_pairs && !before.is_whitespace() && !is_spaced => false,
            _ if names::holds_pairs(key) && before == ',' => false,
            // A host and its port, unless it is a key to the letter.
            [b':', b'0'..=b'9', ..] => names::is_defined(name),
            [b':' | b'=', ..] => names::is_flink_key(name),
            _ => false,
        }
    })
}
