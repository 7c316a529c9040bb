//! Where a value came from.

use std::{fmt, sync::Arc};

use serde::Serialize;

/// Its lines are numbered as those of a file are.
pub const PROPERTIES_VARIABLE: &str = "FLINK_PROPERTIES";

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    Line {
        file: Arc<str>,
        line: usize,
    },
    CommandLine,
    Variable(&'static str),
    /// Supplied by the launcher itself, from the named source.
    Launcher(&'static str),
}

impl Origin {
    pub fn line(&self) -> Option<usize> {
        if let Origin::Line { line, .. } = self { Some(*line) } else { None }
    }

    pub fn is_in_file(&self) -> bool {
        matches!(self, Origin::Line { .. }) && !self.is_in_properties()
    }

    pub fn is_in_properties(&self) -> bool {
        matches!(self, Origin::Line { file, .. } if &**file == PROPERTIES_VARIABLE)
    }

    /// Whether a setting from here wins over one from `other`.
    pub fn outranks(&self, other: &Origin) -> bool {
        (self.layer(), self.line()) > (other.layer(), other.line())
    }

    /// A later layer overrides an earlier one, and says better what the user wants now.
    pub fn layer(&self) -> u8 {
        match self {
            _ if self.is_in_file() => 0,
            Origin::Line { .. } | Origin::Variable(_) => 1,
            Origin::CommandLine => 2,
            Origin::Launcher(_) => 3,
        }
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Origin::Line { file, line } => write!(out, "{file}:{line}"),
            Origin::CommandLine => out.write_str("the command line"),
            Origin::Variable(name) => write!(out, "the variable {name}"),
            Origin::Launcher(source) => out.write_str(source),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Place {
    pub origin: Origin,
    /// What stands there, with secrets masked. Empty where it cannot safely be shown.
    pub text: String,
}

/// A place of which nothing is shown.
impl From<Origin> for Place {
    fn from(origin: Origin) -> Place {
        Place { origin, text: String::new() }
    }
}
