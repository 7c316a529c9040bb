//! What every command starts from: the options, the environment, and the Flink that they name.

use std::{
    ffi::OsString,
    path::{Path, PathBuf},
};

use serde::Serialize;

use super::cli::Options;
use crate::{
    base::Environment,
    config::Config,
    deploy::{Deployment, Site, cgroup::Limits},
    flink::{Install, Mode, Role, Style},
    launch::{Request, RoleArguments, runtime_folder::Inputs},
    report::{Diagnostic, Result},
    sys::{host, output},
};

/// A command's inputs. They do not change once it runs.
pub struct Context {
    pub options: Options,
    pub env: Environment,
    /// Whether the configuration is merged as `entrypoint` merges it.
    pub as_entrypoint: bool,
    /// Whether container mode was not asked for, but follows from where the command runs.
    pub is_in_image: bool,
    /// What the entry point beside or above this command was given.
    pub inputs: Inputs,
    /// Only in container mode.
    pub limits: Option<Limits>,
}

impl Context {
    pub fn new(options: Options, env: Environment) -> Context {
        Context::as_typed(options, env).joined_to_entrypoint()
    }

    pub fn for_entrypoint(options: Options, env: Environment) -> Context {
        let options = Options { mode: Some(Mode::Container), ..options };
        Context { as_entrypoint: true, ..Context::as_typed(options, env) }.joined_to_entrypoint()
    }

    /// Whatever entry point is running, it sees only what the options and variables name.
    pub fn as_typed(options: Options, env: Environment) -> Context {
        let in_container = options.mode == Some(Mode::Container);
        let limits = in_container.then(|| host::container::limits(options.memory_limit));
        Context {
            options,
            env,
            as_entrypoint: false,
            is_in_image: false,
            inputs: Inputs::default(),
            limits,
        }
    }

    pub fn mode(&self) -> Mode {
        self.options.mode.unwrap_or_default()
    }

    fn find_home(&self) -> Result<Option<PathBuf>> {
        host::install::find_home(self.options.flink_home.as_deref(), &self.env)
    }

    pub fn home(&self) -> Result<PathBuf> {
        self.find_home()?.ok_or_else(host::install::not_found)
    }

    pub fn install(&self) -> Result<Install> {
        host::install::read(&self.home()?, &self.env, self.options.flink_version)
    }

    pub fn named_conf_dir(&self) -> Option<PathBuf> {
        self.options.conf_dir.clone().or_else(|| self.env.path("FLINK_CONF_DIR"))
    }

    pub fn conf_dir(&self, home: &Path) -> PathBuf {
        self.named_conf_dir().unwrap_or_else(|| home.join("conf"))
    }

    /// Where the mode deploys, with nothing known yet of its Java or its machine.
    pub fn site(&self, config: &Config) -> Result<Site> {
        if self.mode() == Mode::Yarn {
            return self.yarn_site(config);
        }
        let deployment = self.limits.clone().map_or(Deployment::Standalone, Deployment::Container);
        Ok(Site { env: self.env.clone(), ..Site::new(deployment) })
    }

    pub fn yarn_site(&self, config: &Config) -> Result<Site> {
        Ok(Site::new(Deployment::Yarn(host::yarn::scheduler(config, &self.env)?.into())))
    }

    pub fn request(&self, role: Role, style: Style, arguments: &[OsString]) -> Request {
        let (settings, arguments) =
            (self.options.settings.clone(), RoleArguments::parse(role, arguments));
        Request { role, style, mode: self.mode(), settings, arguments }
    }

    /// Flink reads its configuration from a folder, so a launch cannot honour `--config`.
    pub fn refuse_config_file(&self) -> Result<()> {
        if self.options.config.is_none() {
            return Ok(());
        }
        Err(Diagnostic::usage("--config is for the commands that launch nothing")
            .help("name the folder that holds the file with --conf-dir"))
    }

    /// Writes a command's result: `data` with `--json`, and otherwise `text`.
    pub fn report(&self, data: &impl Serialize, text: impl FnOnce() -> String) -> Result<()> {
        if self.options.json { output::json(data) } else { output::text(&text()) }
    }
}
