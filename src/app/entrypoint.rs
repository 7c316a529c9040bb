//! `entrypoint`: takes the place of the official image's docker-entrypoint.sh.

use std::{ffi::OsString, os::unix::fs::MetadataExt, process::Command};

use nix::unistd::geteuid;

use super::{Context, cli::Options, foreground};
use crate::{
    base::Environment,
    flink::{Mode, Role},
    launch::runtime_folder::RuntimeFolder,
    report::{Code, Diagnostic, Exit, Result, Severity},
    sys::{
        host, output,
        process::{exec, runtime_folder},
    },
};

const ROLES: [Role; 4] =
    [Role::JobManager, Role::StandaloneJob, Role::TaskManager, Role::HistoryServer];
const HELP: &str = include_str!("../../templates/entrypoint-help.txt");

pub fn run(options: Options, env: Environment, arguments: &[OsString]) -> Result<Exit> {
    let is_help = |word: &OsString| ["help", "--help", "-h"].iter().any(|help| word == help);
    let Some((command, arguments)) = arguments.split_first().filter(|(word, _)| !is_help(word))
    else {
        return output::text(HELP).map(|()| Exit::Done);
    };
    if options.mode.is_some_and(|mode| mode != Mode::Container) {
        return Err(Diagnostic::usage("entrypoint runs in container mode").help("leave out --mode"));
    }
    let context = Context::for_entrypoint(options, env);
    context.refuse_config_file()?;
    leave_root(&context)?;
    match ROLES.into_iter().find(|role| command == role.command()) {
        Some(role) => foreground::run(&context, role, arguments),
        None => pass_through(&context, command, arguments),
    }
}

/// The images that start as root ship `gosu`, to become the user who owns Flink.
fn leave_root(context: &Context) -> Result<()> {
    let gosu = geteuid().is_root().then(|| host::find_program(&context.env, "gosu")).flatten();
    let Some(gosu) = gosu else { return Ok(()) };
    let owner = fs_err::metadata(context.home()?)?.uid();
    if owner == 0 {
        return Ok(());
    }
    let mut command = Command::new(gosu);
    command.arg(owner.to_string()).arg(std::env::current_exe()?).args(std::env::args_os().skip(1));
    Err(exec::replace_with(command))
}

fn pass_through(context: &Context, program: &OsString, arguments: &[OsString]) -> Result<Exit> {
    let variables = match merge(context) {
        Ok(folder) => {
            folder.iter().try_for_each(runtime_folder::create)?;
            context.container_variables(folder.as_ref())
        }
        // The command may be the one that writes the file.
        Err(error) if error.code == Code::NoConfig => {
            output::diagnostics([&error.severity(Severity::Warning)]);
            Environment::default()
        }
        Err(error) => return Err(error),
    };
    let mut command = Command::new(program);
    command.args(arguments).envs(variables.iter());
    Err(exec::replace_with(command))
}

fn merge(context: &Context) -> Result<Option<RuntimeFolder>> {
    let install = context.install()?;
    let setup = context.setup_of(Some(install.clone()), &[])?;
    output::diagnostics(setup.notes.iter().chain(&setup.config.check_dropped_lines(&[])?));
    context.runtime_folder(None, &install, &setup.config)
}
