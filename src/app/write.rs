//! `--write`: stores the edits that a command has worked out.

use std::path::PathBuf;

use serde_json::Value;

use super::setup::Source;
use crate::{
    config::editor::{self, Removed},
    render,
    report::{Code, Diagnostic, Edit, Result},
    sys::{output, process},
};

pub struct Written {
    file: PathBuf,
    /// None where nothing had to change.
    previous: Option<PathBuf>,
}

/// All of them or none, since they work only together.
pub fn edits(source: &Source, edits: &[Edit]) -> Result<Written> {
    let old = source.file()?;
    let outside = Vec::from_iter(
        edits.iter().filter(|edit| !edit.is_in_file()).map(render::diagnostic::edit),
    );
    if !outside.is_empty() {
        return Err(Diagnostic::failed(
            Code::CannotEdit,
            "nothing is written, since settings outside the file would override it",
        )
        .help(format!("take those away, or make these changes first: {}", outside.join("; "))));
    }
    let new = editor::apply(old, source.release, edits, Removed::Deleted)?;
    let previous = if new == *old { None } else { process::config_file::store(&new, old)? };
    Ok(Written { file: new.path, previous })
}

impl Written {
    pub fn tell(&self) {
        output::progress(match &self.previous {
            Some(previous) => format!(
                "Wrote {}. The previous one is {}.",
                self.file.display(),
                previous.display()
            ),
            None => format!("{} needs no change.", self.file.display()),
        });
    }

    pub fn add_to(&self, report: &mut Value) {
        report["changed"] = self.previous.is_some().into();
        report["previous_file"] = self.previous.as_ref().map(|file| file.to_string_lossy()).into();
    }
}
