//! What a log tells of one run of one process: what it was, and what befell it.

use std::sync::Arc;

use super::{signatures::STOPPED, spot::Spot, time::Time};
use crate::{
    config::{Config, Entry, Format, Setting},
    flink::{Manager, Mode, Release},
    report::{Code, Origin},
};

const MAX_SETTINGS_BYTES: usize = 32 << 10;
/// Enough for a message's numbers, and the first frames of its stack.
const DETAIL_BYTES: usize = 1500;

/// Once a process is told to stop, whatever it was doing fails.
pub const FOLLOW_ANY_STOP: [Code; 4] =
    [Code::Unknown, Code::ClassMissing, Code::NoSlots, Code::TaskmanagerLost];
const STOP_SECONDS: i64 = 60;
/// These only announce what a later line says.
const HEADINGS: [&str; 3] =
    ["Error occurred during", "Could not get JVM parameters", "Could not create the Java"];

/// The lines that tell of a run, and not of a failure.
#[derive(Clone, Copy, PartialEq)]
pub enum Mark {
    Start,
    Container,
    Setting,
    Arguments,
    Id,
    Job,
    HeapDump,
    Signal,
    End,
    /// What was waited for has come.
    Over(Code),
}

pub const MARKS: &[(Mark, &str)] = &[
    (Mark::Start, "(Version: "),
    (Mark::Container, "Container: container_"),
    (Mark::Setting, "Loading configuration property: "),
    (Mark::Arguments, "Program Arguments:"),
    (Mark::Id, "TaskManager with ResourceID: "),
    (Mark::Job, "for job leader monitoring"),
    (Mark::Job, "Received JobGraph submission"),
    (Mark::HeapDump, "Dumping heap to "),
    (Mark::Signal, "RECEIVED SIGNAL"),
    (Mark::End, "Terminating TaskManagerRunner"),
    (Mark::End, "Terminating cluster entrypoint"),
    (Mark::Over(Code::CannotRegister), "Successful registration at resource manager"),
    (Mark::Over(Code::YarnNoRoom), "YARN application has been deployed successfully"),
];

#[derive(Clone, Debug, Default)]
pub struct Run {
    pub file: Arc<str>,
    /// The same for all runs and files of one process.
    pub process: Arc<str>,
    /// None for a client, and where nothing tells.
    pub manager: Option<Manager>,
    pub is_client: bool,
    /// Only a run whose start was logged has it.
    pub release: Option<Release>,
    pub mode: Mode,
    pub started: Option<Time>,
    /// Whether a later run is known to have followed, whatever the times say.
    pub is_superseded: bool,
    pub id: Option<String>,
    pub jobs: u64,
    pub heap_dump: Option<String>,
    pub was_told_to_stop: bool,
    pub has_ended: bool,
    /// Its last line, with its number.
    pub last: Option<(usize, Time)>,
    /// One for each code.
    pub events: Vec<Event>,
    settings: Vec<Entry>,
    settings_bytes: usize,
}

/// The first time that a run has met one kind of failure.
#[derive(Clone, Debug)]
pub struct Event {
    pub code: Code,
    pub line: usize,
    pub time: Option<Time>,
    pub text: String,
    /// Its line and what follows.
    pub detail: String,
    /// Whose failure it is. One process often reports another's.
    pub manager: Option<Manager>,
    pub jobs_before: u64,
    pub count: u64,
    /// Where in the file the entries of its first and its last occurrence start.
    entries: [u64; 2],
    /// The time of the last that was counted.
    latest: Option<i64>,
    is_heading: bool,
}

impl Event {
    /// For a log that just stops.
    pub fn of_silence(line: usize, time: Time, manager: Option<Manager>) -> Event {
        let text = "(the log stops here, with no shutdown)".into();
        let (code, time, detail) = (Code::Killed, Some(time), String::new());
        Event {
            code,
            line,
            time,
            text,
            detail,
            manager,
            jobs_before: 0,
            count: 1,
            entries: [0; 2],
            latest: None,
            is_heading: false,
        }
    }

    /// Its line, less the time, level and logger of Flink's own format.
    pub fn without_prefix(&self) -> &str {
        self.text.split_once("[] - ").map_or(&self.text, |(_, message)| message)
    }

    pub fn between(&self, words: &str, ends: &[char]) -> Option<&str> {
        self.detail.split_once(words)?.1.trim_start().split(ends).next()
    }

    /// The first number after these words.
    pub fn number_after(&self, words: &str) -> Option<u64> {
        let rest = self.detail.split_once(words)?.1.trim_start();
        rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
    }
}

fn unquoted(text: &str) -> &str {
    text.split('"').next().unwrap_or(text)
}

/// Which manager the name of a file, a unit or a main class stands for.
pub fn manager_named(name: &str) -> Option<Manager> {
    let name = name.to_ascii_lowercase();
    let has = |words: &[&str]| words.iter().any(|word| name.contains(word));
    if has(&["taskmanager", "taskexecutor"]) {
        return Some(Manager::TaskManager);
    }
    has(&["jobmanager", "standalonesession", "standalonejob", "standalone-job", "entrypoint"])
        .then_some(Manager::JobManager)
}

impl Run {
    pub fn new(file: Arc<str>, process: Arc<str>) -> Run {
        let name = process.rsplit('/').next().unwrap_or_default();
        let (manager, is_client) = (manager_named(name), name.contains("-client-"));
        Run { file, process, manager, is_client, ..Run::default() }
    }

