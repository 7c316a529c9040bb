//! How our command differs from a stock script's.
//!
//! Each word that only one side has stays unexplained until a cause accounts for that very word.

use std::ffi::OsString;

use serde::Serialize;

use super::cause::Cause;
use crate::{
    base::{Environment, secret},
    launch::JvmCommand,
};

pub const EMPTY_ENTRY: &str = "(empty class path entry)";

/// Variables that belong to bash or to the comparison, or that repeat the command.
const UNCOMPARED: &[&str] = &[
    "_",
    "PWD",
    "OLDPWD",
    "SHLVL",
    "BASH_ENV",
    "COMPARE_DIR",
    "COMPARE_JAVA",
    "JAVA_TOOL_OPTIONS",
    "JAVA_RUN",
    "JVM_ARGS",
    "DYNAMIC_PARAMETERS",
    "FLINK_ENV_JAVA_OPTS",
    "FLINK_INHERITED_LOGS",
    "FLINK_ENV_JAVA_OPTS_TM",
    "FLINK_ENV_JAVA_OPTS_JM",
    "FLINK_ENV_JAVA_OPTS_HS",
    "FLINK_ENV_JAVA_OPTS_CLI",
    "FLINK_ENV_JAVA_OPTS_SQL_GATEWAY",
];

/// Words that only one side has.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Words {
    pub stock: Vec<String>,
    pub launcher: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct Difference {
    #[serde(flatten)]
    pub words: Words,
    /// Its row in `docs/differences.md`; none if it is not on purpose.
    pub cause: Option<Cause>,
    pub reason: Option<&'static str>,
}

impl Difference {
    pub fn new(cause: Option<Cause>, words: Words) -> Difference {
        Difference { words, cause, reason: cause.map(Cause::reason) }
    }
}

impl Words {
    /// Both commands hold their whole environment.
    pub fn between(stock: &JvmCommand, ours: &JvmCommand) -> Words {
        let mut words = Words::default();
        words.add_unshared(arguments(&stock.argv), arguments(&ours.argv));
        words.add_unshared(variables(&stock.env), variables(&ours.env));
        words
    }

    /// Those outside a longest common subsequence.
    fn add_unshared(&mut self, stock: Vec<String>, ours: Vec<String>) {
        for change in similar::capture_diff_slices(similar::Algorithm::Myers, &stock, &ours) {
            if change.tag() != similar::DiffTag::Equal {
                self.stock.extend_from_slice(&stock[change.old_range()]);
                self.launcher.extend_from_slice(&ours[change.new_range()]);
            }
        }
    }

    pub fn len(&self) -> usize {
        self.stock.len() + self.launcher.len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Takes each of `taken` out once, and tells whether all were there.
    fn remove(&mut self, taken: &Words) -> bool {
        let before = self.len();
        for (own, taken) in [(&mut self.stock, &taken.stock), (&mut self.launcher, &taken.launcher)]
        {
            for word in taken {
                if let Some(at) = own.iter().position(|other| other == word) {
                    own.remove(at);
                }
            }
        }
        before - self.len() == taken.len()
    }
}

/// The differences of one script, as their causes are found.
pub struct Comparison {
    pub unexplained: Words,
    explained: Vec<Difference>,
}

impl Comparison {
    pub fn new(unexplained: Words) -> Comparison {
        Comparison { unexplained, explained: Vec::new() }
    }

    /// Does nothing unless all of `words` are still unexplained, and tells whether they were.
    pub fn explain(&mut self, cause: Cause, words: Words) -> bool {
        let mut left = self.unexplained.clone();
        if words.is_empty() || !left.remove(&words) {
            return false;
        }
        self.unexplained = left;
        match self.explained.iter_mut().find(|known| known.cause == Some(cause)) {
            Some(known) => {
                known.words.stock.extend(words.stock);
                known.words.launcher.extend(words.launcher);
            }
            None => self.explained.push(Difference::new(Some(cause), words)),
        }
        true
    }

    /// `left` is what differs once the launcher is made to share the fault `cause`.
    pub fn explain_all_but(&mut self, cause: Cause, left: Words) {
        let mut gone = self.unexplained.clone();
        gone.remove(&left);
        self.explain(cause, gone);
        self.unexplained = left;
    }

    /// As they may be shown. `ours` is the launcher's whole command.
    pub fn into_differences(mut self, ours: &JvmCommand) -> Vec<Difference> {
        if !self.unexplained.is_empty() {
            self.explained.push(Difference::new(None, self.unexplained));
        }
        let mut secrets = arguments(&ours.argv);
        secrets.retain(|word| secret::holds_secret(word));
        let secrets = letters(&secrets.concat());
        for Difference { words, .. } in &mut self.explained {
            for list in [&mut words.stock, &mut words.launcher] {
                list.iter_mut().for_each(|word| *word = shown(word, &secrets));
                list.dedup();
            }
        }
        self.explained
    }
}

fn letters(text: &str) -> String {
    text.replace(|c: char| !c.is_alphanumeric(), "")
}

/// The script may have split a secret, and only its first piece looks like one.
fn shown(word: &str, secrets: &str) -> String {
    let is_piece = !secrets.is_empty() && secrets.contains(&letters(word));
    if is_piece && !secret::holds_secret(word) {
        secret::MASK.into()
    } else {
        secret::mask_text(word)
    }
}

/// With the class path spread into its entries.
fn arguments(argv: &[OsString]) -> Vec<String> {
    let mut words = Vec::new();
    let mut is_class_path = false;
    for argument in argv {
        let text = argument.to_string_lossy();
        if is_class_path {
            let entry = |entry: &str| if entry.is_empty() { EMPTY_ENTRY } else { entry }.to_owned();
            words.extend(text.split(':').map(entry));
        } else {
            words.push(text.to_string());
        }
        is_class_path = text == "-classpath";
    }
    words
}

fn variables(env: &Environment) -> Vec<String> {
    let compared = env.only(|name| !UNCOMPARED.contains(&name));
    compared.iter().map(|(name, value)| format!("{}={}", name.display(), value.display())).collect()
}
