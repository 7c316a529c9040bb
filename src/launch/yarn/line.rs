//! Reads a submit line as people write it, in any mix of Flink's styles.

use std::{
    collections::HashMap,
    ffi::{OsStr, OsString},
    iter::Peekable,
    sync::Arc,
};

use super::options::{self, ClientOption, Meaning};
use crate::{
    base::{secret, units},
    config::{Entry, Typed},
    deploy::yarn::Target,
    flink::keys,
    report::{Code, Diagnostic, Exit, Origin, Result},
};

/// An option for Flink's client that is not a setting.
#[derive(Clone, Debug, PartialEq)]
pub struct ClientArgument {
    /// Without its dash.
    pub name: &'static str,
    pub value: Option<OsString>,
}

/// What a submit line asks for, whichever style it was written in.
#[derive(Clone, Debug, Default)]
pub struct SubmitLine {
    pub target: Option<Target>,
    /// Each key once, in order of arrival.
    pub settings: Vec<Entry>,
    /// The paths of `-yt`.
    pub ship: Vec<String>,
    pub forwarded: Vec<ClientArgument>,
    /// The jar and the job's arguments.
    pub job: Vec<OsString>,
    /// Whether an option such as `-py` stands in for the jar.
    pub names_program: bool,
    pub fill: bool,
    pub format: Option<String>,
    /// The launcher's global options, such as `--conf-dir`, as they were written.
    pub launcher_options: Vec<OsString>,
    pub warnings: Vec<Diagnostic>,
}

impl SubmitLine {
    pub fn has_program(&self) -> bool {
        self.names_program || self.job.iter().any(|word| word != "--")
    }
}

/// Reads the words after `yarn submit`. They may include `flink` and its action.
/// `launcher_option` knows the launcher's own options, and whether the next word is the value.
pub fn parse_line(
    words: &[OsString],
    launcher_option: fn(&str) -> Option<bool>,
) -> Result<SubmitLine> {
    let mut reader = Reader::default();
    let mut words = words.iter().map(OsString::as_os_str).peekable();
    while let Some(&word) = words.peek() {
        let text = word.to_string_lossy();
        if let Some(takes_value) = launcher_option(&text)
            && !reader.line.names_program
        {
            reader
                .line
                .launcher_options
                .extend(words.by_ref().take(1 + usize::from(takes_value)).map(OsString::from));
            continue;
        }
        // With no jar to mark the end, as after `-py`, the job's `--name` must stay the job's.
        let is_the_jobs = reader.line.names_program && !options::is_run_option(&text);
        let known = if is_the_jobs { None } else { options::recognize(&text) };
        let Some((option, attached)) = known else {
            if reader.read_command_word(&text)? {
                words.next();
                continue;
            }
            reader.check_job_start(&text)?;
            break;
        };
        words.next();
        let attached = attached.map(|value| utf8(word, "an option").map(|_| value)).transpose()?;
        let spelled = text[..text.len() - attached.map_or(0, str::len)].trim_end_matches('=');
        reader.read(option, spelled, attached, &mut words)?;
    }
    reader.line.job.extend(words.map(OsString::from));
    reader.finish()
}

#[derive(Default)]
struct Reader {
    line: SubmitLine,
    /// For each key and option so far: its value, and how that was written.
    seen: HashMap<String, (OsString, String)>,
    /// Each distinct target so far, and how it was written.
    targets: Vec<(Target, String)>,
    has_q: bool,
    /// The option that is being read, as it was spelled.
    spelled: Arc<str>,
}

