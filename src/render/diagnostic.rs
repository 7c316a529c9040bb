//! A diagnostic as text: the fact, the place, the arithmetic, and a line to paste.

use super::style::{BLUE, BOLD, GREEN, RED, YELLOW, paint, printable};
use crate::{
    base::shell,
    report::{Diagnostic, Edit, Fix, Origin, PROPERTIES_VARIABLE, Severity},
};

/// Enough to recognise a line by.
const MAX_QUOTED_CHARS: usize = 160;

pub fn plain(diagnostic: &Diagnostic) -> String {
    render(diagnostic, "")
}

/// With the rule's code after the severity.
pub fn coded(diagnostic: &Diagnostic) -> String {
    render(diagnostic, &format!("[{}]", diagnostic.code))
}

fn render(diagnostic: &Diagnostic, code: &str) -> String {
    let (style, severity) = match diagnostic.severity {
        Severity::Error => (RED, "error"),
        Severity::Warning => (YELLOW, "warning"),
        Severity::Note => (BLUE, "note"),
    };
    let number = |origin: &Origin| match origin {
        Origin::Line { line, .. } => line.to_string(),
        _ => String::new(),
    };
    let width = diagnostic.places.iter().map(|place| number(&place.origin).len()).max();
    let width = width.unwrap_or(0).max(2);
    let heading = paint(style, format!("{severity}{code}"));
    let mut lines = vec![format!("{heading}: {}", paint(BOLD, printable(&diagnostic.message)))];
    for place in &diagnostic.places {
        let arrow = paint(BLUE, format!("{:>1$}", "-->", width + 2));
        lines.push(format!("{arrow} {}", printable(&place.origin.to_string())));
        if !place.text.is_empty() {
            let gutter = paint(BLUE, format!("{:>width$} |", number(&place.origin)));
            lines.push(format!("{gutter} {}", excerpt(&place.text)));
        }
    }
    let note_gutter = paint(BLUE, format!("{:width$} =", ""));
    lines.extend(diagnostic.notes.iter().map(|note| format!("{note_gutter} {}", printable(note))));
    let help = diagnostic.help.iter().cloned().chain(diagnostic.fix.iter().flat_map(fix_lines));
    lines.extend(help.map(|line| format!("{}: {}", paint(GREEN, "help"), printable(&line))));
    lines.join("\n") + "\n"
}

fn excerpt(text: &str) -> String {
    match text.char_indices().nth(MAX_QUOTED_CHARS) {
        Some((end, _)) => printable(&text[..end]) + "…",
        None => printable(text),
    }
}

fn fix_lines(fix: &Fix) -> Vec<String> {
    let mut lines = edits(&fix.edits);
    if !fix.effect.is_empty()
        && let Some(last) = lines.last_mut()
    {
        *last += &format!("    # {}", fix.effect);
    }
    lines
}

/// A removal that a new line follows is one step.
pub fn edits(edits: &[Edit]) -> Vec<String> {
    let takes_place = |a: &Edit, b: &Edit| a.is_replaced_by(b);
    let step = |step: &[Edit]| match step {
        [Edit::Remove { key, origins, .. }, new] if origins.len() > 1 => {
            format!("replace {key} with {}, and delete {}", edit(new), ranges(origins))
        }
        [old, new] => format!("replace {} with {}", old.key(), edit(new)),
        _ => edit(&step[0]),
    };
    edits.chunk_by(takes_place).map(step).collect()
}

/// An edit, spelled for the place where the setting is made now.
pub fn edit(edit: &Edit) -> String {
    match edit {
        Edit::Set { key, value, replaces: Some(Origin::CommandLine), option } => {
            match option.as_deref().unwrap_or("-D") {
                option @ ("-D" | "-yD") => {
                    format!("{option} {}", shell::quote(&format!("{key}={value}")))
                }
                option => format!("{option} {}", shell::quote(value)),
            }
        }
        Edit::Set { value, replaces: Some(Origin::Variable(name)), .. } => {
            format!("{name}={}", shell::quote(value))
        }
        Edit::Set { key, value, replaces: Some(origin), .. } if origin.is_in_properties() => {
            format!("in {PROPERTIES_VARIABLE}, {key}: {value}")
        }
        Edit::Set { key, value, .. } => format!("{key}: {value}"),
        Edit::Remove { origins, .. } if matches!(origins[..], [Origin::Variable(_)]) => {
            format!("unset {}", origins[0])
        }
        Edit::Remove { key, origins, .. } => format!("delete {key} from {}", ranges(origins)),
    }
}

fn ranges(origins: &[Origin]) -> String {
    let is_next = |a: &Origin, b: &Origin| match a {
        Origin::Line { file, line } => *b == Origin::Line { file: file.clone(), line: line + 1 },
        _ => false,
    };
    let range = |run: &[Origin]| match run {
        [first, .., Origin::Line { line, .. }] => format!("{first}-{line}"),
        _ => run[0].to_string(),
    };
    Vec::from_iter(origins.chunk_by(is_next).map(range)).join(" and ")
}
