//! A submit line and a configuration, turned into arguments that all take effect.

use std::{collections::HashMap, ffi::OsString};

use super::{line::SubmitLine, options};
use crate::{
    advice::{self, rules},
    base::units::config_size,
    config::{Config, Entry, Format, list_item},
    deploy::{
        Process, Site,
        yarn::{Containers, Target, container_shell, must_stay_in_file, rename_old_heap_sizes},
    },
    flink::{Feature, Manager, Mode, Role, keys},
    report::{Code, Diagnostic, Origin, Result, Severity},
};

#[derive(Clone, Debug)]
pub struct Submission {
    pub target: Target,
    /// Flink's client, or for a new session its YARN session client.
    pub client: Role,
    pub arguments: Vec<OsString>,
    /// None for a job that goes to a running session.
    pub containers: Option<Containers>,
    pub warnings: Vec<Diagnostic>,
}

/// The settings to pass, each key once.
#[derive(Default)]
struct Passed {
    entries: Vec<Entry>,
    positions: HashMap<String, usize>,
}

impl Passed {
    fn put(&mut self, entry: Entry) {
        let position = *self.positions.entry(entry.key.clone()).or_insert(self.entries.len());
        match self.entries.get_mut(position) {
            Some(earlier) => *earlier = entry,
            None => self.entries.push(entry),
        }
    }

    fn derived(&mut self, key: impl Into<String>, value: impl ToString) {
        self.put(Entry::new(key, value.to_string(), Origin::Launcher("the launcher")));
    }
}

impl Submission {
    /// `config` does not hold the line's settings yet. `site` is YARN.
    pub fn new(line: &SubmitLine, config: &Config, site: &Site) -> Result<Submission> {
        let given = translated(line, config)?;
        let mut config = config.clone();
        config.extend(given.clone());
        let target = Target::choose(line.target, &config)?;
        let session_id =
            if target == Target::Session { config.get(keys::YARN_APPLICATION_ID) } else { None };
        let starts_session = target == Target::Session && session_id.is_none();
        let mut submission = Submission {
            target,
            client: if starts_session { Role::YarnSession } else { Role::Client },
            arguments: Vec::new(),
            containers: None,
            warnings: line.warnings.clone(),
        };
        let mut passed = Passed::default();
        let behind_bom = config.passed_behind_bom(Mode::Yarn);
        behind_bom.into_iter().chain(&given).for_each(|entry| passed.put(entry.clone()));
        match session_id {
            Some(id) => {
                passed.put(id.clone());
                submission.warnings.extend(advice::check_dropped_lines(&config, &[], site)?);
                submission.warnings.extend(doubts(&config, site, &[]));
                submission.warnings.extend(too_late(&given, line.fill));
            }
            None => submission.size_cluster(&config, site, line.fill, &mut passed)?,
        }
        passed.entries.retain(|entry| !entry.key.starts_with("launcher."));
        submission.arguments = submission.arguments(line, &config, &passed.entries)?;
        Ok(submission)
    }

