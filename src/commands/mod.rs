//! One short function a verb: gather, compute, act.

pub mod context;
mod foreground;
pub mod output;

use context::Context;

use crate::{
    cli::{Cli, Command, ServerArgs, Verb},
    diagnostic::{Diagnostic, Exit, Result},
    host,
    role::Role,
};

pub fn run(cli: Cli) -> Exit {
    let context = Context { options: cli.options, env: host::environment() };
    dispatch(context, cli.command).unwrap_or_else(|error| {
        output::diagnostics([&error]);
        error.exit
    })
}

fn dispatch(context: Context, command: Command) -> Result<Exit> {
    match command {
        Command::Taskmanager(args) => server(context, Role::TaskManager, args),
        Command::Jobmanager(args) => server(context, Role::JobManager, args),
        Command::StandaloneJob(args) => server(context, Role::StandaloneJob, args),
        Command::HistoryServer(args) => server(context, Role::HistoryServer, args),
        Command::SqlGateway(args) => server(context, Role::SqlGateway, args),
        Command::Flink(client) => foreground::run(&context, Role::Client, &client.args),
        Command::SqlClient(client) => foreground::run(&context, Role::SqlClient, &client.args),
        Command::YarnSession(client) => foreground::run(&context, Role::YarnSession, &client.args),
        Command::KubernetesTaskmanager(pod) => {
            foreground::run(&context, Role::KubernetesTaskManager, &pod.args)
        }
        Command::KubernetesJobmanager(pod) => {
            foreground::kubernetes_jobmanager(&context, &pod.args)
        }
    }
}

fn server(mut context: Context, role: Role, mut server: ServerArgs) -> Result<Exit> {
    // A job may have flags of these names itself.
    if role != Role::StandaloneJob {
        context.options.json |= server.take_flag("--json");
        server.waiting.no_wait |= server.take_flag("--no-wait");
    }
    match server.verb {
        Verb::StartForeground => foreground::run(&context, role, &server.args),
        Verb::Print => foreground::print(&context, role, &server.args),
        _ => Err(Diagnostic::usage("not built yet")),
    }
}
