//! Measures a large YAML text before it is loaded.
//!
//! The library holds every event of a document before it shows any, and takes quadratic time over
//! nested brackets. Its own streaming parser lets us stop at the first excess.

use super::{
    MAX_DEPTH, MAX_VALUES,
    yaml::Error,
    yaml_events::{Kind, each_event},
};

/// Below both, the worst text loads in milliseconds.
const HARMLESS_BYTES: usize = 256 << 10;
const HARMLESS_BRACKETS: usize = 256;

/// A syntax error is left for the load to report.
pub fn check(text: &str) -> Result<(), Error> {
    let brackets = text.bytes().filter(|byte| matches!(byte, b'[' | b'{')).count();
    if text.len() < HARMLESS_BYTES && brackets < HARMLESS_BRACKETS {
        return Ok(());
    }
    let (mut depth, mut events) = (0, 0);
    each_event(text, |event| {
        events += 1;
        match event.kind {
            Kind::Map | Kind::List => depth += 1,
            Kind::End => depth -= 1,
            _ => {}
        }
        if depth > MAX_DEPTH + 1 {
            return Err(Error::TooDeep);
        }
        // A value takes at most a key, a start and an end.
        if events > 4 * MAX_VALUES { Err(Error::TooManyValues) } else { Ok(()) }
    })
}
