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
