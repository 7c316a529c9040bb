//! A job for a session that is already running.

use super::{arguments::Form, settings::Passed, typed::TypedLine};
use crate::{
    config::{Config, Entry},
    deploy::yarn::Target,
    flink::{Feature, keys},
    report::{Code, Diagnostic, Origin, Result},
};

const ORIGIN: Origin = Origin::Launcher("the last session");

/// The note that `yarn-session.sh` leaves for later jobs: a Java properties file.
#[derive(Clone, Debug)]
pub struct LastSession {
    file: String,
    id: String,
    /// The `-D` options that it was started with. A plain `flink run` applies them to its job.
    settings: Vec<Entry>,
}

impl LastSession {
    pub fn parse(file: String, bytes: &[u8]) -> Option<LastSession> {
        let properties = java_properties::read(bytes).ok()?;
        let joined = properties.get("dynamicPropertiesString").map_or("", String::as_str);
        let pairs = joined.split("@@").filter_map(|pair| pair.split_once('='));
        let settings = pairs.map(|(key, value)| Entry::new(key.trim(), value.trim(), ORIGIN));
        let id = properties.get("applicationID")?.trim().into();
        Some(LastSession { file, id, settings: settings.collect() })
    }

    fn announcement(&self, of_file: Option<&Entry>) -> Diagnostic {
        let message = format!("using the session {}, which {} names", self.id, self.file);
        match of_file.filter(|entry| entry.text() != self.id) {
            Some(loser) => Diagnostic::warning(Code::YarnContradiction, message)
                .at(loser)
                .note("as with a plain `flink run`, this setting has no effect beside that file")
                .help(format!("for the other session, add -yid {}", loser.text())),
            None => Diagnostic::info(Code::YarnLastSession, message),
        }
    }
}

/// Adds what leads to the session that `config` names, or else to the last one.
pub fn join(
    typed: &TypedLine,
    config: &Config,
    last: Option<&LastSession>,
    passed: &mut Passed,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Form> {
    let is_plain = typed.is_plain_run() && config.get(keys::EXECUTION_TARGET).is_none();
    let named = config.get(keys::YARN_APPLICATION_ID);
    let (id, form) = match named {
        // Flink takes the last session over the file's.
        Some(id) if !(is_plain && last.is_some() && id.origin.is_in_file()) => {
            (id.clone(), Form::Job(Target::Session))
        }
        _ => {
            let last = last.ok_or_else(no_session)?;
            warnings.push(last.announcement(named));
            let id = Entry::new(keys::YARN_APPLICATION_ID.name, &last.id, ORIGIN);
            (id, inherit(last, config, passed, warnings))
        }
    };
    let cluster_id = keys::HA_CLUSTER_ID.name;
    let has_cluster_id = config.get(keys::HA_CLUSTER_ID).is_some()
        || passed.entries().iter().any(|entry| entry.key == cluster_id);
    if !has_cluster_id && !config.release.has(Feature::SessionGivesClusterId) {
        passed.derived(cluster_id, id.text());
    }
    passed.put(id);
    Ok(form)
}

/// Lays the session's settings below the line's. Its secrets may not become arguments, so Flink
/// has to fetch them itself, which it does only for a line without settings.
fn inherit(
    last: &LastSession,
    config: &Config,
    passed: &mut Passed,
    warnings: &mut Vec<Diagnostic>,
) -> Form {
    let is_plain = passed.entries().iter().all(|entry| entry.key == keys::PARALLELISM.name)
        && config.get(keys::EXECUTION_TARGET).is_none();
    let is_open = |entry: &&Entry| {
        entry.key != keys::EXECUTION_TARGET.name
            && passed.entries().iter().all(|own| own.key != entry.key)
    };
    let (secrets, others): (Vec<_>, Vec<_>) =
        last.settings.iter().filter(is_open).partition(|entry| entry.holds_secret());
    passed.put_all(others);
    if !secrets.is_empty() && is_plain {
        return Form::PlainRun;
    }
    warnings.extend(secrets.iter().map(|secret| {
        let message = format!("the client does not get the session's {}", secret.key);
        Diagnostic::warning(Code::YarnSecret, message)
            .note("it holds a secret, and beside other settings could only travel as an argument")
            .help("if the job's `main` needs it, set it in the configuration file")
    }));
    Form::Job(Target::Session)
}

pub fn too_late(given: &[Entry], fill: bool) -> Option<Diagnostic> {
    let cluster_keys = [
        "jobmanager.memory.",
        "taskmanager.",
        "containerized.",
        "env.java.",
        "yarn.",
        "launcher.netty.",
    ];
    let shapes_cluster = |entry: &&Entry| {
        cluster_keys.iter().any(|prefix| entry.key.starts_with(prefix))
            && ![keys::YARN_APPLICATION_ID.name, keys::OPTS_CLIENT.name].contains(&&*entry.key)
    };
    let keys = given.iter().filter(shapes_cluster).map(|entry| entry.key.as_str());
    let late: Vec<_> = keys.chain(fill.then_some("--fill")).collect();
    (!late.is_empty()).then(|| {
        let message = format!("a running session is not changed by {}", late.join(", "));
        Diagnostic::warning(Code::YarnSessionRunning, message)
            .help("give these when you start the session, or use `--target application`")
    })
}

fn no_session() -> Diagnostic {
    Diagnostic::usage("there is no session to send the job to").help(
        "name one with -yid, or first start one: flink-launcher yarn submit --target session -d",
    )
}
