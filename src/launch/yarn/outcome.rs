//! What a submit has started, read from the lines that Flink's client writes.

use serde::Serialize;

/// A log4j file that has the client name the application on stderr, at any level of the user's.
pub const LOG_OVERLAY: &str = "\
appender.launcher.name = Launcher
appender.launcher.type = Console
appender.launcher.target = SYSTEM_ERR
appender.launcher.layout.type = PatternLayout
appender.launcher.layout.pattern = %m%n
appender.launcher.filter.named.type = RegexFilter
appender.launcher.filter.named.regex = (Submitting application master|Found Web Interface) .*
appender.launcher.filter.named.onMatch = ACCEPT
appender.launcher.filter.named.onMismatch = DENY
logger.launcher.name = org.apache.flink.yarn.YarnClusterDescriptor
logger.launcher.level = INFO
logger.launcher.appenderRef.launcher.ref = Launcher
";

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Outcome {
    pub application_id: Option<String>,
    /// The first, where a program runs several jobs.
    pub job_id: Option<String>,
    pub web_url: Option<String>,
}

impl Outcome {
    /// A job may print anything later, so the first line of each kind counts.
    pub fn read_line(&mut self, line: &str, scheme: &str) {
        let after = |phrase| Some(line.split_once(phrase)?.1.split_whitespace());
        let mut application = after("Submitting application master ").and_then(|mut w| w.next());
        if let Some(mut words) = after("Found Web Interface ") {
            let address = words.next().map(|address| format!("{scheme}://{address}"));
            self.web_url = self.web_url.take().or(address);
            application = words.last().map(|id| id.trim_matches(['\'', '.']));
        }
        let job = after("Job has been submitted with JobID ").and_then(|mut words| words.next());
        self.application_id = self.application_id.take().or(application.map(String::from));
        self.job_id = self.job_id.take().or(job.map(String::from));
    }
}
