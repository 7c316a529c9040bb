//! From a failure's logs to its cause, and on to a fix that has been tried.

mod fix;
mod kinds;
mod run;
mod scan;
mod signatures;
mod spot;
mod time;

use std::{collections::HashMap, sync::Arc};

pub use fix::Patient;
use kinds::{KINDS, Kind, SYMPTOMS};
use run::Event;
pub use run::Run;
pub use scan::Scanner;
use serde::Serialize;
use time::Time;

use crate::{
    base::secret,
    config::Config,
    flink::{Manager, Mode},
    report::{Code, Diagnostic, Origin, Place, Severity},
};

/// A cause may be logged after its symptom, as when YARN reports a kill.
const LATE_SECONDS: i64 = 300;
/// A failure this close to the end of a log is why it ends.
const LAST_SECONDS: i64 = 10;
const MAX_PLACES: usize = 3;

/// One kind of failure, of the current runs or of earlier ones.
#[derive(Serialize)]
pub struct Finding {
    #[serde(flatten)]
    pub diagnostic: Diagnostic,
    pub evidence: Vec<Evidence>,
    /// In the process that has logged it most often.
    pub count: u64,
    pub explains: Vec<Symptom>,
    pub heap_dump: Option<String>,
    pub earlier_run: bool,
    #[serde(skip)]
    event: Event,
    /// Whether the configuration has its fix already.
    #[serde(skip)]
    is_mended: bool,
    /// As the log of the process, or else another, tells them.
    #[serde(skip)]
    pub logged: Option<(Config, Mode)>,
}

#[derive(Clone, Serialize)]
pub struct Evidence {
    pub file: Arc<str>,
    pub line: usize,
    pub time: Option<Time>,
    /// Whose log it is, if that is known.
    pub process: Option<&'static str>,
}

#[derive(Serialize)]
pub struct Symptom {
    pub code: Code,
    pub count: u64,
    pub evidence: Evidence,
}

/// The events of one kind, the most telling first.
struct Group<'a> {
    kind: &'static Kind,
    is_earlier: bool,
    seen: Vec<(&'a Run, &'a Event)>,
}

/// Root causes first. `is_dead` tells of a process whether it is known not to run.
pub fn findings(mut runs: Vec<Run>, is_dead: impl Fn(&str) -> bool) -> Vec<Finding> {
    for (at, end) in silent_ends(&runs, is_dead) {
        runs[at].events.push(end);
    }
    let mut groups = grouped(&runs);
    groups.sort_by_key(|group| {
        let vagueness = SYMPTOMS.iter().position(|code| *code == group.kind.code);
        (group.is_earlier, vagueness, group.first_time().is_none(), group.first_time())
    });
    let is_root = |group: &&Group| !groups.iter().any(|other| other.explains(group));
    let mut told = Vec::new();
    let finding = |group: &Group| {
        let mut explained = Vec::from_iter(
            groups
                .iter()
                .enumerate()
                .filter(|(at, other)| group.explains(other) && !told.contains(at)),
        );
        // Any other unknown exception only wraps the known one.
        explained.retain(|(_, other)| {
            other.kind.code != Code::Unknown || other.seen[0].1.text.contains("AskTimeout")
        });
        explained.sort_by_key(|(_, other)| other.first_time());
        told.extend(explained.iter().map(|(at, _)| *at));
        group.finding(&runs, explained.iter().map(|(_, other)| other.symptom()).collect())
    };
    groups.iter().filter(is_root).map(finding).collect()
}

/// A running process's log also just stops, so something else must tell that it has ended.
fn silent_ends(runs: &[Run], is_dead: impl Fn(&str) -> bool) -> Vec<(usize, Event)> {
    let events = runs.iter().flat_map(|run| &run.events);
    let losses = Vec::from_iter(events.filter(|event| event.code == Code::TaskmanagerLost));
    let mut of_process: HashMap<&str, Vec<(usize, &Run)>> = HashMap::new();
    runs.iter()
        .enumerate()
        .for_each(|(at, run)| of_process.entry(&run.process).or_default().push((at, run)));
    let end = |(process, mut parts): (&str, Vec<(usize, &Run)>)| {
        let of_out = parts
            .iter()
            .any(|(_, run)| run.last.is_none() && !run.is_superseded && !run.events.is_empty());
        // Rotation spreads one run over several files.
        let started = parts.iter().filter_map(|(_, run)| run.started).max();
        parts.retain(|(_, run)| run.last.is_some_and(|(_, time)| Some(time) >= started));
        let (at, last) = *parts.iter().max_by_key(|(_, run)| run.last.map(|(_, time)| time))?;
        let (line, time) = last.last?;
        let is_last_word = |event: &Event| {
            event.time.is_none_or(|at| at.rough_seconds() + LAST_SECONDS >= time.rough_seconds())
        };
        let has_end = |run: &Run| {
            of_out || run.was_told_to_stop || run.has_ended || run.events.iter().any(is_last_word)
        };
        let is_missed = |id: &String| {
            losses.iter().any(|loss| loss.text.contains(id) && loss.time >= Some(time))
        };
        let is_gone = last.manager.is_some() && is_dead(process)
            || parts.iter().filter_map(|(_, run)| run.id.as_ref()).any(is_missed);
        (is_gone && !parts.iter().any(|(_, run)| has_end(run)))
            .then(|| (at, Event::of_silence(line, time, last.manager)))
    };
    of_process.into_iter().filter_map(end).collect()
}

