//! A role, a configuration and the facts of a machine, turned into everything a launch needs.

mod arguments;
mod class_path;
mod command;
pub mod conflicts;
mod exports;
mod files;
mod listening;
pub mod netty;
pub mod opens;
pub mod options;
pub mod outline;
mod script_variables;
pub mod words;

use std::{ffi::OsString, path::PathBuf};

pub use arguments::check_settings_arrive;
pub use class_path::ClassPath;
pub use command::JvmCommand;
pub use files::{Files, concat};
pub use listening::Listening;
use options::{JvmOption, JvmOptions};

use crate::{
    cli::{RoleArguments, Setting},
    config::{Config, keys},
    container::runtime::RuntimeFolder,
    diagnostic::{Diagnostic, Result},
    facts::{Environment, Facts, Java},
    memory::{self, Memory},
    release::{Feature, Release},
    role::{Mode, Role, Style},
};

/// What is to be launched.
#[derive(Clone, Debug)]
pub struct Request {
    pub role: Role,
    pub style: Style,
    pub mode: Mode,
    /// The launcher's own `-D` options.
    pub settings: Vec<Setting>,
    pub arguments: RoleArguments,
}

#[derive(Clone, Debug)]
pub struct Plan {
    pub role: Role,
    pub style: Style,
    pub mode: Mode,
    pub release: Release,
    pub java: Java,
    pub conf_dir: PathBuf,
    /// Holds `conf_dir` in a container, and is written just before the launch.
    pub runtime_folder: Option<RuntimeFolder>,
    pub files: Files,
    pub memory: Option<Memory>,
    pub options: JvmOptions,
    /// `options` split up, as a report may show them.
    pub jvm_options: Vec<JvmOption>,
    /// The options that the scripts do not have. They follow the user's.
    pub added_options: Vec<OsString>,
    pub class_path: ClassPath,
    pub arguments: Vec<OsString>,
    /// The variables to set for the JVM.
    pub exported: Environment,
    /// Whether a foreground JVM writes to `.out` and `.err` files.
    pub redirects_output: bool,
    /// How many earlier `.out` files are kept.
    pub kept_logs: usize,
    pub listening: Listening,
    pub warnings: Vec<Diagnostic>,
    /// The launcher's own environment.
    pub inherited: Environment,
    assigned: Environment,
}

impl Plan {
    /// `config` already holds the request's settings.
    pub fn new(request: &Request, config: &Config, facts: &Facts) -> Result<Plan> {
        let &Request { role, style, mode, .. } = request;
        let release = config.release;
        check_role_exists(role, release)?;
        check_java(&facts.java, release)?;
        let memory = role.sized_as().map(|manager| memory::derive(config, manager, mode));
        let memory = memory.transpose()?;
        let options =
            JvmOptions::new(config, &facts.env, (role, style), facts.java.major, memory.as_ref());
        let files = Files::new(role, config, &facts.env, &facts.install.home, &facts.hostname);
        let class_path = ClassPath::new(role, facts)?;
        let mut assigned = exports::assigned(config, facts, &files, &options);
        let mut exported = assigned.only(|name| facts.env.get_even_if_empty(name).is_some());
        exported.extend(&exports::exported(request, config, facts, memory.as_ref(), &options));
        if options.expand_anything() {
            assigned.extend(&script_variables::of_config(config, facts));
        }
        let redirect =
            config.script_value(&facts.env, "STD_REDIRECT_TO_FILE", keys::REDIRECT_OUTPUT);
        let mut plan = Plan {
            role,
            style,
            mode,
            release,
            java: facts.java.clone(),
            conf_dir: facts.conf_dir.clone(),
            runtime_folder: None,
            arguments: arguments::build(request, config, facts, memory.as_ref(), &class_path)?,
            redirects_output: redirect.is_some_and(|value| value == "true")
                && release.has(Feature::OutputRedirect)
                && style == Style::Foreground
                && !role.is_client(),
            kept_logs: exports::kept_logs(config, &facts.env)
                .to_string_lossy()
                .parse()
                .unwrap_or(1),
            files,
            memory,
            options,
            jvm_options: Vec::new(),
            added_options: Vec::new(),
            class_path,
            exported,
            listening: Listening::new(request, config),
            warnings: Vec::new(),
            inherited: facts.env.clone(),
            assigned,
        };
        let jvm_options = plan.options.preview(&plan.variables(0))?;
        plan.warnings.extend(conflicts::check(&jvm_options, plan.memory.as_ref())?);
        if let Some(manager) = role.manager() {
            // Native Kubernetes sizes a TaskManager elsewhere, but from the same settings.
            let derived = || memory::derive_without_fix(config, manager, mode).ok();
            let unsized_memory = plan.memory.is_none().then(derived).flatten();
            let memory = plan.memory.as_ref().or(unsized_memory.as_ref());
            let jvm =
                netty::Jvm { major: facts.java.major, options: &jvm_options, env: &facts.env };
            let netty = netty::decide(config, manager, memory, mode, jvm)?;
            plan.added_options.extend(netty.options.iter().map(OsString::from));
            plan.warnings.extend(netty.warnings);
            plan.warnings.extend(opens::replaced(config, jvm));
        }
        Ok(Plan { jvm_options, ..plan })
    }
}

fn check_role_exists(role: Role, release: Release) -> Result<()> {
    match role.needs() {
        Some(feature) if !release.has(feature) => {
            let message = format!("Flink {release} has no {}", role.script());
            Err(Diagnostic::usage(message)
                .note(format!("it came with {}", feature.first_release())))
        }
        _ => Ok(()),
    }
}

pub fn check_java(java: &Java, release: Release) -> Result<()> {
    let oldest = release.oldest_java();
    let Some(major) = java.major.filter(|major| *major < oldest) else { return Ok(()) };
    let message = format!("Flink {release} needs Java {oldest} or later, but this is Java {major}");
    Err(Diagnostic::config("old-java", message)
        .note(format!("the launcher would run {}", java.path.display()))
        .help(format!("set env.java.home or JAVA_HOME to the folder of a JDK {oldest} or later")))
}
