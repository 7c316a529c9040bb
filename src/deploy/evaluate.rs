//! The one answer to "what happens if this configuration is deployed here?"

use super::{
    Site,
    container::Fit,
    yarn::{ContainerJvm, Grant},
};
use crate::{
    base::units::MIB,
    config::{Config, Entry},
    flink::Manager,
    jvm::{
        EffectiveOptions, conflicts,
        netty::{self, Netty},
        sources::Sources,
    },
    memory::{self, Memory, ModelRefusal},
    report::{Code, Diagnostic},
    workload::Workload,
};

const LEAST_HEAP_PER_SLOT: u64 = 32 * MIB;

/// A TaskManager or a JobManager as it would run.
#[derive(Clone, Debug)]
pub struct Process {
    pub memory: Memory,
    /// The settings that fix its size, the strongest first.
    pub totals: Vec<Entry>,
    pub sources: Sources,
    pub options: EffectiveOptions,
    pub netty: Netty,
    pub workload: Workload,
    pub ceiling: Option<Ceiling>,
    /// Those that need no search for a fix. `advice::warnings` has them all.
    pub warnings: Vec<Diagnostic>,
}

/// How a process sits under the limit on its size.
#[derive(Clone, Debug)]
pub enum Ceiling {
    Container(Box<Fit>),
    Yarn(Box<Grant>),
}

#[derive(Clone, Debug)]
pub enum Refusal {
    Memory(ModelRefusal),
    /// The process would start, if its ceiling were higher.
    AboveCeiling(Box<Process>),
    /// A fault in another setting, or in the JVM's options. Any fix has not been tried.
    Other(Diagnostic),
    /// Only from a search: the process would start, but not with the sizes that were asked for.
    Unreachable,
}

/// A launch, `explain`, `check`, `size`, `warm` and YARN all start from here.
pub fn evaluate(config: &Config, manager: Manager, site: &Site) -> Result<Process, Refusal> {
    let allowance = site.allowance(config)?;
    let sized = allowance.as_ref().and_then(|allowance| allowance.sized(config, manager));
    let config = sized.as_ref().unwrap_or(config);
    let memory = memory::derive(config, manager, site.mode()).map_err(Refusal::Memory)?;
    let workload = Workload::new(config, &memory);

    let on_yarn = site.scheduler().map(|scheduler| ContainerJvm::new(config, manager, scheduler));
    let (sources, env) = match &on_yarn {
        Some(jvm) => (Sources::without_script(Some(&memory), jvm.options_as_meant()), &jvm.env),
        None => (Sources::of_script(config, site.call(manager.role()), Some(&memory)), &site.env),
    };
    let options = sources.in_effect(env, site.java_major())?;
    let mut warnings = conflicts::check(&options, Some(&memory))?;
    let netty = netty::decide(config, memory.of_taskmanager().zip(Some(workload)), &options)?;
    warnings.extend(netty.warnings.iter().cloned());

    let ceiling = match (&on_yarn, allowance) {
        (Some(jvm), _) => {
            Some(Ceiling::Yarn(Grant::new(jvm, &memory, &netty, &mut warnings)?.into()))
        }
        (None, Some(allowance)) => {
            let fit = Fit::new(allowance, sized.is_some(), memory.process_bytes());
            Some(Ceiling::Container(fit.into()))
        }
        (None, None) => None,
    };
    let totals = memory::totals(config, manager).into_iter().cloned().collect();
    let process = Process { memory, totals, sources, options, netty, workload, ceiling, warnings };
    match process.above_ceiling() {
        Some(finding) if finding.is_error() => Err(Refusal::AboveCeiling(Box::new(process))),
        _ => Ok(process),
    }
}

impl Process {
    pub fn manager(&self) -> Manager {
        self.memory.manager()
    }

    /// With less, jobs run out of heap.
    pub fn least_heap(&self) -> u64 {
        LEAST_HEAP_PER_SLOT * self.memory.of_taskmanager().map_or(1, |own| own.slots().into())
    }

    /// What a starved heap is raised to.
    pub fn ample_heap(&self) -> u64 {
        (2 * self.least_heap()).max(256 * MIB)
    }

    pub fn fit(&self) -> Option<&Fit> {
        if let Some(Ceiling::Container(fit)) = &self.ceiling { Some(fit) } else { None }
    }

    pub fn grant(&self) -> Option<&Grant> {
        if let Some(Ceiling::Yarn(grant)) = &self.ceiling { Some(grant) } else { None }
    }

    /// Without a fix. It is a warning where the ceiling is only assumed.
    pub fn above_ceiling(&self) -> Option<Diagnostic> {
        match self.ceiling.as_ref()? {
            Ceiling::Container(fit) => fit.excess(self.manager(), &self.totals),
            Ceiling::Yarn(grant) => grant.excess(self.manager(), self.totals.first()),
        }
    }
}

impl From<Diagnostic> for Refusal {
    fn from(error: Diagnostic) -> Refusal {
        Refusal::Other(error)
    }
}

impl Refusal {
    /// What is wrong. `advice::assess` adds a fix that has been tried.
    pub fn diagnostic(&self) -> Diagnostic {
        match self {
            Refusal::Memory(refusal) => refusal.diagnostic(),
            Refusal::AboveCeiling(process) => {
                process.above_ceiling().expect("only a process above its ceiling is refused for it")
            }
            Refusal::Other(error) => error.clone(),
            Refusal::Unreachable => {
                Diagnostic::config(Code::NoRoom, "no total gives every region its size")
            }
        }
    }

    /// The process, where nothing but its ceiling is in the way.
    pub fn despite_ceiling(self) -> Result<Process, Refusal> {
        match self {
            Refusal::AboveCeiling(process) => Ok(*process),
            other => Err(other),
        }
    }
}
