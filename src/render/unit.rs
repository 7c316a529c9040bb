//! A systemd unit.

use std::{ffi::OsStr, os::unix::ffi::OsStrExt};

use askama::Template;

#[derive(Template)]
#[template(path = "unit.service", escape = "none")]
pub struct Unit<'a> {
    pub title: &'a str,
    /// With `%i` in it for an instance.
    pub name: String,
    pub instance: bool,
    pub follows_jobmanager: bool,
    pub exec_start: String,
    pub user: &'a str,
    pub group: Option<&'a str>,
    pub memory_max: Option<String>,
    pub has_log_dir: bool,
    /// A log folder that the sandbox would make read-only.
    pub writable: Option<String>,
    /// Whether the JVM needs devices such as GPUs.
    pub uses_devices: bool,
}

/// The value of `ExecStart=`. systemd expands `$` in the arguments, but not in the program's path.
pub fn command_line<S: AsRef<OsStr>>(program: &OsStr, arguments: &[S]) -> String {
    let arguments = arguments.iter().map(|argument| word(argument.as_ref()).replace('$', "$$"));
    [word(program)].into_iter().chain(arguments).collect::<Vec<_>>().join(" ")
}

/// systemd refuses to run a program whose path has any of these.
pub fn can_execute(program: &OsStr) -> bool {
    !program.as_bytes().iter().any(|byte| byte.is_ascii_control() || b"\"'\\".contains(byte))
}

pub fn word(word: &OsStr) -> String {
    let escape = |byte: &u8| match byte {
        b'%' => "%%".into(),
        b'"' | b'\\' => format!("\\{}", *byte as char),
        b' '..=b'~' => (*byte as char).to_string(),
        _ => format!("\\x{byte:02x}"),
    };
    let escaped: String = word.as_bytes().iter().map(escape).collect();
    let is_bare = !escaped.is_empty() && !escaped.contains([' ', '\'', '\\', ';']);
    if is_bare { escaped } else { format!("\"{escaped}\"") }
}
