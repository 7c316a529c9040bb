mod no_name_service;

use std::process::ExitCode;

use flink_launcher::{cli::Cli, commands};

fn main() -> ExitCode {
    ExitCode::from(commands::run(Cli::read_from(std::env::args_os())) as u8)
}
