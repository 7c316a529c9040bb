//! `yarn args` and `yarn submit`. Flink's options follow no grammar that clap has, so every word
//! goes on to `TypedLine::parse`; those declared here are declared for the help and completions.

use std::ffi::OsString;

use clap::{Args, FromArgMatches, Subcommand};

use super::{Options, usage};
use crate::{
    render::yarn::ArgumentFormat,
    report::{Diagnostic, Result},
};

#[derive(Debug, Subcommand)]
pub enum YarnCommand {
    /// Print the arguments for Flink's client
    Args {
        /// How to part the arguments [default: shell]
        #[arg(long)]
        format: Option<ArgumentFormat>,
        #[command(flatten)]
        line: YarnLine,
    },
    /// Run Flink's client with those arguments
    Submit(YarnLine),
}

#[derive(Debug, Args)]
pub struct YarnLine {
    /// application, session, per-job or yarn-cluster [default: the line's or the configuration's,
    /// else application]
    #[arg(long)]
    target: Vec<String>,
    /// The job's parallelism [default: parallelism.default]
    #[arg(short, long, value_name = "N", allow_negative_numbers = true)]
    parallelism: Vec<String>,
    /// Grow Flink into the memory that YARN grants anyway
    #[arg(long)]
    fill: bool,
    /// Flink's options in any style (-yjm, -ytm, -ys, -ynm, -yqu, -yD, -D, -d, -c and the rest),
    /// then the jar and the job's arguments
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    line: Vec<OsString>,
}

impl YarnLine {
    /// The whole line, with the launcher's own `-D` options in front.
    pub fn words(&self, options: &Options) -> Vec<OsString> {
        let settings = options.settings.iter().flat_map(|setting| setting.arguments());
        let targets = self.target.iter().map(|target| format!("--target={target}"));
        let counts = self.parallelism.iter().map(|count| format!("-p={count}"));
        let declared = targets.chain(counts).chain(self.fill.then(|| "--fill".into()));
        settings.chain(declared.map(OsString::from)).chain(self.line.iter().cloned()).collect()
    }
}

impl Options {
    /// Takes in the launcher's options that stood among Flink's, where clap does not look.
    pub fn update_with(&mut self, words: &[OsString]) -> Result<()> {
        let grammar = Options::augment_args_for_update(clap::Command::new("").no_binary_name(true));
        let (json, settings) = (self.json, self.settings.clone());
        let updated = grammar
            .try_get_matches_from(words)
            .and_then(|matches| self.update_from_arg_matches(&matches));
        (self.json, self.settings) = (self.json || json, settings);
        updated.map_err(|error| {
            let text = usage::without_secrets(error, words).to_string();
            Diagnostic::usage(text.lines().next().unwrap_or_default().trim_start_matches("error: "))
        })
    }
}
