//! The final command. It exists only once a slot is claimed, since options may name the log file.

use std::{
    ffi::{OsStr, OsString},
    path::PathBuf,
};

use super::Plan;
use crate::{
    base::{
        Environment, concat,
        shell::words::{Scope, Shell},
    },
    flink::{Feature, Role, Style},
    jvm::sources::{Source, split_all},
    report::Result,
};

#[derive(Clone, Debug)]
pub struct JvmCommand {
    pub program: PathBuf,
    /// With the command's own name first.
    pub argv: Vec<OsString>,
    /// The variables to set on top of the launcher's own.
    pub env: Environment,
}

impl Plan {
    /// As it is run by the process `pid`.
    pub fn command(&self, slot: usize, pid: u32, shell: Shell) -> Result<JvmCommand> {
        let mut variables = self.variables(slot);
        variables.set("$", pid.to_string());
        self.command_in(slot, Scope { variables: &variables, shell: Some(shell) })
    }

    /// As it may be shown: no `$(command)` is run, and no secret variable is expanded.
    pub fn preview(&self, slot: usize) -> Result<JvmCommand> {
        self.command_in(slot, Scope { variables: &self.variables(slot), shell: None })
    }

    fn command_in(&self, slot: usize, scope: Scope) -> Result<JvmCommand> {
        let sources = &self.jvm.sources;
        let (args, opts) = (split_all(&sources.args, scope)?, split_all(&sources.opts, scope)?);
        let mut env = self.exported.clone();
        let (has_own, is_server) =
            (self.role.has_own_options(self.release), !self.role.is_client());
        let is_inherited = self.inherited.get("FLINK_ENV_JAVA_OPTS").is_some();
        // A script exports the variable where it adds a server's options, and otherwise only assigns it.
        if has_own && is_server || is_inherited && (has_own || is_server) {
            env.set("FLINK_ENV_JAVA_OPTS", self.exported_options(&opts));
        }
        let mut logging = self.log_properties(slot);
        let mut class_path = vec!["-classpath".into(), self.class_path.joined()];
        if self.role == Role::YarnSession {
            std::mem::swap(&mut logging, &mut class_path);
        }
        let argv = [
            vec![self.java.command().into()],
            sources.in_order(args, opts),
            self.jvm.added.clone(),
            logging,
            class_path,
            vec![self.role.main_class().into()],
            self.arguments.clone(),
        ];
        Ok(JvmCommand { program: self.java.path.clone(), argv: argv.concat(), env })
    }

    /// Where the scripts do not evaluate the options, they export them as "ALL ROLE".
    fn exported_options(&self, opts: &[OsString]) -> OsString {
        let blank = OsStr::new(" ");
        let evaluated =
            self.style == Style::Daemon || self.release.has(Feature::ForegroundExpandsOptions);
        if evaluated && !self.role.is_client() {
            return opts.join(blank);
        }
        let (all, own) = self.jvm.sources.opts.split_at(self.jvm.sources.shared_opts);
        let written =
            |sources: &[Source]| Vec::from_iter(sources.iter().map(Source::text)).join(blank);
        [written(all), written(own)].join(blank)
    }

    fn log_properties(&self, slot: usize) -> Vec<OsString> {
        let (log4j, logback) = match (self.role, self.style) {
            (Role::YarnSession, _) => ("log4j-session.properties", "logback-session.xml"),
            (Role::Client | Role::SqlClient, _) => ("log4j-cli.properties", "logback.xml"),
            (_, Style::Foreground) => ("log4j-console.properties", "logback-console.xml"),
            (_, Style::Daemon) => ("log4j.properties", "logback.xml"),
        };
        let file =
            |property, name| concat(&[&"-D", &property, &"=file:", &self.conf_dir, &"/", &name]);
        let mut log4j_files = file("log4j.configurationFile", log4j);
        if let Some(overlay) = &self.log_overlay {
            log4j_files.push(concat(&[&",file:", &overlay.path]));
        }
        let mut properties =
            Vec::from_iter(self.redirects_output.then(|| "-Dconsole.log.level=OFF".into()));
        properties.extend([
            concat(&[&"-Dlog.file=", &self.files.log_file(slot, "log")]),
            file("log4j.configuration", log4j),
            log4j_files,
            file("logback.configurationFile", logback),
        ]);
        properties
    }
}
