mod no_name_service;

use std::process::ExitCode;

use flink_launcher::app::{self, cli::Cli};

fn main() -> ExitCode {
    ExitCode::from(app::run(Cli::read_from(std::env::args_os())) as u8)
}
