//! The target that a line leads to.

use std::cmp::Reverse;

use super::{
    contest::{Parser, outranked},
    options::Meaning,
    typed::{Action, TypedLine, TypedOption},
};
use crate::{
    config::Config,
    deploy::yarn::Target,
    flink::keys,
    report::{Code, Diagnostic, Exit, Place, Result},
};

/// Something that names a target.
struct Claim {
    /// An error where it leads elsewhere than to YARN.
    target: Result<Target>,
    written: String,
    /// Whether Flink heeds it, and then how much.
    strength: (bool, u8, usize),
    is_typed: bool,
}

/// None where nothing names one. `finds_session` tells whether Flink would take the last session.
pub fn choose(
    line: &TypedLine,
    parser: Parser,
    config: &Config,
    finds_session: bool,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Option<Target>> {
    let typed = line.options.iter().enumerate();
    let mut claims = Vec::from_iter(typed.filter_map(|(at, typed)| claim(typed, at, parser)));
    if line.action == Some(Action::StartSession) {
        let (target, written) = (Ok(Target::Session), "yarn-session.sh".into());
        claims.push(Claim { target, written, strength: (true, u8::MAX, 0), is_typed: true });
    } else if line.action != Some(Action::RunApplication) {
        claims.extend(claim_of_file(config, parser, line));
    }
    claims.sort_by_key(|claim| Reverse(claim.strength));
    let Some((winner, losers)) = claims.split_first() else {
        return Ok(match line.action {
            Some(Action::RunApplication) => Some(Target::Application),
            _ if finds_session => Some(Target::Session),
            _ => None,
        });
    };
    let mut target = winner.target.clone()?;
    if line.action == Some(Action::RunApplication) && target != Target::Application {
        let message = format!("`run-application` contradicts `{}`", winner.written);
        return Err(Diagnostic::error(Exit::Usage, Code::YarnContradiction, message)
            .note("they ask for different targets")
            .help("remove one of them"));
    }
    for loser in losers.iter().filter(|loser| loser.is_typed) {
        let is_met = |other: &Target| target.together_with(*other) == Some(target);
        let is_per_job = |other: &Target| target == Target::YarnCluster && *other == Target::PerJob;
        if !loser.target.as_ref().is_ok_and(|other| is_met(other) || is_per_job(other)) {
            warnings.push(outranked(&loser.written, &winner.written, "the target"));
        }
    }
    // The file's target would make Flink drop every -y option.
    if target == Target::YarnCluster && parser == Parser::Generic {
        target = Target::PerJob;
    }
    Ok(Some(target))
}

fn claim(typed: &TypedOption, position: usize, parser: Parser) -> Option<Claim> {
    let (value, written) = (typed.value.to_string_lossy(), typed.written.clone());
    let by_name = || {
        Target::named(value.trim()).ok_or_else(|| {
            let names = Target::ALL.map(Target::name).join(", ");
            Diagnostic::usage(format!("`{written}` names no YARN target"))
                .help(format!("use one of {names}; to ship files, use -yt"))
        })
    };
    let (is_read, kind, order) = parser.strength(typed, position);
    let id = keys::YARN_APPLICATION_ID.name;
    let (target, is_heeded, weight) = match typed.option.meaning {
        Meaning::Pair if typed.key == keys::EXECUTION_TARGET.name => (by_name(), is_read, 7),
        Meaning::Target => (by_name(), true, 5 + kind),
        Meaning::Key(key) if key == id => (Ok(Target::Session), is_read, 4),
        Meaning::Pair if typed.key == id => (Ok(Target::Session), false, 4),
        Meaning::Address if value == "yarn-cluster" => (by_name(), is_read, 2),
        Meaning::Address => {
            let error = Diagnostic::usage(format!("`{written}` does not lead to YARN"))
                .help("for a JobManager's address, use `flink-launcher flink run`");
            (Err(error), is_read, 1)
        }
        _ => return None,
    };
    Some(Claim { target, written, strength: (is_heeded, weight, order), is_typed: true })
}

fn claim_of_file(config: &Config, parser: Parser, line: &TypedLine) -> Option<Claim> {
    let (entry, target) = match parser {
        Parser::Generic => {
            let entry = config.get(keys::EXECUTION_TARGET)?;
            (entry, Target::named(&entry.text())?)
        }
        _ if line.action.is_none()
            && line.options.iter().all(|typed| typed.option.meaning != Meaning::Address) =>
        {
            return None;
        }
        _ => (config.get(keys::YARN_APPLICATION_ID)?, Target::Session),
    };
    let written = format!("{} in {}", Place::from(entry).text, entry.origin);
    Some(Claim { target: Ok(target), written, strength: (true, 3, 0), is_typed: false })
}
