//! Makes edits in the text of a file, and changes nothing else. Every command that writes a
//! configuration does it here.

mod convert;
mod fields;
mod legacy;
mod quoting;
mod standard;

use std::{collections::BTreeMap, ops::Range};

pub use convert::{Conversion, to_standard};

use super::{Config, ConfigFile, Entry, Format};
use crate::{
    flink::Release,
    report::{Code, Diagnostic, Edit, Result},
};

const BOM: &[u8] = "\u{feff}".as_bytes();

/// What becomes of the lines of a setting that is removed with nothing in its place.
#[derive(Clone, Copy, PartialEq)]
pub enum Removed {
    Deleted,
    Commented,
}

enum Change<'a> {
    /// Without a `value`, the old one stays as it is spelled.
    Replace {
        old: &'a Entry,
        key: &'a str,
        value: Option<&'a str>,
    },
    /// A line that Flink passes over becomes this setting.
    Mend {
        line: usize,
        key: &'a str,
        value: &'a str,
    },
    Remove(&'a Entry),
    /// `beside` is a setting that has just been replaced, and that this one belongs with.
    Add {
        key: &'a str,
        value: &'a str,
        beside: Option<&'a Entry>,
    },
}

/// Text for a span of the file. Of two at one place, the earlier in a list comes first.
type Splice = (Range<usize>, Vec<u8>);

/// The result is read back, and must hold exactly the settings that the edits lead to.
pub fn apply(
    file: &ConfigFile,
    release: Release,
    edits: &[Edit],
    removed: Removed,
) -> Result<ConfigFile> {
    let before = file.parse(release)?;
    let cannot = || {
        let message =
            format!("cannot change {} without touching other settings", file.path.display());
        Diagnostic::failed(Code::CannotEdit, message)
            .note("it may use anchors, or not be UTF-8")
            .help("make the change by hand")
    };
    let body = file.bytes.strip_prefix(BOM).unwrap_or(&file.bytes);
    let line_end = line_end(body);
    let lacks_end = !body.is_empty() && !body.ends_with(b"\n") && !body.ends_with(b"\r");
    let text = [body, if lacks_end { line_end.as_bytes() } else { b"" }].concat();
    let changes = changes(&before, edits);
    let splices = match file.format {
        Format::Legacy => legacy::splices(&text, &changes, removed),
        Format::Standard => {
            str::from_utf8(&text).ok().and_then(|text| standard::splices(text, &changes, removed))
        }
    };
    let edited = splices.and_then(|splices| spliced(&text, splices)).ok_or_else(cannot)?;
    let edited = edited.strip_suffix(line_end.as_bytes()).filter(|_| lacks_end).unwrap_or(&edited);
    let bytes = [&file.bytes[..file.bytes.len() - body.len()], edited].concat();
    let result = ConfigFile { bytes, ..file.clone() };

    let is_mended = |entry: &Entry| {
        changes.iter().any(|change| matches!(change, Change::Mend { line, .. } if entry.origin.line() == Some(*line)))
    };
    let expected = before.only(|entry| !is_mended(entry)).edited(edits);
    match result.parse(release) {
        Ok(after) if settings(&after) == settings(&expected) => Ok(result),
        _ => Err(cannot()),
    }
}

fn settings(config: &Config) -> BTreeMap<&str, String> {
    config.effective().map(|entry| (entry.key.as_str(), entry.text().into_owned())).collect()
}

fn changes<'a>(config: &'a Config, edits: &'a [Edit]) -> Vec<Change<'a>> {
    let mut by_key: BTreeMap<&str, Vec<&Entry>> = BTreeMap::new();
    config.entries().iter().for_each(|entry| by_key.entry(&entry.key).or_default().push(entry));
    let entries_of = |key: &str| by_key.get(key).into_iter().flatten().copied();
    let (mut changes, mut rest) = (Vec::new(), edits.iter().peekable());
    while let Some(edit) = rest.next() {
        match edit {
            Edit::Remove { key, origins, .. } => {
                let mut gone =
                    Vec::from_iter(entries_of(key).filter(|old| origins.contains(&old.origin)));
                if let Some(Edit::Set { key, value, .. }) =
                    rest.next_if(|next| !gone.is_empty() && edit.is_replaced_by(next))
                {
                    let old = gone.remove(gone.len() - 1);
                    changes.push(Change::Replace {
                        old,
                        key,
                        value: (old.text() != *value).then_some(value),
                    });
                }
                changes.extend(gone.into_iter().map(Change::Remove));
            }
            Edit::Set { key, value, replaces: None, .. } => {
                let beside = match changes.last() {
                    Some(Change::Replace { old, key, .. }) if old.key != *key => Some(*old),
                    _ => None,
                };
                changes.push(Change::Add { key, value, beside });
            }
            Edit::Set { key, value, replaces: Some(origin), .. } => {
                changes.extend(match entries_of(key).find(|old| old.origin == *origin) {
                    Some(old) if old.text() == *value => None,
                    Some(old) => Some(Change::Replace { old, key, value: Some(value) }),
                    None => origin.line().map(|line| Change::Mend { line, key, value }),
                });
            }
        }
    }
    changes
}

/// None if two of them overlap.
fn spliced(text: &[u8], mut splices: Vec<Splice>) -> Option<Vec<u8>> {
    splices.sort_by_key(|(span, _)| (span.start, span.end));
    let (mut result, mut copied) = (Vec::new(), 0);
    for (span, new) in splices {
        result.extend(text.get(copied..span.start)?);
        result.extend(new);
        copied = span.end;
    }
    result.extend(&text[copied..]);
    Some(result)
}

/// That of the first line.
fn line_end(text: &[u8]) -> &'static str {
    match text.iter().position(|byte| b"\r\n".contains(byte)).map(|at| &text[at..]) {
        Some([b'\r', b'\n', ..]) => "\r\n",
        Some([b'\r', ..]) => "\r",
        _ => "\n",
    }
}

/// Each line with its end, as that format's reader counts them.
pub(super) fn line_spans(text: &[u8], format: Format) -> Vec<Range<usize>> {
    let ends_line = |at: &usize| match text[*at] {
        b'\r' => format == Format::Legacy && text.get(at + 1) != Some(&b'\n'),
        byte => byte == b'\n',
    };
    let ends = (0..text.len()).filter(|at| ends_line(at) || at + 1 == text.len());
    ends.scan(0, |start, last| Some(std::mem::replace(start, last + 1)..last + 1)).collect()
}
