//! Finds the configuration, and lays its layers over each other.

use std::path::{Path, PathBuf};

use super::Context;
use crate::{
    advice,
    config::{Config, ConfigFile, Format, Setting, variables},
    deploy::{
        Site,
        yarn::{nesting, rename_old_heap_sizes},
    },
    flink::{Feature, Install, Manager, Mode, Release, Style},
    launch::{self, entrypoint},
    report::{Code, Diagnostic, Result, Severity},
    sys::host,
};

/// A configuration with every layer merged, and where it was found.
pub struct Setup {
    pub install: Option<Install>,
    /// None where there is no file, and only `-D` options count.
    pub file: Option<PathBuf>,
    pub config: Config,
    /// To be shown by the command.
    pub notes: Vec<Diagnostic>,
}

/// What a `Setup` is made from, beside the options and variables.
#[derive(Clone)]
pub struct Source {
    pub install: Option<Install>,
    pub release: Release,
    pub file: Option<ConfigFile>,
    notes: Vec<Diagnostic>,
}

impl Source {
    /// For the commands that write it.
    pub fn file(&self) -> Result<&ConfigFile> {
        self.file.as_ref().ok_or_else(|| {
            Diagnostic::config(Code::NoConfig, "there is no configuration file to change")
                .help("name a file with --config, or a Flink with --flink-home")
        })
    }

    /// A file with no Flink beside it.
    pub fn of_file(file: ConfigFile, release: Release) -> Source {
        Source { install: None, release, file: Some(file), notes: Vec::new() }
    }

    pub fn with_file(&self, file: ConfigFile) -> Source {
        Source { file: Some(file), ..self.clone() }
    }
}

impl Context {
    pub fn setup(&self) -> Result<Setup> {
        self.setup_from(self.source()?, &[])
    }

    pub fn source(&self) -> Result<Source> {
        self.source_of(self.install_if_any()?)
    }

    /// For the commands that need no Flink. One that was named outright must be there, and one
    /// whose configuration is read must be whole.
    pub fn install_if_any(&self) -> Result<Option<Install>> {
        let is_needless = |error: &Diagnostic| {
            self.options.flink_home.is_none()
                && (error.code == Code::NoFlink || self.options.config.is_some())
        };
        match self.install() {
            Err(error) if !is_needless(&error) => Err(error),
            install => Ok(install.ok()),
        }
    }

    /// `settings` come after the launcher's own `-D` options.
    pub fn setup_of(&self, install: Option<Install>, settings: &[Setting]) -> Result<Setup> {
        self.setup_from(self.source_of(install)?, settings)
    }

    pub fn source_of(&self, install: Option<Install>) -> Result<Source> {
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
        let file = found.map(|(path, format)| host::config_file::read(path, format)).transpose()?;
        Ok(Source { install, release, file, notes })
    }

    pub fn setup_from(&self, source: Source, settings: &[Setting]) -> Result<Setup> {
        let Source { install, release, file, mut notes } = source;
        let mut config = match &file {
            Some(file) => file.parse(release)?,
            None => Config::empty(release, Format::shipped_with(release)),
        };
        notes.extend(self.unused_limit());
        if self.as_entrypoint {
            let paths = file.as_ref().zip(install.as_ref());
            let is_rewritable = || {
                paths.is_some_and(|(file, install)| {
                    host::container::is_rewritable(&file.path, &install.home)
                })
            };
            entrypoint::rewrite_file(
                &mut config,
                &self.env,
                is_rewritable,
                host::container::host_cpus,
            )?;
        }
        notes.extend(self.add_layers(&mut config, settings)?);
        Ok(Setup { install, file: file.map(|file| file.path), config, notes })
    }

    /// Lays all else over the file, the weakest first, and returns any warnings.
    fn add_layers(&self, config: &mut Config, settings: &[Setting]) -> Result<Vec<Diagnostic>> {
        let (env, mut warnings) = (&self.env, Vec::new());
        variables::add_old_heap_sizes(config, env);
        if self.reads_image_variables() {
            warnings = variables::add_image_settings(
                config,
                &self.inputs.below(env),
                launch::is_set_by_scripts,
            )?;
            config.extend(self.inputs.settings());
        }
        let mut given =
            Vec::from_iter(self.options.settings.iter().chain(settings).map(Setting::entry));
        if self.mode() == Mode::Yarn {
            rename_old_heap_sizes(&mut given, config.release)?;
            warnings.extend(nesting::rename_clashing(&mut given, config));
        }
        config.extend(given);
        // Defaults come last, since they fill in only what nothing has set.
        if self.as_entrypoint {
            entrypoint::add_network_defaults(config, || host::container::full_host_name(env));
            if self.limits.as_ref().is_none_or(|limits| limits.memory.is_none()) {
                entrypoint::add_size_defaults(config, None);
            }
        }
        Ok(warnings)
    }

    fn unused_limit(&self) -> Option<Diagnostic> {
        (self.options.memory_limit.is_some() && self.mode() != Mode::Container).then(|| {
            Diagnostic::warning(Code::UnusedLimit, "--memory-limit has no effect in this mode")
                .help("add --mode container to size Flink from the limit")
        })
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
            Diagnostic::info(Code::AssumedRelease, message).help("name yours with --flink-version"),
        );
        release
    }

    /// Whether the configuration is that of a Flink on this machine, and not just a file.
    pub fn runs_here(&self, setup: &Setup) -> bool {
        setup.install.is_some() && self.options.config.is_none() && self.mode() != Mode::Yarn
    }

    /// The site for `explain` and `check`, with whatever Java is at hand. Faults that leave the
    /// rest readable are added to the setup's notes, whatever their severity.
    pub fn site_to_judge(&self, setup: &mut Setup, managers: &[Manager]) -> Result<Site> {
        if setup.file.is_none() && setup.config.entries().is_empty() {
            return Err(Diagnostic::config(Code::NoConfig, "found no Flink and no configuration")
                .help(
                    "name a file with --config or a Flink with --flink-home, or give -D options",
                ));
        }
        let site = self.site(&setup.config)?;
        let roles = Vec::from_iter(managers.iter().map(|manager| manager.role()));
        setup
            .notes
            .extend(advice::check_dropped_lines(&setup.config, &roles, &site).unwrap_or_else(Some));
        if self.mode() == Mode::Yarn {
            return Ok(site);
        }
        let java = match host::java::find(&setup.config, &self.env, &mut setup.notes) {
            Ok(java) => Some(java),
            // Where nothing names a Java, this machine may only be there to check files.
            Err(error) if error.places.is_empty() => None,
            Err(error) => {
                let severity = if self.runs_here(setup) { Severity::Error } else { Severity::Note };
                setup.notes.push(error.severity(severity));
                None
            }
        };
        let style = if self.mode() == Mode::Container { Style::Foreground } else { Style::Daemon };
        Ok(Site { style, java, machine: host::machine::read(), ..site })
    }
}

pub fn is_legacy_name(file: &Path) -> bool {
    file.file_name().is_some_and(|name| name.to_string_lossy().contains("flink-conf"))
}
