//! clap's errors repeat what was typed, which may be a secret.

use std::ffi::OsString;

use clap::error::{ContextKind, ContextValue, Error};

use crate::base::secret;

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
