//! The verbs that every server role has.

use std::{ffi::OsString, path::PathBuf, time::Duration};

use clap::{Args, ValueEnum};

use super::{Options, option_of};
use crate::{
    launch::Verb,
    report::{Diagnostic, Result},
};

#[derive(Debug, Args)]
pub struct ServerArgs {
    pub verb: Verb,
    #[command(flatten)]
    pub waiting: Waiting,
    #[command(flatten)]
    pub operating: Operating,
    /// With `stop` and `restart`: the process that is meant
    #[arg(long, value_name = "N")]
    pub pid: Option<i32>,
    /// What the stock script takes, such as -D KEY=VALUE
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    pub args: Vec<OsString>,
}

#[derive(Debug, Args)]
pub struct ClusterArgs {
    pub verb: ClusterVerb,
    #[command(flatten)]
    pub waiting: Waiting,
    #[command(flatten)]
    pub operating: Operating,
}

#[derive(Clone, Debug, Default, Args)]
pub struct StatusArgs {
    /// With `status`: fail unless everything is running, healthy and current
    #[arg(long)]
    pub check: bool,
    /// Flink's REST API [default: the configuration's]
    #[arg(long, value_name = "URL", value_parser = url)]
    pub rest: Option<String>,
    /// The certificates to trust for https, as a PEM file
    #[arg(long, value_name = "FILE")]
    pub rest_ca: Option<PathBuf>,
}

#[derive(Clone, Debug, Default, Args)]
pub struct Operating {
    #[command(flatten)]
    pub status: StatusArgs,
    /// With `restart`: only the processes that differ from what a start would give now
    #[arg(long)]
    pub stale: bool,
    /// With `restart`: go ahead even if running jobs would be lost
    #[arg(long)]
    pub force: bool,
    /// With `restart`: check the configuration, list the processes, and touch nothing
    #[arg(long)]
    pub dry_run: bool,
}

impl Operating {
    /// An option that its verb would pass over, such as `stop --dry-run`, must not go unnoticed.
    pub fn refuse_unless_for(&self, verb: Verb) -> Result<()> {
        let Operating { status, stale, force, dry_run } = self;
        let options = [("--stale", stale), ("--force", force), ("--dry-run", dry_run)];
        let options = options.map(|(name, is_given)| (name, is_given, Verb::Restart));
        let mut all = options.into_iter().chain([("--check", &status.check, Verb::Status)]);
        match all.find(|(_, is_given, own)| **is_given && *own != verb) {
            Some((name, _, own)) => {
                Err(Diagnostic::usage(format!("{name} is for `{}`", own.name())))
            }
            None => Ok(()),
        }
    }
}

fn url(text: &str) -> std::result::Result<String, &'static str> {
    if text.contains('@') {
        return Err("a user and a password are not supported");
    }
    Ok(if text.contains("://") { text.into() } else { format!("http://{text}") })
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum ClusterVerb {
    /// Start the JobManagers, then a TaskManager for each line of `workers`, unless they run
    Start,
    /// Stop all that run on those hosts
    Stop,
    /// Replace them one at a time, and wait for the jobs to run again after each
    Restart,
    /// Show each one's state; exit with 3 if one is not running
    Status,
}

impl From<ClusterVerb> for Verb {
    fn from(verb: ClusterVerb) -> Verb {
        match verb {
            ClusterVerb::Start => Verb::Start,
            ClusterVerb::Stop => Verb::StopAll,
            ClusterVerb::Restart => Verb::Restart,
            ClusterVerb::Status => Verb::Status,
        }
    }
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
            match option_of::<Options>(&text).or_else(|| option_of::<ServerArgs>(&text)) {
                Some(true) => own.extend([word].into_iter().chain(words.next())),
                Some(false) => own.push(word),
                None if word == "--help" => own.push(word),
                None => rest.push(word),
            }
        }
        (!own.is_empty()).then(|| [own, rest].concat())
    }
}
