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
    /// Asks for something else than a submit.
    NoSubmit {
        instead: &'static str,
    },
}

impl Meaning {
    pub fn takes_value(self) -> bool {
        match self {
            Meaning::Flag | Meaning::Fill | Meaning::NoSubmit { .. } => false,
            Meaning::Obsolete { takes_value, .. } => takes_value,
            _ => true,
        }
    }
}

/// Whose spellings count.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Dialect {
    /// Those of `flink run`.
    Run,
    /// Those too that only `yarn-session.sh` or the launcher has.
    Mixed,
    /// The same, and where the two scripts differ, `yarn-session.sh` holds.
    Session,
}

#[derive(Debug)]
pub struct ClientOption {
    /// Without dashes. The first is the one that is passed on.
    pub names: &'static [&'static str],
    pub meaning: Meaning,
}

impl ClientOption {
    /// Whether it is one of the `-y` options, `-yD` apart.
    pub fn is_for_yarn(&self) -> bool {
        self.names[0].starts_with('y') && self.meaning != Meaning::Pair
    }
}

const fn option(names: &'static [&'static str], meaning: Meaning) -> ClientOption {
    ClientOption { names, meaning }
}

const COUNT_IS_DERIVED: Meaning = Meaning::Obsolete {
    takes_value: true,
    why: "the number of containers follows from parallelism and slots",
};
const UNUSED: Meaning = Meaning::Obsolete { takes_value: false, why: "Flink no longer uses it" };
pub const TO_QUERY: &str = "to see YARN's free resources, use `flink-launcher yarn-session -q`";
const TO_ATTACH: &str = "to attach to that session, use `flink-launcher yarn-session -id ID`";

#[rustfmt::skip]
const ALL: &[ClientOption] = &[
    option(&["yjm", "yarnjobManagerMemory", "jm", "jobManagerMemory"], Meaning::Size(keys::JM_PROCESS.name)),
    option(&["ytm", "yarntaskManagerMemory", "tm", "taskManagerMemory"], Meaning::Size(keys::TM_PROCESS.name)),
    option(&["ys", "yarnslots", "slots"], Meaning::Key(keys::TM_SLOTS.name)),
    option(&["p", "parallelism"], Meaning::Key(keys::PARALLELISM.name)),
    option(&["ynm", "yarnname", "nm", "name"], Meaning::Key("yarn.application.name")),
    option(&["yqu", "yarnqueue", "qu", "queue"], Meaning::Key("yarn.application.queue")),
    option(&["yat", "yarnapplicationType", "at", "applicationType"], Meaning::Key("yarn.application.type")),
    option(&["ynl", "yarnnodeLabel", "nl", "nodeLabel"], Meaning::Key("yarn.application.node-label")),
    option(&["yid", "yarnapplicationId", "id", "applicationId"], Meaning::Key(keys::YARN_APPLICATION_ID.name)),
    option(&["yz", "yarnzookeeperNamespace", "z", "zookeeperNamespace"], Meaning::Key(keys::HA_CLUSTER_ID.name)),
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
    option(&["yq", "yarnquery"], Meaning::NoSubmit { instead: TO_QUERY }),
];

#[rustfmt::skip]
const OF_SESSION: &[ClientOption] = &[
    option(&["t", "ship"], Meaning::Ship),
    option(&["j", "jar"], Meaning::FlinkJar),
    option(&["s", "slots"], Meaning::Key(keys::TM_SLOTS.name)),
    option(&["n", "container"], COUNT_IS_DERIVED),
    option(&["st", "streaming"], UNUSED),
    option(&["q", "query"], Meaning::NoSubmit { instead: TO_QUERY }),
    option(&["id", "applicationId"], Meaning::NoSubmit { instead: TO_ATTACH }),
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
    recognize(word, Dialect::Run).is_some()
}

/// Each spelling with its option. Of two that are alike, the first counts.
fn spellings(dialect: Dialect) -> impl Iterator<Item = (&'static str, &'static ClientOption)> {
    let own = if dialect == Dialect::Session { OF_SESSION } else { &[] };
    let all = own.iter().chain(ALL);
    let all = all.flat_map(|option| option.names.iter().map(move |name| (*name, option)));
    all.filter(move |(name, _)| dialect != Dialect::Run || !UNKNOWN_TO_RUN.contains(name))
}

fn named(name: &str, dialect: Dialect) -> Option<&'static ClientOption> {
    spellings(dialect).find(|(known, _)| *known == name).map(|(_, option)| option)
}

/// Flink takes any start of a long name, if it is the start of no other.
fn begun_by(start: &str, dialect: Dialect) -> Option<&'static ClientOption> {
    let is_of_script = |(name, option): &(&str, &ClientOption)| match dialect {
        Dialect::Session => {
            OF_SESSION.iter().any(|own| own.names.contains(name))
                || ["detached", "jobmanager", "zookeeperNamespace"].contains(name)
                || option.is_for_yarn() && !name.starts_with('y')
        }
        _ => !UNKNOWN_TO_RUN.contains(name),
    };
    let mut begun = spellings(dialect).filter(is_of_script).filter(|(name, option)| {
        name.starts_with(start) && !matches!(option.meaning, Meaning::Obsolete { .. })
    });
    let (name, option) = begun.next().filter(|_| start.len() > 1)?;
    begun.all(|(other, rival)| other == name || rival.names == option.names).then_some(option)
}

/// The option that `word` spells, with what is attached to it: `-p=4`, `-p4`, `-yDkey=value`, or
/// a second option as in `-dn`.
pub fn recognize(word: &str, dialect: Dialect) -> Option<(&'static ClientOption, Option<&str>)> {
    let body = word.strip_prefix("--").or(word.strip_prefix('-'))?;
    let (name, value) = body.split_once('=').map_or((body, None), |(a, b)| (a, Some(b)));
    if let Some(option) = named(name, dialect).or_else(|| begun_by(name, dialect)) {
        return Some((option, value));
    }
    let glued = |name: &str| Some((named(name, dialect)?, Some(body.strip_prefix(name)?)));
    if let Some(pair) = glued("yD").or_else(|| glued("D")) {
        return Some(pair);
    }
    let (option, rest) = glued(body.get(..1).filter(|_| !word.starts_with("--"))?)?;
    let is_meant = match option.meaning {
        Meaning::Flag => named(rest?, dialect).is_some(),
        Meaning::Key(key) if key != keys::HA_CLUSTER_ID.name => rest?.parse::<u32>().is_ok(),
        // Flink would read the slip `-sea` as `-s ea`.
        meaning => {
            let has_same_start = |near: String| near[1..].starts_with(&body[..1]);
            meaning.takes_value() && !closest(name).is_some_and(has_same_start)
        }
    };
    is_meant.then_some((option, rest))
}

/// The known option that `word` is most likely a slip for.
pub fn closest(word: &str) -> Option<String> {
    let names = spellings(Dialect::Mixed).map(|(name, _)| name);
    let name = spelling::closest(word.trim_start_matches('-'), names, |name| name.len() / 3)?;
    Some(format!("{}{name}", if word.starts_with("--") { "--" } else { "-" }))
}
