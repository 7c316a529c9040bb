//! `$NAME`, `${NAME}` and `${NAME:-default}` in the value of a setting.

use super::line::Line;
use crate::{
    base::{Environment, shell::expansion::Expansion},
    config::{Entry, MAX_FILE_BYTES, Value, too_large},
    flink::keys,
    report::{Code, Diagnostic, PROPERTIES_VARIABLE, Result},
};

pub(super) struct Expander<'a> {
    env: &'a Environment,
    is_set_at_launch: fn(&str) -> bool,
    /// Whether defaults and `$$` are only text.
    is_plain: bool,
    /// How much text variables may still add.
    room: usize,
    /// The variables that the last value named in vain, and whether each stood in braces.
    unset: Vec<(String, bool)>,
}

/// For a file: expands `$NAME` and `${NAME}` where it is set, and leaves all else as it is.
pub fn expand_set_variables(entry: &mut Entry, env: &Environment) -> Result<()> {
    if keys::holds_jvm_options(&entry.key) {
        return Ok(());
    }
    Expander { is_plain: true, ..Expander::new(env, |_| false) }.rewrite(entry)
}

impl<'a> Expander<'a> {
    pub fn new(env: &'a Environment, is_set_at_launch: fn(&str) -> bool) -> Self {
        Expander {
            env,
            is_set_at_launch,
            is_plain: false,
            room: MAX_FILE_BYTES as usize,
            unset: Vec::new(),
        }
    }

    /// Returns the warning for a bare name that looks like a variable's, and is not set.
    pub fn expand(&mut self, entry: &mut Entry, line: &Line) -> Result<Option<Diagnostic>> {
        // What looks like a name in a secret may be a piece of it.
        let is_secret = entry.holds_secret();
        let shown = |name: &str| if is_secret { "NAME".into() } else { name.to_owned() };
        self.rewrite(entry)?;
        let unset = std::mem::take(&mut self.unset);
        if let Some((name, _)) = unset.iter().find(|(_, has_braces)| *has_braces) {
            let name = shown(name);
            let help = format!(
                "set it, or write ${{{name}:-}} for an empty default, or $${{{name}}} for the text itself"
            );
            return Err(line.error(Some(&entry.key), "uses a variable that is not set", help));
        }
        let is_in_capitals = |name: &str| name.len() > 1 && !name.contains(char::is_lowercase);
        Ok(unset.iter().find(|(name, _)| is_in_capitals(name)).map(|(name, _)| {
            let message =
                format!("${} is not a variable that is set, and stays as it is", shown(name));
            Diagnostic::warning(Code::UnsetVariable, message).at(line.place(Some(&entry.key)))
        }))
    }

    fn rewrite(&mut self, entry: &mut Entry) -> Result<()> {
        let holds_options = keys::holds_jvm_options(&entry.key);
        let texts = match &mut entry.value {
            Value::Text(text) => std::slice::from_mut(text),
            Value::List(items) => items,
        };
        for text in texts.iter_mut().filter(|text| text.contains('$')) {
            *text = if holds_options { self.escaped(text) } else { self.substituted(text)? };
        }
        Ok(())
    }

    fn substituted(&mut self, mut rest: &str) -> Result<String> {
        let mut done = String::new();
        while let Some(at) = rest.find('$') {
            done += &rest[..at];
            rest = &rest[at..];
            let Ok(expansion) = Expansion::at_start_of(rest.as_bytes()) else { break };
            let is_command = expansion.name.is_empty() && !expansion.has_braces();
            let (written, after) =
                rest.split_at(if is_command { 1 } else { expansion.written.len() });
            match self.value_of(expansion) {
                Some(value) => {
                    let excess =
                        || too_large(PROPERTIES_VARIABLE, "expands to too much text".into());
                    self.room = self.room.checked_sub(value.len()).ok_or_else(excess)?;
                    done += &value;
                }
                None if written == "$$" && after.starts_with('{') && !self.is_plain => done += "$",
                None => done += written,
            }
            rest = after;
        }
        Ok(done + rest)
    }

    fn value_of(&mut self, expansion: Expansion) -> Option<String> {
        if !expansion.names_variable() {
            return None;
        }
        if let Some(default) = expansion.default()
            && !self.is_plain
        {
            let value = self.env.get(expansion.name).map(|value| value.to_string_lossy());
            return Some(value.unwrap_or(String::from_utf8_lossy(default)).into());
        }
        if !expansion.operation.is_empty() {
            return None;
        }
        let value = self.env.get_even_if_empty(expansion.name);
        if value.is_none() {
            self.unset.push((expansion.name.into(), expansion.has_braces()));
        }
        Some(value?.to_string_lossy().into())
    }

    /// JVM options are expanded at the launch, by the shell's rules, and doing it twice would read
    /// a value as syntax. So here each `$` that is only text gets a backslash.
    fn escaped(&mut self, mut rest: &str) -> String {
        let (mut done, mut quote) = (String::new(), None);
        while let Some(next) = rest.chars().next() {
            let mut length = next.len_utf8();
            match next {
                '"' | '\'' if quote.is_none_or(|open| open == next) => {
                    quote = quote.xor(Some(next))
                }
                '$' if rest.starts_with("$${") => {
                    done += if quote == Some('\'') { "" } else { "\\" };
                    rest = &rest[1..];
                }
                _ if quote == Some('\'') => {}
                '\\' => length += rest[1..].chars().next().map_or(0, char::len_utf8),
                '#' if quote.is_none() && done.chars().last().is_none_or(char::is_whitespace) => {
                    length = rest.find('\n').unwrap_or(rest.len());
                }
                '$' | '`' => {
                    let Ok(expansion) = Expansion::at_start_of(rest.as_bytes()) else { break };
                    let (written, after) = rest.split_at(expansion.written.len());
                    let is_text = self.is_text(expansion, after);
                    done += &if is_text { written.replace('$', "\\$") } else { written.into() };
                    rest = after;
                    continue;
                }
                _ => {}
            }
            done += &rest[..length];
            rest = &rest[length..];
        }
        done + rest
    }

    fn is_text(&mut self, expansion: Expansion, after: &str) -> bool {
        match expansion.name {
            "" => false,
            "$" => after.starts_with(char::is_alphanumeric),
            _ if !expansion.names_variable() => !expansion.has_braces(),
            name if (self.is_set_at_launch)(name) || !expansion.operation.is_empty() => false,
            _ => self.value_of(expansion).is_none(),
        }
    }
}
