//! Every key that some Flink release defines. `scripts/list-keys` writes the table.

use std::{collections::BTreeMap, sync::LazyLock};

use super::{Kind, Release, ValueType, keys};
use crate::base::spelling;

const TABLE: &str = include_str!("keys.tsv");

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Standing {
    Current,
    /// Another key falls back to it, or its name is in the release's classes or scripts.
    Named,
    Deprecated,
    Renamed(&'static str),
}

#[derive(Clone, Copy)]
struct Span {
    first: Release,
    last: Release,
    standing: Standing,
    value_type: ValueType,
    /// Of several old names for one key, Flink takes that of the lowest rank.
    rank: u8,
}

/// What one release makes of a key.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    Read(Standing),
    /// `last` was the last release to define it.
    Removed {
        last: Release,
        successor: Option<&'static str>,
    },
    /// `first` was the first release to define it.
    TooNew {
        first: Release,
        predecessor: Option<&'static str>,
    },
    Unknown,
}

static SPANS: LazyLock<BTreeMap<&str, Vec<Span>>> = LazyLock::new(|| {
    let mut spans: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (key, span) in TABLE.lines().filter_map(row) {
        spans.entry(key).or_default().push(span);
    }
    let (first, last, value_type) = (Release::OLDEST, Release::NEWEST, ValueType::TEXT);
    let always = Span { first, last, standing: Standing::Current, value_type, rank: 0 };
    let own = keys::OF_LAUNCH.iter().filter(|key| key.name.starts_with("launcher."));
    spans.extend(own.map(|key| (key.name, vec![always])));
    spans
});

static SPELLINGS: LazyLock<Vec<(&str, Letters)>> =
    LazyLock::new(|| SPANS.keys().map(|key| (*key, Letters::of(key))).collect());

/// The table also holds the ends of keys, such as a reporter's `factory.class`.
const ENDINGS: [&str; 7] = ["factory.", "filter.", "scope.", "process.", "user.", "sink.", "task."];

/// Whether some release defines it.
pub fn is_defined(key: &str) -> bool {
    keys_from(key).next() == Some(key) && !ENDINGS.iter().any(|end| key.starts_with(end))
}

/// Whether some release defines keys below it.
pub fn is_group(key: &str) -> bool {
    keys_from(&format!("{key}.")).next().is_some()
}

/// The keys of any release that start with `start`, in order. Cheap enough for a launch.
fn keys_from(start: &str) -> impl Iterator<Item = &'static str> {
    static KEYS: LazyLock<Vec<&str>> = LazyLock::new(|| {
        let mut keys = Vec::from_iter(TABLE.lines().filter_map(|line| line.split('\t').next()));
        keys.sort();
        keys
    });
    let from = KEYS.partition_point(|key| *key < start);
    KEYS[from..].iter().copied().take_while(move |key| key.starts_with(start))
}

/// The table as one release sees it.
pub struct Catalogue {
    release: Release,
}

impl Catalogue {
    pub fn of(release: Release) -> Catalogue {
        Catalogue { release }
    }

    /// The last release that has `key`, unless the newest does.
    pub fn last_release_with(&self, key: &str) -> Option<Release> {
        let span = SPANS.get(key)?.last()?;
        (!Release::NEWEST.is_within(span.first, span.last)).then_some(span.last)
    }

