//! Which of a line's options holds where several set the same thing. The one that Flink uses does.

use super::{
    options::Meaning,
    typed::{Action, TypedLine, TypedOption},
};
use crate::{
    config::Config,
    deploy::yarn::Target,
    flink::{Feature, Release, keys},
    report::{Code, Diagnostic},
};

/// Flink's client picks one of its parsers for a line, and drops the options of the others.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Parser {
    /// Reads `-t` and `-D`.
    Generic,
    /// Reads `-m yarn-cluster`, `-yD` and the other `-y` options.
    Classic,
    /// That of `yarn-session.sh`. It reads so many options, and stops at one that it lacks.
    Session(usize),
}

impl Parser {
    pub fn of(line: &TypedLine, config: &Config) -> Parser {
        let has = |test: &dyn Fn(&TypedOption) -> bool| line.options.iter().any(test);
        let is_classic = |typed: &TypedOption| {
            Target::named(&typed.value.to_string_lossy()) == Some(Target::YarnCluster)
        };
        let is_target = |typed: &TypedOption| typed.option.meaning == Meaning::Target;
        if line.action == Some(Action::StartSession) {
            let is_known = |typed: &&TypedOption| is_known_to_session(typed, config.release);
            Parser::Session(line.options.iter().take_while(is_known).count())
        } else if has(&|typed| is_target(typed) && !is_classic(typed)) {
            Parser::Generic
        } else if has(&is_target) {
            Parser::Classic
        } else if config.get(keys::EXECUTION_TARGET).is_some() {
            Parser::Generic
        } else if config.get(keys::YARN_APPLICATION_ID).is_some()
            || has(&|typed| typed.option.meaning == Meaning::Address && is_classic(typed))
            || has(&|typed| typed.option.meaning == Meaning::Key(keys::YARN_APPLICATION_ID.name))
        {
            Parser::Classic
        } else {
            Parser::Generic
        }
    }

    pub fn reads(self, typed: &TypedOption, position: usize) -> bool {
        match (self, typed.option.meaning) {
            (Parser::Session(count), _) => position < count,
            (Parser::Classic, Meaning::Pair) => typed.is_classic(),
            (Parser::Classic, _) => true,
            (Parser::Generic, _) => !typed.is_classic(),
        }
    }

    /// Of two options for one thing, the one of the greater strength holds. `position` is its place
    /// on the line: the last `-D` of a key counts, and the first of any other option.
    pub fn strength(self, typed: &TypedOption, position: usize) -> (bool, u8, usize) {
        let spelled = typed.spelled.trim_start_matches('-');
        let kind = match typed.option.meaning {
            Meaning::Pair => return (self.reads(typed, position), 2, position),
            _ if ["e", "executor", "z", "zookeeperNamespace"].contains(&spelled) => 0,
            Meaning::Target => 1,
            _ if typed.option.is_for_yarn() || matches!(self, Parser::Session(_)) => 1,
            // The client applies these last.
            _ => 3,
        };
        (self.reads(typed, position), kind, usize::MAX - position)
    }
}

fn is_known_to_session(typed: &TypedOption, release: Release) -> bool {
    let name = typed.spelled.trim_start_matches('-');
    match typed.option.meaning {
        Meaning::Flag if name.starts_with('y') => release.has(Feature::YarnDetachedOption),
        Meaning::Flag => name.starts_with('d'),
        Meaning::Key(key) if key == keys::PARALLELISM.name => false,
        Meaning::Obsolete { .. } | Meaning::Target => false,
        _ => !name.starts_with('y'),
    }
}

pub fn outranked(loser: &str, winner: &str, subject: &str) -> Diagnostic {
    let message = format!("`{loser}` has no effect beside `{winner}`");
    let warning = Diagnostic::warning(Code::YarnContradiction, message);
    warning.note(format!("both set {subject}")).help("remove one of them")
}
