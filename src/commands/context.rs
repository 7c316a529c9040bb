//! What every command starts from: the options, the environment, and the Flink that they name.

use std::{
    ffi::OsString,
    path::{Path, PathBuf},
};

use super::output;
use crate::{
    cache,
    cli::{Options, RoleArguments, Setting},
    config::{Config, Format},
    container,
    diagnostic::{Diagnostic, Result},
    facts::{Environment, Facts, Install},
    host,
    plan::{Plan, Request},
    release::{Feature, Release},
    role::{Mode, Role, Style},
};

#[derive(Clone)]
pub struct Context {
    pub options: Options,
    pub env: Environment,
}

/// A configuration with every layer merged, and where it was found.
pub struct Setup {
    pub install: Option<Install>,
    /// None where there is no file, and only `-D` options count.
    pub file: Option<PathBuf>,
    pub config: Config,
    /// To be shown by the command.
    pub notes: Vec<Diagnostic>,
}

/// A plan, and what it was made from.
pub struct Prepared {
    pub config: Config,
    pub facts: Facts,
    pub plan: Plan,
    pub cache: cache::Status,
}

impl Context {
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

    /// For the commands that need no Flink. One that was named outright must be there, though.
    pub fn setup(&self) -> Result<Setup> {
        match self.install() {
            Err(error) if self.options.flink_home.is_some() => Err(error),
            install => self.setup_of(install.ok(), &[]),
        }
    }

    /// `settings` come after the launcher's own `-D` options.
    pub fn setup_of(&self, install: Option<Install>, settings: &[Setting]) -> Result<Setup> {
        let conf_dir = self.named_conf_dir().or(install.as_ref().map(|i| i.home.join("conf")));
        let mut notes = Vec::new();
        let known = self.options.flink_version.or(install.as_ref().map(|install| install.release));
        let release = known.unwrap_or_else(|| self.guess_release(conf_dir.as_deref(), &mut notes));
        notes.extend(release.check_supported()?);
        let found = match (&self.options.config, &conf_dir) {
            (Some(file), _) if is_legacy_name(file) => Some((file.clone(), Format::Legacy)),
            (Some(file), _) => Some((file.clone(), Format::shipped_with(release))),
            (None, Some(folder)) => Some(host::config_file::find(folder, release)?),
            (None, None) => None,
        };
        let mut config = match &found {
            Some((file, format)) => host::config_file::read(file, *format, release)?,
            None => Config::empty(release, Format::shipped_with(release)),
        };
        config.push_variables(&self.env);
        notes.extend(self.unused_limit());
        if self.reads_image_variables() {
            notes.extend(container::settings::add_variables(&mut config, &self.env)?);
        }
        self.options
            .settings
            .iter()
            .chain(settings)
            .for_each(|setting| config.push(setting.entry()));
        Ok(Setup { install, file: found.map(|(file, _)| file), config, notes })
    }

    /// The newest release that reads the file at hand.
    fn guess_release(&self, conf_dir: Option<&Path>, notes: &mut Vec<Diagnostic>) -> Release {
        let is_legacy = match &self.options.config {
            Some(file) => is_legacy_name(file),
            None => conf_dir.is_some_and(|dir| dir.join(Format::Legacy.file_name()).exists()),
        };
        if !is_legacy {
            return Release::NEWEST;
        }
        let release = Feature::LegacyConfigFile.last_release();
        let message = format!("assuming Flink {release}, the last to read flink-conf.yaml");
        notes.push(
            Diagnostic::info("assumed-release", message).help("name yours with --flink-version"),
        );
        release
    }

    pub fn request(&self, role: Role, style: Style, arguments: &[OsString]) -> Request {
        let (settings, arguments) =
            (self.options.settings.clone(), RoleArguments::parse(role, arguments));
        Request { role, style, mode: self.mode(), settings, arguments }
    }

    /// Flink reads its configuration from a folder, so a launch cannot honour `--config`.
    pub fn refuse_config_file(&self) -> Result<()> {
        self.options.config.as_ref().map_or(Ok(()), |_| {
            Err(Diagnostic::usage("--config is for the commands that launch nothing")
                .help("name the folder that holds the file with --conf-dir"))
        })
    }

    /// Gathers the facts and makes the plan, showing any warnings. Nothing is started or written.
    pub fn prepare(&self, request: &Request) -> Result<Prepared> {
        self.prepare_quietly(request)
            .inspect(|prepared| output::diagnostics(&prepared.plan.warnings))
    }

    pub fn prepare_quietly(&self, request: &Request) -> Result<Prepared> {
        let install = self.install()?;
        let setup = self.setup_of(Some(install.clone()), &request.arguments.settings)?;
        self.prepare_with(request, install, setup.config, setup.notes)
    }

    pub fn prepare_with(
        &self,
        request: &Request,
        install: Install,
        mut config: Config,
        mut notes: Vec<Diagnostic>,
    ) -> Result<Prepared> {
        notes.extend(config.check_dropped_lines_for(request.role)?);
        let around = self.surroundings(Some(request.role), &install, &mut config, &mut notes)?;
        let needs_opt = matches!(request.role, Role::SqlClient | Role::SqlGateway);
        let opt_jars = needs_opt.then(|| host::install::jars_in(&install.opt, &self.env).ok());
        let mut facts = Facts {
            env: self.env.clone(),
            hostname: host::hostname(&self.env),
            conf_dir: self.conf_dir(&install.home),
            java: host::java::find(&config, &self.env, &mut notes)?,
            hadoop: host::hadoop::find(&config, &self.env),
            opt_jars: opt_jars.flatten().unwrap_or_default(),
            install,
        };
        around.apply_to(&mut facts);
        let mut plan = Plan::new(request, &config, &facts)?;
        plan.exported.extend(&around.variables);
        // A runtime folder holds a rewritten file, which has no byte order mark.
        if around.runtime_folder.is_none() {
            notes.extend(config.missed_behind_bom(request.mode));
        }
        plan.runtime_folder = around.runtime_folder;
        let cache = host::cache::status(
            plan.role,
            &facts.install,
            &facts.java,
            &plan.jvm_options,
            &facts.env,
        );
        plan.added_options.extend(cache.options(&plan.jvm_options, &facts.env));
        plan.warnings.splice(..0, notes);
        Ok(Prepared { config, facts, plan, cache })
    }
}

fn is_legacy_name(file: &Path) -> bool {
    file.file_name().is_some_and(|name| name.to_string_lossy().contains("flink-conf"))
}
