//! JVM options in `FLINK_PROPERTIES`. They are expanded at launch, by the shell's rules.

use super::variables::Reference;
use crate::{
    config::{Config, Entry, Value, keys},
    diagnostic::Result,
    facts::Environment,
    plan::words::without_outer_quotes,
};

/// The variables that `Plan::variables` may add.
const SET_AT_LAUNCH: &str = "FLINK_LOG_PREFIX FLINK_HOME FLINK_CONF_DIR FLINK_BIN_DIR \
    FLINK_PLUGINS_DIR FLINK_LIB_DIR FLINK_OPT_DIR FLINK_LOG_DIR FLINK_PID_DIR FLINK_IDENT_STRING \
    FLINK_INHERITED_LOGS DYNAMIC_PARAMETERS MAX_LOG_FILE_NUMBER ROOT_LOG_LEVEL HOSTNAME JAVA_HOME \
    JAVA_RUN JVM_ARGS HADOOP_CONF_DIR YARN_CONF_DIR HBASE_CONF_DIR log out id";

/// Quotes each `$` that is text by the rules of `FLINK_PROPERTIES`. Variables stay for the launch:
/// expanding them twice would read a value as syntax.
pub(super) fn quote_dollars(
    text: &str,
    env: &Environment,
    on_unset: &mut impl FnMut(&str, bool) -> Result<()>,
) -> Result<String> {
    let (mut quoted, mut rest, mut quote) = (String::new(), text, None);
    while let Some(next) = rest.chars().next() {
        let tail = &rest[next.len_utf8()..];
        let dollar = match quote {
            None => "'$'",
            Some('"') => "\"'$'\"",
            Some(_) => "$",
        };
        let until = |end| tail.find(end).map_or(rest.len(), |at| at + 2);
        let (length, replacement) = match next {
            '$' if tail.starts_with("${") => (2, Some(dollar.into())),
            '"' | '\'' if quote.is_none_or(|open| open == next) => {
                quote = quote.xor(Some(next));
                (1, None)
            }
            _ if quote == Some('\'') => (next.len_utf8(), None),
            '\\' => (1 + tail.chars().next().map_or(0, char::len_utf8), None),
            '#' if quote.is_none() && quoted.chars().last().is_none_or(char::is_whitespace) => {
                (until('\n'), None)
            }
            '`' => (until('`'), None),
            '$' if tail.starts_with('(') => (until(')'), None),
            '$' if tail.starts_with('$') => {
                let is_in_word = tail[1..].starts_with(char::is_alphanumeric);
                (2, is_in_word.then(|| dollar.replace('$', "$$")))
            }
            '$' if tail.starts_with(|c: char| c.is_ascii_digit()) => (1, Some(dollar.into())),
            '$' => {
                let before_next = tail.split('$').next().unwrap_or_default();
                let unset = Reference::starting(before_next).filter(|reference| {
                    reference.value(env).is_none()
                        && !SET_AT_LAUNCH.split(' ').any(|name| name == reference.name)
                });
                if let Some(reference) = &unset {
                    on_unset(reference.name, tail.starts_with('{'))?;
                }
                (1, unset.map(|_| dollar.into()))
            }
            _ => (next.len_utf8(), None),
        };
        quoted += replacement.as_deref().unwrap_or(&rest[..length]);
        rest = &rest[length..];
    }
    Ok(quoted)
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
