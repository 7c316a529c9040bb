//! The containers that a submit will get, and whether YARN will grant them.

use serde::Serialize;

use super::keys;
use super::scheduler::{Limit, OVERRIDE_PREFIX, Scheduler};
use crate::{
    config::{Config, Entry},
    diagnostic::{Diagnostic, Origin, Result, Severity},
    memory::{self, Memory, Why},
    role::{Manager, Mode},
    units::{MIB, config_size},
};

/// The containers of one role.
#[derive(Clone, Debug, Serialize)]
pub struct Request {
    pub count: u64,
    pub requested_mib: u64,
    pub granted_mib: u64,
    /// Of each container, what Flink is granted and never uses.
    pub unused_mib: u64,
    pub vcores: u64,
    #[serde(skip)]
    pub memory: Memory,
    /// The setting that decides `vcores`.
    #[serde(skip)]
    vcores_from: Option<Entry>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Containers {
    pub scheduler: Scheduler,
    pub parallelism: u64,
    pub slots: u64,
    pub jobmanager: Request,
    pub taskmanager: Request,
    pub count: u64,
    pub granted_mib: u64,
    pub unused_mib: u64,
}

impl Containers {
    pub fn predict(config: &Config, scheduler: Scheduler) -> Result<Containers> {
        // -1 leaves it to the adaptive batch scheduler, which starts with one TaskManager or more.
        let parallelism = config.get(keys::PARALLELISM).filter(|entry| entry.text() != "-1");
        let parallelism = parallelism.map_or(Ok(1), count)?;
        let slots = config.get(keys::TM_SLOTS).map_or(Ok(1), count)?;
        let request = |manager, count| Request::new(config, &scheduler, manager, count);
        let jobmanager = request(Manager::JobManager, 1)?;
        let taskmanager = request(Manager::TaskManager, parallelism.div_ceil(slots))?;
        let total = |each: fn(&Request) -> u64| {
            each(&taskmanager).saturating_mul(taskmanager.count).saturating_add(each(&jobmanager))
        };
        Ok(Containers {
            count: total(|_| 1),
            granted_mib: total(|request| request.granted_mib),
            unused_mib: total(|request| request.unused_mib),
            scheduler,
            parallelism,
            slots,
            jobmanager,
            taskmanager,
        })
    }

    pub fn requests(&self) -> [&Request; 2] {
        [&self.jobmanager, &self.taskmanager]
    }

    /// `config` with Flink grown into the memory that YARN grants anyway.
    pub fn filled(&self, config: &Config) -> Config {
        let mut filled = config.clone();
        for request in self.requests().into_iter().filter(|request| request.unused_mib > 0) {
            for (key, size) in request.filling_sizes() {
                filled.push(Entry::new(key, size, Origin::Launcher("--fill")));
            }
        }
        filled
    }

    /// Requests that YARN will refuse (errors) or may refuse (warnings).
    pub fn refusals(&self, config: &Config) -> Vec<Diagnostic> {
        let scheduler = &self.scheduler;
        let mut found = Vec::new();
        for request in self.requests() {
            let memory = (request.requested_mib, &scheduler.maximum_mib, &scheduler.node_mib);
            if let Some((limit, severity)) = self.exceeded(memory) {
                found.push(request.too_large(config, limit).severity(severity));
            }
            let vcores = (request.vcores, &scheduler.maximum_vcores, &scheduler.node_vcores);
            if let Some((limit, severity)) = self.exceeded(vcores) {
                found.push(request.too_many_vcores(config, limit).severity(severity));
            }
        }
        found
    }

    /// A default that may not be the cluster's, or one node's size, is too weak to refuse on.
    fn exceeded<'a>(
        &self,
        (asked, maximum, node): (u64, &'a Limit, &'a Option<Limit>),
    ) -> Option<(&'a Limit, Severity)> {
        if asked <= maximum.value {
            return Some((node.as_ref().filter(|node| asked > node.value)?, Severity::Warning));
        }
        let is_known = maximum.set_by.is_some() || self.scheduler.defaults_hold;
        Some((maximum, if is_known { Severity::Error } else { Severity::Warning }))
    }

    /// What `check` has to say: the refusals, and memory lost to rounding.
    pub fn findings(&self, config: &Config) -> Vec<Diagnostic> {
        let maximum = self.scheduler.maximum_mib.value;
        let is_wasteful =
            |request: &&Request| request.unused_mib > 0 && request.granted_mib <= maximum;
        let waste = self.requests().into_iter().filter(is_wasteful).map(|request| {
            let severity = match self.scheduler.site_file {
                Some(_) => Severity::Warning,
                None => Severity::Note,
            };
            request.wasteful(config, &self.scheduler.step_mib).severity(severity)
        });
        self.refusals(config).into_iter().chain(waste).collect()
    }
}

impl Request {
    fn new(
        config: &Config,
        scheduler: &Scheduler,
        manager: Manager,
        count: u64,
    ) -> Result<Request> {
        let memory = memory::derive(config, manager, Mode::Yarn)?;
        let requested_mib = memory.envelope().process.bytes / MIB;
        let granted_mib = scheduler.grant_mib(requested_mib);
        let (vcores, vcores_from) = vcores(config, &memory)?;
        let unused_mib = granted_mib - requested_mib;
        let vcores_from = vcores_from.cloned();
        Ok(Request { count, requested_mib, granted_mib, unused_mib, vcores, memory, vcores_from })
    }

    pub fn manager(&self) -> Manager {
        self.memory.manager()
    }

