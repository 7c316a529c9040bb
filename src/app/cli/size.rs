//! The arguments of `size`.

use std::path::PathBuf;

use clap::{Args, value_parser};

use crate::workload::{Backend, buffers::MAX_PARALLELISM};

const MAX_STAGES: i64 = 1000;

#[derive(Debug, Args)]
pub struct SizeArgs {
    /// The job's parallelism [default with --plan: the plan's]
    #[arg(short, long, value_name = "P", required_unless_present = "plan")]
    #[arg(value_parser = value_parser!(u32).range(1..=i64::from(MAX_PARALLELISM)))]
    pub parallelism: Option<u32>,
    /// The slots of each TaskManager
    #[arg(short, long, value_name = "N")]
    #[arg(value_parser = value_parser!(u32).range(1..=i64::from(MAX_PARALLELISM)))]
    pub slots: u32,
    /// How many stages of the job shuffle, each with up to two inputs and two outputs
    #[arg(long, value_name = "K", default_value_t = 1, conflicts_with = "plan")]
    #[arg(value_parser = value_parser!(u32).range(1..=MAX_STAGES))]
    pub stages: u32,
    /// Count the edges of a JSON plan, from `flink info` or the REST API; - reads stdin
    #[arg(long, value_name = "FILE")]
    pub plan: Option<PathBuf>,
    /// The job's state backend; hashmap gives a streaming job's managed memory to the heap
    #[arg(long, value_name = "B", ignore_case = true)]
    pub state_backend: Option<Backend>,
    /// The job runs in batch mode
    #[arg(long)]
    pub batch: bool,
    /// Keep each TaskManager's process to this size [default: --memory-limit, else it may grow]
    #[arg(long, value_name = "SIZE", value_parser = super::size)]
    pub total: Option<u64>,
    /// Make the changes in the configuration file, and keep the previous one beside it
    #[arg(long)]
    pub write: bool,
}
