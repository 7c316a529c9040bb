//! What container mode and the entry point add to the other commands.

use std::path::{Path, PathBuf};

use nix::unistd::geteuid;

use super::{Context, cli::Options};
use crate::{
    base::Environment,
    config::{Config, variables},
    flink::{Install, Mode, Role},
    launch::{
        self, entrypoint,
        runtime_folder::{CONF, Inputs, RuntimeFolder, VARIABLES},
    },
    report::Result,
    sys::host::{self, runtime_folder},
};

impl Context {
    /// For the commands that size a server. In our image, or beside an entry point, they go by the
    /// container's limit and variables as the entry point does, unless `--mode` says otherwise.
    pub fn for_server(options: Options, env: Environment) -> Context {
        let typed = Context::as_typed(options, env);
        if typed.options.mode.is_some() {
            return typed.joined_to_entrypoint();
        }
        let folder = typed.folder_of_entrypoint();
        if folder.is_none() && typed.env.get(entrypoint::IMAGE_VARIABLE).is_none_or(|v| v != "true")
        {
            return typed;
        }
        let mut options = Options { mode: Some(Mode::Container), ..typed.options };
        let inputs = folder.as_deref().and_then(runtime_folder::inputs).unwrap_or_default();
        options.memory_limit = options.memory_limit.or(inputs.memory_limit);
        let context = Context { is_in_image: true, ..Context::as_typed(options, typed.env) };
        context.merging_again(folder.as_deref())
    }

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
            // For a client that starts a cluster of its own, as on native Kubernetes.
            entrypoint::add_size_defaults(&mut config, None);
            host::container::add_plugins(&mut contents, install, env)?;
            host::container::add_log_folder(&mut contents, &install.home, &config, env);
            let variables = self.inputs.below(env);
            contents.inputs = Inputs::new(&config, &variables, self.options.memory_limit);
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

    pub fn runtime_base(&self) -> PathBuf {
        launch::runtime_folder::base(&self.env, geteuid().as_raw())
    }

    /// The runtime folder of the entry point that this command runs below, or else beside.
    fn folder_of_entrypoint(&self) -> Option<PathBuf> {
        let named = self.named_conf_dir();
        let inherited = named.as_deref().and_then(Path::parent);
        if let Some(folder) = inherited.filter(|at| at.parent() == Some(&self.runtime_base())) {
            return Some(folder.into());
        }
        if self.reads_image_variables() {
            return None;
        }
        let is_for_this_flink = |folder: &PathBuf| {
            let own =
                self.home().ok().and_then(|home| std::path::absolute(self.conf_dir(&home)).ok());
            own.is_some() && runtime_folder::source(folder) == own
        };
        runtime_folder::in_use(&self.env).into_iter().find(is_for_this_flink)
    }

    /// From the user's own file and what the entry point was given, so that messages name those.
    fn merging_again(mut self, folder: Option<&Path>) -> Context {
        if let Some(folder) = folder {
            self.options.conf_dir = runtime_folder::source(folder).or(self.named_conf_dir());
            self.inputs = runtime_folder::inputs(folder).unwrap_or_default();
        }
        Context { as_entrypoint: true, ..self }
    }

    /// Lets a command that runs beside or below an entry point see the merged configuration.
    pub(super) fn joined_to_entrypoint(mut self) -> Context {
        let Some(folder) = self.folder_of_entrypoint() else { return self };
        if self.reads_image_variables() || runtime_folder::is_outdated(&folder) {
            return self.merging_again(Some(&folder));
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
