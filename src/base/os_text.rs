//! Text that need not be UTF-8.

use std::{
    ffi::{OsStr, OsString},
    os::unix::ffi::OsStringExt,
};

pub fn concat(parts: &[&dyn AsRef<OsStr>]) -> OsString {
    parts.iter().map(|part| part.as_ref()).collect()
}

/// The items of a list in which each ends with a NUL byte.
pub fn nul_terminated(bytes: &[u8]) -> Vec<OsString> {
    let items = bytes.strip_suffix(&[0]).into_iter().flat_map(|all| all.split(|byte| *byte == 0));
    items.map(|item| OsString::from_vec(item.into())).collect()
}