    fn size_cluster(
        &mut self,
        config: &Config,
        site: &Site,
        fill: bool,
        passed: &mut Passed,
    ) -> Result<()> {
        let as_submitted = [Manager::JobManager, Manager::TaskManager];
        let assess_both = |config: &Config| -> Result<Vec<Process>> {
            as_submitted.into_iter().map(|manager| advice::assess(config, manager, site)).collect()
        };
        self.warnings.extend(advice::check_dropped_lines(
            config,
            &Manager::BOTH.map(Manager::role),
            site,
        )?);
        let mut processes = assess_both(config)?;
        let filled = fill.then(|| advice::filled(config, site, &processes));
        if let Some(filled) = &filled {
            processes = assess_both(filled)?;
        }
        let config = filled.as_ref().unwrap_or(config);
        self.containers =
            site.scheduler().and_then(|scheduler| Containers::of(scheduler, &processes));
        if fill && site.scheduler().is_some_and(|scheduler| scheduler.site_file.is_none()) {
            let message = "--fill has no yarn-site.xml, and goes by Hadoop's defaults";
            let warning = Diagnostic::warning(Code::YarnSite, message);
            self.warnings.push(warning.help("set HADOOP_CONF_DIR to the folder that holds it"));
        }
        self.warnings.extend(doubts(config, site, &processes));

        for key in keys::OF_LAUNCH.iter().filter(|key| key.name.contains(".memory.")) {
            config.get(key).into_iter().for_each(|entry| passed.put(entry.clone()));
        }
        for process in &processes {
            let total = config_size(process.memory.process_bytes());
            passed.derived(keys::of(process.manager()).process.name, total);
        }
        for memory in processes.iter().filter_map(|process| process.memory.of_taskmanager()) {
            passed.derived(keys::TM_SLOTS.name, memory.slots());
        }
        config.get(keys::PARALLELISM).into_iter().for_each(|entry| passed.put(entry.clone()));
        for (key, value) in
            processes.iter().filter_map(Process::grant).flat_map(|grant| &grant.settings)
        {
            passed.derived(key, value);
        }
        self.warnings.extend(passed.entries.iter().filter_map(|entry| cut_short(entry, config)));
        Ok(())
    }

    /// Settings come first: the client stops looking for security settings at `-p` or `-c`.
    fn arguments(
        &self,
        line: &SubmitLine,
        config: &Config,
        passed: &[Entry],
    ) -> Result<Vec<OsString>> {
        let starts_session = self.client == Role::YarnSession;
        let mut words: Vec<OsString> = Vec::new();
        if !starts_session {
            words.extend(self.target.action(config).map(OsString::from));
        }
        let mut parallelism = None;
        for entry in passed {
            let pair = format!("{}={}", entry.key, entry.text());
            if (starts_session || self.target == Target::YarnCluster) && splits_in_client(&pair) {
                return Err(unsplittable(entry, starts_session));
            }
            // Older clients refuse `-p -1`.
            if entry.key == keys::PARALLELISM.name && !starts_session && entry.text() != "-1" {
                parallelism = Some(entry.text().into_owned());
            } else if self.target != Target::YarnCluster {
                words.push(format!("-D{pair}").into());
            } else {
                // The client logs in by -D alone, though only -yD reaches the cluster.
                words
                    .extend(entry.key.starts_with("security.").then(|| format!("-D{pair}").into()));
                words.extend(["-yD".into(), pair.into()]);
            }
        }
        words.extend(parallelism.into_iter().flat_map(|count| ["-p".into(), count.into()]));
        if starts_session && line.has_program() {
            return Err(no_session());
        }
        for option in &line.forwarded {
            if starts_session && option.name != "d" {
                let message = format!("-{} is for a job, and this starts a session", option.name);
                return Err(Diagnostic::usage(message).help("leave it out, or add the job's jar"));
            }
            if !client_takes(option.name, line, config)? {
                continue;
            }
            words.push(format!("-{}", option.name).into());
            words.extend(option.value.clone());
        }
        words.extend(line.job.iter().cloned());
        Ok(words)
    }
}

/// The line's settings, under the keys that this release and configuration will read.
fn translated(line: &SubmitLine, config: &Config) -> Result<Vec<Entry>> {
    let mut given = line.settings.clone();
    if !line.ship.is_empty() {
        let has_files_key = config.release.has(Feature::YarnShipFilesKey);
        let key = if has_files_key { "yarn.ship-files" } else { "yarn.ship-directories" };
        let is_list =
            |entry: &Entry| ["yarn.ship-files", "yarn.ship-directories"].contains(&&*entry.key);
        let listed = given.extract_if(.., |entry| is_list(entry)).flat_map(|entry| entry.list());
        let paths: Vec<_> =
            listed.chain(line.ship.iter().cloned()).map(|path| list_item(&path)).collect();
        given.push(Entry::new(key, paths.join(";"), Origin::CommandLine));
    }
    rename_old_heap_sizes(&mut given, config.release)?;
    if let Some((newer, old)) = config.hidden_options(&given) {
        if must_stay_in_file(&newer) {
            let message = format!("{} hides {}, and holds a secret", newer.key, old.key);
            return Err(Diagnostic::config(Code::YarnSecret, message).at(&newer).at(&old).help(
                "pass the options as env.java.opts.jobmanager and env.java.opts.taskmanager",
            ));
        }
        let safe = |entry| container_shell::rewritten(entry, config.format);
        let both = format!("{} {}", safe(&newer)?, safe(&old)?);
        given.retain(|entry| entry.key != old.key && entry.key != newer.key);
        given.push(Entry::new(newer.key, both.trim(), Origin::CommandLine));
    }
    Ok(given)
}

