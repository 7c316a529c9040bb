//! The command line, as it was typed.

mod report;
mod server;
mod size;
mod systemd;
mod usage;
mod yarn;

use std::{ffi::OsString, path::PathBuf};

use clap::{
    Arg, ArgAction, Args, CommandFactory, FromArgMatches, Parser, Subcommand, error::ErrorKind,
};
pub use report::{CheckArgs, DiagnoseArgs, ExplainArgs, MigrateArgs};
pub use server::{ClusterArgs, ClusterVerb, Operating, ServerArgs, StatusArgs, Waiting};
pub use size::SizeArgs;
pub use systemd::{SystemdCommand, UnitArgs};
pub use yarn::{YarnCommand, YarnLine};

use crate::{
    base::units,
    config::Setting,
    flink::{Mode, Release, Role},
    launch::stock,
};

/// A native launcher for Apache Flink
#[derive(Debug, Parser)]
#[command(name = "flink-launcher", version, max_term_width = 100, arg = setting_option())]
pub struct Cli {
    #[command(flatten)]
    pub options: Options,
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Clone, Debug, Default, Args)]
#[command(next_help_heading = "Flink and its configuration")]
pub struct Options {
    /// Flink's folder [default: FLINK_HOME, else that of the `flink` on PATH, else /opt/flink]
    #[arg(long, global = true, value_name = "DIR")]
    pub flink_home: Option<PathBuf>,
    /// The configuration folder [default: FLINK_CONF_DIR, else conf/ in Flink's folder]
    #[arg(long, global = true, value_name = "DIR")]
    pub conf_dir: Option<PathBuf>,
    /// One configuration file, for the commands that launch nothing
    #[arg(long, global = true, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// Flink's release [default: that of the flink-dist jar, else the newest known]
    #[arg(long, global = true, value_name = "X.Y", value_parser = release)]
    pub flink_version: Option<Release>,
    /// How Flink is deployed [default: standalone]
    #[arg(long, global = true)]
    pub mode: Option<Mode>,
    /// The container's memory limit, in place of the cgroup's
    #[arg(long, global = true, value_name = "SIZE", value_parser = size)]
    pub memory_limit: Option<u64>,
    /// Report as JSON
    #[arg(long, global = true)]
    pub json: bool,
    /// Every `-D`, in the order given.
    #[arg(skip)]
    pub settings: Vec<Setting>,
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Start, stop or show a TaskManager
    Taskmanager(ServerArgs),
    /// Start, stop or show the JobManager of a session cluster
    Jobmanager(ServerArgs),
    /// Start, stop or show the JobManager of an application cluster
    StandaloneJob(ServerArgs),
    /// Start, stop or show a history server
    #[command(alias = "historyserver")]
    HistoryServer(ServerArgs),
    /// Start, stop or show a SQL gateway
    SqlGateway(ServerArgs),
    /// Show every Flink process of this installation on this host
    #[command(arg = setting_option())]
    Status(StatusArgs),
    /// Start, stop, restart or show the standalone cluster of conf/masters and conf/workers
    #[command(arg = setting_option())]
    Cluster(ClusterArgs),
    /// Run Flink's command-line client
    Flink(Forwarded),
    /// Run Flink's SQL client
    SqlClient(Forwarded),
    /// Run Flink's YARN session client
    YarnSession(Forwarded),
    /// Show where a process's memory goes, and why
    #[command(arg = setting_option())]
    Explain(ExplainArgs),
    /// Find what is wrong or doubtful in a configuration
    #[command(arg = setting_option())]
    Check(CheckArgs),
    /// Find the cause of a failure in its logs, and a fix
    #[command(arg = setting_option())]
    Diagnose(DiagnoseArgs),
    /// Carry a configuration over to a later release
    Migrate(MigrateArgs),
    /// Work out the TaskManagers, network buffers and memory that a job needs
    #[command(arg = setting_option())]
    Size(SizeArgs),
    /// Be a container's entry point, in place of docker-entrypoint.sh
    Entrypoint(Forwarded),
    /// Submit to YARN with arguments that take effect, or print them
    #[command(subcommand)]
    Yarn(YarnCommand),
    /// Run Flink under systemd
    #[command(subcommand)]
    Systemd(SystemdCommand),
    /// Replace the scripts in Flink's bin/ with shims that call the launcher
    Install(InstallArgs),
    /// Put Flink's own scripts back
    Uninstall {
        /// Also replace shims that were edited
        #[arg(long)]
        force: bool,
    },
    /// Show how the launcher's commands differ from those of Flink's scripts
    #[command(arg = setting_option())]
    Compare {
        /// The scripts to compare, such as taskmanager.sh [default: all]
        #[arg(value_name = "SCRIPT", value_parser = stock::ROLES.map(Role::script), hide_possible_values = true)]
        scripts: Vec<String>,
    },
    /// Build the start-up cache, which later launches use by themselves
    #[command(arg = setting_option())]
    Warm,
    /// What a shim calls, with its own path and its arguments
    #[command(hide = true)]
    Shim(Forwarded),
    /// Run a TaskManager for native Kubernetes
    #[command(hide = true)]
    KubernetesTaskmanager(Forwarded),
    /// Run a JobManager for native Kubernetes
    #[command(hide = true)]
    KubernetesJobmanager(Forwarded),
}

