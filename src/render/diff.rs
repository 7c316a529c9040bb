//! What a change does to a file, as a unified diff.

use similar::{Algorithm, DiffTag};

use super::style::{GREEN, RED, paint, printable};
use crate::{config::ConfigFile, flink::Release, report::Result};

/// It has no lines of context, since each is one more that might hold a secret.
pub fn of(old: &ConfigFile, new: &ConfigFile, release: Release) -> Result<String> {
    let (before, after) = (old.masked_lines(release)?, new.masked_lines(release)?);
    let [from, to] = [old, new].map(|file| printable(&file.path.to_string_lossy()));
    let mut text = format!("--- {from}\n+++ {to}\n");
    for change in similar::capture_diff_slices(Algorithm::Myers, &before, &after) {
        let (tag, removed, added) = change.as_tag_tuple();
        if tag == DiffTag::Equal {
            continue;
        }
        let [from, to] = [&removed, &added]
            .map(|lines| format!("{},{}", lines.start + lines.len().min(1), lines.len()));
        text += &format!("@@ -{from} +{to} @@\n");
        for (style, sign, lines) in [(RED, '-', &before[removed]), (GREEN, '+', &after[added])] {
            let line = |line: &String| {
                paint(style, format!("{sign}{}", printable(line.trim_end_matches(['\r', '\n']))))
                    + "\n"
            };
            text.extend(lines.iter().map(line));
        }
    }
    Ok(text)
}
