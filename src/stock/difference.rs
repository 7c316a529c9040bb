//! How our command differs from a stock script's, and whether that is on purpose.

use std::ffi::OsString;

use serde::Serialize;

use crate::{
    config::{Config, Value, keys},
    diagnostic::Origin,
    facts::Environment,
    plan::{JvmCommand, Plan, options::Source},
    secret,
};

/// The stock scripts read only the last so many lines of a configuration.
const STOCK_MAX_KEYS: usize = 990;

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

/// Words that only one side has, as they may be shown.
#[derive(Debug, Serialize)]
pub struct Difference {
    pub stock: Vec<String>,
    pub launcher: Vec<String>,
    /// Why it is on purpose; none if it is not.
    pub reason: Option<&'static str>,
}

pub struct Comparison<'a> {
    pub plan: &'a Plan,
    pub config: &'a Config,
    pub lib_is_link: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Side {
    Stock,
    Launcher,
}

impl Comparison<'_> {
    /// `stock` holds its whole environment, and `ours` what it adds to the plan's.
    pub fn differences(&self, stock: &JvmCommand, ours: &JvmCommand) -> Vec<Difference> {
        let mut our_env = self.plan.inherited.masked();
        our_env.extend(&ours.env);
        let mut differences = Vec::new();
        let lists =
            [(words(&stock.argv), words(&ours.argv)), (variables(&stock.env), variables(&our_env))];
        for (stock, ours) in &lists {
            for (side, index) in unshared(stock, ours) {
                let list = if side == Side::Stock { stock } else { ours };
                let reason =
                    self.reason(side, &list[index]).or_else(|| self.java_reason(&list[index]));
                add(&mut differences, side, shown(&list[index], ours), reason);
            }
        }
        differences
    }

    /// For a script that gives up where the launcher would start.
    pub fn stock_failure(&self, last_words: String) -> Difference {
        let has_blank = self
            .plan
            .class_path
            .lib
            .iter()
            .chain([&self.plan.conf_dir])
            .any(|path| path.to_string_lossy().contains(' '));
        let reason = (has_blank || self.lib_is_link)
            .then_some("the script cannot handle a blank in a path, or a lib/ that is a link")
            .or(self.misread_file());
        Difference {
            stock: vec![format!("(fails: {last_words})")],
            launcher: vec!["(starts)".into()],
            reason,
        }
    }

    fn reason(&self, side: Side, word: &str) -> Option<&'static str> {
        let plan = self.plan;
        match (side, word) {
            (Side::Stock, EMPTY_ENTRY) => {
                Some("an empty class path entry would add the working directory")
            }
            (Side::Stock, "-Djava.security.manager=allow") if plan.java.major >= Some(24) => {
                Some("JDK 24 and later refuse the security manager flag")
            }
            (Side::Stock, "-XX:+UseG1GC") if plan.inherited.get("JVM_ARGS").is_some() => {
                Some("JVM_ARGS picks a collector")
            }
            (Side::Launcher, _) if plan.added_options.iter().any(|added| added == word) => {
                Some("the launcher adds options for Netty and for the start-up cache")
            }
            _ => self.misread_file().or_else(|| self.misread_options(word)),
        }
    }

    fn java_reason(&self, word: &str) -> Option<&'static str> {
        let is_java = word == "java" || word.ends_with("/java") || word.starts_with("JAVA_HOME=");
        let is_explained = is_java && self.config.script_entry(keys::JAVA_HOME).is_some();
        is_explained.then_some("the script overlooks a nested or quoted env.java.home")
    }

    fn misread_file(&self) -> Option<&'static str> {
        let on_command_line = |entry: &crate::config::Entry| {
            entry.origin == Origin::CommandLine && keys::is_for_launcher(&entry.key)
        };
        let causes = [
            (
                self.config.has_windows_marks,
                "the script misreads a file with CRLF or a byte order mark",
            ),
            (
                self.config.entries().len() > STOCK_MAX_KEYS,
                "the script loses settings past 1,000 keys",
            ),
            (
                self.config.effective().any(on_command_line),
                "the script ignores env.* settings given with -D",
            ),
        ];
        causes.into_iter().find_map(|(applies, reason)| applies.then_some(reason))
    }

    /// The script mangles options that hold shell syntax, and may lose all the others with them.
    fn misread_options(&self, word: &str) -> Option<&'static str> {
        let options = &self.plan.options;
        let sources = || options.args.iter().chain(&options.opts);
        let is_fragile = |source: &Source| {
            let is_list = matches!(source, Source::Setting(entry, _) if matches!(entry.value, Value::List(_)));
            is_list
                || source.text().to_string_lossy().contains(|c| "\"'`$|;&<>()*?#{}\\\n".contains(c))
        };
        let written: String =
            sources().map(|source| source.text().to_string_lossy().into_owned()).collect();
        let split = options.preview(&self.plan.variables(0)).unwrap_or_default();
        let split: String = split.iter().map(|option| option.text.to_string_lossy()).collect();
        let is_from_options =
            [written, split].iter().any(|all| letters(all).contains(&letters(word)));
        (sources().any(is_fragile) && is_from_options)
            .then_some("the script's shell splits or expands JVM options")
    }
}

const EMPTY_ENTRY: &str = "(empty class path entry)";

fn letters(text: &str) -> String {
    text.replace(|c: char| !c.is_alphanumeric(), "")
}

/// The script may have split a secret, and only its first piece looks like one.
fn shown(word: &str, ours: &[String]) -> String {
    let mut secrets = ours.iter().filter(|whole| secret::holds_secret(whole));
    let is_piece =
        !secret::holds_secret(word) && secrets.any(|whole| letters(whole).contains(&letters(word)));
    if is_piece { secret::MASK.into() } else { secret::mask_text(word) }
}

/// The arguments, with the class path spread into its entries.
fn words(argv: &[OsString]) -> Vec<String> {
    let mut is_class_path = false;
    let spread = |argument: &OsString| {
        let text = argument.to_string_lossy();
        let entry = |entry: &str| if entry.is_empty() { EMPTY_ENTRY } else { entry }.to_owned();
        let words = if is_class_path {
            text.split(':').map(entry).collect()
        } else {
            vec![text.to_string()]
        };
        is_class_path = text == "-classpath";
        words
    };
    argv.iter().flat_map(spread).collect()
}

fn variables(env: &Environment) -> Vec<String> {
    let compared = env.only(|name| !UNCOMPARED.contains(&name));
    compared.iter().map(|(name, value)| format!("{}={}", name.display(), value.display())).collect()
}

/// The words outside a longest common subsequence.
fn unshared(stock: &[String], ours: &[String]) -> Vec<(Side, usize)> {
    let changes = similar::capture_diff_slices(similar::Algorithm::Myers, stock, ours);
    let changes = changes.iter().filter(|change| change.tag() != similar::DiffTag::Equal);
    let sides = |change: &similar::DiffOp| {
        let removed = change.old_range().map(|index| (Side::Stock, index));
        removed.chain(change.new_range().map(|index| (Side::Launcher, index)))
    };
    changes.flat_map(sides).collect()
}

fn add(differences: &mut Vec<Difference>, side: Side, word: String, reason: Option<&'static str>) {
    let at = differences.iter().position(|known| known.reason == reason).unwrap_or_else(|| {
        differences.push(Difference { stock: Vec::new(), launcher: Vec::new(), reason });
        differences.len() - 1
    });
    let list = if side == Side::Stock {
        &mut differences[at].stock
    } else {
        &mut differences[at].launcher
    };
    if list.last() != Some(&word) {
        list.push(word);
    }
}
