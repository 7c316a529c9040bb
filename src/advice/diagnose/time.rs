//! The time of a log's line. It has no zone, as Flink's logs have none.

use std::fmt;

use serde::Serialize;

const SHAPE: &[u8] = b"0000-00-00 00:00:00";

/// Year, month, day, hour, minute, second and millisecond.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Time([u16; 7]);

impl Time {
    pub fn first_in(text: &[u8]) -> Option<Time> {
        (0..text.len()).find_map(|at| Time::at_start(&text[at..]))
    }

    fn at_start(text: &[u8]) -> Option<Time> {
        let fits = |(shape, byte): (&u8, &u8)| match shape {
            b'0' => byte.is_ascii_digit(),
            b' ' => b" T".contains(byte),
            _ => byte == shape,
        };
        if !SHAPE.iter().zip(text.get(..SHAPE.len())?).all(fits) {
            return None;
        }
        let number = |range| std::str::from_utf8(text.get(range)?).ok()?.parse().ok();
        let has_fraction = text.get(SHAPE.len()).is_some_and(|byte| b",.".contains(byte));
        let millis = if has_fraction { 20..23 } else { 0..0 };
        let fields = [0..4, 5..7, 8..10, 11..13, 14..16, 17..19, millis];
        Some(Time(fields.map(|range| number(range).unwrap_or(0))))
    }

    pub fn minute(self) -> String {
        self.to_string()[..SHAPE.len() - ":00".len()].into()
    }

    /// Exact within a month, which is enough to tell minutes from hours.
    pub fn rough_seconds(self) -> i64 {
        let [year, month, day, hour, minute, second, _] = self.0.map(i64::from);
        ((((year * 12 + month) * 31 + day) * 24 + hour) * 60 + minute) * 60 + second
    }
}

impl fmt::Display for Time {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let [year, month, day, hour, minute, second, _] = self.0;
        write!(out, "{year:04}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}")
    }
}

impl Serialize for Time {
    fn serialize<S: serde::Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_str(self)
    }
}
