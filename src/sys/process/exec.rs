//! Turns a command into a process.

use std::{
    ffi::{OsStr, OsString},
    io::{self, ErrorKind},
    os::unix::{ffi::OsStringExt, process::CommandExt},
    path::Path,
    process::Command,
};

use crate::{
    base::{Environment, concat},
    launch::{JvmCommand, Plan},
    report::{Code, Diagnostic, Exit, Result},
};

/// The plan's command as it is really run, with every `$(command)` in its options expanded.
pub fn resolve(plan: &Plan, slot: usize) -> Result<JvmCommand> {
    plan.command(slot, std::process::id(), &expand_in_bash)
}

fn expand_in_bash(expansion: &OsStr, variables: &Environment) -> Option<OsString> {
    let script = concat(&[&"printf %s \"", &expansion, &"\""]);
    let bash = duct::cmd!("bash", "-c", script).full_env(variables.iter());
    Some(OsString::from_vec(bash.stdin_null().stdout_capture().run().ok()?.stdout))
}

pub fn prepare(jvm: &JvmCommand) -> Command {
    let mut command = Command::new(&jvm.program);
    command.arg0(&jvm.argv[0]).args(&jvm.argv[1..]).envs(jvm.env.iter());
    command
}

/// Replaces this process, and so returns only the reason why it could not.
pub fn replace_with(mut command: Command) -> Diagnostic {
    let error = command.exec();
    cannot_run(command.get_program().as_ref(), &error)
}

pub fn cannot_run(program: &Path, error: &io::Error) -> Diagnostic {
    let (exit, help) = match error.kind() {
        ErrorKind::NotFound => {
            (Exit::NotFound, "check that it exists, and is built for this system")
        }
        ErrorKind::ArgumentListTooLong => (
            Exit::CannotExecute,
            "shorten the class path or the options; Linux allows 128 KiB each",
        ),
        _ => (Exit::CannotExecute, "check that this user may execute it"),
    };
    Diagnostic::error(exit, Code::CannotRun, format!("cannot run {}: {error}", program.display()))
        .help(help)
}
