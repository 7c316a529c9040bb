//! Explains single words of a difference by what a script's shell does to them.
//!
//! A word that only the script passes would be lost by switching. So each rule derives that word
//! from one of ours, and no rule excuses it for merely standing near a fault.

use super::{
    cause::Cause,
    difference::{Comparison, EMPTY_ENTRY, Words},
    overlooked::spans_lines,
};
use crate::{
    base::{
        Environment,
        shell::words::{self, Scope, Syntax},
    },
    config::Value,
    jvm::sources::{Source, split_all},
    launch::Plan,
};

const QUOTES: [char; 2] = ['"', '\''];
const OPERATORS: [char; 7] = ['|', ';', '&', '<', '>', '(', ')'];
const BLOCK_SIGNS: [char; 9] = ['[', ']', ',', '"', '\'', '|', '>', '-', '\r'];
const G1: &str = "-XX:+UseG1GC";
/// No option that people write has more blanks.
const MAX_PIECES: usize = 16;

/// `file` is the text of the configuration file.
pub fn explain(comparison: &mut Comparison, plan: &Plan, file: &str) {
    let variables = plan.variables(0);
    let texts = |sources: &[Source]| {
        let options = split_all(sources, Scope { variables: &variables, shell: None });
        options.unwrap_or_default().iter().map(|o| o.to_string_lossy().into_owned()).collect()
    };
    let (args, opts): (Vec<_>, Vec<_>) =
        (texts(&plan.jvm.sources.args), texts(&plan.jvm.sources.opts));
    let mut rules = Rules { comparison, plan, all: [args, opts.clone()].concat(), opts };
    rules.fixed_words();
    rules.misread_values();
    rules.unexpanded_text(&variables);
    rules.blanks();
    rules.patterns_and_expansions();
    rules.options_cut_at_sign();
    rules.blocks_and_lists(file);
    rules.lost_options();
}

struct Rules<'a> {
    comparison: &'a mut Comparison,
    plan: &'a Plan,
    /// Our JVM options.
    all: Vec<String>,
    /// Those of them that a script has in `FLINK_ENV_JAVA_OPTS`.
    opts: Vec<String>,
}

