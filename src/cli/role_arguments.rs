//! The arguments of the stock scripts.

use std::ffi::OsString;

use crate::{config::Entry, diagnostic::Origin, role::Role};

#[derive(Clone, Debug, PartialEq)]
pub struct Setting {
    pub key: String,
    pub value: String,
}

impl Setting {
    pub fn new(key: impl Into<String>, value: impl Into<String>) -> Setting {
        Setting { key: key.into(), value: value.into() }
    }

    pub fn parse(text: &str) -> Option<Setting> {
        let (key, value) = text.split_once('=').filter(|(key, _)| !key.is_empty())?;
        Some(Setting::new(key, value))
    }

    pub fn entry(&self) -> Entry {
        Entry::new(&self.key, &self.value, Origin::CommandLine)
    }

    pub fn arguments(&self) -> [OsString; 2] {
        ["-D".into(), format!("{}={}", self.key, self.value).into()]
    }
}

#[derive(Clone, Debug, Default)]
pub struct RoleArguments {
    /// `jobmanager.sh start HOST PORT`.
    pub host: Option<OsString>,
    pub web_port: Option<OsString>,
    /// Everything else, untouched.
    pub forwarded: Vec<OsString>,
    /// The `-D` settings among `forwarded`.
    pub settings: Vec<Setting>,
}

impl RoleArguments {
    pub fn parse(role: Role, arguments: &[OsString]) -> RoleArguments {
        let mut arguments = arguments.iter().cloned().peekable();
        let mut positional = || {
            let is_positional = |word: &OsString| !word.as_encoded_bytes().starts_with(b"-");
            let word = arguments.next_if(|word| role == Role::JobManager && is_positional(word));
            word.filter(|word| !word.is_empty())
        };
        let (host, web_port) = (positional(), positional());
        let forwarded: Vec<_> = arguments.collect();
        // A client's `-D` is for the cluster or the job, not for the client's own JVM.
        let settings = if role.is_client() { Vec::new() } else { settings_among(&forwarded) };
        RoleArguments { host, web_port, forwarded, settings }
    }

    /// The first forwarded word that is no part of a `-D` option.
    pub fn other_than_settings(&self) -> Option<&OsString> {
        let is_setting = |at: usize| {
            self.forwarded[at].as_encoded_bytes().starts_with(b"-D")
                || at > 0 && self.forwarded[at - 1] == "-D"
        };
        (0..self.forwarded.len()).find(|at| !is_setting(*at)).map(|at| &self.forwarded[at])
    }
}

fn settings_among(arguments: &[OsString]) -> Vec<Setting> {
    let mut words = arguments.iter().map(|word| word.to_string_lossy());
    let mut settings = Vec::new();
    while let Some(word) = words.next() {
        settings.extend(match word.strip_prefix("-D") {
            Some("") => words.next().and_then(|next| Setting::parse(&next)),
            attached => attached.and_then(Setting::parse),
        });
    }
    settings
}
