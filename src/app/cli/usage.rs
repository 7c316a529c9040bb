//! clap's errors repeat what was typed, which may be a secret.

use std::ffi::OsString;

use clap::error::{ContextKind, ContextValue, Error};

use crate::{
    app::{exit_for, print_failure},
    base::secret,
    report::{Diagnostic, Exit},
};

/// Help and the version come as errors too.
pub fn exit(error: Error) -> ! {
    let _ = error.print();
    if error.use_stderr() && std::env::args_os().any(|word| word == "--json") {
        let text = error.to_string();
        print_failure(&Diagnostic::usage(
            text.lines().next().unwrap_or_default().trim_start_matches("error: "),
        ));
    }
    std::process::exit(if error.use_stderr() { exit_for(Exit::Usage) as i32 } else { 0 })
}

pub fn without_secrets(mut error: Error, arguments: &[OsString]) -> Error {
    for kind in [ContextKind::InvalidArg, ContextKind::InvalidValue, ContextKind::InvalidSubcommand]
    {
        let Some(ContextValue::String(word)) = error.get(kind) else { continue };
        let shown = secret::mask_stray_word(word, arguments);
        if shown != *word {
            error.insert(kind, ContextValue::String(shown));
            // The tips spell the word out again.
            error.remove(ContextKind::Suggested);
        }
    }
    error
}
