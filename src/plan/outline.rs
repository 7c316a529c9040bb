//! A TaskManager or JobManager as far as it can be planned with neither Flink nor Java at hand.

use serde::Serialize;

use super::{
    conflicts,
    netty::{self, Jvm, Netty},
    options::{self, JvmOption, JvmOptions},
};
use crate::{
    config::Config,
    diagnostic::{Diagnostic, Origin, Result},
    facts::{Environment, Machine},
    memory::{self, Memory},
    role::{Manager, Mode, Style},
    units::MIB,
};

/// HotSpot takes the serial collector on a machine with less memory than this, or with one CPU.
const SERVER_MEMORY: u64 = 1792 * MIB;

#[derive(Clone, Debug)]
pub struct Outline {
    pub config: Config,
    pub mode: Mode,
    pub memory: Memory,
    pub options: Vec<JvmOption>,
    pub netty: Netty,
    /// What a launch would warn of.
    pub warnings: Vec<Diagnostic>,
    java_major: Option<u32>,
    env: Environment,
}

#[derive(Clone, Debug, Serialize)]
pub struct Collector {
    pub name: String,
    pub chosen_by: Chooser,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Chooser {
    Option(Origin),
    /// Up to 1.17, Flink gives G1 to a TaskManager that has no options.
    Flink,
    Jvm,
}

impl Outline {
    pub fn new(
        config: Config,
        env: &Environment,
        (manager, mode): (Manager, Mode),
        java_major: Option<u32>,
    ) -> Result<Outline> {
        let memory = memory::derive(&config, manager, mode)?;
        let env = env.clone();
        let role = (manager.role(), Style::Daemon);
        let mut options =
            JvmOptions::new(&config, &env, role, java_major, Some(&memory)).preview(&env)?;
        options
            .retain(|o| mode != Mode::Yarn || o.origin.is_some() || added_collector(o).is_none());
        let mut warnings = conflicts::check(&options, Some(&memory))?;
        let jvm = Jvm { major: java_major, options: &options, env: &env };
        let netty = netty::decide(&config, manager, Some(&memory), mode, jvm)?;
        warnings.extend(netty.warnings.iter().cloned());
        Ok(Outline { config, mode, memory, options, netty, warnings, java_major, env })
    }

    pub fn jvm(&self) -> Jvm<'_> {
        Jvm { major: self.java_major, options: &self.options, env: &self.env }
    }

    /// None where it is left to a JVM whose version or machine is not known.
    pub fn collector(&self, machine: Option<&Machine>) -> Option<Collector> {
        let mut chosen = self
            .options
            .iter()
            .find_map(added_collector)
            .map(|name| (name.to_owned(), Chooser::Flink));
        for (word, origin) in self.jvm().words() {
            chosen.take_if(|(name, _)| word == format!("-XX:-Use{name}GC"));
            let is_removed = |name: &&str| *name == "ConcMarkSweep" && self.java_major >= Some(14);
            if let Some(name) = options::collector(&word).filter(|name| !is_removed(name)) {
                chosen = Some((name.into(), Chooser::Option(origin)));
            }
        }
        let by_jvm = || {
            let (major, machine) = (self.java_major?, machine?);
            let name = match major {
                _ if machine.cpus < 2 || machine.memory < SERVER_MEMORY => "Serial",
                ..=8 => "Parallel",
                _ => "G1",
            };
            Some((name.into(), Chooser::Jvm))
        };
        chosen.or_else(by_jvm).map(|(name, chosen_by)| Collector { name, chosen_by })
    }
}

fn added_collector(option: &JvmOption) -> Option<&str> {
    options::collector(option.text.to_str()?).filter(|_| option.origin.is_none())
}