fn grouped(runs: &[Run]) -> Vec<Group<'_>> {
    let mut last_starts = HashMap::new();
    for run in runs {
        let known = last_starts.entry((&run.process, run.manager)).or_insert(None);
        *known = run.started.max(*known);
    }
    let is_earlier = |run: &Run, event: &Event| {
        let time = run.started.or(event.time);
        run.is_superseded || time.is_some() && time < last_starts[&(&run.process, run.manager)]
    };
    let mut groups = Vec::new();
    for (kind, earlier) in KINDS.iter().flat_map(|kind| [(kind, false), (kind, true)]) {
        let all = runs.iter().flat_map(|run| run.events.iter().map(move |event| (run, event)));
        let mut seen =
            Vec::from_iter(all.filter(|(run, event)| {
                event.code == kind.code && is_earlier(run, event) == earlier
            }));
        seen.sort_by_key(|(run, event)| {
            (run.manager != event.manager, event.time.is_none(), event.time)
        });
        groups.extend((!seen.is_empty()).then_some(Group { kind, is_earlier: earlier, seen }));
    }
    groups
}

impl Group<'_> {
    fn first_time(&self) -> Option<Time> {
        self.seen.iter().filter_map(|(_, event)| event.time).min()
    }

    fn explains(&self, other: &Group) -> bool {
        let [own, its] = [self, other].map(|group| group.first_time().map(Time::rough_seconds));
        let gap = own.zip(its).map(|(own, its)| its - own);
        // A process that was restarted has still been missed by those that ran on.
        let is_of_one_time = self.is_earlier == other.is_earlier
            || self.is_earlier && gap.is_some_and(|gap| gap.abs() <= LATE_SECONDS);
        // What is not known could be anything, unless it has come at the same time.
        let latest = if other.kind.code == Code::Unknown { LATE_SECONDS } else { i64::MAX };
        let is_in_time = gap.is_none_or(|gap| (-LATE_SECONDS..=latest).contains(&gap));
        self.kind.explains(other.kind.code) && is_of_one_time && is_in_time
    }

    fn count(&self) -> u64 {
        let mut of_process: HashMap<&str, u64> = HashMap::new();
        self.seen
            .iter()
            .for_each(|(run, event)| *of_process.entry(&run.file).or_default() += event.count);
        of_process.into_values().max().unwrap_or(0)
    }

    fn symptom(&self) -> Symptom {
        Symptom { code: self.kind.code, count: self.count(), evidence: evidence(self.seen[0]) }
    }

    fn finding(&self, runs: &[Run], explains: Vec<Symptom>) -> Finding {
        let (run, event) = self.seen[0];
        let shown = &self.seen[..self.seen.len().min(MAX_PLACES)];
        let place = |(run, event): &(&Run, &Event)| Place {
            origin: Origin::Line { file: run.file.clone(), line: event.line },
            text: event.without_prefix().into(),
        };
        let diagnostic =
            Diagnostic::failed(self.kind.code, self.kind.message).at_all(shown.iter().map(place));
        let severity = if self.is_earlier && explains.is_empty() {
            Severity::Warning
        } else {
            Severity::Error
        };
        // A `.out` file has its settings in the `.log` beside it, and that has its heap dump there.
        let kinship = |other: &&Run| {
            (
                other.process == run.process,
                other.manager == event.manager,
                std::ptr::eq(*other, run),
                other.started,
            )
        };
        let told = runs.iter().filter(|other| other.has_config()).max_by_key(kinship);
        let of_process = || runs.iter().filter(|other| other.process == run.process);
        let has_dump = [Code::HeapExhausted, Code::MetaspaceExhausted].contains(&event.code);
        let dump = of_process()
            .filter(|other| has_dump && other.heap_dump.is_some())
            .max_by_key(|other| other.is_superseded == self.is_earlier);
        let jobs_before = if event.time.is_none() {
            told.filter(|told| told.process == run.process).map_or(0, |told| told.jobs)
        } else {
            0
        };
        let mut event = event.clone();
        event.manager = event.manager.or((!run.is_client).then_some(Manager::TaskManager));
        event.jobs_before = event.jobs_before.max(jobs_before);
        Finding {
            diagnostic: diagnostic.help(self.kind.help).severity(severity),
            evidence: shown.iter().copied().map(evidence).collect(),
            count: self.count(),
            explains,
            heap_dump: dump.and_then(|run| run.heap_dump.as_deref()).map(secret::mask_text),
            earlier_run: self.is_earlier,
            is_mended: false,
            event,
            logged: told.and_then(|told| Some((told.config()?, told.mode))),
        }
    }
}

fn evidence((run, event): (&Run, &Event)) -> Evidence {
    let process =
        run.manager.map(|manager| manager.role().command()).or(run.is_client.then_some("client"));
    Evidence { file: run.file.clone(), line: event.line, time: event.time, process }
}
