//! Splits a submit line into its options as Flink's parser does, in any mix of Flink's styles.

use std::{
    collections::VecDeque,
    ffi::{OsStr, OsString},
    path::Path,
};

use super::{
    options::{self, ClientOption, Dialect, Meaning},
    program,
};
use crate::{
    base::secret,
    config::Setting,
    report::{Code, Diagnostic, Result},
};

/// One option of the line, with its value.
#[derive(Clone, Debug)]
pub struct TypedOption {
    pub option: &'static ClientOption,
    /// Such as `-ytm` or `--detached`.
    pub spelled: String,
    /// Only for `-D` and `-yD`.
    pub key: String,
    pub value: OsString,
    /// The whole option, as it may be shown.
    pub written: String,
}

impl TypedOption {
    pub fn text(&self) -> Result<&str> {
        let not_text = || Diagnostic::usage(format!("the value of {} is not UTF-8", self.spelled));
        self.value.to_str().ok_or_else(not_text)
    }

    /// Whether Flink drops it beside `-t`.
    pub fn is_classic(&self) -> bool {
        self.option.is_for_yarn() || self.spelled.trim_start_matches('-') == "yD"
    }
}

/// The command that a pasted line starts with.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Action {
    Run,
    RunApplication,
    StartSession,
}

#[derive(Clone, Debug, Default)]
pub struct TypedLine {
    pub action: Option<Action>,
    pub options: Vec<TypedOption>,
    /// The jar and the job's arguments.
    pub job: Vec<OsString>,
    /// Whether an option such as `-py` stands in for the jar.
    names_program: bool,
    pub fill: bool,
    pub format: Option<String>,
    /// The launcher's global options, such as `--conf-dir`, as they were written.
    pub launcher_options: Vec<OsString>,
    pub warnings: Vec<Diagnostic>,
}

/// What reading a line needs from outside.
#[derive(Clone, Copy)]
pub struct Lookups {
    /// Knows the launcher's own options, and whether the next word is the value.
    pub launcher_option: fn(&str) -> Option<bool>,
    pub is_file: fn(&Path) -> bool,
}

impl Default for Lookups {
    fn default() -> Self {
        Lookups { launcher_option: |_| None, is_file: |_| false }
    }
}

type Words = VecDeque<OsString>;

impl TypedLine {
    /// Reads the words after `yarn submit`. They may include `flink` and its action.
    pub fn parse(words: &[OsString], lookups: Lookups) -> Result<TypedLine> {
        let (mut line, mut words) = (TypedLine::default(), Words::from(words.to_vec()));
        while let Some(word) = words.pop_front() {
            let text = word.to_string_lossy();
            if let Some(takes_value) = (lookups.launcher_option)(&text)
                && !line.names_program
            {
                line.launcher_options.push(word.clone());
                line.launcher_options.extend(if takes_value { words.pop_front() } else { None });
            } else if !line.read_option(&word, &mut words)? && !line.read_command_word(&text) {
                words.push_front(word);
                break;
            }
        }
        line.job.extend(words);
        if let Some(first) = line.job.iter().find(|word| *word != "--")
            && !line.names_program
        {
            let starts_session = line.action == Some(Action::StartSession);
            program::check_jar(first, &line.job, starts_session, lookups.is_file)?;
        }
        line.warnings.extend(program::misplaced_option(&line.job));
        Ok(line)
    }

    pub fn has_program(&self) -> bool {
        self.names_program || self.job.iter().any(|word| word != "--")
    }

    /// Whether it is a `flink run` that names no way to a cluster, and so looks for the last session.
    pub fn is_plain_run(&self) -> bool {
        let leads = |typed: &TypedOption| {
            typed.is_classic()
                || [Meaning::Target, Meaning::Address].contains(&typed.option.meaning)
        };
        self.action == Some(Action::Run) && !self.options.iter().any(leads)
    }

    /// Every `-D` and `-yD`, whichever will win.
    pub fn pairs(&self) -> impl Iterator<Item = Setting> {
        let pairs = self.options.iter().filter(|typed| typed.option.meaning == Meaning::Pair);
        pairs.map(|typed| Setting::new(&typed.key, typed.value.to_string_lossy()))
    }

    fn dialect(&self) -> Dialect {
        match self.action {
            Some(Action::StartSession) => Dialect::Session,
            // With no jar to mark the end, as after `-py`, the job's `--name` must stay the job's.
            _ if self.names_program => Dialect::Run,
            _ => Dialect::Mixed,
        }
    }

