//! What went wrong, where, and what to change, as data.

mod code;
mod fix;
mod origin;

pub use code::Code;
pub use fix::{Block, Edit, Fix, Raise};
pub use origin::{Origin, PROPERTIES_VARIABLE, Place};
use serde::Serialize;

use crate::base::secret;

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

/// Its methods mask every text that they are given, since messages repeat what users wrote.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Diagnostic {
    pub severity: Severity,
    pub code: Code,
    pub message: String,
    pub places: Vec<Place>,
    pub notes: Vec<String>,
    /// Advice that is not an edit to the configuration.
    pub help: Option<String>,
    pub fix: Option<Fix>,
    /// What has to be raised, together with any `fix`. `help` says it in words.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub raise: Option<Raise>,
    /// What `check --fix` does, where there is one right answer. It may hold a secret.
    #[serde(rename = "fixable", skip_serializing_if = "Vec::is_empty", serialize_with = "yes")]
    pub mend: Vec<Edit>,
    #[serde(skip)]
    pub exit: Exit,
}

fn yes<S: serde::Serializer>(_: &[Edit], out: S) -> std::result::Result<S::Ok, S::Error> {
    out.serialize_bool(true)
}

impl Diagnostic {
    pub fn error(exit: Exit, code: Code, message: impl Into<String>) -> Self {
        Diagnostic {
            severity: Severity::Error,
            code,
            message: secret::mask_message(message.into()),
            places: Vec::new(),
            notes: Vec::new(),
            help: None,
            fix: None,
            raise: None,
            mend: Vec::new(),
            exit,
        }
    }

    pub fn config(code: Code, message: impl Into<String>) -> Self {
        Self::error(Exit::BadConfig, code, message)
    }

    pub fn failed(code: Code, message: impl Into<String>) -> Self {
        Self::error(Exit::Failed, code, message)
    }

    pub fn usage(message: impl Into<String>) -> Self {
        Self::error(Exit::Usage, Code::Usage, message)
    }

    pub fn warning(code: Code, message: impl Into<String>) -> Self {
        Self::error(Exit::Done, code, message).severity(Severity::Warning)
    }

    pub fn info(code: Code, message: impl Into<String>) -> Self {
        Self::error(Exit::Done, code, message).severity(Severity::Note)
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    pub fn severity(self, severity: Severity) -> Self {
        Diagnostic { severity, ..self }
    }

    pub fn at(mut self, place: impl Into<Place>) -> Self {
        let place = place.into();
        let place = Place { text: secret::mask_message(place.text), ..place };
        if !self.places.contains(&place) {
            self.places.push(place);
        }
        self
    }

    pub fn at_all(self, places: impl IntoIterator<Item = impl Into<Place>>) -> Self {
        places.into_iter().fold(self, Diagnostic::at)
    }

    pub fn note(mut self, note: impl Into<String>) -> Self {
        self.notes.push(secret::mask_message(note.into()));
        self
    }

    pub fn notes(self, notes: impl IntoIterator<Item = String>) -> Self {
        notes.into_iter().fold(self, Diagnostic::note)
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        Diagnostic { help: Some(secret::mask_message(help.into())), ..self }
    }

    /// The only maker of a `Fix`. A secret cannot be shown, and a mask in its place would destroy
    /// it, so such a fix is given in words. It keeps no edit at all: they work only together.
    pub fn fix(mut self, mut edits: Vec<Edit>, effect: impl Into<String>) -> Self {
        self.mend.clear();
        if edits.iter().any(Edit::holds_secret) {
            let steps: Vec<_> = edits.iter().map(Edit::in_words).collect();
            let steps: Vec<_> = self.help.iter().cloned().chain(steps).collect();
            return Diagnostic { help: Some(steps.join("; ")), fix: None, ..self };
        }
        fix::complete_removals(&mut edits);
        Diagnostic { fix: Some(Fix { edits, effect: effect.into() }), ..self }
    }

    /// Marks its fix as the one right answer, unless that needs a higher ceiling.
    pub fn sure(self) -> Self {
        let edits = self.fix.as_ref().filter(|_| self.raise.is_none()).map(|fix| fix.edits.clone());
        self.mended_by(edits.unwrap_or_default())
    }

    /// As `sure`, unless trying these edits has shown that they need more.
    pub fn sure_if_only(self, edits: &[Edit]) -> Self {
        let is_same = |fix: &Fix| fix.edits.iter().map(Edit::key).eq(edits.iter().map(Edit::key));
        if self.fix.as_ref().is_some_and(is_same) { self.sure() } else { self }
    }

    pub fn mended_by(self, mend: Vec<Edit>) -> Self {
        Diagnostic { mend, ..self }
    }
}

/// Both processes read the same file, and so may give the same finding.
pub fn distinct(mut findings: Vec<Diagnostic>) -> Vec<Diagnostic> {
    let mut seen = std::collections::HashSet::new();
    findings.retain(|finding| seen.insert(format!("{finding:?}")));
    findings
}

/// `fs_err` puts the operation and the path into the message.
impl From<std::io::Error> for Diagnostic {
    fn from(error: std::io::Error) -> Self {
        Diagnostic::failed(Code::Io, error.to_string())
    }
}
