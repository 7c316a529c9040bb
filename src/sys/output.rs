//! Data goes to stdout, and everything else to stderr.

use std::io::{self, ErrorKind, Write};

use serde::Serialize;

use crate::{
    render,
    report::{Code, Diagnostic, Result},
};

fn written(result: io::Result<()>) -> Result<()> {
    match result {
        // The reader has seen enough, as `head` does.
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Diagnostic::failed(Code::Io, format!("cannot write to stdout: {error}")))
        }
        _ => Ok(()),
    }
}

/// Text for people. Its colours are dropped unless stdout is a terminal that wants them.
pub fn text(text: &str) -> Result<()> {
    let mut stdout = anstream::stdout();
    written(stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()))
}

/// Bytes for programs, unchanged.
pub fn bytes(bytes: &[u8]) -> Result<()> {
    let mut stdout = io::stdout();
    written(stdout.write_all(bytes).and_then(|()| stdout.flush()))
}

pub fn json(value: &impl Serialize) -> Result<()> {
    let json = serde_json::to_string_pretty(value).map_err(io::Error::from)?;
    bytes((json + "\n").as_bytes())
}

/// A launch must not fail for want of a stderr, so a failure to write here is ignored.
fn to_stderr(text: &str) {
    let _ = anstream::stderr().write_all(text.as_bytes());
}

pub fn progress(line: impl std::fmt::Display) {
    to_stderr(&format!("{line}\n"));
}

pub fn diagnostics<'a>(diagnostics: impl IntoIterator<Item = &'a Diagnostic>) {
    diagnostics
        .into_iter()
        .for_each(|diagnostic| to_stderr(&render::diagnostic::plain(diagnostic)));
}
