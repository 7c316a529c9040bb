//! The words of a POSIX shell: reading them, and writing them.

pub mod expansion;
pub mod words;

use std::{
    ffi::{OsStr, OsString},
    os::unix::ffi::{OsStrExt, OsStringExt},
};

/// One word, quoted only where it must be: `-Dkey=value` is the common case and stays bare.
pub fn quote_os(word: &OsStr) -> OsString {
    let is_bare = |byte: &u8| byte.is_ascii_alphanumeric() || b"-_=+:,./@%".contains(byte);
    if !word.is_empty() && word.as_bytes().iter().all(is_bare) {
        return word.into();
    }
    let pieces: Vec<_> = word.as_bytes().split(|byte| *byte == b'\'').collect();
    OsString::from_vec([&b"'"[..], &pieces.join(&b"'\\''"[..]), b"'"].concat())
}

pub fn quote(word: &str) -> String {
    quote_os(word.as_ref()).to_string_lossy().into_owned()
}

pub fn join<S: AsRef<OsStr>>(words: impl IntoIterator<Item = S>) -> OsString {
    let quoted: Vec<_> = words.into_iter().map(|word| quote_os(word.as_ref())).collect();
    quoted.join(OsStr::new(" "))
}
