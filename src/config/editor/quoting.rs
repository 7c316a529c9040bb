//! Spells text so that YAML gives it back.

use crate::config::{
    write,
    yaml::{self, Node},
};

/// Without quotes where that is safe.
pub(super) fn scalar(text: &str) -> String {
    if is_plain(text) { text.into() } else { in_quotes(text, '\'') }
}

/// Flink takes only text for a key, and so no number, `true` or `false`.
pub(super) fn key(text: &str) -> String {
    let is_text = text.starts_with(char::is_alphabetic) && text.parse::<bool>().is_err();
    if is_text { scalar(text) } else { in_quotes(text, '\'') }
}

/// In the quotes that `old` has. `in_braces` is for a place where a comma would end it.
pub(super) fn scalar_like(text: &str, old: &str, in_braces: bool) -> String {
    match old.chars().next() {
        Some(quote @ ('"' | '\'')) => in_quotes(text, quote),
        _ if in_braces && text.contains([',', '[', ']', '{', '}']) => in_quotes(text, '\''),
        _ => scalar(text),
    }
}

fn is_plain(text: &str) -> bool {
    let starts_plainly =
        text.trim_start_matches('-').starts_with(|c: char| c.is_alphanumeric() || c == '/');
    let reads_back = |node| match node {
        Node::Map(fields) => {
            matches!(&fields[..], [one] if matches!(&one.value, Node::Text(read) if read == text))
        }
        _ => false,
    };
    starts_plainly
        && text.chars().all(is_printable)
        && yaml::parse(&format!("key: {text}")).is_ok_and(reads_back)
}

pub(super) fn is_printable(character: char) -> bool {
    !character.is_control()
        && !matches!(character, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

fn in_quotes(text: &str, quote: char) -> String {
    match quote {
        _ if !text.chars().all(is_printable) => write::scalar(text),
        '"' => format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"")),
        _ => format!("'{}'", text.replace('\'', "''")),
    }
}
