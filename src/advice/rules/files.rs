//! What Flink would not read as it was meant: a whole file, or a part of a line.

use std::path::Path;

use super::Subject;
use crate::{
    config::{Config, Format, variables},
    flink::{Feature, Mode},
    report::{Code, Diagnostic, Place},
};

pub fn ignored_file(config: &Config, ignored: &Path) -> Diagnostic {
    let read = config.format.file_name();
    let message =
        format!("Flink {} reads {read} and ignores {}", config.release, ignored.display());
    Diagnostic::warning(Code::IgnoredFile, message)
        .help("keep every setting in one of the two files, and delete the other")
}

/// For a file that has the name that only other releases look for.
pub fn unread_name(config: &Config, file: &Path) -> Option<Diagnostic> {
    let mut formats = [Format::Legacy, Format::Standard].into_iter();
    let named = formats.find(|format| file.ends_with(format.file_name()))?;
    let (release, read) = (config.release, Format::shipped_with(config.release).file_name());
    Format::read_by(release).all(|format| format != named).then(|| {
        let message = format!("Flink {release} never reads a file named {}", named.file_name());
        Diagnostic::warning(Code::IgnoredFile, message)
            .help(format!("move the settings to {read}, and check that file"))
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
