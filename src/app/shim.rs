//! The calls that come from the shims.

use std::{
    ffi::OsString,
    path::{Path, PathBuf},
    process::Command,
};

use super::cli::Cli;
use crate::{
    base::{Environment, concat},
    launch::stock::shim,
    report::{Code, Diagnostic, Result},
    sys::{host, output, process::exec},
};

/// What a shim's call means. `call` is the shim's own path, and then its arguments.
pub fn resolve(env: &Environment, call: &[OsString]) -> Result<Cli> {
    let script = fs_err::canonicalize(call.first().cloned().unwrap_or_default())?;
    let name = script.file_name().unwrap_or_default().to_string_lossy();
    let arguments = shim::translate(&name, &call[1..]).ok_or_else(|| {
        Diagnostic::usage(format!(
            "{name} is not one of Flink's scripts; a shim must keep its name"
        ))
    })?;
    // The originals know neither of these verbs.
    let is_ours_alone = call.get(1).is_some_and(|verb| verb == "status" || verb == "print");
    if !is_ours_alone && let Some(edited) = host::bypassed::edited_since_install(&script) {
        return Err(run_original(&script, &edited, &call[1..]));
    }
    // Like the scripts, take the folder that the script is in, unless PyFlink has chosen one.
    let is_chosen = env.get("_FLINK_HOME_DETERMINED").is_some();
    let mut cli = Cli::read_from([OsString::from("flink-launcher")].into_iter().chain(arguments));
    if cli.options.flink_home.is_none() && !is_chosen {
        cli.options.flink_home = script.ancestors().nth(2).map(PathBuf::from);
    }
    Ok(cli)
}

/// Returns only the reason why it could not.
fn run_original(shim: &Path, edited: &Path, arguments: &[OsString]) -> Diagnostic {
    let original = concat(&[&shim, &shim::ORIGINAL_SUFFIX]);
    let message = format!("{} was edited after `flink-launcher install`", edited.display());
    let warning = Diagnostic::warning(Code::ModifiedScript, message)
        .note(format!(
            "running {} in the launcher's place, so that the edit takes effect",
            original.display()
        ))
        .help("move the edit into the configuration or the environment, and restore the script");
    output::diagnostics([&warning]);
    let mut command = Command::new("bash");
    command.arg(original).args(arguments);
    exec::replace_with(command)
}
