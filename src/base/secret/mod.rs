//! Keeps secrets out of everything the launcher prints.

mod names;
mod text;

use std::ffi::OsString;

pub use names::is_sensitive;
use text::{is_in_name, names_secret, secret_start, starts_harmless};

pub const MASK: &str = "******";

/// Whether the value of a setting is a secret, or has one in it.
pub fn is_in_setting(key: &str, value: &str) -> bool {
    is_whole_secret(key, value) || holds_secret(value)
}

fn is_whole_secret(key: &str, value: &str) -> bool {
    is_sensitive(key) && !is_harmless(value)
}

fn is_harmless(value: &str) -> bool {
    starts_harmless(value) && !value.contains([' ', '\n', ',', ';', '&'])
}

pub fn holds_secret(text: &str) -> bool {
    secret_start(text).is_some()
}

/// The value of a setting, as it may be shown.
pub fn mask_value(key: &str, value: &str) -> String {
    if is_whole_secret(key, value) { MASK.into() } else { mask_text(value) }
}

/// Free text, cut off where its first secret starts. Nothing after that point is shown, since
/// quoting can hide where a secret ends.
pub fn mask_text(text: &str) -> String {
    match secret_start(text) {
        Some(start) => format!("{}{MASK}", &text[..start]),
        None => text.into(),
    }
}

/// As `mask_text`, but a message whose author has left the secret out keeps its end.
pub fn mask_message(message: String) -> String {
    let Some(start) = secret_start(&message) else { return message };
    let is_left_out = [MASK, "…"].iter().any(|mark| message[start..].starts_with(mark));
    if is_left_out || &message[start..] == "''" { message } else { mask_text(&message) }
}

/// The arguments of a command, as they may be shown.
pub fn mask_arguments<'a>(arguments: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    let (mut shown, mut previous, mut is_in_property) = (Vec::new(), "", false);
    for argument in arguments {
        // A secret with blanks and no quotes goes on up to the next option.
        is_in_property &= !argument.starts_with('-');
        let is_value = previous.starts_with('-') && is_bare_secret_name(previous);
        if is_in_property || is_value && !is_harmless(argument) {
            shown.push(MASK.into());
        } else {
            shown.push(mask_text(argument));
            is_in_property = argument.starts_with("-D") && holds_secret(argument);
        }
        previous = argument;
    }
    shown
}

/// Whether `word` names a secret and leaves its value to the next word.
fn is_bare_secret_name(word: &str) -> bool {
    let name = word.trim_end_matches(['=', ':']);
    name.chars().all(is_in_name) && names_secret(name)
}

/// A word among `arguments` that was not understood, as an error may show it. Right after a secret
/// or its name, it may well be a part of that secret.
pub fn mask_stray_word(word: &str, arguments: &[OsString]) -> String {
    let follows_secret = arguments.windows(2).any(|pair| {
        let previous = pair[0].to_string_lossy();
        pair[1] == word && (holds_secret(&previous) || is_bare_secret_name(&previous))
    });
    if follows_secret && !word.starts_with("--") { MASK.into() } else { mask_text(word) }
}

/// As `mask_arguments`, keeping the bytes of every argument that holds no secret.
pub fn mask_os_arguments(arguments: &[OsString]) -> Vec<OsString> {
    let texts: Vec<_> = arguments.iter().map(|argument| argument.to_string_lossy()).collect();
    let masked = mask_arguments(texts.iter().map(|text| &**text));
    let keep_or_mask = |(shown, original): (String, &OsString)| {
        if shown.ends_with(MASK) { shown.into() } else { original.clone() }
    };
    masked.into_iter().zip(arguments).map(keep_or_mask).collect()
}

/// The first argument that holds a secret, as it may be shown.
pub fn first_among(arguments: &[OsString]) -> Option<String> {
    let masked = mask_os_arguments(arguments);
    let at = masked.iter().zip(arguments).position(|(shown, argument)| shown != argument)?;
    // A value that is masked whole is known by the option before it.
    let from = if masked[at] == MASK { at.saturating_sub(1) } else { at };
    Some(masked[from..=at].join(" ".as_ref()).display().to_string())
}
