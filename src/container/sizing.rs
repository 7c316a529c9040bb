//! Fits a process's total memory to the container's limit.

use std::fmt;

use serde::Serialize;

use super::MemoryLimit;
use crate::{
    config::{Config, Entry, keys},
    diagnostic::{Diagnostic, Edit, Fix, Origin, Result},
    memory::{self, Memory},
    release::Feature,
    role::{Manager, Mode},
    units::{self, MIB, config_size, human_size},
};

pub const FROM_LIMIT: Origin = Origin::Launcher("the container's memory limit");

/// The values of `launcher.container.memory`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Policy {
    /// A configured total stands if it is within the limit.
    Check,
    /// The limit replaces a configured total.
    Fit,
    /// A configured total stands.
    Ignore,
}

impl Policy {
    fn of(config: &Config) -> Result<Policy> {
        let Some(entry) = config.get(keys::CONTAINER_MEMORY) else { return Ok(Policy::Check) };
        entry.read("check, fit or ignore", |text| match text.to_ascii_lowercase().as_str() {
            "check" => Some(Policy::Check),
            "fit" => Some(Policy::Fit),
            "ignore" => Some(Policy::Ignore),
            _ => None,
        })
    }
}

/// How a process sits in its container.
#[derive(Clone, Debug, Serialize)]
pub struct Fit {
    pub limit: MemoryLimit,
    pub policy: Policy,
    pub headroom: u64,
    /// Whether the limit gave the process its size.
    pub follows_limit: bool,
    pub process: u64,
    /// What neither the process nor the headroom takes.
    pub unused: u64,
}

impl fmt::Display for Fit {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let [process, limit, headroom, unused] =
            [self.process, self.limit.bytes, self.headroom, self.unused].map(human_size);
        write!(out, "takes {process} of a {limit} limit")?;
        if self.headroom > 0 {
            write!(out, ", beside {headroom} of headroom")?;
        }
        match self.unused {
            _ if self.process > self.limit.bytes => out.write_str(", and may be killed"),
            0..MIB => Ok(()),
            _ => write!(out, ", and leaves {unused} unused"),
        }
    }
}

/// Sets the process size from the limit where `config` asks for that, and checks it otherwise.
pub fn fit(
    config: &mut Config,
    manager: Manager,
    limit: Option<&MemoryLimit>,
) -> Result<Option<Fit>> {
    let policy = Policy::of(config)?;
    let headroom = headroom(config, limit.map_or(0, |limit| limit.bytes))?;
    let Some(limit) = limit else { return Ok(None) };
    let room = Room { manager, limit, headroom };
    let follows_limit = policy == Policy::Fit || !has_total(config, manager);
    let process = if follows_limit {
        *config = room.followed_by(config);
        let derived = memory::derive(config, manager, Mode::Container);
        derived.map_err(|error| room.too_small(config, error))?.envelope().process.bytes
    } else {
        let memory = memory::derive(config, manager, Mode::Container).map_err(|error| {
            if policy == Policy::Check { room.with_fix_inside(config, error) } else { error }
        })?;
        if policy == Policy::Check && memory.envelope().process.bytes > room.bytes() {
            return Err(room.exceeded(config, &memory));
        }
        memory.envelope().process.bytes
    };
    let unused = room.bytes().saturating_sub(process);
    Ok(Some(Fit { limit: limit.clone(), policy, headroom, follows_limit, process, unused }))
}

pub fn has_total(config: &Config, manager: Manager) -> bool {
    !totals(config, manager).is_empty()
}

/// The settings each of which fixes the size of the whole process.
fn totals(config: &Config, manager: Manager) -> Vec<&Entry> {
    let own = keys::of(manager);
    let mut names = vec![own.process, own.flink];
    match manager {
        Manager::JobManager => names.push(keys::JM_HEAP),
        Manager::TaskManager => {
            names.extend(config.get(keys::TM_MANAGED).map(|_| keys::TM_TASK_HEAP))
        }
    }
    if config.release.has(Feature::OldMemoryKeys) {
        names.extend([own.old_heap, own.old_heap_mb]);
    }
    names.into_iter().filter_map(|key| config.get(key)).collect()
}

pub fn headroom(config: &Config, limit: u64) -> Result<u64> {
    let Some(entry) = config.get(keys::CONTAINER_HEADROOM) else { return Ok(0) };
    entry.read("a size with a unit, such as 256m, or a share of the limit, such as 10%", |text| {
        match text.strip_suffix('%') {
            Some(percent) => {
                let percent = percent.parse::<f64>().ok().filter(|p| (0.0..100.0).contains(p))?;
                units::scale(limit, percent / 100.0)
            }
            None if units::parse_size(text) == Some(0) => Some(0),
            None => units::parse_size_leniently(text).filter(|bytes| *bytes >= MIB),
        }
    })
}

