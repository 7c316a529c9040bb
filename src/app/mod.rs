//! The command line, and one short function a verb: gather, compute, act.

mod api;
mod check;
pub mod cli;
mod cluster;
mod compare;
mod container;
mod context;
mod daemon;
mod diagnose;
mod entrypoint;
mod explain;
mod foreground;
mod install;
mod migrate;
mod observe;
mod prepare;
mod restart;
mod service;
mod setup;
mod sharing;
mod shim;
mod size;
mod status;
mod stop;
mod systemd;
mod tracked;
mod warm;
mod write;
mod yarn;

use context::Context;
use serde_json::json;
use stop::Which;
use tracked::Tracked;

use crate::{
    app::cli::{Cli, Command, ServerArgs, SystemdCommand},
    base::Environment,
    flink::Role,
    launch::{Verb, service::Service},
    report::{Code, Diagnostic, Exit, Result},
    sys::{host, output},
};

pub fn run(cli: Cli) -> Exit {
    let wants_json = cli.options.json;
    dispatch(cli, host::environment()).unwrap_or_else(|error| {
        output::diagnostics([&error]);
        if wants_json {
            print_failure(&error);
        }
        exit_for(error.exit)
    })
}

/// The one object of `--json`, for a command that has no other result.
fn print_failure(error: &Diagnostic) {
    let leaves_a_jvm = error.code == Code::StartTimeout;
    let _ = output::json(&json!({ "changed": leaves_a_jvm, "error": error }));
}

/// A JobManager exits with 2 in order to be restarted, so a unit cannot tell that from wrong arguments.
fn exit_for(failure: Exit) -> Exit {
    let is_in_unit = Service::of(&host::environment()).is_some();
    if failure == Exit::Usage && is_in_unit { Exit::BadConfig } else { failure }
}

fn dispatch(Cli { options, command }: Cli, env: Environment) -> Result<Exit> {
    let context = || Context::new(options.clone(), env.clone());
    let sizing = || Context::for_server(options.clone(), env.clone());
    match command {
        // These three find more of their options among their arguments.
        Command::Shim(call) => Ok(run(shim::resolve(&env, &call.args)?)),
        Command::Entrypoint(entry) => entrypoint::run(options, env, &entry.args),
        Command::Yarn(command) => yarn::run(options, env, command),

        Command::Taskmanager(args) => server(sizing(), Role::TaskManager, args),
        Command::Jobmanager(args) => server(sizing(), Role::JobManager, args),
        Command::StandaloneJob(args) => server(sizing(), Role::StandaloneJob, args),
        Command::HistoryServer(args) => server(sizing(), Role::HistoryServer, args),
        Command::SqlGateway(args) => server(sizing(), Role::SqlGateway, args),
        Command::Status(args) => status::of_host(&sizing(), &args),
        Command::Cluster(args) => cluster::run(&sizing(), &args),
        Command::Flink(client) => foreground::run(&context(), Role::Client, &client.args),
        Command::SqlClient(client) => foreground::run(&context(), Role::SqlClient, &client.args),
        Command::YarnSession(client) => {
            foreground::run(&context(), Role::YarnSession, &client.args)
        }
        Command::KubernetesTaskmanager(pod) => {
            foreground::run(&sizing(), Role::KubernetesTaskManager, &pod.args)
        }
        Command::KubernetesJobmanager(pod) => {
            foreground::kubernetes_jobmanager(&sizing(), &pod.args)
        }
        Command::Explain(args) => explain::run(&sizing(), &args),
        Command::Check(args) => check::run(&sizing(), &args),
        Command::Diagnose(args) => diagnose::run(&sizing(), &args),
        Command::Migrate(args) => migrate::run(&Context::as_typed(options, env), &args),
        Command::Size(args) => size::run(&sizing(), &args),
        Command::Systemd(SystemdCommand::Unit(args)) => systemd::unit(&context(), &args),
        Command::Install(args) => install::install(&context(), &args),
        Command::Uninstall { force } => install::uninstall(&context(), force),
        Command::Warm => warm::run(&context()),
        Command::Compare { scripts } => compare::run(&context(), &scripts),
    }
}

fn server(context: Context, role: Role, server: ServerArgs) -> Result<Exit> {
    let ServerArgs { verb, waiting, pid, ref operating, ref args } = server;
    operating.refuse_unless_for(verb)?;
    if pid.is_some() && ![Verb::Stop, Verb::Restart].contains(&verb) {
        return Err(Diagnostic::usage("--pid is for `stop` and `restart`"));
    }
    let tracked = || Tracked::new(&context, role, args);
    match verb {
        Verb::Start => daemon::start(&context, role, args, waiting),
        Verb::StartForeground => foreground::run(&context, role, args),
        Verb::Stop => {
            stop::run(&context, &tracked()?, pid.map_or(Which::Last, Which::Pid), waiting)
        }
        Verb::StopAll => stop::run(&context, &tracked()?, Which::All, waiting),
        Verb::Restart => restart::run(&context, role, &server),
        Verb::Status => status::of_role(&context, &tracked()?, &operating.status),
        Verb::Print => foreground::print(&context, role, args),
    }
}

/// For a few items whose work waits on other processes. The results keep the order of the items.
/// An item for which no thread can be started is worked on by the caller's.
fn in_parallel<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let work = &work;
    std::thread::scope(|scope| {
        let spawn = |item| std::thread::Builder::new().spawn_scoped(scope, move || work(item));
        let threads: Vec<_> = items.iter().map(spawn).collect();
        let results = threads.into_iter().zip(items).map(|(thread, item)| match thread {
            Ok(thread) => thread.join().expect("a worker panicked"),
            Err(_) => work(item),
        });
        results.collect()
    })
}
