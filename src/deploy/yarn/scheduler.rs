//! How YARN's scheduler sizes a container, and what it refuses.

use serde::Serialize;

use super::{address_space::VirtualCheck, site_file::SiteFiles};
use crate::{
    base::units::{self, MIB},
    config::{Config, Entry},
    report::{Code, Diagnostic, Result, Severity},
};

/// Flink lays keys with this prefix over YARN's configuration.
const OVERRIDE_PREFIX: &str = "flink.";

const CLASS: &str = "yarn.resourcemanager.scheduler.class";
/// In each pair, the first key outranks the second.
const MINIMUM: [&str; 2] =
    ["yarn.resource-types.memory-mb.minimum-allocation", "yarn.scheduler.minimum-allocation-mb"];
const MAXIMUM: [&str; 2] =
    ["yarn.resource-types.memory-mb.maximum-allocation", "yarn.scheduler.maximum-allocation-mb"];
const MAXIMUM_VCORES: [&str; 2] =
    ["yarn.resource-types.vcores.maximum-allocation", "yarn.scheduler.maximum-allocation-vcores"];
const INCREMENT: [&str; 2] = [
    "yarn.resource-types.memory-mb.increment-allocation",
    "yarn.scheduler.increment-allocation-mb",
];
const VIRTUAL_CHECK: &str = "yarn.nodemanager.vmem-check-enabled";
const VIRTUAL_RATIO: &str = "yarn.nodemanager.vmem-pmem-ratio";
const CGROUPS_ENFORCE: &str = "yarn.nodemanager.resource.memory.enforced";
const CGROUPS_ELASTIC: &str = "yarn.nodemanager.elastic-memory-control.enabled";
const NODE_MEMORY: &str = "yarn.nodemanager.resource.memory-mb";
const NODE_VCORES: &str = "yarn.nodemanager.resource.cpu-vcores";
const ADMIN_ENV: &str = "yarn.nodemanager.admin-env";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum SchedulerKind {
    Capacity,
    Fair,
}

/// One of YARN's settings: MiB for memory, else a count.
#[derive(Clone, Debug, Serialize)]
pub struct Limit {
    pub key: &'static str,
    pub value: u64,
    /// None for Hadoop's default.
    pub set_by: Option<Entry>,
}

impl Limit {
    /// Points at its setting, or else says `lead`, its value and `unit`.
    pub fn cited_in(&self, finding: Diagnostic, lead: &str, unit: &str) -> Diagnostic {
        let Limit { key, value, set_by } = self;
        match set_by {
            Some(entry) => finding.at(entry),
            None => finding.note(format!("{lead} {value}{unit}, Hadoop's default for {key}")),
        }
    }

