//! `explain`, `check`, `diagnose` and `migrate`.

use std::path::PathBuf;

use clap::Args;

use crate::flink::{Manager, Release};

#[derive(Debug, Args)]
pub struct ExplainArgs {
    /// The process to explain [default: each that has a size]
    pub role: Option<Manager>,
    /// With `--mode yarn`: show the sizes that `yarn submit --fill` gives
    #[arg(long)]
    pub fill: bool,
}

#[derive(Debug, Default, Args)]
pub struct CheckArgs {
    /// The process that the configuration is for [default: both]
    pub role: Option<Manager>,
    /// Fail on warnings too
    #[arg(long)]
    pub strict: bool,
    /// Leave out the warnings and notes of these rules
    #[arg(long, value_name = "CODE", value_delimiter = ',')]
    pub allow: Vec<String>,
    /// Make the changes that have one right answer, and keep the previous file beside it
    #[arg(long)]
    pub fix: bool,
    /// Show what --fix would change, and change nothing
    #[arg(long, conflicts_with = "fix")]
    pub diff: bool,
    /// The Java that will run Flink [default: this machine's, if Flink is here]
    #[arg(long, value_name = "N", value_parser = java_version)]
    pub java_version: Option<u32>,
}

#[derive(Debug, Args)]
pub struct DiagnoseArgs {
    /// Files or folders, or - for stdin [default: this Flink's log folder, and its units' journal]
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// Make the first finding's fix in the configuration file, and keep the previous file beside it
    #[arg(long)]
    pub write: bool,
}

#[derive(Debug, Args)]
pub struct MigrateArgs {
    /// The release that the file is to be for
    #[arg(long, value_name = "X.Y", value_parser = super::release)]
    pub to: Release,
    /// Store the file beside the old one, and do not print it
    #[arg(long)]
    pub write: bool,
}

fn java_version(text: &str) -> Result<u32, &'static str> {
    let major = text
        .strip_prefix("1.")
        .unwrap_or(text)
        .split('.')
        .next()
        .and_then(|major| major.parse().ok());
    major.filter(|major| (8..100).contains(major)).ok_or("write it as 8, 11 or 17")
}
