//! What is to be launched, with the arguments that its stock script takes.

use std::ffi::OsString;

use clap::ValueEnum;

use crate::{
    config::Setting,
    flink::{Mode, Role, Style},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Verb {
    /// Start it in the background, and return once it is up
    Start,
    /// Become the JVM
    StartForeground,
    /// Stop the one that was started last, or that of --pid
    Stop,
    /// Stop all that run on this host
    StopAll,
    /// Replace each daemon with a new one that has its arguments
    Restart,
    /// List those that run on this host; exit with 3 if none does
    Status,
    /// Show the command that start-foreground would run
    Print,
}

impl Verb {
    pub fn name(self) -> String {
        self.to_possible_value().map_or(String::new(), |value| value.get_name().into())
    }
}

#[derive(Clone, Debug)]
pub struct Request {
    pub role: Role,
    pub style: Style,
    pub mode: Mode,
    /// The launcher's own `-D` options.
    pub settings: Vec<Setting>,
    pub arguments: RoleArguments,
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

    /// The value of an option of Flink's entry points, which take its long name with one dash too.
    pub fn value_of(&self, long: &str, short: &str) -> Option<String> {
        let mut words = self.forwarded.iter().map(|word| word.to_string_lossy());
        while let Some(word) = words.next() {
            let Some(option) = word.strip_prefix('-') else { continue };
            let option = option.trim_start_matches('-');
            let (name, attached) = option.split_once('=').unzip();
            if [long, short].contains(&name.unwrap_or(option)) {
                return attached.map(String::from).or_else(|| words.next().map(String::from));
            }
        }
        None
    }

    pub fn fetches_jars(&self) -> bool {
        self.value_of("jars", "jars").is_some()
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
