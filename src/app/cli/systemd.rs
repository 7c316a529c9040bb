//! `systemd unit`.

use std::ffi::OsString;

use clap::{
    Args, Subcommand,
    builder::{PossibleValuesParser, TypedValueParser},
};

use crate::{flink::Role, render::unit::OLDEST_SYSTEMD};

#[derive(Debug, Subcommand)]
pub enum SystemdCommand {
    /// Print a service unit that runs a role in the foreground
    #[command(arg = super::setting_option())]
    Unit(UnitArgs),
}

#[derive(Debug, Args)]
pub struct UnitArgs {
    #[arg(value_parser = daemon_role())]
    pub role: Role,
    /// Print the form for flink-ROLE@.service, to run several on one host
    #[arg(long)]
    pub instance: bool,
    /// Limit the service's memory, and have Flink size itself to fit
    #[arg(long, value_name = "SIZE", value_parser = super::size)]
    pub memory_max: Option<u64>,
    /// The user that runs Flink
    #[arg(long, default_value = "flink", value_parser = account)]
    pub user: String,
    /// Its group [default: the user's own]
    #[arg(long, value_parser = account)]
    pub group: Option<String>,
    /// The launcher's path on the host that runs the unit [default: this program's]
    #[arg(long, value_name = "FILE")]
    pub launcher: Option<std::path::PathBuf>,
    /// The systemd to write for [default: this host's, or with --launcher the newest]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(i64::from(OLDEST_SYSTEMD)..))]
    pub systemd_version: Option<u32>,
    /// What the role's script takes, such as --job-classname
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    pub args: Vec<OsString>,
}

fn daemon_role() -> impl TypedValueParser<Value = Role> {
    let named = |name: String| Role::DAEMONS.into_iter().find(|role| role.command() == name);
    PossibleValuesParser::new(Role::DAEMONS.map(Role::command))
        .try_map(move |name| named(name).ok_or("no such role"))
}

fn account(name: &str) -> Result<String, &'static str> {
    let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || "_-.@".contains(c));
    let is_valid = is_plain && name.starts_with(|c| c != '-');
    is_valid.then(|| name.into()).ok_or("use letters, digits, and _ - . @")
}