    pub fn read(&mut self, mark: Mark, spot: &Spot, line: usize) {
        let first_word =
            || spot.rest_of_line().split([' ', ',', '"', '\r']).next().map(String::from);
        match mark {
            Mark::Start => {
                let title = spot.line();
                let title = title.rsplit(" - ").next().unwrap_or_default();
                self.release = first_word().and_then(|version| Release::parse(&version));
                (self.manager, self.started) = (manager_named(title), spot.time());
                self.is_client = title.contains("Client");
                if title.to_ascii_lowercase().contains("yarn") {
                    self.mode = Mode::Yarn;
                }
            }
            Mark::Setting => self.read_setting(&spot.until("\n"), line),
            Mark::Arguments => self.read_arguments(&spot.until("Classpath:")),
            Mark::Id => self.id = first_word(),
            Mark::Job => self.jobs += 1,
            Mark::HeapDump => self.heap_dump = first_word(),
            Mark::Signal => self.stop(spot.time()),
            Mark::End => self.has_ended = true,
            Mark::Over(code) => self.events.retain(|event| event.code != code),
            Mark::Container => {}
        }
    }

    fn read_setting(&mut self, pair: &str, line: usize) {
        let Some((key, value)) = pair.trim_end().split_once(", ") else { return };
        // In a JSON log, the message's closing quote follows.
        let value =
            if value.ends_with('}') && value.contains('"') { unquoted(value) } else { value };
        let file = format!("the configuration in {}", self.file).into();
        self.set(Entry::new(key, value, Origin::Line { file, line }));
    }

    fn read_arguments(&mut self, lines: &str) {
        let pairs = lines.lines().filter_map(|line| line.trim_end().rsplit(' ').next());
        let pairs = pairs.map(|pair| unquoted(pair).trim_start_matches("-D"));
        // The scripts pass the sizes that they have derived in bytes.
        let is_derived =
            |value: &str| value.strip_suffix('b').is_some_and(|bytes| bytes.parse::<u64>().is_ok());
        let own = pairs.filter_map(Setting::parse).filter(|own| !is_derived(&own.value));
        own.for_each(|own| self.set(own.entry()));
    }

    /// Whoever stops a cluster stops its TaskManagers first, and the jobs fail of that.
    fn stop(&mut self, time: Option<Time>) {
        self.was_told_to_stop = true;
        let is_of_stop = |event: &Event| {
            let gap =
                time.zip(event.time).map(|(now, then)| now.rough_seconds() - then.rough_seconds());
            FOLLOW_ANY_STOP.contains(&event.code) && gap.is_some_and(|gap| gap <= STOP_SECONDS)
        };
        if self.mode != Mode::Yarn && self.events.iter().any(|event| event.text.contains(STOPPED)) {
            self.events.retain(|event| !is_of_stop(event));
        }
    }

    fn set(&mut self, entry: Entry) {
        self.settings_bytes += entry.key.len() + entry.text().len() + size_of::<Entry>();
        if self.settings_bytes <= MAX_SETTINGS_BYTES
            || self.settings_bytes <= 2 * MAX_SETTINGS_BYTES && entry.key.contains(".memory.")
        {
            self.settings.push(entry);
        }
    }

    /// `entry` is where in the file the spot's entry starts.
    pub fn meet(&mut self, code: Code, spot: &Spot, line: impl FnOnce() -> usize, entry: u64) {
        let Some(at) = self.events.iter().position(|event| event.code == code) else {
            return self.events.push(self.event(code, spot, line(), entry));
        };
        let known = &mut self.events[at];
        let seconds = spot.time().map(Time::rough_seconds);
        // Flink logs one failure several times on its way up.
        let is_echo = seconds.zip(known.latest).is_some_and(|(now, then)| (now - then).abs() < 2);
        if known.entries[1] != entry && !is_echo {
            (known.count, known.latest) = (known.count + 1, seconds);
        }
        known.entries[1] = entry;
        // The last cause of an exception is its root.
        let is_deeper = known.entries[0] == entry && spot.line_has(&["Caused by: "]);
        if is_deeper || known.is_heading && !spot.line_has(&HEADINGS) {
            self.events[at] = self.event(code, spot, line(), entry);
        }
    }

    fn event(&self, code: Code, spot: &Spot, line: usize, entry: u64) -> Event {
        let of_task = [
            "taskmanager.memory",
            "runtime.taskmanager.Task",
            "runtime.tasks.",
            "to FAILED on",
            "TaskManager",
        ];
        let manager = if spot.line_has(&["jobmanager.memory"])
            && !spot.line_has(&["taskmanager.memory"])
            || spot.line_has(&["AM Container"])
        {
            Some(Manager::JobManager)
        } else if spot.entry_has(&of_task) || spot.entry_has(&["JobExecutionException"]) {
            Some(Manager::TaskManager)
        } else if self.manager.is_none()
            && spot.entry_has(&["runtime.dispatcher.", "runtime.jobmaster.", "ClusterEntrypoint"])
        {
            Some(Manager::JobManager)
        } else {
            self.manager
        };
        let text = spot.line();
        let rest = spot.rest_of_line().len();
        let after = spot.after(rest + DETAIL_BYTES);
        let detail = format!("{text}{}", after.get(rest..).unwrap_or_default());
        Event {
            code,
            line,
            time: spot.time(),
            text,
            detail,
            manager,
            jobs_before: self.jobs,
            count: 1,
            entries: [entry; 2],
            latest: spot.time().map(Time::rough_seconds),
            is_heading: spot.line_has(&HEADINGS),
        }
    }

    pub fn has_config(&self) -> bool {
        self.release.is_some() && self.settings.iter().any(|entry| entry.origin.is_in_file())
    }

    /// As the process was started. None unless its log tells.
    pub fn config(&self) -> Option<Config> {
        let release = self.release.filter(|_| self.has_config())?;
        let mut entries = self.settings.clone();
        entries.sort_by_key(|entry| entry.origin.layer());
        Some(Config::empty(release, Format::shipped_with(release)).with(&entries))
    }
}
