//! `explain` and `check`.

use clap::Args;

use crate::flink::Manager;

#[derive(Debug, Args)]
pub struct ExplainArgs {
    /// The process to explain [default: each that has a size]
    pub role: Option<Manager>,
    /// With `--mode yarn`: show the sizes that `yarn submit --fill` gives
    #[arg(long)]
    pub fill: bool,
}

#[derive(Debug, Args)]
pub struct CheckArgs {
    /// The process that the configuration is for [default: both]
    pub role: Option<Manager>,
    /// Fail on warnings too
    #[arg(long)]
    pub strict: bool,
    /// Leave out the warnings and notes of these rules
    #[arg(long, value_name = "CODE", value_delimiter = ',')]
    pub allow: Vec<String>,
}
