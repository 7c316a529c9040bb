//! `status`, for a role and for this host.

use serde::Serialize;

use super::{
    Context,
    api::{Answer, Api},
    cli::StatusArgs,
    diagnose,
    observe::{self, RoleReport},
    tracked::Tracked,
};
use crate::{
    config::Config,
    flink::Role,
    launch::{cluster::MEMBER_VARIABLE, running::Observed},
    render,
    report::{Exit, Result},
    sys::output,
};

#[derive(Serialize)]
struct Report<T> {
    #[serde(flatten)]
    own: T,
    healthy: bool,
    #[serde(flatten)]
    answer: Answer,
}

#[derive(Serialize)]
struct OfHost {
    changed: bool,
    processes: Vec<Observed>,
}

pub fn of_role(context: &Context, tracked: &Tracked, args: &StatusArgs) -> Result<Exit> {
    let (role, mut running) = (tracked.files.role, observe::all(context, tracked));
    output::diagnostics(&diagnose::deaths(tracked));
    // For a cluster, the host that asks puts its questions to the API once.
    let is_asked_by_cluster = context.env.get(MEMBER_VARIABLE).is_some();
    let answer = if is_asked_by_cluster {
        Answer::default()
    } else {
        ask(&tracked.config, args, &mut running.processes)?
    };
    let pids = Vec::from_iter(running.described()).join(", ");
    let state =
        if pids.is_empty() { "is not running".into() } else { format!("is running (pid {pids})") };
    let row = |one: &Observed| {
        format!("  {}  {}", render::status::state(one), render::status::details(one))
    };
    let text = format!(
        "{} {state}\n{}",
        role.command(),
        String::from_iter(running.processes.iter().map(row))
    );
    let (exit, healthy) = verdict(&running.processes, args);
    finish(context, Report { own: RoleReport::new(role, running, false), healthy, answer }, text)
        .map(|()| exit)
}

pub fn of_host(context: &Context, args: &StatusArgs) -> Result<Exit> {
    let first = Tracked::new(context, Role::JobManager, &[])?;
    let mut processes = Vec::new();
    for role in Role::DAEMONS {
        let mut tracked = Tracked::with_config(context, role, &first.config)?;
        tracked.is_file_unreadable = first.is_file_unreadable;
        processes.extend(observe::all(context, &tracked).processes);
        output::diagnostics(&diagnose::deaths(&tracked));
    }
    processes.sort_by_key(Observed::is_taskmanager);
    let answer = ask(&first.config, args, &mut processes)?;
    let width = processes.iter().map(|one| one.role.len()).max().unwrap_or(0);
    let row = |one: &Observed| {
        format!(
            "{:width$}  {}  {}",
            one.role,
            render::status::state(one),
            render::status::details(one)
        )
    };
    let text = if processes.is_empty() {
        "Nothing of this Flink is running on this host.\n".into()
    } else {
        processes.iter().map(row).collect()
    };
    let (exit, healthy) = verdict(&processes, args);
    finish(context, Report { own: OfHost { changed: false, processes }, healthy, answer }, text)
        .map(|()| exit)
}

fn ask(config: &Config, args: &StatusArgs, processes: &mut [Observed]) -> Result<Answer> {
    Ok(Api::new(config, args)?
        .complete(&mut Vec::from_iter(processes.iter_mut().map(|one| (None, one)))))
}

/// With whether all is well.
fn verdict(processes: &[Observed], args: &StatusArgs) -> (Exit, bool) {
    match processes {
        [] => (Exit::NotRunning, false),
        _ if processes.iter().all(Observed::is_healthy_and_current) => (Exit::Done, true),
        _ => (if args.check { Exit::Failed } else { Exit::Done }, false),
    }
}

fn finish(context: &Context, report: Report<impl Serialize>, text: String) -> Result<()> {
    let Answer { jobs, rest_error, .. } = &report.answer;
    context.report(&report, || {
        text + &jobs.as_deref().map(render::status::jobs).unwrap_or_default()
    })?;
    output::diagnostics(rest_error);
    Ok(())
}