/// The part of a limit that one process may take.
struct Room<'a> {
    manager: Manager,
    limit: &'a MemoryLimit,
    headroom: u64,
}

impl Room<'_> {
    fn bytes(&self) -> u64 {
        self.limit.bytes.saturating_sub(self.headroom)
    }

    fn process_size(&self) -> String {
        config_size(self.bytes() / MIB * MIB)
    }

    fn followed_by(&self, config: &Config) -> Config {
        let totals = totals(config, self.manager);
        let mut sized = config.only(|key| totals.iter().all(|total| total.key != key));
        sized.push(Entry::new(
            keys::of(self.manager).process.name,
            self.process_size(),
            FROM_LIMIT,
        ));
        sized
    }

    fn describe(&self, config: &Config, error: Diagnostic) -> Diagnostic {
        let limit =
            format!("{} sets a limit of {}", self.limit.source, human_size(self.limit.bytes));
        match config.get(keys::CONTAINER_HEADROOM) {
            Some(entry) => {
                let headroom = human_size(self.headroom);
                error.at(entry.place()).note(format!("{limit}, of which {headroom} are headroom"))
            }
            None => error.note(limit),
        }
    }

    fn raise_to(&self, config: &Config, process: u64) -> String {
        // A headroom in percent grows with the limit.
        let mut limit = process;
        for _ in 0..1000 {
            limit = process.saturating_add(headroom(config, limit).unwrap_or(0));
        }
        format!("raise the container's memory limit to {} MiB", limit.div_ceil(MIB))
    }

    /// Keeps the process size where the fix would drop it for a total that the limit forbids.
    fn with_fix_inside(&self, config: &Config, mut error: Diagnostic) -> Diagnostic {
        let process = config.get(keys::of(self.manager).process);
        let (Some(fix), Some(process)) = (&error.fix, process) else { return error };
        let fixed = config.edited(&fix.edits);
        let outgrows = memory::derive_without_fix(&fixed, self.manager, Mode::Container)
            .is_ok_and(|memory| memory.envelope().process.bytes > self.bytes());
        if outgrows && fixed.by_name(&process.key).is_none() {
            let mut held = config.clone();
            held.push(Entry { origin: FROM_LIMIT, ..process.clone() });
            let other = memory::derive(&held, self.manager, Mode::Container).err();
            let keeps_process = |fix: &Fix| fix.edits.iter().all(|edit| edit.key() != process.key);
            error.fix = other.and_then(|other| other.fix).filter(keeps_process).or(error.fix);
            return self.describe(config, error);
        }
        error
    }

    /// A larger process size is no fix here, but the same size as a limit is.
    fn too_small(&self, config: &Config, mut error: Diagnostic) -> Diagnostic {
        let process_key = keys::of(self.manager).process.name;
        if error.places.iter().any(|place| place.origin == FROM_LIMIT) {
            error = self.describe(config, error);
        }
        let Some(fix) = &mut error.fix else { return error };
        let Some(index) = fix.edits.iter().position(|edit| edit.key() == process_key) else {
            return error;
        };
        let wanted = match fix.edits.remove(index) {
            Edit::Set { value, .. } => units::parse_size(&value),
            Edit::Remove { .. } => None,
        };
        error.fix.take_if(|fix| fix.edits.is_empty());
        match wanted {
            Some(bytes) => error.help(self.raise_to(config, bytes)),
            None => error.help("raise the container's memory limit"),
        }
    }

    fn exceeded(&self, config: &Config, memory: &Memory) -> Diagnostic {
        let process = memory.envelope().process.bytes;
        let message = format!(
            "the {} is configured for {}, but its container has room for {}",
            self.manager.title(),
            human_size(process),
            human_size(self.bytes())
        );
        let totals = totals(config, self.manager);
        let error = Diagnostic::config("above-limit", message);
        let error = totals.iter().fold(error, |error, total| error.at(total.place()));
        let error = self
            .describe(config, error)
            .note("the kernel kills a process that grows past the limit");
        let raise = self.raise_to(config, process);
        match memory::derive_without_fix(&self.followed_by(config), self.manager, Mode::Container) {
            Ok(fitted) => {
                let heap = fitted.user_heap();
                let effect = format!(
                    "follows the limit and leaves a {} {}",
                    human_size(heap.bytes),
                    heap.name
                );
                let fit = config.setting(keys::CONTAINER_MEMORY.name, "fit");
                error.help(raise + ", or set:").fix(vec![fit], effect)
            }
            Err(_) => error.help(raise),
        }
    }
}