#[derive(Debug, Args)]
#[command(disable_help_flag = true)]
pub struct Forwarded {
    /// What the stock script takes
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    pub args: Vec<OsString>,
}

#[derive(Debug, Args)]
pub struct InstallArgs {
    /// Replace modified scripts too, and skip the comparison
    #[arg(long)]
    pub force: bool,
    /// Do not build the start-up cache
    #[arg(long)]
    pub no_warm: bool,
}

const SETTINGS: &str = "settings";

/// `-D`. It is not global: clap would then keep only the innermost command's values, and would
/// take a role's own `-D` out of the arguments that go to Flink.
pub fn setting_option() -> Arg {
    Arg::new(SETTINGS)
        .short('D')
        .value_name("KEY=VALUE")
        .help("Override a setting of the configuration file")
        .action(ArgAction::Append)
}

impl Cli {
    /// Reads the arguments, or exits with usage help.
    pub fn read_from(arguments: impl IntoIterator<Item = OsString>) -> Cli {
        let mut arguments: Vec<_> = arguments.into_iter().collect();
        let cli = Cli::read_in_order(&arguments);
        // A job may have options of the launcher's names, so `standalone-job` is not among these.
        let (Command::Taskmanager(server)
        | Command::Jobmanager(server)
        | Command::HistoryServer(server)
        | Command::SqlGateway(server)) = &cli.command
        else {
            return cli;
        };
        arguments.truncate(arguments.len() - server.args.len());
        if arguments.last().is_some_and(|last| last == "--") {
            return cli;
        }
        match server.with_own_options_first() {
            Some(reordered) => Cli::read_in_order(&[arguments, reordered].concat()),
            None => cli,
        }
    }

    fn read_in_order(arguments: &[OsString]) -> Cli {
        let matches = Cli::command()
            .try_get_matches_from(arguments)
            .unwrap_or_else(|error| usage::exit(usage::without_secrets(error, arguments)));
        let mut cli = Cli::from_arg_matches(&matches).unwrap_or_else(|error| usage::exit(error));
        let levels = std::iter::successors(Some(&matches), |level| Some(level.subcommand()?.1));
        let texts = levels.filter_map(|level| level.try_get_many::<String>(SETTINGS).ok()?);
        // clap's own error would show the text, which may be a secret.
        let malformed = || {
            usage::exit(
                Cli::command().error(ErrorKind::InvalidValue, "write each -D as -D KEY=VALUE"),
            )
        };
        cli.options.settings =
            texts.flatten().map(|text| Setting::parse(text).unwrap_or_else(malformed)).collect();
        cli
    }
}

/// Whether `word` is a long option of `A`, and if so, whether its value is the next word.
pub fn option_of<A: Args>(word: &str) -> Option<bool> {
    let name = word.strip_prefix("--")?.split('=').next()?;
    let grammar = A::augment_args(clap::Command::new(""));
    let option = grammar.get_arguments().find(|known| known.get_long() == Some(name))?;
    Some(option.get_action().takes_values() && !word.contains('='))
}

fn release(text: &str) -> Result<Release, &'static str> {
    Release::parse(text).ok_or("write it as 1.20 or 1.20.1")
}

/// Only the launcher reads these sizes, so `1.5g` and `4Gi` are fine.
pub fn size(text: &str) -> Result<u64, &'static str> {
    let bytes = units::parse_size(text).or_else(|| units::parse_size_leniently(text));
    bytes.ok_or("write it as 4g, 4Gi or 4096m")
}