impl Rules<'_> {
    fn stock(&self, is_wanted: impl Fn(&str) -> bool) -> Vec<String> {
        self.comparison.unexplained.stock.iter().filter(|word| is_wanted(word)).cloned().collect()
    }

    fn ours(&self, is_wanted: impl Fn(&str) -> bool) -> Vec<String> {
        self.comparison
            .unexplained
            .launcher
            .iter()
            .filter(|word| is_wanted(word))
            .cloned()
            .collect()
    }

    fn our_options(&self) -> Vec<String> {
        self.ours(|word| self.all.iter().any(|option| option == word))
    }

    fn explain(&mut self, cause: Cause, stock: Vec<String>, launcher: Vec<String>) -> bool {
        self.comparison.explain(cause, Words { stock, launcher })
    }

    fn fixed_words(&mut self) {
        let plan = self.plan;
        self.explain(Cause::EmptyClassPathEntry, self.stock(|word| word == EMPTY_ENTRY), vec![]);
        let added = self.ours(|word| plan.jvm.added.iter().any(|added| added == word));
        self.explain(Cause::AddedOptions, vec![], added);
        if plan.java.major >= Some(24) {
            self.explain(
                Cause::SecurityManager,
                vec!["-Djava.security.manager=allow".into()],
                vec![],
            );
        }
        if !plan.jvm.options.collectors().is_empty() {
            self.explain(Cause::SecondCollector, vec![G1.into()], vec![]);
        }
    }

    /// Values that the script misreads.
    fn misread_values(&mut self) {
        for word in self.stock(|word| word.contains('\r')) {
            let clean: String = word.split('\r').map(str::trim_end).collect();
            let ours = if clean.is_empty() { vec![] } else { vec![clean] };
            self.explain(Cause::CarriageReturn, vec![word], ours);
        }
        let ascii = |word: &str| word.replace(|c: char| !c.is_ascii() || c == '?', "");
        for word in self.ours(|word| !word.is_ascii()) {
            let garbled = self.stock(|other| other.contains('?') && ascii(other) == ascii(&word));
            if let Some(garbled) = garbled.into_iter().next() {
                self.explain(Cause::NonAscii, vec![garbled], vec![word]);
            }
        }
        for word in self.stock(|word| word.contains(QUOTES)) {
            let clean = word.replace(['"', '\'', '\r'], "");
            self.explain(Cause::QuotedValue, vec![word], vec![clean]);
        }
    }

    /// Where the script's words are still the text as written, we read ours out of them.
    fn unexpanded_text(&mut self, variables: &Environment) {
        let stock = self.stock(|_| true);
        let scope = Scope { variables, shell: None };
        for (start, first) in stock.iter().enumerate() {
            if !first.contains(['$', '"', '\'', '\\']) {
                continue;
            }
            for end in start + 1..=stock.len().min(start + MAX_PIECES) {
                let written = stock[start..end].join(" ");
                // The script may have stripped the last quote.
                let requoted = format!("{written}\"");
                let readings = [
                    (&written, Syntax::Variables),
                    (&written, Syntax::Shell),
                    (&requoted, Syntax::Variables),
                ];
                let is_explained = readings.into_iter().any(|(text, syntax)| {
                    let Ok(read) = words::split(text.as_ref(), syntax, scope) else { return false };
                    let read: Vec<_> =
                        read.iter().map(|word| word.to_string_lossy().into_owned()).collect();
                    read != stock[start..end]
                        && self.explain(Cause::UnexpandedText, stock[start..end].into(), read)
                });
                if is_explained {
                    break;
                }
            }
        }
    }

    fn blanks(&mut self) {
        for option in self.our_options() {
            let pieces: Vec<_> = option.split_ascii_whitespace().map(String::from).collect();
            if pieces != [option.as_str()] {
                self.explain(Cause::BlankInOption, pieces, vec![option]);
            }
        }
    }

    /// Of these, only what comes before the first special sign is known.
    fn patterns_and_expansions(&mut self) {
        for option in self.our_options().into_iter().filter(|option| !has_operator(option)) {
            let Some(at) = option.find(['$', '`', '*', '?', '[', '{']) else { continue };
            let (known, rest) = option.split_at(at);
            let expanded = self.stock(|word| word.starts_with(known) && !known.is_empty());
            if rest.starts_with(['$', '`']) && (known.is_empty() || !expanded.is_empty()) {
                self.explain(
                    Cause::Expansion,
                    expanded.into_iter().take(1).collect(),
                    vec![option],
                );
            } else if !expanded.is_empty() {
                self.explain(Cause::Pattern, expanded, vec![option]);
            }
        }
    }

    fn options_cut_at_sign(&mut self) {
        for option in self.lost().iter().filter(|option| has_operator(option)) {
            let before_sign = option.split(OPERATORS).next().unwrap_or_default();
            self.explain(Cause::ShellOperator, vec![before_sign.into()], vec![]);
        }
    }

    fn blocks_and_lists(&mut self, file: &str) {
        for source in &self.plan.jvm.sources.opts {
            let Source::Setting(entry, _) = source else { continue };
            if !matches!(entry.value, Value::List(_)) && !spans_lines(entry, file) {
                continue;
            }
            let written = entry.text();
            let is_piece = |piece: &str| written.contains(piece.trim_matches(BLOCK_SIGNS));
            let mut remains = self.stock(|word| word.split("\\n").all(is_piece));
            // A TaskManager's script that finds no options adds its own.
            remains.extend(self.stock(|word| word == G1 && !is_piece(word)));
            // What is left may be a sign such as `|`, which costs the other options too.
            self.explain(Cause::BlockOrList, remains, self.lost());
        }
    }

    fn lost(&self) -> Vec<String> {
        self.ours(|word| self.opts.iter().any(|option| option == word))
    }

    /// The shell reads all options as one command, so one sign can cost the others too.
    fn lost_options(&mut self) {
        let lost = self.lost();
        if lost.iter().any(|option| has_operator(option)) {
            self.explain(Cause::ShellOperator, vec![], lost);
            return;
        }
        let written = |source: &Source| match source {
            Source::Setting(entry, _) => entry.text().into_owned(),
            other => other.text().to_string_lossy().into_owned(),
        };
        let written: Vec<_> = self.plan.jvm.sources.opts.iter().map(written).collect();
        let has_outer_quote = |text: &String| text.starts_with('"') || text.ends_with('"');
        if lost.len() == self.opts.len() && written.iter().any(has_outer_quote) {
            self.explain(Cause::OuterQuotes, vec![], lost);
        } else if written.iter().any(|text| text.contains(" #")) && self.opts.ends_with(&lost) {
            self.explain(Cause::ShellOperator, vec![], lost);
        }
    }
}

/// The brackets of a command are none.
fn has_operator(option: &str) -> bool {
    option.split("$(").next().unwrap_or_default().contains(OPERATORS)
}
