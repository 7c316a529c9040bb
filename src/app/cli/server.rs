//! The verbs that every server role has.

use std::{ffi::OsString, time::Duration};

use clap::{Args, ValueEnum};

use super::{Options, option_of};
use crate::launch::Verb;

#[derive(Debug, Args)]
pub struct ServerArgs {
    pub verb: Verb,
    #[command(flatten)]
    pub waiting: Waiting,
    /// What the stock script takes, such as -D KEY=VALUE
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    pub args: Vec<OsString>,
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
        let (mut own, mut rest) = (Vec::new(), vec!["--".into()]);
        let mut words = self.args.iter().cloned();
        while let Some(word) = words.next() {
            let text = word.to_string_lossy();
            match option_of::<Options>(&text).or_else(|| option_of::<Waiting>(&text)) {
                Some(true) => own.extend([word].into_iter().chain(words.next())),
                Some(false) => own.push(word),
                None if word == "--help" => own.push(word),
                None => rest.push(word),
            }
        }
        (!own.is_empty()).then(|| [own, rest].concat())
    }
}