    fn span(&self, key: &str) -> Option<&'static Span> {
        SPANS.get(key)?.iter().find(|span| self.release.is_within(span.first, span.last))
    }

    fn standing(&self, key: &str) -> Option<Standing> {
        self.span(key).map(|span| span.standing)
    }

    /// Text for a key that this release does not have.
    pub fn value_type(&self, key: &str) -> ValueType {
        // A reporter has the keys that the table holds as endings.
        let of_reporter =
            key.strip_prefix("metrics.reporter.").and_then(|rest| rest.split_once('.'));
        match of_reporter {
            Some((_, "interval")) => ValueType::of(Kind::Duration),
            _ if ENDINGS.iter().any(|end| key.starts_with(end)) => ValueType::TEXT,
            _ => self.span(key).map_or(ValueType::TEXT, |span| span.value_type),
        }
    }

    /// The names that Flink reads before this old one, the strongest first.
    pub fn stronger_names(&self, key: &str) -> Vec<&'static str> {
        let Some(own @ Span { standing: Standing::Renamed(name), .. }) = self.span(key) else {
            return Vec::new();
        };
        let is_stronger = |other: &&str| {
            self.span(other)
                .is_some_and(|span| span.standing == own.standing && span.rank < own.rank)
        };
        let mut older =
            Vec::from_iter(SPANS.keys().copied().filter(|key| own.rank > 0 && is_stronger(key)));
        older.sort_by_key(|other| self.span(other).map(|span| span.rank));
        [vec![*name], older].concat()
    }

    pub fn verdict(&self, key: &str) -> Verdict {
        if let Some(standing) = self.standing(key) {
            return Verdict::Read(standing);
        }
        let Some(spans) = SPANS.get(key) else { return Verdict::Unknown };
        match spans.iter().rfind(|span| self.release.is_within(span.first, Release::NEWEST)) {
            Some(span) => Verdict::Removed { last: span.last, successor: self.successor(key) },
            None => Verdict::TooNew { first: spans[0].first, predecessor: self.predecessor(key) },
        }
    }

    /// The name that `key` was later given, if this release reads that.
    fn successor(&self, key: &str) -> Option<&'static str> {
        let name = SPANS.get(key)?.iter().rev().find_map(|span| match span.standing {
            Standing::Renamed(name) => Some(name),
            _ => None,
        })?;
        match self.standing(name)? {
            Standing::Renamed(newer) => Some(newer),
            _ => Some(name),
        }
    }

    fn predecessor(&self, key: &str) -> Option<&'static str> {
        let became_it = |span: &Span| matches!(span.standing, Standing::Renamed(new) if new == key);
        let mut older = SPANS.iter().filter(|(_, spans)| spans.iter().any(became_it));
        older.find(|(old, _)| self.standing(old) == Some(Standing::Current)).map(|(old, _)| *old)
    }

    /// The key that `typed` is a slip for, whatever its capitals and separators.
    pub fn nearest(&self, typed: &str) -> Option<&'static str> {
        let letters = Letters::of(typed);
        let most = match letters.text.len() {
            ..8 => 0,
            8..20 => 1,
            _ => 2,
        };
        let is_candidate = |(key, known): &&(&str, Letters)| {
            letters.may_be_within(known, most) && self.standing(key).is_some()
        };
        let near: Vec<_> = SPELLINGS.iter().filter(is_candidate).collect();
        let texts = near.iter().map(|(_, known)| known.text.as_str());
        let meant = spelling::closest(&letters.text, texts, |_| most)?;
        near.iter().find(|(_, known)| known.text == meant).map(|(key, _)| self.newest_name(key))
    }

    /// The one key that differs from `typed` in the end of a single word, as `localdir` does from
    /// `local-directories`.
    pub fn akin(&self, typed: &str) -> Option<&'static str> {
        let words = |key: &str| Vec::from_iter(key.split('.').map(|word| Letters::of(word).text));
        let (own, group) = (words(typed), typed.split_once('.')?.0);
        let is_akin = |key: &&str| {
            let known = words(key);
            let mut differing = own.iter().zip(&known).filter(|(own, known)| own != known);
            let is_one_stem = |(own, known): (&String, &String)| {
                let shared = own.bytes().zip(known.bytes()).take_while(|(a, b)| a == b).count();
                shared >= 6 && shared + 2 >= own.len().min(known.len())
            };
            own.len() == known.len()
                && differing.next().is_some_and(is_one_stem)
                && differing.next().is_none()
        };
        let prefix = format!("{group}.");
        let read = keys_from(&prefix).filter(|key| self.standing(key).is_some());
        let mut names = Vec::from_iter(read.filter(is_akin).map(|key| self.newest_name(key)));
        names.dedup();
        if let [only] = names[..] { Some(only) } else { None }
    }

    fn newest_name(&self, key: &'static str) -> &'static str {
        if let Some(Standing::Renamed(name)) = self.standing(key) { name } else { key }
    }

    /// Whether `key` is an item of a map such as `kubernetes.jobmanager.labels`.
    pub fn is_in_a_map(&self, key: &str) -> bool {
        let mut parents = key.match_indices('.').map(|(end, _)| &key[..end]);
        parents.any(|parent| self.value_type(parent) == ValueType::of(Kind::Map))
    }

    /// The current keys directly beside `key`.
    pub fn siblings(&self, key: &str) -> Vec<&'static str> {
        let parent = |key| str::rsplit_once(key, '.').map(|(parent, _)| parent);
        let beside = SPANS.keys().copied().filter(|k| parent(k) == parent(key));
        beside.filter(|known| self.standing(known) == Some(Standing::Current)).collect()
    }
}

fn row(line: &'static str) -> Option<(&'static str, Span)> {
    let mut fields = line.split('\t');
    let key = fields.next()?;
    let (first, last) = (Release::parse(fields.next()?)?, Release::parse(fields.next()?)?);
    let (standing, value_type) = (fields.next()?, ValueType::parse(fields.next()?)?);
    let standing = match standing {
        "current" => Standing::Current,
        "named" | "fallback" => Standing::Named,
        "deprecated" => Standing::Deprecated,
        _ => Standing::Renamed(fields.next()?),
    };
    let rank = fields.next().map_or(Some(0), |rank| rank.parse().ok())?;
    Some((key, Span { first, last, standing, value_type, rank }))
}

/// A key without capitals and separators.
struct Letters {
    text: String,
    counts: [u8; 32],
}

impl Letters {
    fn of(key: &str) -> Letters {
        let text = key.replace(['.', '-', '_'], "").to_ascii_lowercase();
        let mut counts = [0u8; 32];
        for byte in text.bytes() {
            counts[usize::from(byte % 32)] = counts[usize::from(byte % 32)].wrapping_add(1);
        }
        Letters { text, counts }
    }

    /// Lengths and letter counts rule out nearly every pair before the slow comparison.
    fn may_be_within(&self, other: &Letters, edits: usize) -> bool {
        let differing =
            self.counts.iter().zip(&other.counts).map(|(a, b)| usize::from(a.abs_diff(*b)));
        self.text.len().abs_diff(other.text.len()) <= edits && differing.sum::<usize>() <= 2 * edits
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_row_is_read_and_every_launch_key_is_known() {
        assert_eq!(TABLE.lines().filter_map(row).count(), TABLE.lines().count());
        let catalogue = Catalogue::of(Release::NEWEST);
        let names = keys::OF_LAUNCH.iter().flat_map(|key| key.names());
        let unknown: Vec<_> = names.filter(|n| catalogue.verdict(n) == Verdict::Unknown).collect();
        assert_eq!(unknown, [keys::TM_NUMA.name]);
    }
}
