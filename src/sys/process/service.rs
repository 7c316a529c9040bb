//! The files and the trial run of a start under one of our units.

use std::{io, time::Duration};

use super::exec;
use crate::{
    jvm::refusal,
    launch::{Plan, service::Service},
    report::{Code, Diagnostic, Result},
};

/// A debugger's agent may wait for ever.
const TRIAL_PATIENCE: Duration = Duration::from_secs(30);

/// Before systemd 235, a unit cannot name a working directory that it has yet to create.
pub fn leave_root_folder(service: &Service) -> io::Result<()> {
    if std::env::current_dir()?.parent().is_none() && service.state_dir.is_dir() {
        std::env::set_current_dir(&service.state_dir)?;
    }
    Ok(())
}

/// Has the JVM read its options and end. That runs their agents, so it is only for a start that
/// is about to run them anyway, and that follows a failure.
pub fn check_jvm_takes_options(plan: &Plan) -> Result<()> {
    let jvm = exec::resolve(plan, 0)?;
    let options = jvm.argv[1..].iter().take_while(|word| *word != "-classpath").cloned();
    let mut env = plan.inherited.clone();
    env.extend(&jvm.env);
    let trial = duct::cmd(&jvm.program, options.chain(["-version".into()])).full_env(env.iter());
    let trial = trial.stdin_null().stderr_to_stdout().stdout_capture().unchecked();
    // The start itself will tell of a Java that cannot be run.
    let Ok(trial) = trial.start() else { return Ok(()) };
    let Some(ended) = trial.wait_timeout(TRIAL_PATIENCE)? else { return Ok(trial.kill()?) };
    let output = String::from_utf8_lossy(&ended.stdout);
    match refusal::reasons(&output) {
        Some(reasons) if ended.status.code() == Some(1) => {
            Err(Diagnostic::config(Code::BadJvmOptions, "the JVM refuses its options")
                .notes(reasons.into_iter().map(String::from))
                .help(format!(
                    "correct env.java.opts.*; `flink-launcher {} print` shows the command",
                    plan.role.command()
                )))
        }
        _ => Ok(()),
    }
}
