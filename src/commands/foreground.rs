//! The commands that become a JVM, and `print`, which shows how.

use std::{ffi::OsString, os::unix::ffi::OsStringExt};

use nix::unistd::Pid;
use serde_json::json;

use super::{Context, output};
use crate::{
    diagnostic::{Diagnostic, Exit, Result, Severity},
    plan::Plan,
    process::{exec, logs, pid_file::PidFile},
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
    let launched = match plan.role.is_client() {
        true => exec::resolve(plan, 0).map(|jvm| exec::replace_with(exec::prepare(&jvm))),
        false => become_server(plan),
    };
    launched.unwrap_or_else(|error| error)
}

fn become_server(plan: &Plan) -> Result<Diagnostic> {
    let warn = |problem: Diagnostic| output::diagnostics([&problem.severity(Severity::Warning)]);
    // A container is stopped by its runtime, and its file system is often read-only.
    let in_container = plan.mode == Mode::Container || !Role::DAEMONS.contains(&plan.role);
    let tolerate = |problem| if in_container { Ok(problem) } else { Err(problem) }.map(warn);
    let mut pid_file =
        PidFile::lock(&plan.files).map(Some).or_else(|e| tolerate(e).map(|()| None))?;
    let slot = pid_file.as_mut().map_or(0, PidFile::next_slot);
    let mut command = exec::prepare(&exec::resolve(plan, slot)?);
    let log_folder = logs::check_folder(plan);
    if plan.redirects_output {
        log_folder?;
        command.stdout(logs::create(plan, slot, "out")?).stderr(logs::create(plan, slot, "err")?);
    } else {
        // The log still goes to the console.
        log_folder.unwrap_or_else(warn);
    }
    if let Some(pid_file) = &mut pid_file {
        pid_file.pids.push(Pid::this());
        pid_file.save().or_else(tolerate)?;
    }
    let (service, host) = (plan.role.service(), plan.files.hostname.display());
    output::progress(format!("Starting {service} as a console application on host {host}."));
    let failure = exec::replace_with(command);
    if let Some(pid_file) = &mut pid_file {
        pid_file.pids.pop();
        pid_file.save().unwrap_or_else(warn);
    }
    Ok(failure)
}

pub fn print(context: &Context, role: Role, arguments: &[OsString]) -> Result<Exit> {
    let plan = context.prepare(&context.request(role, Style::Foreground, arguments))?.plan;
    let slot = PidFile::read(&plan.files).map_or(0, |mut pid_file| pid_file.next_slot());
    let jvm = plan.command(slot, None)?;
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
