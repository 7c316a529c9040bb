//! Starts and stops processes, and keeps the files that track them.

pub mod bin_folder;
pub mod cache_folder;
pub mod config_file;
pub mod daemon;
pub mod exec;
pub mod interrupts;
pub mod jvm_trial;
pub mod logs;
pub mod notify;
pub mod pid_file;
pub mod ready;
pub mod record;
pub mod relay;
mod reserved_port;
pub mod runtime_folder;
pub mod service;
pub mod ssh;
pub mod stock_run;
pub mod stop;
mod trainee;
pub mod training;
mod training_key;

use std::io::{self, ErrorKind};

fn ignore_missing(error: io::Error) -> io::Result<()> {
    if error.kind() == ErrorKind::NotFound { Ok(()) } else { Err(error) }
}
