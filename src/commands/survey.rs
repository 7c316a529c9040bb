//! What `explain` and `check` gather. Neither needs Flink or Java, and both use what is there.

use super::context::{Context, Setup};
use crate::{
    container::Container,
    diagnostic::{Diagnostic, Exit, Result, Severity},
    facts::{Java, Machine},
    host,
    plan::outline::Outline,
    role::{Manager, Mode},
    yarn::{ContainerJvm, Containers},
};

pub struct Survey<'a> {
    pub context: &'a Context,
    pub setup: Setup,
    /// None on YARN too, where the nodes have their own.
    pub java: Option<Java>,
    pub machine: Option<Machine>,
    /// Whether the configuration is that of a Flink on this machine, and not just a file.
    pub runs_here: bool,
}

/// One process, and whatever its mode adds to it.
pub struct Surveyed {
    pub outline: Outline,
    pub container: Option<Container>,
}

impl<'a> Survey<'a> {
    /// Faults that leave the rest readable become notes of the setup, whatever their severity.
    pub fn new(context: &'a Context) -> Result<Self> {
        let mut setup = context.setup()?;
        if setup.file.is_none() && setup.config.entries().is_empty() {
            return Err(Diagnostic::config("no-config", "found no Flink and no configuration")
                .help(
                    "name a file with --config or a Flink with --flink-home, or give -D options",
                ));
        }
        let dropped = setup.config.check_dropped_lines();
        setup.notes.extend(dropped.unwrap_or_else(Some));
        if context.mode() == Mode::Yarn {
            return Ok(Survey { context, setup, java: None, machine: None, runs_here: false });
        }
        let runs_here = setup.install.is_some() && context.options.config.is_none();
        let java = match host::java::find(&setup.config, &context.env, &mut setup.notes) {
            Ok(java) => Some(java),
            Err(error) => {
                // Only the configuration is judged, so a machine without any Java is no fault.
                let is_named = !error.places.is_empty();
                let is_fault = runs_here && error.exit == Exit::BadConfig;
                let severity = if is_fault { Severity::Error } else { Severity::Note };
                setup.notes.extend(is_named.then(|| error.severity(severity)));
                None
            }
        };
        Ok(Survey { context, setup, java, machine: host::machine::read(), runs_here })
    }

    pub fn process(&self, manager: Manager) -> Result<Surveyed> {
        if self.context.mode() == Mode::Yarn {
            let outline = ContainerJvm::new(&self.setup.config, manager)?.outline;
            return Ok(Surveyed { outline, container: None });
        }
        let mut config = self.setup.config.clone();
        let container = self.context.container(&mut config, Some(manager))?;
        let major = self.java.as_ref().and_then(|java| java.major);
        let role = (manager, self.context.mode());
        Ok(Surveyed { outline: Outline::new(config, &self.context.env, role, major)?, container })
    }

    /// None in the other modes, and for a file that sizes only one of the two processes.
    pub fn yarn_containers(&self) -> Result<Option<Containers>> {
        if self.context.mode() != Mode::Yarn {
            return Ok(None);
        }
        let scheduler = host::yarn::scheduler(&self.setup.config, &self.context.env)?;
        match Containers::predict(&self.setup.config, scheduler) {
            Err(error) if error.code == "no-size" => Ok(None),
            predicted => predicted.map(Some),
        }
    }
}

impl Surveyed {
    /// The machine as the JVM will see it.
    pub fn machine(&self, host: Option<Machine>) -> Option<Machine> {
        let (host, Some(Container { limits, .. })) = (host?, &self.container) else { return host };
        Some(Machine {
            memory: limits.memory.as_ref().map_or(host.memory, |limit| limit.bytes),
            cpus: limits.cpus.map_or(host.cpus, |cpus| cpus.ceil() as usize),
        })
    }
}

pub fn managers(named: Option<Manager>) -> Vec<Manager> {
    named.map_or(Manager::BOTH.into(), |manager| vec![manager])
}
