//! The verbs that every server role has.

use std::{ffi::OsString, time::Duration};

use clap::{Args, ValueEnum};

#[derive(Debug, Args)]
pub struct ServerArgs {
    pub verb: Verb,
    #[command(flatten)]
    pub waiting: Waiting,
    /// What the stock script takes, such as -D KEY=VALUE
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    pub args: Vec<OsString>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Verb {
    /// Start it in the background, and return once it is up
    Start,
    /// Become the JVM
    StartForeground,
    /// Stop the one that was started last
    Stop,
    /// Stop all that run on this host
    StopAll,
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

#[derive(Debug, Args)]
pub struct ClusterArgs {
    pub verb: ClusterVerb,
    #[command(flatten)]
    pub waiting: Waiting,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum ClusterVerb {
    /// Start the JobManagers, then a TaskManager for each line of `workers`
    Start,
    /// Stop them
    Stop,
    /// Show each one's state; exit with 3 if one is not running
    Status,
}

#[derive(Clone, Copy, Debug, Default, Args)]
pub struct Waiting {
    /// Return from `start` without waiting for the JVM to be up
    #[arg(long)]
    pub no_wait: bool,
    /// How long `start` waits for the JVM to be up [default: 120], and `stop` before it sends
    /// KILL [default: 10]
    #[arg(long, value_name = "SECONDS")]
    pub timeout: Option<u32>,
}

impl Waiting {
    pub fn for_start(self) -> Duration {
        Duration::from_secs(self.timeout.unwrap_or(120).into())
    }

    pub fn for_stop(self) -> Duration {
        Duration::from_secs(self.timeout.unwrap_or(10).into())
    }
}

impl ServerArgs {
    /// `args` reordered, if an option of the launcher's was typed after one of Flink's.
    pub fn with_own_options_first(&self) -> Option<Vec<OsString>> {
        let is_long = |word: &OsString| word.as_encoded_bytes().starts_with(b"--");
        self.args.iter().find(|word| is_long(word))?;
        let mut grammar =
            Waiting::augment_args(super::Options::augment_args(clap::Command::new("")));
        grammar.build();
        let (mut own, mut rest, mut words) =
            (Vec::new(), vec!["--".into()], self.args.iter().cloned());
        while let Some(word) = words.next() {
            let text = word.to_string_lossy().into_owned();
            let name = text.split('=').next().and_then(|name| name.strip_prefix("--"));
            let Some(option) =
                grammar.get_arguments().find(|known| name.is_some() && known.get_long() == name)
            else {
                rest.push(word);
                continue;
            };
            own.push(word);
            own.extend(
                (option.get_action().takes_values() && !text.contains('='))
                    .then(|| words.next())
                    .flatten(),
            );
        }
        (!own.is_empty()).then(|| [own, rest].concat())
    }
}
