//! The containers that a submit will get, and whether YARN will grant them.

use serde::Serialize;

use super::{ContainerJvm, Limit, Scheduler};
use crate::{
    base::units::MIB,
    config::{Config, Entry},
    deploy::Process,
    flink::{Manager, keys},
    jvm::netty::Netty,
    memory::Memory,
    report::{Code, Diagnostic, Result, Severity},
};

/// The containers of one manager.
#[derive(Clone, Debug, Serialize)]
pub struct Grant {
    pub count: u64,
    pub requested_mib: u64,
    pub granted_mib: u64,
    /// Of each container, what Flink is granted and never uses.
    pub unused_mib: u64,
    pub vcores: u64,
    /// The limit on memory that the request is above, and how sure that is to refuse it.
    #[serde(skip)]
    pub exceeded: Option<(Limit, Severity)>,
    /// What a submit passes so that the JVM gets its options. Of two for one key, the later holds.
    #[serde(skip)]
    pub settings: Vec<(String, String)>,
    /// The user's options that only arrive whole through `settings`.
    #[serde(skip)]
    pub requoted: Vec<Entry>,
}

impl Grant {
    pub(in crate::deploy) fn new(
        jvm: &ContainerJvm,
        memory: &Memory,
        netty: &Netty,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Grant> {
        let ContainerJvm { config, scheduler, .. } = *jvm;
        let count = match memory.of_taskmanager() {
            Some(_) => parallelism(config)?.div_ceil(slots(config)?),
            None => 1,
        };
        let (vcores, set_by) = vcores(config, memory)?;
        let node_vcores = scheduler.node_vcores.as_ref();
        if let Some(exceeded) = Scheduler::exceeded(vcores, &scheduler.maximum_vcores, node_vcores)
        {
            let finding = too_many_vcores(config, memory.manager(), (vcores, set_by), exceeded);
            if finding.is_error() {
                return Err(finding);
            }
            warnings.push(finding);
        }
        let requested_mib = memory.process_bytes() / MIB;
        let granted_mib = scheduler.grant_mib(requested_mib);
        let node_mib = scheduler.node_mib.as_ref();
        let requoted = jvm.requoted(warnings)?;
        let mut settings =
            Vec::from_iter(requoted.iter().map(|(e, safe)| (e.key.clone(), safe.clone())));
        settings.extend(jvm.netty_setting(netty, warnings)?);
        settings.extend(jvm.malloc_settings());
        Ok(Grant {
            count,
            requested_mib,
            granted_mib,
            unused_mib: granted_mib - requested_mib,
            vcores,
            exceeded: Scheduler::exceeded(requested_mib, &scheduler.maximum_mib, node_mib),
            settings,
            requoted: requoted.into_iter().map(|(entry, _)| entry.clone()).collect(),
        })
    }

    pub(in crate::deploy) fn excess(
        &self,
        manager: Manager,
        total: Option<&Entry>,
    ) -> Option<Diagnostic> {
        let (limit, severity) = self.exceeded.as_ref()?;
        let (title, asked, most) = (manager.title(), self.requested_mib, limit.value);
        let message =
            format!("the {title} asks for {asked} MiB, and YARN grants at most {most} MiB");
        let finding = Diagnostic::config(Code::YarnMemoryLimit, message).severity(*severity);
        Some(limit.cited_as_exceeded(finding.at_all(total), " MiB"))
    }
}

/// The containers of a whole cluster.
#[derive(Clone, Debug, Serialize)]
pub struct Containers {
    pub scheduler: Scheduler,
    pub parallelism: u64,
    pub slots: u64,
    pub jobmanager: Grant,
    pub taskmanager: Grant,
    pub count: u64,
    pub granted_mib: u64,
    pub unused_mib: u64,
}

impl Containers {
    /// None unless `processes` holds both managers, evaluated for this scheduler.
    pub fn of(scheduler: &Scheduler, processes: &[Process]) -> Option<Containers> {
        let find = |manager| processes.iter().find(|process| process.manager() == manager);
        let (jobmanager, taskmanager) = (find(Manager::JobManager)?, find(Manager::TaskManager)?);
        let workload = taskmanager.workload;
        let (jobmanager, taskmanager) = (jobmanager.grant()?.clone(), taskmanager.grant()?.clone());
        let total = |each: fn(&Grant) -> u64| {
            each(&taskmanager).saturating_mul(taskmanager.count).saturating_add(each(&jobmanager))
        };
        Some(Containers {
            scheduler: scheduler.clone(),
            parallelism: workload.parallelism.unwrap_or(1).into(),
            slots: workload.slots.into(),
            count: total(|_| 1),
            granted_mib: total(|grant| grant.granted_mib),
            unused_mib: total(|grant| grant.unused_mib),
            jobmanager,
            taskmanager,
        })
    }
}

fn count(entry: &Entry) -> Result<u64> {
    entry.read("a whole number above 0", |text| {
        text.parse::<i32>().ok().filter(|count| *count > 0).map(|count| count as u64)
    })
}

/// -1 leaves it to the adaptive batch scheduler, which starts with one TaskManager or more.
fn parallelism(config: &Config) -> Result<u64> {
    config.get(keys::PARALLELISM).filter(|entry| entry.text() != "-1").map_or(Ok(1), count)
}

fn slots(config: &Config) -> Result<u64> {
    config.get(keys::TM_SLOTS).map_or(Ok(1), count)
}

/// With the setting that decides them.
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

fn too_many_vcores(
    config: &Config,
    manager: Manager,
    (asked, set_by): (u64, Option<&Entry>),
    (limit, severity): (Limit, Severity),
) -> Diagnostic {
    let (title, most) = (manager.title(), limit.value.to_string());
    let message = format!("the {title} asks for {asked} vcores, and YARN grants at most {most}");
    let finding = Diagnostic::config(Code::YarnVcoresLimit, message).severity(severity);
    let finding = limit.cited_as_exceeded(finding.at_all(set_by), "");
    match set_by {
        Some(slots) if slots.key == keys::TM_SLOTS.name => {
            let edit = config.setting_beside(slots, keys::YARN_VCORES.name, most);
            let finding = finding.note("by default Flink asks for one vcore a slot");
            finding.fix(vec![edit], "keeps the slots")
        }
        Some(entry) => finding.fix(vec![entry.set_to(most)], "fits"),
        None => finding,
    }
}
