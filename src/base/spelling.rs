//! "Did you mean".

/// Nothing longer is a slip for a known name, and the comparison takes quadratic time.
const MAX_BYTES: usize = 200;

/// The name that takes the fewest edits from `typed`, among those that `allowed` lets it reach.
pub fn closest<'a>(
    typed: &str,
    names: impl IntoIterator<Item = &'a str>,
    allowed: impl Fn(&str) -> usize,
) -> Option<&'a str> {
    if typed.len() > MAX_BYTES {
        return None;
    }
    let distances = names.into_iter().map(|name| (strsim::osa_distance(typed, name), name));
    let near = distances.filter(|(edits, name)| *edits <= allowed(name));
    near.min_by_key(|(edits, _)| *edits).map(|(_, name)| name)
}

/// The one name that `typed` is a slip for, whatever its capitals and separators.
pub fn only_name_near<'a>(
    typed: &str,
    names: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    let bare = |word: &str| word.replace(['-', '_', ' '], "").to_ascii_lowercase();
    let typed = bare(typed);
    let is_near =
        |name: &&str| closest(&typed, [&*bare(name)], |name| (name.len() / 5).min(2)).is_some();
    let near = Vec::from_iter(names.into_iter().filter(is_near));
    let same = near.iter().find(|name| bare(name) == typed);
    same.or(near.first().filter(|first| near.iter().all(|name| bare(name) == bare(first)))).copied()
}
