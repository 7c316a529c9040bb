//! Settings that a script may not see.

use super::cause::Cause;
use crate::{
    config::{Config, Entry, Format},
    flink::{Feature, keys},
    report::Origin,
};

/// From 1.19 the scripts keep only the last 1,000 lines that their helper JVM prints.
const MAX_KEYS: usize = 990;

pub struct Overlooked<'a> {
    pub entry: &'a Entry,
    pub cause: Cause,
    /// Otherwise only the script's command can tell.
    pub is_certain: bool,
}

/// `file` is the text of the configuration file.
pub fn candidates<'a>(config: &'a Config, file: &str) -> Vec<Overlooked<'a>> {
    let lines: Vec<_> = file.split('\n').collect();
    let of_entry = |entry: &'a Entry| {
        let (cause, is_certain) = why(config, entry, &lines)?;
        Some(Overlooked { entry, cause, is_certain })
    };
    // The last first, since it hides the earlier ones.
    config.entries().iter().rev().filter_map(of_entry).collect()
}

fn why(config: &Config, entry: &Entry, lines: &[&str]) -> Option<(Cause, bool)> {
    let number = match entry.origin {
        Origin::CommandLine if keys::is_for_launcher(&entry.key) => {
            return Some((Cause::CommandLineSetting, true));
        }
        Origin::CommandLine => return Some((Cause::CommandLineSetting, false)),
        Origin::Line { line, .. } => line,
        _ => return None,
    };
    let line = lines.get(number - 1).copied().unwrap_or_default();
    if config.format == Format::Legacy && line.starts_with('\u{feff}') {
        return Some((Cause::ByteOrderMark, true));
    }
    if !entry.key.starts_with("env.") {
        return None;
    }
    // This one key is looked for with `sed` in every release.
    if entry.key == keys::JAVA_HOME.name
        && line.trim_matches(' ')
            != format!("{}: {}", entry.key, entry.text().trim_matches(['"', '\'']))
    {
        return Some((Cause::JavaHome, false));
    }
    if config.release.has(Feature::StandardConfigFile) {
        return (config.effective().nth(MAX_KEYS).is_some()).then_some((Cause::ManyKeys, false));
    }
    if entry.key == keys::REDIRECT_OUTPUT.name && line.ends_with('\r') {
        return Some((Cause::CarriageReturn, true));
    }
    let clears_it = |later: &&str| {
        let value = later
            .trim_start_matches(' ')
            .strip_prefix(&*entry.key)
            .and_then(|rest| rest.strip_prefix(": "));
        value.is_some_and(|value| value.split('#').next().unwrap_or_default().trim().is_empty())
    };
    lines.iter().skip(number).any(clears_it).then_some((Cause::ClearedKey, true))
}

/// Whether the value goes on below its key's line, where the scripts do not look.
pub fn spans_lines(entry: &Entry, file: &str) -> bool {
    let Origin::Line { line, .. } = entry.origin else { return false };
    let mut lines = file.lines().skip(line - 1);
    let indent = |line: &str| line.len() - line.trim_start().len();
    let (own, next) = (lines.next().unwrap_or_default(), lines.next().unwrap_or_default());
    indent(next) > indent(own) && !next.trim().is_empty()
}