impl Reader {
    fn read<'a>(
        &mut self,
        option: &'static ClientOption,
        spelled: &str,
        attached: Option<&str>,
        words: &mut Peekable<impl Iterator<Item = &'a OsStr>>,
    ) -> Result<()> {
        let name = option.names[0];
        self.spelled = spelled.into();
        let mut next_value =
            || words.next_if(|word| !options::is_run_option(&word.to_string_lossy()));
        let takes_value = !matches!(
            option.meaning,
            Meaning::Flag
                | Meaning::Fill
                | Meaning::Query
                | Meaning::Obsolete { takes_value: false, .. }
        );
        let value = match (takes_value, attached) {
            (true, _) => attached.map(OsStr::new).or_else(|| next_value().map(OsStr::new)),
            (false, None) => Some(OsStr::new("")),
            (false, Some(_)) => return Err(Diagnostic::usage(format!("{spelled} takes no value"))),
        };
        let value = value.ok_or_else(|| Diagnostic::usage(format!("{spelled} needs a value")))?;
        let shown = secret::mask_text(&value.to_string_lossy());
        let written = format!("{spelled} {shown}").trim_end().to_string();
        let text = || utf8(value, spelled);
        match option.meaning {
            Meaning::Key(key) => self.set(key, text()?, &written)?,
            Meaning::Size(key) if text()?.trim().parse::<u64>().is_ok() => {
                self.set(key, &format!("{}m", text()?.trim()), &written)?
            }
            Meaning::Size(key) => self.set(key, text()?, &written)?,
            Meaning::Pair => self.pair(spelled, text()?)?,
            Meaning::Ship => self.line.ship.push(text()?.into()),
            Meaning::FlinkJar => {
                let path = text()?.trim_start_matches("file://");
                self.set("yarn.flink-dist-jar", &format!("file://{path}"), &written)?
            }
            Meaning::Target => self.choose_by_name(text()?, &written)?,
            Meaning::Address if value == "yarn-cluster" => {
                self.choose(Target::YarnCluster, &written)?
            }
            Meaning::Address => {
                return Err(Diagnostic::usage(format!("`{written}` does not lead to YARN"))
                    .help("for a JobManager's address, use `flink-launcher flink run`"));
            }
            Meaning::Fill => self.line.fill = true,
            Meaning::Format => self.line.format = Some(text()?.into()),
            Meaning::Flag => self.flag(name, true, &written)?,
            Meaning::Valued | Meaning::Program => {
                self.line.names_program |= option.meaning == Meaning::Program;
                self.forward(name, value, &written)?
            }
            Meaning::Repeatable => {
                self.line.forwarded.push(ClientArgument { name, value: Some(value.into()) })
            }
            Meaning::JobArguments => {
                let rest = std::iter::from_fn(next_value);
                self.line.job.extend([value].into_iter().chain(rest).map(OsString::from))
            }
            Meaning::Obsolete { why, .. } => {
                self.has_q |= name == "q";
                let message = format!("`{written}` is left out: {why}");
                self.line.warnings.push(Diagnostic::warning(Code::YarnObsoleteOption, message))
            }
            Meaning::Query => return Err(only_a_query(spelled)),
        }
        Ok(())
    }

    fn pair(&mut self, spelled: &str, pair: &str) -> Result<()> {
        let split = pair.split_once('=').map(|(key, value)| (key.trim(), value));
        let Some((key, value)) = split.filter(|(key, _)| !key.is_empty()) else {
            let key = pair.split([' ', ':', '=']).next().unwrap_or_default();
            return Err(Diagnostic::usage(format!("`{spelled} {key}` needs the form key=value"))
                .help("write it with no blank around the =, and quote a value that has blanks"));
        };
        self.set(key, value, &format!("{spelled} {key}={}", secret::mask_value(key, value)))
    }

    fn set(&mut self, key: &str, value: &str, written: &str) -> Result<()> {
        if key == keys::EXECUTION_TARGET.name {
            return self.choose_by_name(value, written);
        }
        if key == keys::YARN_APPLICATION_ID.name {
            self.choose(Target::Session, written)?;
        }
        match options::OVERWRITTEN_KEYS.iter().find(|(overwritten, ..)| *overwritten == key) {
            Some((_, name, Some(on))) => {
                self.flag(name, value.eq_ignore_ascii_case(on), written)?
            }
            Some((_, name, None)) => self.forward(name, value.as_ref(), written)?,
            None => {}
        }
        // `-ytm 4096` agrees with `4g`.
        let size = if key.contains(".memory.") { units::parse_size(value) } else { None };
        let meaning = size.map_or(value.into(), units::config_size);
        if self.is_new(key.into(), meaning.as_ref(), written)? {
            let typed = Some(Typed {
                option: self.spelled.clone(),
                shown: written.into(),
                is_renamed: false,
            });
            self.line.settings.push(Entry { typed, ..Entry::new(key, value, Origin::CommandLine) });
        }
        Ok(())
    }

    fn flag(&mut self, name: &'static str, on: bool, written: &str) -> Result<()> {
        if self.is_new(format!("-{name}"), on.to_string().as_ref(), written)? && on {
            self.line.forwarded.push(ClientArgument { name, value: None });
        }
        Ok(())
    }

    fn forward(&mut self, name: &'static str, value: &OsStr, written: &str) -> Result<()> {
        if self.is_new(format!("-{name}"), value, written)? {
            self.line.forwarded.push(ClientArgument { name, value: Some(value.into()) });
        }
        Ok(())
    }

    /// Whether `subject` gets its first value. A second one must agree with the first.
    fn is_new(&mut self, subject: String, value: &OsStr, written: &str) -> Result<bool> {
        match self.seen.get(&subject) {
            Some((earlier, _)) if earlier == value => Ok(false),
            Some((_, earlier)) => {
                Err(contradiction(earlier, written).note(format!("both set {subject}")))
            }
            None => Ok(self.seen.insert(subject, (value.into(), written.into())).is_none()),
        }
    }

    fn choose_by_name(&mut self, name: &str, written: &str) -> Result<()> {
        let target = Target::named(name).ok_or_else(|| {
            let names = Target::ALL.map(Target::name).join(", ");
            Diagnostic::usage(format!("`{written}` names no YARN target"))
                .help(format!("use one of {names}; to ship files, use -yt"))
        })?;
        self.choose(target, written)
    }

    fn choose(&mut self, target: Target, written: &str) -> Result<()> {
        let mut earlier = self.targets.iter();
        if let Some((_, other)) = earlier.find(|(other, _)| other.together_with(target).is_none()) {
            return Err(contradiction(other, written).note("they ask for different targets"));
        }
        self.line.target = self.line.target.unwrap_or(target).together_with(target);
        if self.targets.iter().all(|(other, _)| *other != target) {
            self.targets.push((target, written.into()));
        }
        Ok(())
    }

    /// Whether `word` is the script or the action of a pasted line.
    fn read_command_word(&mut self, word: &str) -> Result<bool> {
        match word.rsplit('/').next() {
            _ if self.line.names_program => return Ok(false),
            Some("flink") => {}
            Some("yarn-session.sh") => self.choose(Target::Session, "yarn-session.sh")?,
            _ if word == "run" => {}
            _ if word == "run-application" => self.choose(Target::Application, word)?,
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// Flink would take any word that it does not know for the jar.
    fn check_job_start(&self, word: &str) -> Result<()> {
        if word == "--" || self.line.names_program {
            return Ok(());
        }
        let name = word.split('=').next().unwrap_or(word);
        let unknown = Diagnostic::usage(format!("unknown option `{name}`"));
        match word.chars().next() {
            Some('-') => Err(unknown.help(match options::closest(name) {
                Some(meant) => format!("did you mean `{meant}`?"),
                None => "if it is the job's, put it after the jar".into(),
            })),
            Some('\u{2010}'..='\u{2015}' | '\u{2212}') => {
                Err(unknown.help("it begins with a typographic dash; type a plain -"))
            }
            _ if word.trim().is_empty() => {
                Err(Diagnostic::usage("a blank argument stands where the jar should be")
                    .help("look for an empty variable, or a blank after a \\ that ends a line"))
            }
            _ => Ok(()),
        }
    }

    fn finish(mut self) -> Result<SubmitLine> {
        // To `yarn-session.sh`, -q is a query and -s means slots.
        let starts_session = self.line.target == Some(Target::Session) && !self.line.has_program();
        if starts_session && self.has_q {
            return Err(only_a_query("-q"));
        }
        if starts_session
            && let Some((slots, written)) = self.seen.get("-s").cloned()
            && let Some(slots) = slots.to_str().filter(|slots| slots.parse::<u32>().is_ok())
        {
            self.line.forwarded.retain(|option| option.name != "s");
            self.spelled = "-s".into();
            self.set(keys::TM_SLOTS.name, slots, &written)?;
        }
        let misplaced = self.line.job.iter().filter_map(|word| word.to_str()).find(|word| {
            word.starts_with("-y") && options::is_run_option(word)
                || word.strip_prefix("-D").is_some_and(|key| {
                    ["yarn.", "taskmanager.", "jobmanager."]
                        .iter()
                        .any(|ours| key.starts_with(ours))
                })
        });
        if let Some(word) = misplaced {
            let name = word.split('=').next().unwrap_or(word);
            let message = format!("`{name}` comes after the jar, so it goes to the job");
            let warning = Diagnostic::warning(Code::YarnOptionAfterJar, message);
            self.line
                .warnings
                .push(warning.help("if it is meant for Flink, move it before the jar"));
        }
        Ok(self.line)
    }
}

fn utf8<'a>(value: &'a OsStr, whose: &str) -> Result<&'a str> {
    value.to_str().ok_or_else(|| Diagnostic::usage(format!("the value of {whose} is not UTF-8")))
}

fn only_a_query(spelled: &str) -> Diagnostic {
    Diagnostic::usage(format!("{spelled} submits nothing"))
        .help("to see YARN's free resources, use `flink-launcher yarn-session -q`")
}

fn contradiction(first: &str, second: &str) -> Diagnostic {
    let message = format!("`{first}` contradicts `{second}`");
    Diagnostic::error(Exit::Usage, Code::YarnContradiction, message).help("remove one of them")
}
