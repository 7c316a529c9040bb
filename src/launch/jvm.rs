//! The memory and options of one launch, for any role.

use std::ffi::OsString;

use crate::{
    advice,
    base::units::human_size,
    config::Config,
    deploy::{Process, Site, container::Fit, evaluate},
    flink::{Manager, Release, Role},
    jvm::{
        EffectiveOptions, SizeFlag, conflicts,
        netty::{self, Netty},
        opens,
        sources::Sources,
    },
    memory::Memory,
    report::{Code, Diagnostic, Result},
};

#[derive(Clone, Debug)]
pub struct Jvm {
    pub memory: Option<Memory>,
    pub sources: Sources,
    pub options: EffectiveOptions,
    /// The options that the scripts do not have. They follow the user's.
    pub added: Vec<OsString>,
}

impl Jvm {
    pub fn new(
        config: &Config,
        role: Role,
        site: &Site,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Jvm> {
        check_role_exists(role, config.release)?;
        site.java.iter().try_for_each(|java| java.check_runs(config.release))?;
        let Some(manager) = role.sized_as() else {
            return Jvm::of_script(config, role, site, None, warnings);
        };
        let process = advice::assess(config, manager, site)?;
        if site.scheduler().is_some() {
            return Jvm::of_script(config, role, site, Some(process.memory), warnings);
        }
        warnings.extend(process.fit().and_then(size_from_limit));
        warnings.extend(advice::warnings(config, site, &process));
        let Process { memory, sources, options, netty, .. } = process;
        let added = netty.options.into_iter().map(OsString::from).collect();
        Ok(Jvm { memory: Some(memory), sources, options, added })
    }

    /// For a role without a memory model, and for one that is started here with YARN's sizes.
    fn of_script(
        config: &Config,
        role: Role,
        site: &Site,
        memory: Option<Memory>,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Jvm> {
        let sources = Sources::of_script(config, site.call(role), memory.as_ref());
        let options = sources.in_effect(&site.env, site.java_major())?;
        warnings.extend(conflicts::check(&options, memory.as_ref())?);
        let mut added = Vec::new();
        if let Some(manager) = role.manager() {
            let netty = netty_of(config, manager, site, &options, warnings)?;
            added.extend(netty.options.into_iter().map(OsString::from));
            warnings.extend(netty.warnings);
            warnings.extend(opens::replaced(config, &site.env, &options));
        }
        Ok(Jvm { memory, sources, options, added })
    }

    pub fn with_options(mut self, options: Vec<OsString>) -> Jvm {
        self.added.extend(options);
        self
    }
}

/// Native Kubernetes sizes a TaskManager elsewhere, but from the same settings.
fn netty_of(
    config: &Config,
    manager: Manager,
    site: &Site,
    options: &EffectiveOptions,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Netty> {
    let open = site.without_ceiling();
    let Ok(mut alike) = evaluate(config, manager, &open) else {
        return netty::decide(config, None, options);
    };
    if options.size(SizeFlag::Direct).is_some() {
        let sized = alike.memory.of_taskmanager().zip(Some(alike.workload));
        alike.netty = netty::decide(config, sized, options)?;
    }
    warnings.extend(advice::rules::direct_memory_shortage(config, &open, &alike));
    Ok(alike.netty)
}

fn size_from_limit(fit: &Fit) -> Option<Diagnostic> {
    let (process, source) = (human_size(fit.process), &fit.allowance.limit.source);
    let message = || format!("a process size of {process} follows {source}");
    fit.follows_limit.then(|| Diagnostic::info(Code::Sized, message()))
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
