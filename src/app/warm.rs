//! `warm`.

use std::path::PathBuf;

use serde_json::json;

use super::Context;
use crate::{
    deploy::{Deployment, Site, evaluate},
    flink::{Install, Role},
    jvm::{
        Java,
        cache::{ArchiveSources, Status, TRAINED},
        sources::Sources,
    },
    report::{Diagnostic, Exit, Result, Severity},
    sys::{
        host::{self, cache::Archive, fingerprint::Check},
        output,
        process::{cache_folder::CacheFolder, interrupts, training::Training},
    },
};

pub fn run(context: &Context) -> Result<Exit> {
    let statuses = warm(context)?;
    let by_role = statuses.iter().map(|(role, status)| (role.command().into(), json!(status)));
    context.report(&serde_json::Map::from_iter(by_role), || table(&statuses))?;
    Ok(Exit::Done)
}

pub fn table(statuses: &[(Role, Status)]) -> String {
    let row =
        |(role, status): &(Role, Status)| format!("{:11}  {}\n", role.title(), status.describe());
    statuses.iter().map(row).collect()
}

/// Builds the archives that are missing or stale, and says what a launch will now find.
pub fn warm(context: &Context) -> Result<Vec<(Role, Status)>> {
    context.refuse_config_file()?;
    let (install, env) = (context.install()?, &context.env);
    let mut setup = context.setup_of(Some(install.clone()), &[])?;
    let mut java = host::java::find(&setup.config, env, &mut setup.notes)?;
    host::java::confirm_hotspot(&mut java);
    output::diagnostics(&setup.notes);
    java.check_runs(install.release)?;
    let config = &setup.config;
    let deployment = context.limits.clone().map_or(Deployment::Standalone, Deployment::Container);
    let site = Site { env: env.clone(), java: Some(java.clone()), ..Site::new(deployment) };
    let archive = |role: Role| {
        // A host may lack the sizes of a role that it never runs, and an image lacks both.
        let options = match role.sized_as().map(|manager| evaluate(config, manager, &site)) {
            Some(Ok(process)) => process.options,
            _ => Sources::of_script(config, site.call(role), None).in_effect(env, java.major)?,
        };
        Ok(Archive::new(role, &install, &java, &options))
    };
    let folders = host::cache::folders(&install.home, env);
    let archives = TRAINED.map(archive).into_iter().collect::<Result<Vec<_>>>()?;
    let possible = Vec::from_iter(archives.iter().flatten());
    if !possible.is_empty() {
        bring_up_to_date(&possible, &install, &java, &folders)?;
    }
    let statuses = archives.into_iter().map(|archive| {
        archive.map_or_else(|status| status, |archive| archive.status(&folders, Check::Quick))
    });
    Ok(TRAINED.into_iter().zip(statuses).collect())
}

fn bring_up_to_date(
    archives: &[&Archive],
    install: &Install,
    java: &Java,
    folders: &[PathBuf],
) -> Result<()> {
    // Taken first, so that a jar which is replaced from now on outdates the archives.
    let sources = archives[0].sources();
    let mut due = Vec::new();
    for &archive in archives {
        let Status::InUse { kind, file } = archive.status(folders, Check::Thorough) else {
            due.push(archive.clone());
            continue;
        };
        // Launches read files that were copied since the seal, until they get a new one.
        if let Ok(folder) = CacheFolder::open(file.parent().map(PathBuf::from).as_slice()) {
            folder.seal(archive, kind, &sources)?;
        }
    }
    if due.is_empty() {
        return Ok(());
    }
    interrupts::catch()?;
    let folder = CacheFolder::open(folders)?;
    // In a thread of its own, since that thread leaves the network for good.
    super::in_parallel(&[due], |due| build(due, &sources, install, java, &folder)).remove(0)
}

fn build(
    archives: &[Archive],
    sources: &ArchiveSources,
    install: &Install,
    java: &Java,
    folder: &CacheFolder,
) -> Result<()> {
    let progress = |step: &str| output::progress(format!("Warming: {step} ..."));
    let kind = archives[0].best_kind(java);
    let training = Training::new(archives, kind, install, java, &folder.scratch)?;
    if let Some(failure) = training.run(progress)? {
        let help = "the cache will hold only the classes that start a JVM";
        output::diagnostics([&Diagnostic::severity(failure, Severity::Warning).help(help)]);
    }
    for archive in archives {
        progress(&format!(
            "storing the {}'s archive in {}",
            archive.role.title(),
            folder.path.display()
        ));
        folder.store(archive, kind, sources, &training.assemble(archive)?)?;
    }
    Ok(())
}
