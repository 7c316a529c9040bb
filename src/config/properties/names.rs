//! Tells Flink's keys from text that only has their shape, such as `host.name:2181`.

use crate::{lint::catalogue, secret};

/// Plugins and reporters add keys here that no table lists.
const OPEN_FAMILIES: [&str; 10] = [
    "taskmanager.",
    "jobmanager.",
    "parallelism.",
    "state.",
    "execution.",
    "rest.",
    "s3.",
    "gs.",
    "fs.",
    "metrics.reporter.",
];
/// The table also holds the ends of keys, such as a reporter's `factory.class`.
const ENDINGS: [&str; 7] = ["factory.", "filter.", "scope.", "process.", "user.", "sink.", "task."];

/// Whether some release defines it.
pub fn is_defined(key: &str) -> bool {
    catalogue::keys_from(key).next() == Some(key) && !ENDINGS.iter().any(|end| key.starts_with(end))
}

pub fn is_flink_key(word: &str) -> bool {
    OPEN_FAMILIES.iter().any(|family| word.starts_with(family))
        || word.contains('.') && is_defined(word)
}

/// Whether `child`, nested under `parent`, gives a defined key or the start of one.
pub fn belongs_under(parent: &str, child: &str) -> bool {
    let key = format!("{parent}.{child}");
    catalogue::keys_from(&key)
        .any(|known| known.len() == key.len() || known[key.len()..].starts_with('.'))
}

/// Whether `child` is a key by itself, which only slipped under `parent`.
pub fn is_misplaced(parent: &str, child: &str) -> bool {
    let is_sibling = parent.split('.').next() == child.split('.').next();
    is_flink_key(child)
        && (is_sibling || is_defined(child) || is_defined(parent))
        && !holds_pairs(parent)
        && !belongs_under(parent, child)
}

/// Whether it names a secret, and not a group of keys such as `security.delegation.tokens`.
pub fn ends_in_secret(key: &str) -> bool {
    secret::is_sensitive(key)
        && !key.rsplit_once('.').is_some_and(|(group, _)| secret::is_sensitive(group))
        && !key.ends_with("account.key")
        && catalogue::keys_from(&format!("{key}.")).next().is_none()
}

/// Whether its value is a map or arguments, in which any name may stand.
pub fn holds_pairs(key: &str) -> bool {
    let ends = ["labels", "annotations", "selector", "parameters", "variables.additional", "args"];
    ends.iter().any(|end| key.ends_with(end))
}
