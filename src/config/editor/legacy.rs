//! Edits `flink-conf.yaml`. It works on bytes, since Flink takes comments in any encoding.

use std::ops::Range;

use super::{Change, Removed, Splice, line_end, line_spans};
use crate::config::{Entry, Format};

/// Where the parts of a line stand in the file.
pub(super) struct Line {
    pub whole: Range<usize>,
    /// Without blanks at its ends.
    pub setting: Range<usize>,
    /// From its `#` to the end of the line, or else empty at that end.
    pub comment: Range<usize>,
}

pub(super) fn lines(text: &[u8]) -> Vec<Line> {
    let line = |whole: Range<usize>| {
        let is_end = |at: &usize| b"\r\n".contains(&text[*at]);
        let end = whole.clone().find(is_end).unwrap_or(whole.end);
        let hash = (whole.start..end).find(|at| text[*at] == b'#').unwrap_or(end);
        let start = (whole.start..hash).find(|at| text[*at] > b' ').unwrap_or(hash);
        let last = (start..hash).rfind(|at| text[*at] > b' ').map_or(start, |last| last + 1);
        Line { whole, setting: start..last, comment: hash..end }
    };
    line_spans(text, Format::Legacy).into_iter().map(line).collect()
}

pub(super) fn splices(text: &[u8], changes: &[Change], removed: Removed) -> Option<Vec<Splice>> {
    let lines = lines(text);
    let lines_of = |entry: &Entry| {
        let first = entry.origin.line()?;
        lines.get(first - 1..entry.block.as_ref().map_or(first, |block| *block.lines.end()))
    };
    let take_out = |line: &Line, removed| match removed {
        _ if line.setting.is_empty() => None,
        Removed::Commented => Some((line.setting.start..line.setting.start, "# ".into())),
        Removed::Deleted if line.comment.is_empty() => Some((line.whole.clone(), Vec::new())),
        Removed::Deleted => Some((line.setting.start..line.comment.start, Vec::new())),
    };
    let mut splices = Vec::new();
    for change in changes {
        match *change {
            Change::Replace { old, key, value } => {
                let (first, further) = lines_of(old)?.split_first()?;
                let Range { start, end } = first.setting;
                splices.push((start..start + old.key.len(), key.into()));
                if let Some(value) = value {
                    let after_colon =
                        (start + old.key.len()..end).find(|at| text[*at] == b':')? + 1;
                    let at = (after_colon..end).find(|at| text[*at] > b' ');
                    splices.push(at.map_or((end..end, format!(" {value}").into()), |at| {
                        (at..end, value.into())
                    }));
                    splices
                        .extend(further.iter().filter_map(|line| take_out(line, Removed::Deleted)));
                }
            }
            Change::Mend { line, key, value } => {
                let line = lines.get(line - 1)?;
                splices
                    .push((line.whole.start..line.setting.end, format!("{key}: {value}").into()));
            }
            Change::Remove(old) => {
                splices.extend(lines_of(old)?.iter().filter_map(|line| take_out(line, removed)))
            }
            Change::Add { key, value, beside } => {
                let at = beside
                    .and_then(|old| lines_of(old)?.last())
                    .map_or(text.len(), |line| line.whole.end);
                splices.push((at..at, format!("{key}: {value}{}", line_end(text)).into()));
            }
        }
    }
    Some(splices)
}
