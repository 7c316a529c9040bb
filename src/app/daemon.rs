//! `start`.

use std::ffi::OsString;

use nix::unistd::Pid;

use super::{
    Context,
    cli::Waiting,
    diagnose,
    observe::{self, Processes, RoleReport},
    prepare::Prepared,
    tracked::Tracked,
};
use crate::{
    advice::rules::ports,
    flink::{Role, Style},
    launch::{RoleArguments, cluster::MEMBER_VARIABLE},
    report::{Code, Diagnostic, Exit, Result},
    sys::{
        host::{
            flink_process::FlinkProcess,
            numa::{self, NumaNode},
            procfs,
        },
        output,
        process::{daemon::Daemon, ready::Progress, runtime_folder},
    },
};

pub fn prepare(context: &Context, role: Role, arguments: &[OsString]) -> Result<Prepared> {
    context.refuse_config_file()?;
    context.prepare(&context.request(role, Style::Daemon, arguments))
}

/// One JVM, or one on each NUMA node.
pub fn spawn(prepared: &Prepared) -> Result<Vec<Daemon<'_>>> {
    let nodes = numa::placements(prepared.plan.role, &prepared.config, &prepared.facts.env)?;
    nodes.iter().map(|node| spawn_on(prepared, node.as_ref())).collect()
}

pub fn spawn_on<'a>(prepared: &'a Prepared, node: Option<&NumaNode>) -> Result<Daemon<'a>> {
    let plan = &prepared.plan;
    plan.runtime_folder.iter().try_for_each(runtime_folder::create)?;
    let daemon = Daemon::spawn(plan, node)?;
    let (role, pid, host) = (plan.role.command(), daemon.pid(), plan.files.hostname.display());
    output::progress(format!("Starting {role} daemon (pid: {pid}) on host {host}."));
    Ok(daemon)
}

pub fn start(
    context: &Context,
    role: Role,
    arguments: &[OsString],
    waiting: Waiting,
) -> Result<Exit> {
    let prepared = prepare(context, role, arguments)?;
    let tracked = Tracked::with_config(context, role, &prepared.config)?;
    if let Some(running) = running_for_member(context, &tracked, arguments) {
        return context
            .report(&RoleReport::new(role, running, false), String::new)
            .map(|()| Exit::Done);
    }
    output::diagnostics(&Vec::from_iter(
        tracked.units().iter().map(|unit| unit.already_running(role)),
    ));
    context.check_room_for(&[&prepared.plan], &prepared.config)?;
    let mut daemons = spawn(&prepared)?;
    let up =
        if waiting.no_wait { None } else { Some(wait_until_up(&prepared, &mut daemons, waiting)?) };
    let report =
        RoleReport::new(role, Processes::of_daemons(daemons.iter().map(Daemon::pid)), true);
    context.report(&RoleReport { up: Some(up), ..report }, String::new).map(|()| Exit::Done)
}

/// Under `cluster start` over ssh, what already runs for the line that this start is for.
fn running_for_member(
    context: &Context,
    tracked: &Tracked,
    arguments: &[OsString],
) -> Option<Processes> {
    let (index, run) = context.env.get(MEMBER_VARIABLE)?.to_str()?.split_once(':')?;
    // The starts for the other lines of this host are under way at the same time.
    let is_of_this_run = |process: &FlinkProcess| {
        process
            .variable(MEMBER_VARIABLE)
            .is_some_and(|value| value.to_string_lossy().ends_with(&format!(":{run}")))
    };
    let mut earlier = observe::jvms(tracked, &tracked.running());
    earlier.retain(|(jvm, ..)| !is_of_this_run(jvm));
    running_for_line(tracked, &earlier, index.parse().ok()?, arguments)
}

/// A line with a web port has the process with that port. Other lines have one each, in order.
pub fn running_for_line(
    tracked: &Tracked,
    all: &[observe::Jvm],
    index: usize,
    arguments: &[OsString],
) -> Option<Processes> {
    let role = tracked.files.role;
    let own = match RoleArguments::parse(role, arguments).web_port.filter(|port| port != "0") {
        Some(port) => {
            let has_port = |(jvm, ..): &&observe::Jvm| {
                observe::listening(jvm, &tracked.config)
                    .may_use(port.to_string_lossy().parse().unwrap_or(0))
            };
            std::slice::from_ref(all.iter().find(has_port)?)
        }
        None => all.chunks(tracked.batch).nth(index)?,
    };
    let running = Processes::of_jvms(own);
    output::diagnostics(&Vec::from_iter(
        running.units.iter().map(|unit| unit.already_running(role)),
    ));
    Some(running)
}

/// Whether all are known to be up. Where that cannot be told it says so, and holds up no start.
pub fn wait_until_up(
    prepared: &Prepared,
    daemons: &mut [Daemon],
    waiting: Waiting,
) -> Result<bool> {
    let mut all_are_up = true;
    for daemon in daemons {
        let progress = daemon.wait(waiting.for_start()).map_err(|error| match error.code {
            Code::StartFailed => taken_port(prepared)
                .unwrap_or_else(|| diagnose::with_cause(error, daemon.fresh_logs())),
            _ => error,
        });
        if progress? == Progress::Unknown {
            output::diagnostics([&daemon.unconfirmed()]);
            all_are_up = false;
        }
    }
    Ok(all_are_up)
}

/// It is asked only of a start that has failed, since a port may be taken on another address.
fn taken_port(Prepared { config, plan, .. }: &Prepared) -> Option<Diagnostic> {
    let is_own = |port: &ports::Port| {
        port.role.manager().is_some()
            && port.role.manager() == plan.role.manager()
            && port.service != ports::REST
    };
    let own = ports::fixed(config).filter(is_own).map(|port| (port.number, port.set_by));
    let mut all = own.chain(plan.listening.only_port().map(|number| (number, None)));
    let (number, set_by, holder) =
        all.find_map(|(number, set_by)| Some((number, set_by, procfs::holder_of(number)?)))?;
    let holder = holder
        .map_or("a process that only root can name".into(), |(pid, name)| described(pid, &name));
    let message =
        format!("{} cannot start, since port {number} is taken by {holder}", plan.role.command());
    Some(
        Diagnostic::failed(Code::PortTaken, message)
            .at_all(set_by)
            .help("stop that process, or choose another port"),
    )
}

fn described(pid: Pid, name: &str) -> String {
    match Role::DAEMONS.into_iter().find_map(|role| FlinkProcess::read(pid, role)) {
        Some(flink) => {
            format!("pid {pid}, a {} of {}", flink.role.command(), flink.conf_dir.display())
        }
        None => format!("pid {pid} ({name})"),
    }
}