    /// A larger total alone would go to the JVM overhead, or be refused, where the sizes inside it
    /// are set. Those then grow with it, and a set heap takes all of the gain.
    fn filling_sizes(&self) -> Vec<(&str, String)> {
        let keys = keys::of(self.manager());
        let envelope = self.memory.envelope();
        let gain = self.granted_mib * MIB - envelope.process.bytes;
        let heap = self.memory.user_heap();
        let mut sizes = vec![(keys.process.name, self.granted_mib * MIB)];
        if matches!(envelope.flink.why, Why::Set(_)) || matches!(heap.why, Why::Set(_)) {
            sizes.push((keys.flink.name, envelope.flink.bytes + gain));
        }
        if let Why::Set(entry) = &heap.why {
            sizes.push((&entry.key, heap.bytes + gain));
            if let Memory::TaskManager(memory) = &self.memory
                && !matches!(memory.managed.why, Why::Set(_))
            {
                sizes.push((keys::TM_MANAGED.name, memory.managed.bytes));
            }
        }
        sizes.into_iter().map(|(key, bytes)| (key, config_size(bytes))).collect()
    }

    /// Points at the setting that the total follows from.
    fn at_size(&self, diagnostic: Diagnostic) -> Diagnostic {
        let envelope = self.memory.envelope();
        let regions = [&envelope.process, &envelope.flink, self.memory.user_heap()];
        let set = regions.into_iter().find_map(|region| match &region.why {
            Why::Set(entry) => Some(entry.place()),
            _ => None,
        });
        set.into_iter().fold(diagnostic, Diagnostic::at)
    }

    fn wasteful(&self, config: &Config, step: &Limit) -> Diagnostic {
        let Request { requested_mib, granted_mib, unused_mib, .. } = self;
        let title = self.manager().title();
        let message = format!(
            "YARN rounds the {title}'s {requested_mib} MiB up to {granted_mib} MiB, \
             and {unused_mib} MiB go unused"
        );
        let warning = self.at_size(Diagnostic::warning("yarn-rounding", message));
        cite(warning, step, "containers come in steps of", " MiB").fix(
            self.filling_sizes().into_iter().map(|(key, size)| config.setting(key, size)).collect(),
            "uses the whole container, as `yarn submit --fill` does",
        )
    }

    fn too_large(&self, config: &Config, limit: &Limit) -> Diagnostic {
        let (title, asked, most) = (self.manager().title(), self.requested_mib, limit.value);
        let message =
            format!("the {title} asks for {asked} MiB, and YARN grants at most {most} MiB");
        let error = self.at_size(Diagnostic::config("yarn-memory-limit", message));
        let error = overridable(cite(error, limit, "the limit is", " MiB"), limit);
        let process = keys::of(self.manager()).process.name;
        let edits = vec![config.setting(process, config_size(most * MIB))];
        match memory::derive_without_fix(&config.edited(&edits), self.manager(), Mode::Yarn) {
            Ok(_) => error.fix(edits, "fits"),
            Err(_) => {
                error.help(format!("lower the sizes that are set until they fit in {most} MiB"))
            }
        }
    }

    fn too_many_vcores(&self, config: &Config, limit: &Limit) -> Diagnostic {
        let (title, asked, most) = (self.manager().title(), self.vcores, limit.value);
        let message =
            format!("the {title} asks for {asked} vcores, and YARN grants at most {most}");
        let error = Diagnostic::config("yarn-vcores-limit", message);
        let error = self.vcores_from.iter().map(Entry::place).fold(error, Diagnostic::at);
        let error = overridable(cite(error, limit, "the limit is", ""), limit);
        match &self.vcores_from {
            Some(entry) if entry.key != keys::TM_SLOTS.name => {
                error.fix(vec![entry.set_to(most.to_string())], "fits")
            }
            _ => error.note("by default Flink asks for one vcore a slot").fix(
                vec![config.setting(keys::YARN_VCORES.name, most.to_string())],
                "keeps the slots",
            ),
        }
    }
}

pub(super) fn cite(diagnostic: Diagnostic, limit: &Limit, lead: &str, unit: &str) -> Diagnostic {
    match &limit.set_by {
        Some(entry) => diagnostic.at(entry.place()),
        None => diagnostic
            .note(format!("{lead} {}{unit}, Hadoop's default for {}", limit.value, limit.key)),
    }
}

fn overridable(diagnostic: Diagnostic, limit: &Limit) -> Diagnostic {
    diagnostic.note(format!(
        "if the cluster allows more, say so with -D {OVERRIDE_PREFIX}{}=N",
        limit.key
    ))
}

fn count(entry: &Entry) -> Result<u64> {
    entry.read("a whole number above 0", |text| {
        text.parse::<i32>().ok().filter(|count| *count > 0).map(|count| count as u64)
    })
}

fn vcores<'a>(config: &'a Config, memory: &Memory) -> Result<(u64, Option<&'a Entry>)> {
    let Memory::TaskManager(memory) = memory else {
        let entry = config.get(keys::YARN_MASTER_VCORES);
        return Ok((entry.map_or(Ok(1), count)?, entry));
    };
    // -1, the default of the YARN key, stands for the number of slots.
    let yarn_vcores = config.get(keys::YARN_VCORES).filter(|entry| entry.text() != "-1");
    match (config.get(keys::TM_CORES), yarn_vcores) {
        (None, Some(entry)) => Ok((count(entry)?, Some(entry))),
        (cores, _) => {
            Ok((memory.resources.cores.ceil() as u64, cores.or(config.get(keys::TM_SLOTS))))
        }
    }
}
