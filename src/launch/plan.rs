//! A request, a configuration and the facts of a machine, turned into all that a launch needs.

use std::{ffi::OsString, path::PathBuf};

use super::{
    ClassPath, Facts, Files, Jvm, Listening, Request, arguments,
    exports::{self, ScriptState},
    running::Record,
    runtime_folder::RuntimeFolder,
    script_variables,
    service::Service,
};
use crate::{
    base::Environment,
    config::Config,
    flink::{Feature, Release, Role, Style, keys},
    jvm::Java,
    report::Result,
};

#[derive(Clone, Debug)]
pub struct Plan {
    pub role: Role,
    pub style: Style,
    pub release: Release,
    pub java: Java,
    pub jvm: Jvm,
    pub conf_dir: PathBuf,
    /// Holds `conf_dir` in a container, and is written just before the launch.
    pub runtime_folder: Option<RuntimeFolder>,
    /// A folder for `--jars` that is the launcher's choice, and so the launcher's to empty.
    pub artifacts_dir: Option<PathBuf>,
    pub files: Files,
    pub class_path: ClassPath,
    pub arguments: Vec<OsString>,
    /// Whether a foreground JVM writes to `.out` and `.err` files.
    pub redirects_output: bool,
    /// With it, a server's stdout alone goes to the `.out` file, and the log to stderr.
    pub log_overlay: Option<LogOverlay>,
    pub service: Option<Service>,
    /// How many earlier `.out` files are kept.
    pub kept_logs: usize,
    pub listening: Listening,
    /// An encoded `running::Record`, for a server to keep.
    pub record: Vec<u8>,
    /// The launcher's own environment.
    pub inherited: Environment,
    /// The variables to set for the JVM.
    pub exported: Environment,
    /// The variables that only JVM options can see.
    pub(super) assigned: Environment,
}

/// A second log4j file. Its appenders replace those of the same names in the user's, which log4j
/// goes on watching for changes.
#[derive(Clone, Debug)]
pub struct LogOverlay {
    pub path: PathBuf,
    pub text: String,
}

impl Plan {
    /// `config` already holds the request's settings.
    pub fn new(request: &Request, config: &Config, facts: &Facts, jvm: Jvm) -> Result<Plan> {
        let &Request { role, style, .. } = request;
        let (release, env) = (config.release, &facts.env);
        let files = Files::new(role, config, env, &facts.install.home, &facts.hostname);
        let class_path = ClassPath::new(role, facts)?;
        let script = ScriptState { config, facts, files: &files, jvm: &jvm };
        let mut assigned = script.variables(exports::ASSIGNED);
        let mut exported = assigned.only(|name| env.get_even_if_empty(name).is_some());
        exported.extend(&script.variables(exports::EXPORTED));
        exported.extend(&facts.container_variables);
        if jvm.sources.expand_anything() {
            assigned.extend(&script_variables::of_config_sh(&script));
        }
        let redirect = config.script_value(env, "STD_REDIRECT_TO_FILE", keys::REDIRECT_OUTPUT);
        Ok(Plan {
            role,
            style,
            release,
            java: facts.java.clone(),
            conf_dir: facts.conf_dir.clone(),
            runtime_folder: facts.runtime_folder.clone(),
            artifacts_dir: facts.artifacts_dir.clone(),
            arguments: arguments::build(request, config, facts, jvm.memory.as_ref(), &class_path)?,
            redirects_output: redirect.is_some_and(|value| value == "true")
                && release.has(Feature::OutputRedirect)
                && style == Style::Foreground
                && !role.is_client(),
            log_overlay: None,
            service: None,
            kept_logs: script.kept_logs().to_string_lossy().parse().unwrap_or(1),
            record: if role.is_client() { Vec::new() } else { Record::encoded(config) },
            listening: Listening::new(request, config),
            inherited: env.clone(),
            files,
            jvm,
            class_path,
            exported,
            assigned,
        })
    }

    pub fn part_stdout_from_log(&mut self, overlay: LogOverlay) {
        // Crash reports and thread dumps stay with the log.
        self.jvm.added.push("-XX:+DisplayVMOutputToStderr".into());
        self.log_overlay = Some(overlay);
    }
}
