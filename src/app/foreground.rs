//! The commands that become a JVM, and `print`, which shows how.

use std::{ffi::OsString, os::unix::ffi::OsStringExt, process::Command};

use nix::unistd::Pid;
use serde_json::json;

use super::{Context, prepare::Prepared, service};
use crate::{
    base::{secret, shell},
    flink::{Role, Style},
    launch::{
        Plan,
        service::{Service, UNIT_VARIABLE},
    },
    report::{Code, Diagnostic, Exit, Result, Severity},
    sys::{
        output,
        process::{
            exec, logs, notify,
            pid_file::{self, FolderLock, PidFile},
            record, runtime_folder,
        },
    },
};

pub fn run(context: &Context, role: Role, arguments: &[OsString]) -> Result<Exit> {
    context.refuse_config_file()?;
    let request = context.request(role, Style::Foreground, arguments);
    match Service::of(&context.env) {
        Some(unit) if Role::DAEMONS.contains(&role) => service::run(context, &request, unit),
        _ => {
            let Prepared { config, plan, .. } = context.prepare(&request)?;
            context.check_room_for(&[&plan], &config)?;
            Err(become_jvm(&plan))
        }
    }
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
    if plan.role.is_client() {
        return match exec::resolve(plan, 0) {
            Ok(jvm) => exec::replace_with(exec::prepare(&jvm)),
            Err(error) => error,
        };
    }
    match record_this_process(plan) {
        Ok(slot) => {
            let failure = become_server(plan, slot);
            pid_file::strike(&plan.files, Pid::this()).unwrap_or_else(warn);
            failure
        }
        // Whoever runs a JVM in the foreground has its pid, so it can do without a pid file.
        Err(problem) => {
            warn(problem);
            become_server(plan, 0)
        }
    }
}

fn warn(problem: Diagnostic) {
    output::diagnostics([&problem.severity(Severity::Warning)]);
}

fn become_server(plan: &Plan, slot: usize) -> Diagnostic {
    let command = match server_command(plan, slot) {
        Ok(command) => command,
        Err(error) => return error,
    };
    if let Some(socket) = plan.inherited.get(notify::SOCKET_VARIABLE)
        && let Err(error) = notify::watch_this_process(socket, plan, slot)
    {
        warn(Diagnostic::failed(Code::Notify, format!("cannot reach NOTIFY_SOCKET: {error}")));
    }
    let (role, host) = (plan.role.command(), plan.files.hostname.display());
    output::progress(format!("Starting {role} as a console application on host {host}."));
    let _record = record::inheritable(plan);
    exec::replace_with(command)
}

/// Returns the slot.
fn record_this_process(plan: &Plan) -> Result<usize> {
    let _lock = FolderLock::acquire(&plan.files)?;
    let mut pid_file = PidFile::read(&plan.files)?;
    let slot = pid_file.next_slot(&pid_file.processes());
    pid_file.record_this_process()?;
    Ok(slot)
}

fn server_command(plan: &Plan, slot: usize) -> Result<Command> {
    let mut command = exec::prepare(&exec::resolve(plan, slot)?);
    command.env_remove(notify::SOCKET_VARIABLE).env_remove(UNIT_VARIABLE);
    // Flink fetches no jar whose name it finds there, and so would run the job's old code.
    if let Some(folder) = plan.artifacts_dir.as_ref().filter(|folder| folder.exists()) {
        fs_err::remove_dir_all(folder)?;
    }
    let log_folder = logs::check_folder(plan);
    if plan.redirects_output {
        log_folder?;
        command.stdout(logs::create(plan, slot, "out")?).stderr(logs::create(plan, slot, "err")?);
    } else if let Some(overlay) = &plan.log_overlay {
        log_folder?;
        fs_err::write(&overlay.path, &overlay.text)?;
        command.stdout(logs::create(plan, slot, "out")?);
    } else {
        // The log still goes to the console.
        log_folder.unwrap_or_else(warn);
    }
    Ok(command)
}

pub fn print(context: &Context, role: Role, arguments: &[OsString]) -> Result<Exit> {
    let plan = context.prepare(&context.request(role, Style::Foreground, arguments))?.plan;
    let slot = PidFile::read(&plan.files)
        .map_or(0, |mut pid_file| pid_file.next_slot(&pid_file.processes()));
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
