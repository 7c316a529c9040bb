//! Spells a submit as arguments that Flink's client will all apply.

use std::ffi::OsString;

use super::{line::SubmitLine, options};
use crate::{
    config::{Config, Entry, Format},
    deploy::yarn::Target,
    flink::{Feature, keys},
    report::{Code, Diagnostic, Result},
};

/// How a submit is put to Flink.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    Job(Target),
    NewSession,
    /// A plain `flink run`, which finds the last session and its settings by itself.
    PlainRun,
}

/// Settings come first: the client stops looking for security settings at `-p` or `-c`.
pub fn spell(
    form: Form,
    passed: &[Entry],
    line: &SubmitLine,
    job: &[OsString],
    config: &Config,
) -> Result<Vec<OsString>> {
    let (starts_session, is_classic) =
        (form == Form::NewSession, form == Form::Job(Target::YarnCluster));
    let mut words: Vec<OsString> = match form {
        Form::Job(target) => target.action(config).map(OsString::from).into(),
        Form::PlainRun => vec!["run".into()],
        Form::NewSession => Vec::new(),
    };
    let mut parallelism = None;
    for entry in passed {
        let pair = format!("{}={}", entry.key, entry.text());
        if (starts_session || is_classic) && splits_in_client(&pair) {
            return Err(unsplittable(entry, starts_session));
        }
        // Older clients refuse `-p -1`.
        if entry.key == keys::PARALLELISM.name && !starts_session && entry.text() != "-1" {
            parallelism = Some(entry.text().into_owned());
        } else if is_classic {
            // The client logs in by -D alone, though only -yD reaches the cluster.
            words.extend(entry.key.starts_with("security.").then(|| format!("-D{pair}").into()));
            words.extend(["-yD".into(), pair.into()]);
        } else if form != Form::PlainRun {
            words.push(format!("-D{pair}").into());
        }
    }
    words.extend(parallelism.into_iter().flat_map(|count| ["-p".into(), count.into()]));
    for option in &line.forwarded {
        let stands_for_setting = stands_for_setting(option.name, line);
        if starts_session && option.name != "d" {
            if stands_for_setting {
                continue;
            }
            let message = format!("-{} is for a job, and this starts a session", option.name);
            return Err(Diagnostic::usage(message).help("leave it out, or add the job's jar"));
        }
        match check_client_has(option.name, config) {
            // The setting has its own warning.
            Err(_) if stands_for_setting => continue,
            has => has?,
        }
        words.push(format!("-{}", option.name).into());
        words.extend(option.value.clone());
    }
    if form == Form::Job(Target::Application) && config.format == Format::Legacy {
        check_job_arrives(job)?;
    }
    words.extend(job.iter().cloned());
    Ok(words)
}

fn stands_for_setting(name: &str, line: &SubmitLine) -> bool {
    let mut keys = options::OVERWRITTEN_KEYS.iter().filter(|(_, option, _)| *option == name);
    keys.any(|(key, ..)| line.settings.iter().any(|entry| entry.key == *key))
}

fn check_client_has(name: &str, config: &Config) -> Result<()> {
    let release = config.release;
    let lacked =
        options::NEWER.iter().find(|(newer, since)| *newer == name && !release.has(*since));
    let Some((_, since)) = lacked else { return Ok(()) };
    let has_older = name == "cm" && release.has(Feature::RestoreModeOption);
    Err(Diagnostic::usage(format!("Flink {release} has no option -{name}"))
        .note(format!("it came with Flink {}", since.first_release()))
        .help(if has_older { "use -rm in its place" } else { "leave it out" }))
}

/// An application's arguments travel as one line of the configuration file.
fn check_job_arrives(job: &[OsString]) -> Result<()> {
    let is_cut =
        |word: &OsString| word.as_encoded_bytes().iter().any(|byte| b"#\n\r".contains(byte));
    let Some(at) = job.iter().position(is_cut) else { return Ok(()) };
    let message = format!(
        "Flink would cut word {} of the job at its # or line end, and drop the rest",
        at + 1
    );
    Err(Diagnostic::config(Code::YarnQuoting, message)
        .note(
            "an application gets its jar and arguments in a flink-conf.yaml, which has no quoting",
        )
        .help("use `--target per-job`, or config.yaml on Flink 1.19 and later"))
}

/// The older client joins all settings with `@@`, and splits them again.
fn splits_in_client(pair: &str) -> bool {
    pair.contains("@@") || pair.ends_with('@')
}

fn unsplittable(entry: &Entry, starts_session: bool) -> Diagnostic {
    let other_way = if starts_session { "" } else { ", or use `--target per-job`" };
    Diagnostic::config(
        Code::YarnQuoting,
        format!("Flink would cut the value of {} at an @", entry.key),
    )
    .at(entry)
    .note("this client takes neither @@ in a value nor @ at its end")
    .help(format!("set it in the configuration file{other_way}"))
}
