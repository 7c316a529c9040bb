//! A systemd unit.

use std::{ffi::OsStr, os::unix::ffi::OsStrExt, path::Path};

use askama::Template;

use crate::{flink::Role, launch::service};

/// That of CentOS 7.
pub const OLDEST_SYSTEMD: u32 = 219;
const NAMES_GROUPS_OF_CALLS: u32 = 233;
const CREATES_FOLDERS: u32 = 235;

/// The directives that are newer than the oldest systemd: the first to know each, and its name
/// before that.
const DIRECTIVES: [(&str, u32, Option<&str>); 14] = [
    ("TasksMax", 227, None),
    ("MemoryMax", 231, Some("MemoryLimit")),
    ("ReadWritePaths", 231, Some("ReadWriteDirectories")),
    ("RestrictRealtime", 231, None),
    ("ProtectControlGroups", 232, None),
    ("ProtectKernelModules", 232, None),
    ("ProtectKernelTunables", 232, None),
    ("RestrictNamespaces", 233, None),
    ("LockPersonality", 235, None),
    ("ProtectHostname", 242, None),
    ("RestrictSUIDSGID", 242, None),
    ("ProtectKernelLogs", 244, None),
    ("ProtectClock", 245, None),
    ("ProtectProc", 247, None),
];

#[derive(Template)]
#[template(path = "unit.service", escape = "none")]
pub struct Unit<'a> {
    pub systemd: u32,
    pub role: Role,
    /// With `%i` in it for an instance.
    pub name: String,
    pub instance: bool,
    pub exec_start: String,
    pub user: &'a str,
    pub group: Option<&'a str>,
    pub memory_max: Option<String>,
    /// The folders that the sandbox must leave open, each as a `path`.
    pub writable: Vec<String>,
    /// Whether the JVM needs devices such as GPUs.
    pub uses_devices: bool,
}

impl Unit<'_> {
    pub fn text(&self) -> String {
        let as_known = |line: &str| {
            let (name, value) = line.split_once('=').unwrap_or_default();
            match DIRECTIVES.iter().find(|(new, since, _)| *new == name && self.systemd < *since) {
                Some((_, _, old_name)) => Some(format!("{}={value}\n", (*old_name)?)),
                None => Some(format!("{line}\n")),
            }
        };
        self.to_string().lines().filter_map(as_known).collect()
    }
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

fn word(word: &OsStr) -> String {
    let escape = |byte: &u8| match byte {
        b' '..=b'~' => escaped(*byte as char),
        _ => format!("\\x{byte:02x}"),
    };
    quoted(word.as_bytes().iter().map(escape).collect())
}

/// An item of `ReadWritePaths=`, which may be missing. That list knows no `\x`, and so cannot hold
/// a control character.
pub fn path(path: &Path) -> Option<String> {
    let text = path.to_str().filter(|text| !text.contains(char::is_control))?;
    Some(quoted(format!("-{}", String::from_iter(text.chars().map(escaped)))))
}

fn escaped(letter: char) -> String {
    match letter {
        '%' => "%%".into(),
        '"' | '\\' => format!("\\{letter}"),
        _ => letter.into(),
    }
}

fn quoted(escaped: String) -> String {
    let is_bare = !escaped.is_empty() && !escaped.contains([' ', '\'', '\\', ';']);
    if is_bare { escaped } else { format!("\"{escaped}\"") }
}
