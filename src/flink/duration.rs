//! Durations as each release reads them.

use std::time::Duration;

use super::{Feature, Release};
use crate::base::{spelling, units};

const SECOND: u128 = 1_000_000_000;

/// The largest first, each in nanoseconds. Every name but the first also has a plural.
const UNITS: [(u128, &[&str]); 7] = [
    (86_400 * SECOND, &["d", "day"]),
    (3_600 * SECOND, &["h", "hour"]),
    (60 * SECOND, &["min", "minute"]),
    (SECOND, &["s", "sec", "second"]),
    (1_000_000, &["ms", "milli", "millisecond"]),
    (1_000, &["µs", "micro", "microsecond"]),
    (1, &["ns", "nano", "nanosecond"]),
];

pub fn parse(text: &str, release: Release) -> Option<Duration> {
    let (number, label) = split(text, |c| c.is_ascii_digit());
    let nanos = if number.is_empty() {
        iso_nanos(&label).filter(|_| release.has(Feature::IsoDurations))?
    } else {
        let count = number.parse::<u128>().ok()?;
        if count > i64::MAX as u128 && !release.has(Feature::LongDurations) {
            return None;
        }
        let is_short_minute = label == "m" && release.has(Feature::ShortMinuteUnit);
        count.checked_mul(unit(if is_short_minute { "min" } else { &label })?)?
    };
    let seconds = i64::try_from(nanos / SECOND).ok()?;
    Some(Duration::new(seconds as u64, (nanos % SECOND) as u32))
}

/// How every release reads what was plainly meant: `1.5h`, `10 mins`, `2 minuts`.
pub fn respelled(text: &str) -> Option<String> {
    let (number, label) = split(text, |c| c.is_ascii_digit() || c == '.');
    let names = UNITS.iter().flat_map(|(_, names)| names.iter().copied());
    let meant = match label.as_str() {
        "m" | "mins" => "min",
        "hr" | "hrs" => "h",
        "us" => "micro",
        label if unit(label).is_some() => label,
        label => {
            let singular = label.strip_suffix('s').unwrap_or(label);
            spelling::closest(singular, names, |name| name.len() / 4)?
        }
    };
    let nanos = u128::from(units::scale(unit(meant)? as u64, number.parse().ok()?)?);
    let fits = |(size, _): &&(u128, _)| Some(*size) <= unit(meant) && nanos.is_multiple_of(*size);
    let (size, names) = UNITS.iter().find(fits)?;
    Some(format!("{} {}", nanos / size, if *size == 1_000 { names[1] } else { names[0] }))
}

fn split(text: &str, in_number: fn(char) -> bool) -> (&str, String) {
    let text = units::trim(text);
    let (number, label) = text.split_at(text.find(|c| !in_number(c)).unwrap_or(text.len()));
    (number, units::trim(label).to_lowercase())
}

/// A bare number counts milliseconds.
fn unit(label: &str) -> Option<u128> {
    let label = if label.is_empty() { "ms" } else { label };
    let is_plural_of = |name: &&str| label.strip_suffix('s') == Some(name);
    let names_it = |names: &[&str]| names.contains(&label) || names[1..].iter().any(is_plural_of);
    UNITS.iter().find(|(_, names)| names_it(names)).map(|(nanos, _)| *nanos)
}

/// `p1dt2h3m4.5s`, in which every part may have a sign.
fn iso_nanos(text: &str) -> Option<u128> {
    let body = text.strip_prefix(['+', '-']).unwrap_or(text).strip_prefix('p')?;
    if body.is_empty() || body.ends_with('t') {
        return None;
    }
    let (date, time) = body.split_once('t').unwrap_or((body, ""));
    let mut total: i128 = 0;
    for (mut rest, letters) in [(date, &[('d', 0)][..]), (time, &[('h', 1), ('m', 2), ('s', 3)])] {
        for (letter, unit) in letters {
            let Some((number, after)) = rest.split_once(*letter) else { continue };
            let parts = number.split_once(['.', ',']).filter(|_| *letter == 's');
            let (whole, digits) = parts.unwrap_or((number, ""));
            if digits.len() > 9 || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
                return None;
            }
            let fraction: i128 = format!("{digits:0<9}").parse().ok()?;
            total += i128::from(whole.parse::<i64>().ok()?) * UNITS[*unit].0 as i128;
            total += if whole.starts_with('-') { -fraction } else { fraction };
            rest = after;
        }
        if !rest.is_empty() {
            return None;
        }
    }
    u128::try_from(if text.starts_with('-') { -total } else { total }).ok()
}