/// An option that only stands for a setting is left out: the setting has its own warning.
fn client_takes(name: &str, line: &SubmitLine, config: &Config) -> Result<bool> {
    let release = config.release;
    let lacked =
        options::NEWER.iter().find(|(newer, since)| *newer == name && !release.has(*since));
    let Some((_, since)) = lacked else { return Ok(true) };
    let mut keys = options::OVERWRITTEN_KEYS.iter().filter(|(_, option, _)| *option == name);
    if keys.any(|(key, ..)| line.settings.iter().any(|entry| entry.key == *key)) {
        return Ok(false);
    }
    let has_older = name == "cm" && release.has(Feature::RestoreModeOption);
    Err(Diagnostic::usage(format!("Flink {release} has no option -{name}"))
        .note(format!("it came with Flink {}", since.first_release()))
        .help(if has_older { "use -rm in its place" } else { "leave it out" }))
}

/// The warnings of `check`. The table of containers already tells of their rounding.
fn doubts(config: &Config, site: &Site, processes: &[Process]) -> Vec<Diagnostic> {
    let mut findings = rules::run(&rules::Subject::new(config, site, processes, false));
    findings
        .retain(|found| found.severity == Severity::Warning && found.code != Code::YarnRounding);
    findings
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

/// The client hands its settings to the cluster as a configuration file.
fn cut_short(entry: &Entry, config: &Config) -> Option<Diagnostic> {
    let is_for_client = ["yarn.", "python."].iter().any(|prefix| entry.key.starts_with(prefix));
    let is_cut = config.format == Format::Legacy && entry.text().contains(['#', '\n']);
    (is_cut && !is_for_client).then(|| {
        let message =
            format!("the containers will read {} only up to its first # or line end", entry.key);
        Diagnostic::warning(Code::YarnQuoting, message)
            .at(entry)
            .note("Flink ships it in a flink-conf.yaml, which has no quoting")
            .help("use a value without them, or config.yaml on Flink 1.19 and later")
    })
}

fn too_late(given: &[Entry], fill: bool) -> Option<Diagnostic> {
    let cluster_keys = [
        "jobmanager.memory.",
        "taskmanager.",
        "containerized.",
        "env.java.",
        "yarn.",
        "launcher.netty.",
    ];
    let shapes_cluster = |entry: &&Entry| {
        cluster_keys.iter().any(|prefix| entry.key.starts_with(prefix))
            && ![keys::YARN_APPLICATION_ID.name, keys::OPTS_CLIENT.name].contains(&&*entry.key)
    };
    let keys = given.iter().filter(shapes_cluster).map(|entry| entry.key.as_str());
    let late: Vec<_> = keys.chain(fill.then_some("--fill")).collect();
    (!late.is_empty()).then(|| {
        let message = format!("a running session is not changed by {}", late.join(", "));
        Diagnostic::warning(Code::YarnSessionRunning, message)
            .help("give these when you start the session, or use `--target application`")
    })
}

fn no_session() -> Diagnostic {
    Diagnostic::usage("there is no session to send the job to").help(
        "name one with -yid, or first start one: flink-launcher yarn submit --target session -d",
    )
}
