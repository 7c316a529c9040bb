//! The ways onto YARN, and which of them work on which release.

use serde::Serialize;

use crate::{
    config::Config,
    flink::{Feature, keys},
    report::{Code, Diagnostic, Result},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Target {
    Application,
    Session,
    PerJob,
    /// A per-job cluster in the classic form, `-m yarn-cluster -yD key=value`.
    YarnCluster,
}

impl Target {
    pub const ALL: [Target; 4] =
        [Target::Application, Target::Session, Target::PerJob, Target::YarnCluster];

    pub fn name(self) -> &'static str {
        match self {
            Target::Application => "application",
            Target::Session => "session",
            Target::PerJob => "per-job",
            Target::YarnCluster => "yarn-cluster",
        }
    }

    /// Reads our name or Flink's, which has `yarn-` in front.
    pub fn named(name: &str) -> Option<Target> {
        let name = name.to_ascii_lowercase();
        let bare = name.strip_prefix("yarn-").unwrap_or(&name);
        Target::ALL.into_iter().find(|target| [&name, bare].contains(&target.name()))
    }

    /// The target that satisfies both. The classic form also reaches a running session.
    pub fn together_with(self, other: Target) -> Option<Target> {
        match (self, other) {
            _ if self == other => Some(self),
            (Target::YarnCluster, exact @ (Target::PerJob | Target::Session))
            | (exact @ (Target::PerJob | Target::Session), Target::YarnCluster) => Some(exact),
            _ => None,
        }
    }

    /// The target asked for, else the configuration's, else `application`, if it will work.
    pub fn choose(asked: Option<Target>, config: &Config) -> Result<Target> {
        let configured = config.get(keys::EXECUTION_TARGET);
        let from_config = configured.and_then(|entry| Target::named(&entry.text()));
        let target = asked.or(from_config).unwrap_or(Target::Application);
        let release = config.release;
        if matches!(target, Target::PerJob | Target::YarnCluster)
            && !release.has(Feature::YarnPerJob)
        {
            let last = Feature::YarnPerJob.last_release();
            let message = format!("Flink {release} has no {} target", target.name());
            let error = Diagnostic::config(Code::YarnTarget, message)
                .note(format!("per-job clusters ended with Flink {last}"))
                .help("use `--target application`, which also gives each job its own cluster");
            return Err(match configured {
                Some(entry) if from_config == Some(target) => error.at(entry),
                _ => error,
            });
        }
        let obstacle = match (configured, config.get(keys::YARN_APPLICATION_ID)) {
            (Some(entry), _) => Some((entry, "ignore `-m yarn-cluster` and every -y option")),
            (_, Some(entry)) => Some((entry, "send the job to that session, at its sizes")),
            _ => None,
        };
        match obstacle {
            Some((entry, effect)) if target == Target::YarnCluster => {
                let message = format!("{} defeats the yarn-cluster target", entry.key);
                Err(Diagnostic::config(Code::YarnTarget, message)
                    .at(entry)
                    .note(format!("with it set, Flink's client would {effect}"))
                    .help("use `--target per-job`, which starts the same kind of cluster"))
            }
            _ => Ok(target),
        }
    }

    /// The action and the target option for Flink's client.
    pub fn action(self, config: &Config) -> [&'static str; 3] {
        match self {
            Target::Application if config.release.has(Feature::RunApplicationAction) => {
                ["run-application", "-t", "yarn-application"]
            }
            Target::Application => ["run", "-t", "yarn-application"],
            Target::Session => ["run", "-t", "yarn-session"],
            Target::PerJob => ["run", "-t", "yarn-per-job"],
            Target::YarnCluster => ["run", "-m", "yarn-cluster"],
        }
    }
}
