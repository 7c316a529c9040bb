//! What went wrong, where, and what to change, as data.

use std::{
    collections::{HashMap, HashSet},
    fmt,
    ops::RangeInclusive,
    sync::Arc,
};

use serde::Serialize;

use crate::secret;

pub type Result<T> = std::result::Result<T, Diagnostic>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Done = 0,
    Failed = 1,
    Usage = 2,
    NotRunning = 3,
    BadConfig = 78,
    CannotExecute = 126,
    NotFound = 127,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
    Note,
}

/// Where a value came from.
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

/// The lines that a key of `config.yaml` takes, with all that stands under it.
#[derive(Debug, PartialEq)]
pub struct Block {
    pub file: Arc<str>,
    pub lines: RangeInclusive<usize>,
    pub children: usize,
    pub parent: Option<Arc<Block>>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "action", rename_all = "lowercase")]
pub enum Edit {
    Set {
        key: String,
        value: String,
        replaces: Option<Origin>,
    },
    Remove {
        key: String,
        /// In a `Fix`, every line to delete.
        origins: Vec<Origin>,
        #[serde(skip)]
        blocks: Vec<Arc<Block>>,
    },
}

/// Adds a value's further lines, and the parents that lose their last child: Flink refuses those.
fn complete_removals(edits: &mut [Edit]) {
    let (mut lost, mut named) = (HashMap::new(), HashSet::new());
    for edit in edits {
        let Edit::Remove { origins, blocks, .. } = edit else { continue };
        for mut block in blocks.iter() {
            let own = Origin::Line { file: block.file.clone(), line: *block.lines.start() };
            while let Some(parent) = &block.parent {
                let count = lost.entry(Arc::as_ptr(parent)).or_insert(0);
                *count += 1;
                if *count < parent.children {
                    break;
                }
                block = parent;
            }
            let lines = block.lines.clone().filter(|line| named.insert(*line));
            let lines: Vec<_> =
                lines.map(|line| Origin::Line { file: block.file.clone(), line }).collect();
            if let Some(at) = origins.iter().position(|o| *o == own).filter(|_| !lines.is_empty()) {
                origins.splice(at..=at, lines);
            }
        }
        let mut seen = HashSet::new();
        origins.retain(|origin| seen.insert(origin.to_string()));
    }
}

impl Edit {
    pub fn key(&self) -> &str {
        match self {
            Edit::Set { key, .. } | Edit::Remove { key, .. } => key,
        }
    }

    fn holds_secret(&self) -> bool {
        let Edit::Set { key, value, .. } = self else { return false };
        value.contains(secret::MASK) || secret::is_in_setting(key, value)
    }

    fn in_words(&self) -> String {
        match self {
            Edit::Set { key, .. } if self.holds_secret() => {
                format!("set {key} by hand, as its value holds a secret")
            }
            Edit::Set { key, value, .. } => format!("set {key} to {value}"),
            Edit::Remove { key, .. } => format!("delete {key}"),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Fix {
    pub edits: Vec<Edit>,
    /// What the edits lead to, such as "leaves a 448 MiB heap". May be empty.
    pub effect: String,
}

/// Its methods mask every text that they are given, since messages repeat what users wrote.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Diagnostic {
    pub severity: Severity,
    pub code: &'static str,
    pub message: String,
    pub places: Vec<Place>,
    pub notes: Vec<String>,
    /// Advice that is not an edit to the configuration.
    pub help: Option<String>,
    pub fix: Option<Fix>,
    #[serde(skip)]
    pub exit: Exit,
}

impl Diagnostic {
    pub fn error(exit: Exit, code: &'static str, message: impl Into<String>) -> Self {
        Diagnostic {
            severity: Severity::Error,
            code,
            message: secret::mask_message(message.into()),
            places: Vec::new(),
            notes: Vec::new(),
            help: None,
            fix: None,
            exit,
        }
    }

    pub fn config(code: &'static str, message: impl Into<String>) -> Self {
        Self::error(Exit::BadConfig, code, message)
    }

    pub fn failed(code: &'static str, message: impl Into<String>) -> Self {
        Self::error(Exit::Failed, code, message)
    }

    pub fn usage(message: impl Into<String>) -> Self {
        Self::error(Exit::Usage, "usage", message)
    }

    pub fn warning(code: &'static str, message: impl Into<String>) -> Self {
        Self::error(Exit::Done, code, message).severity(Severity::Warning)
    }

    pub fn info(code: &'static str, message: impl Into<String>) -> Self {
        Self::error(Exit::Done, code, message).severity(Severity::Note)
    }

    pub fn severity(self, severity: Severity) -> Self {
        Diagnostic { severity, ..self }
    }

    pub fn at(mut self, place: Place) -> Self {
        let place = Place { text: secret::mask_message(place.text), ..place };
        if !self.places.contains(&place) {
            self.places.push(place);
        }
        self
    }

    pub fn note(mut self, note: impl Into<String>) -> Self {
        self.notes.push(secret::mask_message(note.into()));
        self
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        Diagnostic { help: Some(secret::mask_message(help.into())), ..self }
    }

    /// The only maker of a `Fix`. A secret cannot be shown, and a mask in its place would destroy
    /// it, so such a fix is given in words. It keeps no edit at all: they work only together.
    pub fn fix(self, mut edits: Vec<Edit>, effect: impl Into<String>) -> Self {
        if edits.iter().any(Edit::holds_secret) {
            let steps: Vec<_> = edits.iter().map(Edit::in_words).collect();
            let steps: Vec<_> = self.help.iter().cloned().chain(steps).collect();
            return Diagnostic { help: Some(steps.join("; ")), fix: None, ..self };
        }
        complete_removals(&mut edits);
        Diagnostic { fix: Some(Fix { edits, effect: effect.into() }), ..self }
    }
}

/// `fs_err` puts the operation and the path into the message.
impl From<std::io::Error> for Diagnostic {
    fn from(error: std::io::Error) -> Self {
        Diagnostic::failed("io", error.to_string())
    }
}
