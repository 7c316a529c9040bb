//! The commands that become a JVM, and `print`, which shows how.

use std::{ffi::OsString, os::unix::ffi::OsStringExt, process::Command};

use serde_json::json;

use super::{Context, output};
use crate::{
    diagnostic::{Diagnostic, Exit, Result, Severity},
    plan::Plan,
    process::{
        exec, logs, notify,
        pid_file::{FolderLock, PidFile},
        runtime_folder,
    },
    render::shell,
    role::{Mode, Role, Style},
    secret,
};

pub fn run(context: &Context, role: Role, arguments: &[OsString]) -> Result<Exit> {
    context.refuse_config_file()?;
    let plan = context.prepare(&context.request(role, Style::Foreground, arguments))?.plan;
    Err(become_jvm(&plan))
}

pub fn kubernetes_jobmanager(context: &Context, arguments: &[OsString]) -> Result<Exit> {
    let roles = [Role::KubernetesSession, Role::KubernetesApplication];
    match roles.into_iter().find(|role| arguments.first().is_some_and(|a| a == role.service())) {
        Some(role) => run(context, role, &arguments[1..]),
        None => Err(Diagnostic::usage("expected kubernetes-session or kubernetes-application")),
    }
}

/// Returns only the reason why it could not.
pub fn become_jvm(plan: &Plan) -> Diagnostic {
    if let Some(Err(error)) = plan.runtime_folder.as_ref().map(runtime_folder::create) {
        return error;
    }
    let launched = match plan.role.is_client() {
        true => exec::resolve(plan, 0).map(|jvm| exec::replace_with(exec::prepare(&jvm))),
        false => become_server(plan),
    };
    launched.unwrap_or_else(|error| error)
}

fn warn(problem: Diagnostic) {
    output::diagnostics([&problem.severity(Severity::Warning)]);
}

fn become_server(plan: &Plan) -> Result<Diagnostic> {
    if let Some(socket) = plan.inherited.get(notify::SOCKET_VARIABLE) {
        notify::watch_this_process(socket, &plan.listening).unwrap_or_else(|error| {
            warn(Diagnostic::failed("notify", format!("cannot reach NOTIFY_SOCKET: {error}")));
        });
    }
    // A container is stopped by its runtime, and its file system is often read-only.
    let in_container = plan.mode == Mode::Container || !Role::DAEMONS.contains(&plan.role);
    let tolerate = |problem| if in_container { Ok(problem) } else { Err(problem) }.map(warn);
    let locked =
        FolderLock::acquire(&plan.files).and_then(|lock| Ok((PidFile::read(&plan.files)?, lock)));
    let mut locked = locked.map(Some).or_else(|problem| tolerate(problem).map(|()| None))?;
    let slot = locked.as_mut().map_or(0, |(pid_file, _)| pid_file.next_slot());
    let command = server_command(plan, slot)?;
    let pid_file = locked.as_ref().map(|(pid_file, _)| pid_file);
    pid_file.map_or(Ok(()), PidFile::record_this_process).or_else(tolerate)?;
    let (service, host) = (plan.role.service(), plan.files.hostname.display());
    output::progress(format!("Starting {service} as a console application on host {host}."));
    let failure = exec::replace_with(command);
    pid_file.map_or(Ok(()), PidFile::save).unwrap_or_else(warn);
    Ok(failure)
}

fn server_command(plan: &Plan, slot: usize) -> Result<Command> {
    let mut command = exec::prepare(&exec::resolve(plan, slot)?);
    command.env_remove(notify::SOCKET_VARIABLE);
    let log_folder = logs::check_folder(plan);
    if plan.redirects_output {
        log_folder?;
        command.stdout(logs::create(plan, slot, "out")?).stderr(logs::create(plan, slot, "err")?);
    } else {
        // The log still goes to the console.
        log_folder.unwrap_or_else(warn);
    }
    Ok(command)
}

pub fn print(context: &Context, role: Role, arguments: &[OsString]) -> Result<Exit> {
    let plan = context.prepare(&context.request(role, Style::Foreground, arguments))?.plan;
    let slot = PidFile::read(&plan.files).map_or(0, |mut pid_file| pid_file.next_slot());
    let jvm = plan.preview(slot)?;
    let argv = secret::mask_os_arguments(&jvm.argv);
    if context.options.json {
        let argv: Vec<_> = argv.iter().map(|word| word.to_string_lossy()).collect();
        let shown = |(name, value): (&OsString, &OsString)| {
            let name = name.to_string_lossy().into_owned();
            let value = secret::mask_value(&name, &value.to_string_lossy());
            (name, value.into())
        };
        let env: serde_json::Map<_, _> = jvm.env.iter().map(shown).collect();
        output::json(&json!({ "argv": argv, "env": env }))?;
    } else {
        output::bytes(&[shell::join(argv).into_vec(), b"\n".into()].concat())?;
    }
    Ok(Exit::Done)
}
