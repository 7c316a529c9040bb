//! `--json yarn submit`: the client runs as a child, so that what it started can be told.

use std::{
    io::Write,
    time::{Duration, Instant},
};

use serde_json::json;

use crate::{
    app::api,
    deploy::yarn::Target,
    launch::{
        LogOverlay, Plan,
        yarn::{LOG_OVERLAY, Outcome, Submission},
    },
    report::{Code, Diagnostic, Exit, Result},
    sys::{
        host::rest::Rest,
        output,
        process::{exec, relay},
    },
};

/// An application's `main` may do much before it submits its job.
const JOB_PATIENCE: Duration = Duration::from_secs(120);
const POLL_INTERVAL: Duration = Duration::from_millis(100);

pub fn submit(mut submission: Submission, mut plan: Plan) -> Result<Exit> {
    let mut overlay = tempfile::Builder::new().suffix(".properties").tempfile()?;
    overlay.write_all(LOG_OVERLAY.as_bytes())?;
    plan.log_overlay = Some(LogOverlay { path: overlay.path().into(), text: LOG_OVERLAY.into() });
    let scheme = api::scheme(&submission.config);
    let mut outcome = Outcome::default();
    let client = exec::prepare(&exec::resolve(&plan, 0)?);
    let code = relay::to_stderr(client, |line| outcome.read_line(line, scheme))?;
    drop(overlay);
    // There the job is made in the cluster, and the client never learns of it.
    if code == 0 && submission.target == Target::Application {
        let url = outcome.web_url.as_deref().unwrap_or_default();
        match first_job(&Rest::new(url, Duration::from_secs(10), None)?) {
            Ok(id) => outcome.job_id = Some(id),
            Err(why) => {
                let warning =
                    Diagnostic::warning(Code::YarnJobUnknown, "the job's id is not known")
                        .note(why)
                        .help("the application was submitted; see `yarn application -status ID`");
                output::diagnostics([&warning]);
                submission.warnings.push(warning);
            }
        }
    }
    output::json(&json!({
        "target": submission.target,
        "application_id": outcome.application_id,
        "job_id": outcome.job_id,
        "web_url": outcome.web_url,
        "exit_code": code,
        "containers": submission.containers,
        "warnings": submission.warnings,
    }))?;
    // As without --json, where the launcher becomes the client.
    std::process::exit(code)
}

fn first_job(rest: &Rest) -> std::result::Result<String, String> {
    output::progress("Waiting for the application to submit its job ...");
    let (url, started) = (&rest.url, Instant::now());
    while started.elapsed() < JOB_PATIENCE {
        match rest.get("/jobs") {
            Ok(answer) => {
                if let Some(id) = answer["jobs"][0]["id"].as_str() {
                    return Ok(id.into());
                }
            }
            // It has no leader yet.
            Err(ureq::Error::StatusCode(500..) | ureq::Error::Timeout(_)) => {}
            Err(error) => return Err(format!("cannot ask {url}: {error}")),
        }
        std::thread::sleep(POLL_INTERVAL);
    }
    Err(format!("no job has appeared within {} s", JOB_PATIENCE.as_secs()))
}