    /// For a request above it. This machine's file may not be the cluster's.
    pub(super) fn cited_as_exceeded(&self, finding: Diagnostic, unit: &str) -> Diagnostic {
        let note =
            format!("if the cluster allows more, say so with -D {OVERRIDE_PREFIX}{}=N", self.key);
        self.cited_in(finding, "the limit is", unit).note(note)
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Scheduler {
    pub kind: SchedulerKind,
    /// The `yarn-site.xml` that was read.
    pub site_file: Option<String>,
    pub minimum_mib: Limit,
    /// Containers are multiples of this.
    pub step_mib: Limit,
    pub maximum_mib: Limit,
    pub maximum_vcores: Limit,
    /// What one NodeManager offers, where the file says.
    pub node_mib: Option<Limit>,
    pub node_vcores: Option<Limit>,
    /// Whether the administrator has chosen a `MALLOC_ARENA_MAX` for every container.
    #[serde(skip)]
    pub caps_malloc_arenas: bool,
    /// None where it is off, or where no file tells.
    #[serde(skip)]
    pub virtual_check: Option<VirtualCheck>,
}

impl Scheduler {
    pub fn read(files: &SiteFiles, config: &Config) -> Result<Scheduler> {
        let overridden = |key: &str| config.by_name(&format!("{OVERRIDE_PREFIX}{key}")).cloned();
        let get = |key: &str| overridden(key).or_else(|| files.get(key));
        let limit = |keys: [&'static str; 2], default: u64| -> Result<Limit> {
            let of_flink = keys.map(|key| (key, overridden(key)));
            let mut places = of_flink.into_iter().chain(keys.map(|key| (key, files.get(key))));
            // Hadoop takes -1 for "not set".
            let is_set = |entry: &Entry| entry.text() != "-1";
            let found = places.find(|(_, entry)| entry.as_ref().is_some_and(is_set));
            let (key, set_by) = found.unwrap_or((keys[1], None));
            Ok(Limit { key, value: set_by.as_ref().map_or(Ok(default), amount)?, set_by })
        };
        let offered = |key| limit([key; 2], 0).ok().filter(|limit| limit.set_by.is_some());
        let is_fair = get(CLASS).is_some_and(|class| class.text().ends_with("FairScheduler"));
        // Flink's client refuses a minimum of 0, even where the Fair scheduler would take it.
        let minimum_mib = limit(MINIMUM, 1024)?;
        let step_mib = if is_fair { limit(INCREMENT, 1024)? } else { minimum_mib.clone() };
        let (check, ratio) = (get(VIRTUAL_CHECK), get(VIRTUAL_RATIO));
        let flag = |key| get(key)?.boolean().ok();
        let is_checked = flag(VIRTUAL_CHECK).unwrap_or(files.yarn_site.is_some());
        Ok(Scheduler {
            kind: if is_fair { SchedulerKind::Fair } else { SchedulerKind::Capacity },
            site_file: files.yarn_site.clone(),
            minimum_mib,
            step_mib,
            maximum_mib: limit(MAXIMUM, 8192)?,
            maximum_vcores: limit(MAXIMUM_VCORES, 4)?,
            node_mib: offered(NODE_MEMORY),
            node_vcores: offered(NODE_VCORES),
            virtual_check: is_checked.then(|| VirtualCheck {
                ratio: ratio.as_ref().and_then(|entry| entry.text().parse().ok()).unwrap_or(2.1),
                turned_on_by: check,
                ratio_set_by: ratio,
                is_left_to_cgroups: flag(CGROUPS_ENFORCE) != Some(false)
                    && flag(CGROUPS_ELASTIC) != Some(true),
                is_java_8: false,
            }),
            caps_malloc_arenas: get(ADMIN_ENV).is_some_and(|entry| {
                let text = entry.text();
                text.split_once("MALLOC_ARENA_MAX=").is_some_and(|(_, cap)| !cap.starts_with('$'))
            }),
        })
    }

    pub(in crate::deploy) fn without_limits(&self) -> Scheduler {
        let mut open = Scheduler { node_mib: None, node_vcores: None, ..self.clone() };
        open.maximum_mib.value = u64::MAX / MIB;
        open.maximum_vcores.value = u64::MAX;
        open
    }

    /// The limit that `asked` is above. A default that may not be the cluster's, or one node's
    /// size, is too weak to refuse on.
    pub(super) fn exceeded(
        asked: u64,
        maximum: &Limit,
        node: Option<&Limit>,
    ) -> Option<(Limit, Severity)> {
        if asked <= maximum.value {
            return Some((node.filter(|node| asked > node.value)?.clone(), Severity::Warning));
        }
        let is_read = maximum.set_by.is_some();
        Some((maximum.clone(), if is_read { Severity::Error } else { Severity::Warning }))
    }

    /// The size of the container that a request gets. Rounding stops at the maximum.
    pub fn grant_mib(&self, request_mib: u64) -> u64 {
        let rounded = request_mib.max(self.minimum_mib.value).next_multiple_of(self.step_mib.value);
        if request_mib > self.maximum_mib.value {
            rounded
        } else {
            rounded.min(self.maximum_mib.value)
        }
    }
}

fn amount(entry: &Entry) -> Result<u64> {
    let text = entry.text();
    // Only the newer increment key takes a unit, such as `512Mi`.
    let value = if entry.key.ends_with(INCREMENT[0]) && text.ends_with('i') {
        units::parse_size_leniently(&text).map(|bytes| bytes / MIB)
    } else {
        text.trim().parse().ok()
    };
    value.filter(|value| (1..=i32::MAX as u64).contains(value)).ok_or_else(|| {
        let key = &entry.key;
        let help = if key.starts_with(OVERRIDE_PREFIX) {
            "write it with no unit".into()
        } else {
            format!("correct it there, or override it with -D {OVERRIDE_PREFIX}{key}=N")
        };
        let message = format!("{key} must be a whole number above 0");
        Diagnostic::config(Code::YarnSite, message).at(entry).help(help)
    })
}
