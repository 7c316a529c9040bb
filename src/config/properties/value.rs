//! The value of one setting in `FLINK_PROPERTIES`, which may run over several lines.

use super::Line;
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
    let more = leading(after, |next| match first {
        _ if next.is_blank() || holds_options && next.text.starts_with('-') => true,
        "" => is_deeper(next) && next.setting().is_none(),
        _ => is_deeper(next) && !next.has_whole_key(),
    });
    let mut parts = Vec::from_iter(Some(first).filter(|first| !first.is_empty()));
    for next in more.iter().filter(|next| !next.is_blank()) {
        let looks_nested = next.setting().is_some_and(|(_, value)| {
            next.text
                .strip_suffix(value)
                .is_some_and(|head| head.ends_with(' ') && head.trim_end().ends_with(':'))
        });
        if looks_nested && !first.starts_with('{') || next.is_list_item() {
            let help = "write its whole key, and indent it like the line above";
            return Err(next.error(
                None,
                &format!("is nested under {key}, which has a value"),
                help,
            ));
        }
        parts.push(without_comment(next.text));
    }
    let value = (!parts.is_empty()).then(|| inline(line, key, parts.join(" "))).transpose()?;
    Ok((value, more.len()))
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
    if !text.starts_with('{') && hides_a_setting(&text) {
        let help = "put each setting on a line of its own (in YAML, with `|` and not `>`), \
                    or put quotes around the value";
        return Err(line.error(Some(key), "seems to hold more than one setting", help));
    }
    Ok(Value::Text(text))
}

/// Finds a second `some.key: ` or `some.key=` after a blank or a typed `\n`, but not in a map.
fn hides_a_setting(text: &str) -> bool {
    let text = text.replace("\\n", " ");
    let words: Vec<_> = text.split_whitespace().collect();
    let in_key = |c: char| c.is_ascii_alphanumeric() || ".-".contains(c);
    let is_key = |word: &str| {
        word.starts_with(|c: char| c.is_ascii_lowercase())
            && word.contains('.')
            && word.chars().all(in_key)
    };
    words.windows(2).filter(|pair| !pair[0].ends_with(',')).any(|pair| {
        pair[1].strip_suffix(':').is_some_and(is_key)
            || pair[1].split_once([':', '=']).is_some_and(|(word, _)| {
                is_key(word)
                    && [
                        "taskmanager.",
                        "jobmanager.",
                        "parallelism.",
                        "state.",
                        "execution.",
                        "rest.",
                    ]
                    .iter()
                    .any(|family| word.starts_with(family))
            })
    })
}
