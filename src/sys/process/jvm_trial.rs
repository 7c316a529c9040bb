//! Asks a JVM whether it takes some options, without letting it start.

use std::time::Duration;

use crate::jvm::{Java, Runtime, refusal};

const PATIENCE: Duration = Duration::from_secs(10);

/// The JVM's first word against them. HotSpot reads its options in order and ends at
/// `-Xinternalversion`, before it has a heap, an agent or a port. No other JVM is asked.
pub fn objection(java: &Java, options: &[&str]) -> Option<String> {
    let Runtime::HotSpot(_) = java.runtime else { return None };
    let trial = duct::cmd(&java.path, options.iter().chain(&["-Xinternalversion"]));
    let trial = trial.full_env([("LC_ALL", "C")]).dir("/").stdin_null().stderr_to_stdout();
    let trial = trial.stdout_capture().unchecked().start().ok()?;
    let Some(ended) = trial.wait_timeout(PATIENCE).ok()? else {
        return trial.kill().ok().and(None);
    };
    let output = String::from_utf8_lossy(&ended.stdout);
    refusal::reasons(&output)?.first().map(|reason| reason.to_string())
}
