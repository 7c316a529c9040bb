//! Every option that a submit line may hold, and what it stands for.

use crate::{
    base::spelling,
    flink::{Feature, keys},
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Meaning {
    /// Sets this key to its value.
    Key(&'static str),
    /// The same, where a bare number counts MiB.
    Size(&'static str),
    /// `key=value`.
    Pair,
    Ship,
    FlinkJar,
    Target,
    Address,
    Fill,
    Format,
    /// Goes to Flink's client as it is.
    Flag,
    /// The same, with a value.
    Valued,
    /// The same, and it may come more than once.
    Repeatable,
    /// The same, and it names the program, so that no jar follows.
    Program,
    JobArguments,
    /// Gone from Flink, though old lines still have it.
    Obsolete {
        takes_value: bool,
        why: &'static str,
    },
    Query,
}

#[derive(Debug)]
pub struct ClientOption {
    /// Without dashes. The first is the one that is passed on.
    pub names: &'static [&'static str],
    pub meaning: Meaning,
}

const fn option(names: &'static [&'static str], meaning: Meaning) -> ClientOption {
    ClientOption { names, meaning }
}

const COUNT_IS_DERIVED: Meaning = Meaning::Obsolete {
    takes_value: true,
    why: "the number of containers follows from parallelism and slots",
};
const UNUSED: Meaning = Meaning::Obsolete { takes_value: false, why: "Flink no longer uses it" };

#[rustfmt::skip]
pub const ALL: &[ClientOption] = &[
    option(&["yjm", "yarnjobManagerMemory", "jm", "jobManagerMemory"], Meaning::Size(keys::JM_PROCESS.name)),
    option(&["ytm", "yarntaskManagerMemory", "tm", "taskManagerMemory"], Meaning::Size(keys::TM_PROCESS.name)),
    option(&["ys", "yarnslots", "slots"], Meaning::Key(keys::TM_SLOTS.name)),
    option(&["p", "parallelism"], Meaning::Key(keys::PARALLELISM.name)),
    option(&["ynm", "yarnname", "nm", "name"], Meaning::Key("yarn.application.name")),
    option(&["yqu", "yarnqueue", "qu", "queue"], Meaning::Key("yarn.application.queue")),
    option(&["yat", "yarnapplicationType", "at", "applicationType"], Meaning::Key("yarn.application.type")),
    option(&["ynl", "yarnnodeLabel", "nl", "nodeLabel"], Meaning::Key("yarn.application.node-label")),
    option(&["yid", "yarnapplicationId", "id", "applicationId"], Meaning::Key(keys::YARN_APPLICATION_ID.name)),
    option(&["yz", "yarnzookeeperNamespace", "z", "zookeeperNamespace"], Meaning::Key("high-availability.cluster-id")),
    option(&["yD", "D"], Meaning::Pair),
    option(&["yt", "yarnship", "ship"], Meaning::Ship),
    option(&["yj", "yarnjar"], Meaning::FlinkJar),
    option(&["t", "target", "e", "executor"], Meaning::Target),
    option(&["m", "jobmanager"], Meaning::Address),
    option(&["fill"], Meaning::Fill),
    option(&["format"], Meaning::Format),
    option(&["d", "detached", "yd", "yarndetached"], Meaning::Flag),
    option(&["sae", "shutdownOnAttachedExit"], Meaning::Flag),
    option(&["n", "allowNonRestoredState"], Meaning::Flag),
    option(&["c", "class"], Meaning::Valued),
    option(&["s", "fromSavepoint"], Meaning::Valued),
    option(&["rm", "restoreMode"], Meaning::Valued),
    option(&["cm", "claimMode"], Meaning::Valued),
    option(&["C", "classpath"], Meaning::Repeatable),
    option(&["j", "jarfile"], Meaning::Program),
    option(&["py", "python"], Meaning::Program),
    option(&["pym", "pyModule"], Meaning::Program),
    option(&["pyfs", "pyFiles"], Meaning::Valued),
    option(&["pyreq", "pyRequirements"], Meaning::Valued),
    option(&["pyarch", "pyArchives"], Meaning::Valued),
    option(&["pyexec", "pyExecutable"], Meaning::Valued),
    option(&["pyclientexec", "pyClientExecutable"], Meaning::Valued),
    option(&["pypath", "pyPythonPath"], Meaning::Valued),
    option(&["a", "arguments"], Meaning::JobArguments),
    option(&["yn", "yarncontainer"], COUNT_IS_DERIVED),
    option(&["yst", "yarnstreaming"], UNUSED),
    option(&["q", "sysoutLogging"], UNUSED),
    option(&["v", "verbose"], UNUSED),
    option(&["yq", "yarnquery"], Meaning::Query),
];

/// Flink's client overwrites these keys from its own options, given or not, so a setting on the
/// line takes effect only with its option: the key, the option, and for a flag the value it means.
pub const OVERWRITTEN_KEYS: &[(&str, &str, Option<&str>)] = &[
    ("execution.attached", "d", Some("false")),
    ("execution.shutdown-on-attached-exit", "sae", Some("true")),
    ("execution.savepoint.path", "s", None),
    ("execution.state-recovery.path", "s", None),
    ("execution.savepoint.ignore-unclaimed-state", "n", Some("true")),
    ("execution.state-recovery.ignore-unclaimed-state", "n", Some("true")),
    ("execution.savepoint-restore-mode", "rm", None),
    ("execution.state-recovery.claim-mode", "cm", None),
];

/// The options that older clients lack, and would take for the jar.
pub const NEWER: &[(&str, Feature)] = &[
    ("rm", Feature::RestoreModeOption),
    ("cm", Feature::ClaimModeOption),
    ("pyclientexec", Feature::PythonClientOption),
    ("pypath", Feature::PythonPathOption),
];

/// The spellings above that `flink run` lacks: those of `yarn-session.sh`, and the launcher's.
#[rustfmt::skip]
const UNKNOWN_TO_RUN: &[&str] = &[
    "jm", "jobManagerMemory", "tm", "taskManagerMemory", "slots", "nm", "name", "qu", "queue", "at",
    "applicationType", "nl", "nodeLabel", "id", "applicationId", "ship", "q", "fill", "format",
];

/// Whether `flink run` would take `word` for one of its options, and not for the job's.
pub fn is_run_option(word: &str) -> bool {
    let name = word.trim_start_matches('-').split('=').next().unwrap_or_default();
    recognize(word).is_some() && !UNKNOWN_TO_RUN.contains(&name)
}

fn named(name: &str) -> Option<&'static ClientOption> {
    ALL.iter().find(|option| option.names.contains(&name))
}

/// The option that `word` spells, with the value attached to it: `-p=4`, `-p4`, `-yDkey=value`.
pub fn recognize(word: &str) -> Option<(&'static ClientOption, Option<&str>)> {
    let body = word.strip_prefix("--").or(word.strip_prefix('-'))?;
    if let Some(option) = named(body) {
        return Some((option, None));
    }
    let after_equals =
        || body.split_once('=').and_then(|(name, value)| Some((named(name)?, value)));
    let glued = |name: &str| Some((named(name)?, body.strip_prefix(name)?));
    let number = || glued("p").filter(|(_, value)| value.parse::<u32>().is_ok());
    let (option, value) =
        after_equals().or_else(|| glued("yD")).or_else(|| glued("D")).or_else(number)?;
    Some((option, Some(value)))
}

/// The known option that `word` is most likely a slip for.
pub fn closest(word: &str) -> Option<String> {
    let names = ALL.iter().flat_map(|option| option.names).copied();
    let name = spelling::closest(word.trim_start_matches('-'), names, |name| name.len() / 3)?;
    Some(format!("{}{name}", if word.starts_with("--") { "--" } else { "-" }))
}
