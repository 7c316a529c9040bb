//! Keeps the YAML library from reading what Flink's loader reads in another way.
//!
//! Flink follows YAML 1.2. The library follows 1.1 in taking three more characters for line breaks,
//! has number forms of its own such as `0b11`, and hands over no number's spelling. So a mark goes
//! before each of those, and the marks are taken out of what the library returns.

use crate::base::units::java_double;

/// A character for private use, which YAML takes for plain text.
const MARK: char = '\u{f8ff}';
/// What follows the mark in place of a line break of YAML 1.1. Each pair is of one length.
const STAND_INS: [(char, char); 3] =
    [('\u{85}', '\u{a1}'), ('\u{2028}', '\u{2026}'), ('\u{2029}', '\u{2027}')];

pub struct Marked {
    pub text: String,
    /// Where the marks stand in `text`.
    marks: Vec<usize>,
}

impl Marked {
    pub fn new(original: &str) -> Marked {
        let mut marked = Marked { text: String::with_capacity(original.len()), marks: Vec::new() };
        let mut copied = 0;
        for (at, character) in original.char_indices() {
            let stand_in = match character {
                '0'..='9' | '+' | '-' | '.' if starts_number(original, at) => character,
                ..='\x7f' => continue,
                MARK => MARK,
                _ => match STAND_INS.iter().find(|(real, _)| *real == character) {
                    Some((_, stand_in)) => *stand_in,
                    None => continue,
                },
            };
            marked.text.push_str(&original[copied..at]);
            marked.marks.push(marked.text.len());
            marked.text.extend([MARK, stand_in]);
            copied = at + character.len_utf8();
        }
        marked.text.push_str(&original[copied..]);
        marked
    }

    pub fn original_offset(&self, offset: usize) -> usize {
        offset.saturating_sub(self.marks.partition_point(|mark| *mark < offset) * MARK.len_utf8())
    }
}

fn starts_number(text: &str, at: usize) -> bool {
    let (before, rest) = text.as_bytes().split_at(at);
    if !matches!(before, [] | [.., b' ' | b'\t' | b'\n' | b'\r' | b'[' | b'{' | b',']) {
        return false;
    }
    let ([b'+' | b'-', unsigned @ ..] | unsigned) = rest;
    if !matches!(unsigned, [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..]) {
        return false;
    }
    // A tag says by itself how to read the value, and the directive's version is none.
    let before = text[..at].trim_end_matches(' ');
    !["!!str", "!!int", "!!float", "%YAML"].iter().any(|word| before.ends_with(word))
}

pub fn unmarked(text: &str) -> String {
    let mut original = String::with_capacity(text.len());
    let mut rest = text;
    while let Some((plain, after)) = rest.split_once(MARK) {
        let mut characters = after.chars();
        let marked = characters.next().unwrap_or(MARK);
        let pair = STAND_INS.iter().find(|(_, stand_in)| *stand_in == marked);
        original.push_str(plain);
        original.push(pair.map_or(marked, |(real, _)| *real));
        rest = characters.as_str();
    }
    original + rest
}

/// How Flink spells the number that an unquoted value is, if it is one.
pub fn number(marked: &str) -> Option<String> {
    let text = marked.strip_prefix(MARK)?;
    if let Some(digits) = text.strip_prefix("0x") {
        return in_decimal(digits, 16);
    }
    if let Some(digits) = text.strip_prefix("0o") {
        return in_decimal(digits, 8);
    }
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    if unsigned.bytes().all(|byte| byte.is_ascii_digit()) {
        return Some(match unsigned.trim_start_matches('0') {
            "" => "0".into(),
            digits if text.starts_with('-') => format!("-{digits}"),
            digits => digits.into(),
        });
    }
    text.parse().ok().map(float)
}

/// How Flink spells a floating-point number that it has loaded.
pub fn float(value: f64) -> String {
    match value {
        f64::INFINITY => ".inf".into(),
        f64::NEG_INFINITY => "-.inf".into(),
        _ if value.is_nan() => ".nan".into(),
        _ => java_double(value),
    }
}

/// Flink takes a number of any length. The work grows with its square, so a limit holds.
fn in_decimal(digits: &str, radix: u32) -> Option<String> {
    if digits.is_empty() || digits.len() > 512 {
        return None;
    }
    let mut decimal = vec![0];
    for digit in digits.chars() {
        let mut carry = digit.to_digit(radix)?;
        for place in &mut decimal {
            carry += *place * radix;
            (*place, carry) = (carry % 10, carry / 10);
        }
        while carry > 0 {
            decimal.push(carry % 10);
            carry /= 10;
        }
    }
    Some(decimal.iter().rev().map(u32::to_string).collect())
}
