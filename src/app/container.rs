//! What container mode and the entry point add to the other commands.

use std::path::{Path, PathBuf};

use nix::unistd::geteuid;

use super::Context;
use crate::{
    base::Environment,
    config::{Config, variables},
    flink::{Install, Mode, Role},
    launch::{
        self, entrypoint,
        runtime_folder::{CONF, RuntimeFolder, VARIABLES},
    },
    report::Result,
    sys::host::{self, runtime_folder},
};

impl Context {
    pub fn reads_image_variables(&self) -> bool {
        self.mode() == Mode::Container || self.as_entrypoint
    }

    /// None where Flink can read its own file. `role` is none for a command that is passed through.
    pub fn runtime_folder(
        &self,
        role: Option<Role>,
        install: &Install,
        config: &Config,
    ) -> Result<Option<RuntimeFolder>> {
        let (env, as_entrypoint) = (&self.env, self.as_entrypoint);
        let merges =
            as_entrypoint || self.mode() == Mode::Container && variables::has_image_settings(env);
        if !merges {
            return Ok(None);
        }
        let mut contents = host::container::conf_contents(&self.conf_dir(&install.home))?;
        let mut config = config.clone();
        if as_entrypoint {
            // For the commands that join this one, and start the other manager.
            entrypoint::add_size_defaults(&mut config);
            host::container::add_plugins(&mut contents, install, env)?;
            host::container::add_log_folder(&mut contents, &install.home, &config, env);
        }
        RuntimeFolder::new(&self.runtime_base(), role, &config, contents, as_entrypoint).map(Some)
    }

    /// Those that choose the native allocator, and lead Flink to the runtime folder.
    pub fn container_variables(&self, folder: Option<&RuntimeFolder>) -> Environment {
        let malloc = self.limits.as_ref().map(|limits| host::container::malloc(&self.env, limits));
        let mut variables: Environment =
            malloc.into_iter().flat_map(|malloc| malloc.variables).collect();
        variables.extend(&folder.map(RuntimeFolder::variables).unwrap_or_default());
        variables
    }

    fn runtime_base(&self) -> PathBuf {
        launch::runtime_folder::base(&self.env, geteuid().as_raw())
    }

    /// Lets a command that runs beside or below an entry point see the merged configuration.
    pub(super) fn joined_to_entrypoint(mut self) -> Context {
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
        let Some(folder) = folder else { return self };
        if self.reads_image_variables() || runtime_folder::is_outdated(&folder) {
            self.options.conf_dir = runtime_folder::source(&folder).or(named);
            return Context { as_entrypoint: true, ..self };
        }
        self.options.conf_dir = Some(folder.join(CONF));
        for (name, variable) in VARIABLES {
            if folder.join(name).is_dir() {
                self.env.set(variable, folder.join(name));
            }
        }
        self
    }
}
