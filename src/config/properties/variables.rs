//! `$NAME`, `${NAME}` and `${NAME:-default}` in the value of a setting.

use super::{Line, VARIABLE, options};
use crate::{
    config::{Entry, MAX_FILE_BYTES, Value, keys, too_large},
    diagnostic::{Diagnostic, Result},
    facts::Environment,
};

/// Expands a setting of `FLINK_PROPERTIES`. `room` is how much text variables may still add.
pub(super) fn expand(
    entry: &mut Entry,
    line: &Line,
    env: &Environment,
    room: &mut usize,
    warnings: &mut Vec<Diagnostic>,
) -> Result<()> {
    let key = entry.key.clone();
    // What looks like a name in a secret may be a piece of it.
    let is_secret = entry.holds_secret();
    let mut has_warned = false;
    let mut on_unset = |name: &str, braced: bool| {
        let shown = if is_secret { "NAME" } else { name };
        if braced {
            let help = format!(
                "set it, or write ${{{shown}:-}} for an empty default, or $${{{shown}}} for the text itself"
            );
            return Err(line.error(Some(&key), "uses a variable that is not set", help));
        }
        if name.len() > 1
            && !name.contains(char::is_lowercase)
            && !std::mem::replace(&mut has_warned, true)
        {
            let message = format!("${shown} is not a variable that is set, and stays as it is");
            warnings
                .push(Diagnostic::warning("unset-variable", message).at(line.place(Some(&key))));
        }
        Ok(())
    };
    if !keys::holds_jvm_options(&key) {
        return substitute(entry, env, room, on_unset);
    }
    for text in with_dollars(entry) {
        *text = options::quote_dollars(text, env, &mut on_unset)?;
    }
    Ok(())
}

fn with_dollars(entry: &mut Entry) -> impl Iterator<Item = &mut String> {
    let texts = match &mut entry.value {
        Value::Text(text) => std::slice::from_mut(text),
        Value::List(items) => items,
    };
    texts.iter_mut().filter(|text| text.contains('$'))
}

/// Expands the variables that are set, and leaves the rest as they are.
pub fn expand_set_variables(entry: &mut Entry, env: &Environment) -> Result<()> {
    // These are expanded at launch. Doing it twice would read a variable's value as syntax.
    if keys::holds_jvm_options(&entry.key) {
        return Ok(());
    }
    substitute(entry, env, &mut (MAX_FILE_BYTES as usize), |_, _| Ok(()))
}

fn substitute(
    entry: &mut Entry,
    env: &Environment,
    room: &mut usize,
    mut on_unset: impl FnMut(&str, bool) -> Result<()>,
) -> Result<()> {
    for text in with_dollars(entry) {
        let mut pieces = text.split('$');
        let mut expanded = String::from(pieces.next().unwrap_or_default());
        let mut follows_dollar = false;
        for piece in pieces {
            let is_escaped = std::mem::replace(&mut follows_dollar, piece.is_empty());
            match Reference::starting(piece).filter(|_| !is_escaped) {
                None if is_escaped && piece.starts_with('{') => expanded.push_str(piece),
                None => expanded.extend(["$", piece]),
                Some(reference) => match reference.value(env) {
                    Some(value) => {
                        let excess = || too_large(VARIABLE, "expands to too much text".into());
                        *room = room.checked_sub(value.len()).ok_or_else(excess)?;
                        expanded.extend([&*value, reference.rest]);
                    }
                    None => {
                        on_unset(reference.name, piece.starts_with('{'))?;
                        expanded.extend(["$", piece]);
                    }
                },
            }
        }
        *text = expanded;
    }
    Ok(())
}

pub(super) struct Reference<'a> {
    pub name: &'a str,
    default: Option<&'a str>,
    /// The text after it.
    rest: &'a str,
}

impl<'a> Reference<'a> {
    /// The reference at the start of `text`, which follows a `$`.
    pub fn starting(text: &'a str) -> Option<Self> {
        let in_name = |c: char| c.is_ascii_alphanumeric() || c == '_';
        let (inside, rest) = match text.strip_prefix('{') {
            Some(braced) => braced.split_once('}')?,
            None => text.split_at(text.find(|c| !in_name(c)).unwrap_or(text.len())),
        };
        let (name, default) = inside.split_once(":-").map_or((inside, None), |(n, d)| (n, Some(d)));
        let is_name = name.chars().all(in_name) && name.starts_with(|c: char| !c.is_ascii_digit());
        is_name.then_some(Reference { name, default, rest })
    }

    pub fn value(&self, env: &'a Environment) -> Option<std::borrow::Cow<'a, str>> {
        match self.default {
            Some(default) => {
                Some(env.get(self.name).map_or(default.into(), |v| v.to_string_lossy()))
            }
            None => env.get_even_if_empty(self.name).map(|value| value.to_string_lossy()),
        }
    }
}
