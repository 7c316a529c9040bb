//! Gathers the facts of a launch, and makes its plan. Nothing is started or written.

use std::path::PathBuf;

use super::Context;
use crate::{
    advice,
    config::Config,
    deploy::Site,
    flink::{Install, Role, Style, keys},
    jvm::cache,
    launch::{Facts, Jvm, Plan, Request, entrypoint, service::Service},
    report::{Diagnostic, Result},
    sys::{host, output},
};

/// A plan, and what it was made from.
pub struct Prepared {
    pub config: Config,
    pub facts: Facts,
    pub plan: Plan,
    pub cache: cache::Status,
    pub warnings: Vec<Diagnostic>,
}

impl Context {
    /// Shows any warnings.
    pub fn prepare(&self, request: &Request) -> Result<Prepared> {
        self.prepare_quietly(request).inspect(|prepared| output::diagnostics(&prepared.warnings))
    }

    pub fn prepare_quietly(&self, request: &Request) -> Result<Prepared> {
        let install = self.install()?;
        let setup = self.setup_of(Some(install.clone()), &request.arguments.settings)?;
        self.prepare_with(request, install, setup.config, setup.notes)
    }

    pub fn prepare_with(
        &self,
        request: &Request,
        mut install: Install,
        mut config: Config,
        mut warnings: Vec<Diagnostic>,
    ) -> Result<Prepared> {
        let role = request.role;
        let site = Site { style: request.style, env: self.env.clone(), ..self.site(&config)? };
        // A server that has its container to itself follows the limit. A daemon never has.
        if self.is_in_image
            && (request.style == Style::Daemon || !self.neighbours(config.release).is_empty())
        {
            let room = site.room(&config);
            entrypoint::add_size_defaults(&mut config, room);
        }
        warnings.extend(advice::check_dropped_lines(&config, &[role], &site)?);
        let java = host::java::find(&config, &self.env, &mut warnings)?;
        let site = Site { java: Some(java.clone()), ..site };
        let jvm = Jvm::new(&config, role, &site, &mut warnings)?;
        let cache = host::cache::status(role, &install, &java, &jvm.options, &self.env);
        let cache_options = cache.options(&jvm.options);

        let config =
            role.sized_as().and_then(|manager| site.sized(&config, manager)).unwrap_or(config);
        let runtime_folder = self.runtime_folder(Some(role), &install, &config)?;
        // A runtime folder holds a rewritten file, which has no byte order mark.
        if runtime_folder.is_none() {
            warnings.extend(config.missed_behind_bom(request.mode));
        }
        let container_variables = self.container_variables(runtime_folder.as_ref());
        let mut env = site.env;
        env.extend(&container_variables);
        install.plugins = container_variables.path("FLINK_PLUGINS_DIR").unwrap_or(install.plugins);
        let needs_opt = matches!(role, Role::SqlClient | Role::SqlGateway);
        let opt_jars =
            if needs_opt { host::install::jars_in(&install.opt, &env).ok() } else { None };
        let facts = Facts {
            hostname: host::hostname(&env),
            conf_dir: container_variables
                .path("FLINK_CONF_DIR")
                .unwrap_or(self.conf_dir(&install.home)),
            hadoop: host::hadoop::find(&config, &env),
            artifacts_dir: self.artifacts_dir(request, &config),
            opt_jars: opt_jars.unwrap_or_default(),
            env,
            java,
            install,
            runtime_folder,
            container_variables,
        };
        let plan = Plan::new(request, &config, &facts, jvm.with_options(cache_options))?;
        Ok(Prepared { config, facts, plan, cache, warnings })
    }

    /// Where `standalone-job --jars` is to keep its downloads, if Flink's default is closed to it.
    fn artifacts_dir(&self, request: &Request, config: &Config) -> Option<PathBuf> {
        let needs_folder = request.role == Role::StandaloneJob
            && request.arguments.fetches_jars()
            && config.get(keys::ARTIFACTS_DIR).is_none()
            && host::access::check_writable("/opt/flink/artifacts".as_ref()).is_err();
        if !needs_folder {
            return None;
        }
        match Service::of(&self.env) {
            Some(service) => Some(service.state_dir.join("artifacts").join(service.unit)),
            None => self.as_entrypoint.then(|| self.runtime_base().join("artifacts")),
        }
    }
}
