//! The words after a line's options. Flink takes the first for the jar, whatever it is.

use std::{
    ffi::{OsStr, OsString},
    path::Path,
};

use super::options;
use crate::{
    base::secret,
    flink::Role,
    report::{Code, Diagnostic, Result},
};

const OTHER_ACTIONS: [&str; 6] = ["list", "stop", "cancel", "savepoint", "checkpoint", "info"];

/// `word` is the first of `job` but for a `--`.
pub fn check_jar(
    word: &OsStr,
    job: &[OsString],
    starts_session: bool,
    is_file: fn(&Path) -> bool,
) -> Result<()> {
    let text = word.to_string_lossy();
    check_other_command(&text)?;
    check_slip(&text)?;
    let shown = secret::mask_stray_word(&text, job);
    if starts_session {
        return Err(Diagnostic::usage(format!("a new session takes no `{shown}`")).help(
            "start the session first, then: flink-launcher yarn submit --target session JAR",
        ));
    }
    if text.to_lowercase().ends_with(".jar") || text.contains(":/") || is_file(word.as_ref()) {
        return Ok(());
    }
    Err(Diagnostic::usage(format!("`{shown}` stands where the jar should be, and is no file"))
        .help("quote a value that has blanks, and put the job's arguments after its jar"))
}

fn check_other_command(word: &str) -> Result<()> {
    let script = word.rsplit('/').next().unwrap_or(word);
    let mut roles = Role::DAEMONS.into_iter().chain([Role::SqlClient]);
    let command = match roles.find(|role| [role.script(), role.command()].contains(&script)) {
        Some(role) => role.command().into(),
        None if OTHER_ACTIONS.contains(&word) => format!("flink {word}"),
        None if script == "start-cluster.sh" => "cluster start".into(),
        None if script == "stop-cluster.sh" => "cluster stop".into(),
        None => return Ok(()),
    };
    Err(Diagnostic::usage(format!("`{word}` submits no jar to YARN"))
        .help(format!("use `flink-launcher {command}`, with the same arguments")))
}

/// What is left of an option, or of a line that was broken up in a script.
fn check_slip(word: &str) -> Result<()> {
    let name = word.split('=').next().unwrap_or(word);
    let unknown = Diagnostic::usage(format!("unknown option `{name}`"));
    match word.trim_start().chars().next() {
        None => Err(Diagnostic::usage("a blank argument stands where the jar should be")
            .help("look for an empty variable, or a blank after a \\ that ends a line")),
        Some('#') => Err(Diagnostic::usage("a comment stands where the jar should be")
            .note("the shell ends the command at `\\ #`, and runs the lines below by themselves")
            .help("move the comment above the command, so that each \\ ends its line")),
        Some('-') if word.starts_with(char::is_whitespace) => {
            Err(unknown.help("it begins with a blank; look for a blank after a \\"))
        }
        Some('-') => Err(unknown.help(match options::closest(name) {
            Some(meant) => format!("did you mean `{meant}`?"),
            None => "if it is the job's, put it after the jar".into(),
        })),
        Some('\u{2010}'..='\u{2015}' | '\u{2212}') => {
            Err(unknown.help("it begins with a typographic dash; type a plain -"))
        }
        _ => Ok(()),
    }
}

pub fn misplaced_option(job: &[OsString]) -> Option<Diagnostic> {
    let is_flinks = |key: &str| {
        ["yarn.", "taskmanager.", "jobmanager."].iter().any(|ours| key.starts_with(ours))
    };
    let word = job.iter().filter_map(|word| word.to_str()).find(|word| {
        word.starts_with("-y") && options::is_run_option(word)
            || word.strip_prefix("-D").is_some_and(is_flinks)
    })?;
    let name = word.split('=').next().unwrap_or(word);
    let message = format!("`{name}` comes after the jar, so it goes to the job");
    let warning = Diagnostic::warning(Code::YarnOptionAfterJar, message);
    Some(warning.help("if it is meant for Flink, move it before the jar"))
}
