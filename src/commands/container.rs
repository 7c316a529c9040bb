//! What container mode and the entry point add to the other commands.

use std::path::{Path, PathBuf};

use nix::unistd::geteuid;

use super::Context;
use crate::{
    config::Config,
    container::{
        Container,
        runtime::{self, CONF, RuntimeFolder},
        settings, sizing,
    },
    diagnostic::{Diagnostic, Result},
    facts::{Environment, Facts, Install},
    host::{self, runtime_folder},
    role::{Manager, Mode, Role},
    units::human_size,
};

/// What a launch has to create, and to export.
#[derive(Default)]
pub struct Surroundings {
    pub runtime_folder: Option<RuntimeFolder>,
    pub variables: Environment,
}

impl Surroundings {
    /// Points the facts at the runtime folder.
    pub fn apply_to(&self, facts: &mut Facts) {
        facts.env.extend(&self.variables);
        let moved = |variable, folder: &mut PathBuf| {
            self.variables.path(variable).into_iter().for_each(|path| *folder = path);
        };
        moved("FLINK_CONF_DIR", &mut facts.conf_dir);
        moved("FLINK_PLUGINS_DIR", &mut facts.install.plugins);
    }
}

impl Context {
    pub fn reads_image_variables(&self) -> bool {
        self.mode() == Mode::Container || self.options.as_entrypoint
    }

    /// The warning for a `--memory-limit` that nothing reads.
    pub fn unused_limit(&self) -> Option<Diagnostic> {
        self.options.memory_limit.filter(|_| self.mode() != Mode::Container).map(|_| {
            Diagnostic::warning("unused-limit", "--memory-limit has no effect in this mode")
                .help("add --mode container to size Flink from the limit")
        })
    }

    /// In container mode, sizes `manager` in `config` or checks its size.
    pub fn container(
        &self,
        config: &mut Config,
        manager: Option<Manager>,
    ) -> Result<Option<Container>> {
        if self.mode() != Mode::Container {
            return Ok(None);
        }
        let limits = host::container::limits(self.options.memory_limit);
        let fit = manager.map(|manager| sizing::fit(config, manager, limits.memory.as_ref()));
        let allocator = host::container::allocator(&self.env, &limits);
        Ok(Some(Container { fit: fit.transpose()?.flatten(), limits, allocator }))
    }

    /// Completes `config` for a launch. `role` is none for a command that is passed through.
    pub fn surroundings(
        &self,
        role: Option<Role>,
        install: &Install,
        config: &mut Config,
        notes: &mut Vec<Diagnostic>,
    ) -> Result<Surroundings> {
        let (env, as_entrypoint) = (&self.env, self.options.as_entrypoint);
        if as_entrypoint {
            settings::expand_file(config, env)?;
            settings::add_network_defaults(config, || host::container::full_host_name(env));
        }
        let mut variables = Environment::default();
        if let Some(container) = self.container(config, role.and_then(Role::sized_as))? {
            variables = container.allocator.variables.into_iter().collect();
            notes.extend(container.fit.filter(|fit| fit.follows_limit).map(|fit| {
                let (process, source) = (human_size(fit.process), fit.limit.source);
                Diagnostic::info("sized", format!("a process size of {process} follows {source}"))
            }));
        }
        let merges =
            as_entrypoint || self.mode() == Mode::Container && settings::has_variables(env);
        if !merges {
            return Ok(Surroundings { runtime_folder: None, variables });
        }
        let mut contents = host::container::conf_contents(&self.conf_dir(&install.home))?;
        if as_entrypoint {
            settings::add_size_defaults(config);
            host::container::add_plugins(&mut contents, install, env)?;
            host::container::add_log_folder(&mut contents, &install.home, config, env);
        }
        let folder =
            RuntimeFolder::new(&self.runtime_base(), role, config, contents, as_entrypoint)?;
        variables.extend(&folder.variables());
        Ok(Surroundings { runtime_folder: Some(folder), variables })
    }

    fn runtime_base(&self) -> PathBuf {
        runtime::base(&self.env, geteuid().as_raw())
    }

    /// Lets a command that runs beside or below an entry point see the merged configuration.
    pub fn join_entrypoint(&mut self) {
        let named = self.named_conf_dir();
        let inherited = named.as_deref().and_then(Path::parent);
        let inherited = inherited.filter(|folder| folder.parent() == Some(&self.runtime_base()));
        let is_for_this_flink = |folder: &PathBuf| {
            let own =
                self.home().ok().and_then(|home| std::path::absolute(self.conf_dir(&home)).ok());
            own.is_some() && runtime_folder::source(folder) == own
        };
        let running = || runtime_folder::in_use(&self.env).into_iter().find(is_for_this_flink);
        let folder = match inherited {
            Some(folder) => Some(folder.to_owned()),
            None if self.reads_image_variables() => None,
            None => running(),
        };
        let Some(folder) = folder else { return };
        if self.reads_image_variables() || runtime_folder::is_outdated(&folder) {
            self.options.conf_dir = runtime_folder::source(&folder).or(named);
            self.options.as_entrypoint = true;
            return;
        }
        self.options.conf_dir = Some(folder.join(CONF));
        for (name, variable) in runtime::VARIABLES {
            if folder.join(name).is_dir() {
                self.env.set(variable, folder.join(name));
            }
        }
    }
}
