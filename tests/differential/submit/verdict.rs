//! Holds what arrives with the launcher against what arrives without it.

use std::collections::BTreeMap;

use flink_launcher::{
    flink::{Feature, Release, Role},
    launch::yarn::Submission,
    report::{Code, Diagnostic},
};
use serde::Deserialize;

use super::generate::{Line, SESSION_SCRIPT, Wish};

type Settings = BTreeMap<String, String>;

/// From `tests/java/SubmitOracle.java`.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Answer {
    refusal: Option<String>,
    settings: Settings,
    is_application: bool,
    /// Whether the file for the containers gave back all that the client put in.
    is_whole: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    /// Flink honours all of the line, and so do we.
    Same,
    /// Flink drops something, which now takes effect or is reported.
    Mended,
    /// Flink refuses the line, crashes or submits elsewhere; ours reaches YARN.
    Rescued,
    /// No arguments can deliver the line whole.
    Undeliverable,
    BothRefuse,
}

pub struct Judge {
    pub release: Release,
    pub new_names: BTreeMap<String, String>,
}

const TARGET: &str = "execution.target";

impl Answer {
    fn reaches_yarn(&self, release: Release, starts_session: bool) -> bool {
        match self.settings.get(TARGET).map(String::as_str) {
            _ if self.refusal.is_some() => false,
            _ if starts_session => true,
            // An option that it does not know has become the jar.
            _ if !self.settings["pipeline.jars"].ends_with("Oracle.jar") => false,
            Some("yarn-application") => self.is_application,
            Some("yarn-per-job") => !self.is_application && release.has(Feature::YarnPerJob),
            Some("yarn-session") => {
                !self.is_application && self.settings.contains_key("yarn.application.id")
            }
            _ => false,
        }
    }
}

/// Whether `whole` is `part`, or is a list or JVM options that hold all of it.
fn holds(key: &str, whole: Option<&String>, part: &str) -> bool {
    let separator = match key {
        _ if key.starts_with("env.java.opts") => ' ',
        "yarn.ship-files" | "yarn.ship-directories" | "pipeline.classpaths" => '\n',
        _ => return whole.is_some_and(|whole| whole == part),
    };
    let items = Vec::from_iter(whole.into_iter().flat_map(|whole| whole.split(separator)));
    part.split(separator).all(|item| items.contains(&item))
}

impl Judge {
    pub fn verdict(
        &self,
        line: &Line,
        typed: &Answer,
        ours: Result<(&Submission, Answer), &Diagnostic>,
    ) -> Result<Verdict, String> {
        let starts_session = line.words[0] == SESSION_SCRIPT;
        let is_astray = |wish: &Wish| {
            let is_ours = ours.as_ref().ok().is_none_or(|(_, passed)| self.is_met(wish, passed));
            wish.key == TARGET && is_ours && !self.is_met(wish, typed)
        };
        let is_accepted =
            typed.reaches_yarn(self.release, starts_session) && !line.wishes.iter().any(is_astray);
        let is_honoured = typed.is_whole && line.wishes.iter().all(|wish| self.is_met(wish, typed));
        let (submission, passed) = match ours {
            Ok(ours) => ours,
            Err(_) if !is_accepted => return Ok(Verdict::BothRefuse),
            Err(error)
                if !is_honoured
                    && [Code::YarnNestedKey, Code::YarnQuoting].contains(&error.code) =>
            {
                return Ok(Verdict::Undeliverable);
            }
            Err(error) => return Err(format!("refused: {}", error.message)),
        };
        if !passed.reaches_yarn(self.release, submission.client == Role::YarnSession) {
            return Err(format!("our arguments do not reach YARN: {:?}", passed.refusal));
        }
        let lost = |wish: &&Wish| !self.is_met(wish, &passed) && !is_reported(wish, submission);
        if let Some(wish) = line.wishes.iter().find(lost) {
            return Err(format!("lost in silence: {:?}", wish.words));
        }
        if !passed.is_whole && submission.warnings.iter().all(|w| w.code != Code::YarnQuoting) {
            return Err("the containers' file loses a setting".into());
        }
        if !is_accepted {
            return Ok(Verdict::Rescued);
        }
        let is_set_later = |key: &str, value: &str| match key {
            TARGET => starts_session,
            "yarn.application.id" => submission.containers.is_some(),
            "high-availability.cluster-id" if value.starts_with("application_") => {
                starts_session
                    || self.release.has(Feature::SessionGivesClusterId)
                    || passed.settings.get(key) == passed.settings.get("yarn.application.id")
            }
            _ => false,
        };
        // A bare `yarn-session.sh` gives a new session the settings of the one before.
        let is_left_over = |key: &str| {
            let note = line.folder.session_note.filter(|_| starts_session);
            note.is_some_and(|note| note.contains(key))
                && line.wishes.iter().all(|wish| wish.key != key || !self.is_met(wish, typed))
        };
        let honoured = typed.settings.iter();
        let honoured =
            honoured.filter(|(key, value)| !is_set_later(key, value) && !is_left_over(key));
        for (key, before) in honoured {
            let after = passed.settings.get(key);
            if !holds(key, after, before) && !self.was_dropped(line, key, typed, &passed) {
                return Err(format!("{key} was {before:?}, and is now {after:?}"));
            }
        }
        Ok(if is_honoured { Verdict::Same } else { Verdict::Mended })
    }

    fn key_of<'a>(&'a self, wish: &'a Wish) -> &'a str {
        self.new_names.get(wish.key).map_or(wish.key, String::as_str)
    }

    fn is_met(&self, wish: &Wish, answer: &Answer) -> bool {
        let key = self.key_of(wish);
        holds(key, answer.settings.get(key), &wish.value)
    }

    /// Whether Flink met none of the line's wishes for `key`, and we meet one.
    fn was_dropped(&self, line: &Line, key: &str, typed: &Answer, passed: &Answer) -> bool {
        let wishes = || line.wishes.iter().filter(|wish| self.key_of(wish) == key);
        !wishes().any(|wish| self.is_met(wish, typed)) && wishes().any(|w| self.is_met(w, passed))
    }
}

/// Whether a warning names its key, or its option.
fn is_reported(wish: &Wish, submission: &Submission) -> bool {
    let said = |warning: &Diagnostic| {
        let is_of_loss = [Code::YarnContradiction, Code::OverriddenKey, Code::YarnQuoting];
        let names_option = wish.key.ends_with("unclaimed-state") && warning.message.contains("-n");
        is_of_loss.contains(&warning.code)
            && (format!("{:?}", (&warning.message, &warning.notes)).contains(wish.key)
                || names_option
                || warning.message.contains(&wish.value))
    };
    submission.warnings.iter().any(said)
}
