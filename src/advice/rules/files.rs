//! What Flink would not read as it was meant: a whole file, or a part of a line.

use std::path::Path;

use super::Subject;
use crate::{
    config::{Config, Format, variables},
    flink::{Feature, Mode},
    report::{Code, Diagnostic, Place},
};

const MAX_NAMED: usize = 50;

/// `lacked` are the keys that only `flink-conf.yaml` has, if both files could be read.
pub fn ignored_file(config: &Config, ignored: &Path, lacked: Option<&[&str]>) -> Diagnostic {
    let read = config.format.file_name();
    let message =
        format!("Flink {} reads {read} and ignores {}", config.release, ignored.display());
    let finding = Diagnostic::warning(Code::IgnoredFile, message);
    let Some(lacked) = lacked.filter(|_| config.release.has(Feature::StandardConfigFile)) else {
        return finding.help("keep every setting in one of the two files, and delete the other");
    };
    if lacked.is_empty() {
        return finding
            .help("config.yaml has all that flink-conf.yaml sets; delete flink-conf.yaml");
    }
    let more = if lacked.len() > MAX_NAMED {
        format!(", and {} more", lacked.len() - MAX_NAMED)
    } else {
        String::new()
    };
    finding
        .note(format!(
            "config.yaml lacks {}{more}",
            lacked[..lacked.len().min(MAX_NAMED)].join(", ")
        ))
        .help(format!(
            "carry them over with `flink-launcher migrate --to {}`, and delete flink-conf.yaml",
            config.release
        ))
}

/// For a file that has the name that only other releases look for.
pub fn unread_name(config: &Config, file: &Path) -> Option<Diagnostic> {
    let mut formats = [Format::Legacy, Format::Standard].into_iter();
    let named = formats.find(|format| file.ends_with(format.file_name()))?;
    let (release, read) = (config.release, Format::shipped_with(config.release).file_name());
    Format::read_by(release).all(|format| format != named).then(|| {
        let message = format!("Flink {release} never reads a file named {}", named.file_name());
        Diagnostic::warning(Code::IgnoredFile, message).help(match named {
            Format::Legacy => format!("convert it with `flink-launcher migrate --to {release}`"),
            Format::Standard => format!("move the settings to {read}, and check that file"),
        })
    })
}

pub fn missed_first_line(subject: &Subject) -> Vec<Diagnostic> {
    Vec::from_iter(subject.config.missed_behind_bom(subject.site.mode()))
}

pub fn unwritable_value(subject: &Subject) -> Vec<Diagnostic> {
    if subject.site.mode() != Mode::Container || !variables::has_image_settings(&subject.site.env) {
        return Vec::new();
    }
    Vec::from_iter(subject.config.to_file_text().err())
}

pub fn values_cut_at_hash(subject: &Subject) -> Vec<Diagnostic> {
    let config = subject.config;
    let way_out = if config.release.has(Feature::StandardConfigFile) {
        "move to config.yaml, where a quoted value may hold one"
    } else {
        "use a value without one"
    };
    let finding = |place: &Place| {
        Diagnostic::warning(Code::CutValue, "Flink cuts this value at its `#`")
            .at(place.clone())
            .note("in flink-conf.yaml a `#` starts a comment anywhere, even between quotes")
            .help(format!("if it is meant as a comment, put a blank before it; if not, {way_out}"))
    };
    config.cut_short.iter().map(finding).collect()
}
