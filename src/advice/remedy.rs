//! The only maker of a memory fix. Whoever proposes edits, `evaluate` has the last word on them.

use std::collections::HashMap;

use super::repair;
use crate::{
    base::units,
    config::Config,
    deploy::{Process, Refusal, Site, evaluate},
    flink::{Manager, keys},
    memory::{Layout, ModelRefusal, Part, resize::Resizer},
    report::{Diagnostic, Edit, Raise},
};

#[derive(Clone, Debug)]
pub enum Goal {
    /// The process starts, with these edits made first. They too may be changed on the way.
    Start(Vec<Edit>),
    /// It starts with exactly these edits.
    Apply(Vec<Edit>),
    /// One region has this many bytes or more, and no other has fewer than now.
    AtLeast(Part, u64),
    /// The same for every region at once.
    Cover(Layout),
    /// It takes exactly this many bytes. The heap gets what the layout's other regions leave.
    Total(u64, Option<Layout>),
    /// It keeps its size. The heap gets what the layout's other regions leave, the overhead among them.
    Shift(Layout),
    /// It takes this many bytes, more than now, and jobs get the gain.
    Fill(u64),
    /// It shrinks to its ceiling.
    FitCeiling,
}

/// Edits with which a process starts.
#[derive(Clone, Debug)]
pub struct Remedy {
    pub edits: Vec<Edit>,
    /// What they need beside themselves, where they cannot fit under today's ceiling.
    pub raise: Option<Raise>,
    pub after: Process,
}

impl Remedy {
    /// Of those for several processes under one ceiling, the one that needs it highest, or else
    /// the most edits.
    pub fn most_demanding(remedies: Vec<Remedy>) -> Option<Remedy> {
        remedies
            .into_iter()
            .max_by_key(|remedy| (remedy.raise.map(|raise| raise.to_bytes), remedy.edits.len()))
    }

    fn if_raising(self) -> Result<Remedy, Refusal> {
        if self.raise.is_some() { Ok(self) } else { Err(Refusal::Unreachable) }
    }

    /// Makes it the fix of `finding`.
    pub fn offered_in(&self, mut finding: Diagnostic, effect: impl Into<String>) -> Diagnostic {
        (finding.fix, finding.raise, finding.mend) = (None, self.raise, Vec::new());
        match self.raise {
            Some(raise) if self.edits.is_empty() => finding.help(raise.to_string()),
            Some(raise) => finding.help(format!("{raise}, and")).fix(self.edits.clone(), effect),
            None => finding.fix(self.edits.clone(), effect),
        }
    }
}

/// The error is what stands in the way of the goal, with no fix that is known to work.
pub fn remedy(
    config: &Config,
    manager: Manager,
    site: &Site,
    goal: Goal,
) -> Result<Remedy, Refusal> {
    let is_exact = matches!(goal, Goal::Apply(_));
    let is_bound = matches!(goal, Goal::Total(..) | Goal::Shift(_) | Goal::FitCeiling);
    let search = Search { config: &essentials(config), manager, site };
    let mut found = search.reach(goal)?;
    if search.starves(&found) {
        found = if is_bound { search.judge(Vec::new())?.if_raising()? } else { search.fed(found) };
    }
    // The search has not seen the lines that repeat a key.
    for edit in &mut found.edits {
        if let Edit::Remove { key, origins, .. } = edit
            && !is_exact
            && config.by_name(key).is_some_and(|entry| origins.contains(&entry.origin))
        {
            *edit = config.removal(key);
        }
    }
    Ok(found)
}

/// Of each key that `evaluate` reads, the last setting in each layer. A search makes many copies.
pub(super) fn essentials(config: &Config) -> Config {
    let mut last = HashMap::new();
    for entry in config.entries().iter().filter(|entry| keys::bears_on_evaluation(&entry.key)) {
        last.insert((entry.key.as_str(), entry.origin.layer()), &entry.origin);
    }
    config
        .only(|entry| last.get(&(entry.key.as_str(), entry.origin.layer())) == Some(&&entry.origin))
}

pub(super) struct Search<'a> {
    pub config: &'a Config,
    pub manager: Manager,
    pub site: &'a Site,
}

