//! How a process's total memory stands to its container's limit.

use std::fmt;

use serde::Serialize;

use super::cgroup::MemoryLimit;
use crate::{
    base::units::{self, MIB, config_size, human_size},
    config::{Config, Entry},
    flink::{Manager, keys},
    memory,
    report::{Code, Diagnostic, Origin, Raise, Result},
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
    pub fn of(config: &Config) -> Result<Policy> {
        let Some(entry) = config.get(keys::CONTAINER_MEMORY) else { return Ok(Policy::Check) };
        entry.read("check, fit or ignore", |text| match text.to_ascii_lowercase().as_str() {
            "check" => Some(Policy::Check),
            "fit" => Some(Policy::Fit),
            "ignore" => Some(Policy::Ignore),
            _ => None,
        })
    }
}

/// The part of a container's limit that one process may take.
#[derive(Clone, Debug, Serialize)]
pub struct Allowance {
    pub limit: MemoryLimit,
    pub policy: Policy,
    pub headroom: u64,
    #[serde(skip)]
    headroom_setting: Option<Entry>,
}

impl Allowance {
    /// A bad setting is refused without a limit too.
    pub fn read(config: &Config, limit: Option<&MemoryLimit>) -> Result<Option<Allowance>> {
        let policy = Policy::of(config)?;
        let headroom_setting = config.get(keys::CONTAINER_HEADROOM).cloned();
        let headroom = headroom(headroom_setting.as_ref(), limit.map_or(0, |limit| limit.bytes))?;
        Ok(limit.cloned().map(|limit| Allowance { limit, policy, headroom, headroom_setting }))
    }

    pub fn room(&self) -> u64 {
        self.limit.bytes.saturating_sub(self.headroom)
    }

    /// The size of a process that follows the limit.
    pub fn process_size(&self) -> u64 {
        self.room() / MIB * MIB
    }

    /// `config` with that size in place of its totals. None where its own total stands.
    pub(super) fn sized(&self, config: &Config, manager: Manager) -> Option<Config> {
        let totals = memory::totals(config, manager);
        if self.policy != Policy::Fit && !totals.is_empty() {
            return None;
        }
        let mut sized = config.only(|entry| totals.iter().all(|total| total.key != entry.key));
        sized.behind_bom = config.behind_bom.clone();
        let size = config_size(self.process_size());
        sized.push(Entry::new(keys::of(manager).process.name, size, FROM_LIMIT));
        Some(sized)
    }

    pub(super) fn raise_for(&self, process: u64) -> Raise {
        // A headroom in percent grows with the limit.
        let mut limit = process;
        for _ in 0..1000 {
            let headroom = headroom(self.headroom_setting.as_ref(), limit).unwrap_or(0);
            let needed =
                process.saturating_add(headroom).min(units::MAX_BYTES).next_multiple_of(MIB);
            if needed == limit {
                break;
            }
            limit = needed;
        }
        Raise { ceiling: "the container's memory limit", to_bytes: limit }
    }

    /// Says where the limit comes from.
    pub fn cited_in(&self, finding: Diagnostic) -> Diagnostic {
        let MemoryLimit { source, bytes } = &self.limit;
        let mut note = format!("{source} sets a limit of {}", human_size(*bytes));
        if self.headroom_setting.is_some() {
            note += &format!(", of which {} are headroom", human_size(self.headroom));
        }
        finding.at_all(&self.headroom_setting).note(note)
    }
}

fn headroom(setting: Option<&Entry>, limit: u64) -> Result<u64> {
    let Some(entry) = setting else { return Ok(0) };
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

/// Flink and its operator give a pod the process size rounded down to MiB as its limit.
fn exceeds(process: u64, room: u64) -> bool {
    process / MIB * MIB > room
}

/// For several processes under one limit.
pub fn excess_together(allowance: &Allowance, total: u64) -> Option<Diagnostic> {
    if allowance.policy == Policy::Ignore || !exceeds(total, allowance.room()) {
        return None;
    }
    let (needed, room) = (human_size(total), human_size(allowance.room()));
    let message = format!("this container's processes need {needed}, but it has room for {room}");
    let [taskmanager, jobmanager] = Manager::BOTH.map(|manager| keys::of(manager).process.name);
    let help = format!(
        "set {jobmanager} and {taskmanager} so that they fit, or give each process a container"
    );
    Some(allowance.cited_in(Diagnostic::config(Code::AboveLimit, message)).help(help))
}

/// How a process sits in its container.
#[derive(Clone, Debug, Serialize)]
pub struct Fit {
    #[serde(flatten)]
    pub allowance: Allowance,
    /// Whether the limit gave the process its size.
    pub follows_limit: bool,
    pub process: u64,
    /// What neither the process nor the headroom takes.
    pub unused: u64,
}

impl Fit {
    pub(super) fn new(allowance: Allowance, follows_limit: bool, process: u64) -> Fit {
        Fit { unused: allowance.room().saturating_sub(process), allowance, follows_limit, process }
    }

    pub fn may_be_killed(&self) -> bool {
        exceeds(self.process, self.allowance.limit.bytes)
    }

    pub(super) fn excess(&self, manager: Manager, totals: &[Entry]) -> Option<Diagnostic> {
        let room = self.allowance.room();
        if self.allowance.policy != Policy::Check || !exceeds(self.process, room) {
            return None;
        }
        let message = format!(
            "the {} is configured for {}, but its container has room for {}",
            manager.title(),
            human_size(self.process),
            human_size(room)
        );
        let error = Diagnostic::config(Code::AboveLimit, message).at_all(totals);
        Some(
            self.allowance
                .cited_in(error)
                .note("the kernel kills a process that grows past the limit"),
        )
    }
}

impl fmt::Display for Fit {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Allowance { limit, headroom, .. } = &self.allowance;
        write!(out, "takes {} of a {} limit", human_size(self.process), human_size(limit.bytes))?;
        if *headroom > 0 {
            write!(out, ", beside {} of headroom", human_size(*headroom))?;
        }
        if self.may_be_killed() {
            out.write_str(", and may be killed")?;
        } else if self.unused >= MIB {
            write!(out, ", and leaves {} unused", human_size(self.unused))?;
        }
        Ok(())
    }
}