    /// Whether `word` is an option. It takes the option's values from `words`.
    fn read_option(&mut self, word: &OsStr, words: &mut Words) -> Result<bool> {
        let (text, dialect) = (word.to_string_lossy(), self.dialect());
        let Some((option, attached)) = options::recognize(&text, dialect) else { return Ok(false) };
        if attached.is_some() && word.to_str().is_none() {
            return Err(Diagnostic::usage("the value of an option is not UTF-8"));
        }
        let spelled = text[..text.len() - attached.map_or(0, str::len)].trim_end_matches('=');
        let mut value = OsString::new();
        match attached {
            _ if option.meaning.takes_value() => {
                let given = attached.map(OsString::from).or_else(|| next_value(words));
                value =
                    given.ok_or_else(|| Diagnostic::usage(format!("{spelled} needs a value")))?;
            }
            Some(_) if text.contains('=') => {
                return Err(Diagnostic::usage(format!("{spelled} takes no value")));
            }
            // As in `-dn`.
            Some(more) => words.push_front(format!("-{more}").into()),
            None => {}
        }
        let shown = secret::mask_text(&value.to_string_lossy());
        let written = format!("{spelled} {shown}").trim_end().into();
        let typed =
            TypedOption { option, spelled: spelled.into(), key: String::new(), value, written };
        self.add(typed, attached.is_some(), words).map(|()| true)
    }

    fn add(&mut self, typed: TypedOption, was_attached: bool, words: &mut Words) -> Result<()> {
        match typed.option.meaning {
            Meaning::Pair => self.options.push(split_pair(typed, was_attached, words)?),
            Meaning::Fill => self.fill = true,
            Meaning::Format => self.format = Some(typed.text()?.into()),
            Meaning::JobArguments => {
                self.job.push(typed.value);
                self.job.extend(std::iter::from_fn(|| next_value(words)));
            }
            Meaning::NoSubmit { instead } => return Err(submits_nothing(&typed.spelled, instead)),
            Meaning::Obsolete { why, .. } => {
                let message = format!("`{}` is left out: {why}", typed.written);
                self.warnings.push(Diagnostic::warning(Code::YarnObsoleteOption, message));
                self.options.push(typed);
            }
            meaning => {
                self.names_program |= meaning == Meaning::Program;
                self.options.push(typed);
            }
        }
        Ok(())
    }

    /// Whether `word` is the script or the action of a pasted line.
    fn read_command_word(&mut self, word: &str) -> bool {
        let action = match word.rsplit('/').next() {
            _ if self.names_program || self.action.is_some() => return false,
            Some("flink") => return true,
            // The second is its name on EMR.
            Some("yarn-session.sh" | "flink-yarn-session") => Action::StartSession,
            _ if word == "run" => Action::Run,
            _ if word == "run-application" => Action::RunApplication,
            _ => return false,
        };
        self.action = Some(action);
        true
    }
}

/// Flink's parser drops double quotes around a value that is a word of its own.
fn next_value(words: &mut Words) -> Option<OsString> {
    if options::is_run_option(&words.front()?.to_string_lossy()) {
        return None;
    }
    let word = words.pop_front()?;
    let inside = word.to_str().and_then(|text| text.strip_prefix('"')?.strip_suffix('"'));
    Some(inside.filter(|text| !text.contains('"')).map_or(word.clone(), OsString::from))
}

/// `-D key=value`, `-Dkey=value`, `-D key value`, or `-Dkey` for `true`.
fn split_pair(typed: TypedOption, was_attached: bool, words: &mut Words) -> Result<TypedOption> {
    let (pair, spelled) = (typed.text()?, &typed.spelled);
    let malformed = || {
        let key = pair.split([' ', ':', '=']).next().unwrap_or_default();
        Diagnostic::usage(format!("`{spelled} {key}` needs the form key=value"))
            .help("write it with no blank around the =, and quote a value that has blanks")
    };
    let (key, value) = match pair.split_once('=') {
        Some((key, value)) => (key, value.into()),
        None if pair.contains([' ', ':']) => return Err(malformed()),
        None if was_attached => (pair, "true".into()),
        None => (pair, next_value(words).ok_or_else(malformed)?),
    };
    let is_stray_sign = !pair.contains('=') && value.as_encoded_bytes().starts_with(b"=");
    if key.trim().is_empty() || is_stray_sign {
        return Err(malformed());
    }
    let key = key.trim().to_owned();
    let written = format!("{spelled} {key}={}", secret::mask_value(&key, &value.to_string_lossy()));
    Ok(TypedOption { key, value, written, ..typed.clone() })
}

pub fn submits_nothing(spelled: &str, instead: &str) -> Diagnostic {
    Diagnostic::usage(format!("{spelled} submits nothing")).help(instead)
}