impl Search<'_> {
    fn reach(&self, goal: Goal) -> Result<Remedy, Refusal> {
        match goal {
            Goal::Start(edits) => repair::until_it_starts(self, edits),
            Goal::Apply(edits) => self.apply(edits),
            Goal::AtLeast(part, bytes) => {
                let now = self.now()?.memory.layout();
                self.reach(Goal::Cover(now.with(part, bytes.max(now[part]))))
            }
            Goal::Cover(wanted) => self.resized(
                |resizer| resizer.grown(wanted),
                |after| after.memory.layout().covers(&wanted),
            ),
            Goal::Total(bytes, layout) => self.resized(
                |resizer| resizer.fitted(bytes, layout.map(|all| resizer.with_free_overhead(all))),
                |after| after.memory.process_bytes() == bytes,
            ),
            Goal::Shift(wanted) => {
                let bytes = self.now()?.memory.process_bytes();
                self.resized(
                    |resizer| resizer.fitted(bytes, Some(wanted)),
                    |after| after.memory.layout().covers(&wanted.with(Part::Heap, 0)),
                )
            }
            Goal::Fill(bytes) => self.resized(|resizer| Ok(vec![resizer.filled(bytes)]), |_| true),
            Goal::FitCeiling => self.shrunk().or_else(|_| self.judge(Vec::new())),
        }
    }

    /// Whether the edits leave too little heap, and less than there is or than was asked for.
    fn starves(&self, found: &Remedy) -> bool {
        let heap = found.after.memory.user_heap();
        let is_no_worse = |now: Process| now.memory.user_heap().bytes <= heap.bytes;
        heap.bytes < found.after.least_heap()
            && !self.now().map_or(!heap.settings().is_empty(), is_no_worse)
    }

    /// With the further edits that give the heap enough, where there are any.
    fn fed(&self, found: Remedy) -> Remedy {
        let config = &self.config.edited(&found.edits);
        // A heap that is starved already has its own finding, and only must not shrink.
        let now = self.now().ok().map(|now| now.memory.user_heap().bytes);
        let starved = now.filter(|bytes| *bytes < found.after.least_heap());
        let enough = Goal::AtLeast(Part::Heap, starved.unwrap_or(found.after.ample_heap()));
        let more = Search { config, ..*self }.reach(enough);
        let with_more = more
            .map(|more| Remedy { edits: self.config.combined(&found.edits, more.edits), ..more });
        with_more.unwrap_or(found)
    }

    fn now(&self) -> Result<Process, Refusal> {
        evaluate(self.config, self.manager, self.site).or_else(Refusal::despite_ceiling)
    }

    fn shrunk(&self) -> Result<Remedy, Refusal> {
        match (self.site.scheduler(), self.site.room(self.config)) {
            (Some(_), Some(room)) => self.reach(Goal::Total(room, None)),
            _ => self.judge(vec![self.config.setting(keys::CONTAINER_MEMORY.name, "fit")]),
        }
    }

    /// The first proposal that suffices under today's ceiling, or else under a higher one.
    fn resized(
        &self,
        propose: impl Fn(&Resizer) -> Result<Vec<Vec<Edit>>, ModelRefusal>,
        suffices: impl Fn(&Process) -> bool,
    ) -> Result<Remedy, Refusal> {
        let (now, sized) = (self.now()?, self.site.sized(self.config, self.manager));
        let config = sized.as_ref().unwrap_or(self.config);
        let resizer = Resizer { config, mode: self.site.mode(), memory: &now.memory };
        let mut best = Err(Refusal::Unreachable);
        for proposal in propose(&resizer).map_err(Refusal::Memory)? {
            match self.judge(self.config.combined(&[], proposal)) {
                Ok(remedy) if !suffices(&remedy.after) => {}
                Ok(remedy) if remedy.raise.is_none() => return Ok(remedy),
                judged if best.is_err() => best = judged,
                _ => {}
            }
        }
        best
    }

    /// What the edits lead to, with the ceiling raised if they need that.
    fn apply(&self, edits: Vec<Edit>) -> Result<Remedy, Refusal> {
        match evaluate(&self.config.edited(&edits), self.manager, self.site) {
            Ok(after) => Ok(Remedy { edits, raise: None, after }),
            Err(refusal) => {
                self.raised_for(refusal.despite_ceiling()?.memory.process_bytes(), edits)
            }
        }
    }

    /// As `apply`, for edits whose process size is a wish that a higher limit may grant instead.
    pub fn judge(&self, mut edits: Vec<Edit>) -> Result<Remedy, Refusal> {
        match self.take_size_that_only_a_limit_can_give(&mut edits) {
            Some(process) => self.raised_for(process, edits),
            None => self.apply(edits),
        }
    }

    fn raised_for(&self, process: u64, edits: Vec<Edit>) -> Result<Remedy, Refusal> {
        let edited = self.config.edited(&edits);
        let (raised, raise) = self.site.raised_for(&edited, process).ok_or(Refusal::Unreachable)?;
        Ok(Remedy { after: evaluate(&edited, self.manager, &raised)?, edits, raise: Some(raise) })
    }

    /// A process that follows its container's limit grows with that, and not with its key.
    fn take_size_that_only_a_limit_can_give(&self, edits: &mut Vec<Edit>) -> Option<u64> {
        let at = edits.iter().position(|edit| edit.key() == keys::of(self.manager).process.name)?;
        let Edit::Set { key, value, replaces, .. } = &edits[at] else { return None };
        let wanted = units::parse_size(value)?;
        let others = [&edits[..at], &edits[at + 1..]].concat();
        let config = self.config.edited(&others);
        self.site.sized(&config, self.manager)?;
        if wanted <= self.site.room(&config)? {
            return None;
        }
        // A line that Flink drops has to be mended all the same.
        if replaces.is_none() || replaces.as_ref() == self.config.by_name(key).map(|e| &e.origin) {
            *edits = others;
        }
        Some(wanted)
    }
}
