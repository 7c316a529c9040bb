//! Where a process is to run.

use super::{
    cgroup::{Limits, MemoryLimit},
    container::Allowance,
    yarn::Scheduler,
};
use crate::{
    base::{Environment, units::MIB},
    config::Config,
    flink::{Manager, Mode, Role, Style},
    jvm::{Java, Machine, sources::Call},
    report::{Raise, Result},
};

#[derive(Clone, Debug)]
pub struct Site {
    pub deployment: Deployment,
    pub style: Style,
    /// Empty on YARN, where no variable of this machine reaches a container.
    pub env: Environment,
    /// None where it is not known, as on YARN.
    pub java: Option<Java>,
    pub machine: Option<Machine>,
}

#[derive(Clone, Debug)]
pub enum Deployment {
    Standalone,
    Container(Limits),
    Yarn(Box<Scheduler>),
}

impl Site {
    /// One of which nothing else is known.
    pub fn new(deployment: Deployment) -> Site {
        let (style, env) = (Style::Foreground, Environment::default());
        Site { deployment, style, env, java: None, machine: None }
    }

    pub fn mode(&self) -> Mode {
        match self.deployment {
            Deployment::Standalone => Mode::Standalone,
            Deployment::Container(_) => Mode::Container,
            Deployment::Yarn(_) => Mode::Yarn,
        }
    }

    pub fn scheduler(&self) -> Option<&Scheduler> {
        if let Deployment::Yarn(scheduler) = &self.deployment { Some(scheduler) } else { None }
    }

    pub fn limits(&self) -> Option<&Limits> {
        if let Deployment::Container(limits) = &self.deployment { Some(limits) } else { None }
    }

    pub fn java_major(&self) -> Option<u32> {
        self.java.as_ref()?.major
    }

    pub fn call(&self, role: Role) -> Call<'_> {
        Call { role, style: self.style, env: &self.env, java_major: self.java_major() }
    }

    /// The machine as a JVM sees it, which heeds a container's limits.
    pub fn machine_of_jvm(&self) -> Option<Machine> {
        let (host, limits) = (self.machine?, self.limits().cloned().unwrap_or_default());
        Some(Machine {
            memory: limits.memory.map_or(host.memory, |limit| limit.bytes),
            cpus: limits.cpus.map_or(host.cpus, |cpus| cpus.ceil() as usize),
        })
    }

    /// None unless this is a container with a memory limit.
    pub fn allowance(&self, config: &Config) -> Result<Option<Allowance>> {
        self.limits().map_or(Ok(None), |limits| Allowance::read(config, limits.memory.as_ref()))
    }

    /// `config` with the size that a container's limit gives the process, if it gives one.
    pub fn sized(&self, config: &Config, manager: Manager) -> Option<Config> {
        self.allowance(config).ok()??.sized(config, manager)
    }

    /// The largest process that the ceiling holds, in whole MiB.
    pub fn room(&self, config: &Config) -> Option<u64> {
        match self.scheduler() {
            Some(scheduler) => Some(scheduler.maximum_mib.value * MIB),
            None => Some(self.allowance(config).ok()??.process_size()),
        }
    }

    /// The same site, with its ceiling raised until it holds a process of this size.
    pub fn raised_for(&self, config: &Config, process: u64) -> Option<(Site, Raise)> {
        let mut site = self.clone();
        let raise = match &mut site.deployment {
            Deployment::Standalone => return None,
            Deployment::Container(Limits { memory, .. }) => {
                let allowance = self.allowance(config).ok()??;
                let raise = allowance.raise_for(process);
                *memory = Some(MemoryLimit { bytes: raise.to_bytes, ..allowance.limit });
                raise
            }
            Deployment::Yarn(scheduler) => {
                scheduler.maximum_mib.value = process / MIB;
                Raise { ceiling: scheduler.maximum_mib.key, to_bytes: process / MIB * MIB }
            }
        };
        Some((site, raise))
    }

    pub fn without_ceiling(&self) -> Site {
        let deployment = match &self.deployment {
            Deployment::Standalone => Deployment::Standalone,
            Deployment::Container(_) => Deployment::Container(Limits::default()),
            Deployment::Yarn(scheduler) => Deployment::Yarn(Box::new(scheduler.without_limits())),
        };
        Site { deployment, ..self.clone() }
    }
}
