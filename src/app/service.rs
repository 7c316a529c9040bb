//! `start-foreground` under one of our systemd units.

use std::path::Path;

use nix::errno::Errno;

use super::{Context, foreground, prepare::Prepared};
use crate::{
    base::shell,
    config::{Config, Entry},
    flink::{Install, Role, keys},
    launch::{
        Files, LogOverlay, Plan, Request,
        service::{
            Service, console_log, folders,
            needs::{self, Job},
        },
    },
    report::{Code, Diagnostic, Exit, Origin, Result},
    sys::{
        host::{self, access, jar},
        output, process,
    },
};

pub fn run(context: &Context, request: &Request, service: Service) -> Result<Exit> {
    process::service::leave_root_folder(&service)?;
    let Prepared { config, facts, mut plan, .. } = prepare(context, request, &service)?;
    output::diagnostics(&read_only_folders(&config, &plan, &service));
    needs::check_settings(request.role, &config)?;
    // What takes time, or runs the user's agents, is looked into only after a start that failed.
    let has_failed = service.attempt_file().exists();
    if request.role == Role::StandaloneJob {
        check_job(&Job::of(&request.arguments, &config), &facts.install, &plan, has_failed)?;
    }
    if has_failed {
        process::service::check_jvm_takes_options(&plan)?;
    }
    if let Some(overlay) = log_overlay(&plan) {
        plan.part_stdout_from_log(overlay);
    }
    plan.service = Some(service);
    Err(foreground::become_jvm(&plan))
}

fn prepare(context: &Context, request: &Request, service: &Service) -> Result<Prepared> {
    let install = context.install()?;
    let mut setup = context.setup_of(Some(install.clone()), &request.arguments.settings)?;
    setup.notes.extend(choose_log_folder(context, &mut setup.config, service));
    let prepared = context.prepare_with(request, install, setup.config, setup.notes);
    let prepared = prepared.map_err(|error| match error.code {
        Code::NoJar => Diagnostic { exit: Exit::BadConfig, ..error },
        _ => error,
    })?;
    // Another size than the unit's own would be a surprise, however much memory it leaves.
    if let Some(unused) = prepared.warnings.iter().find(|w| w.code == Code::LimitAboveMachine) {
        let error = Diagnostic::config(unused.code, &unused.message);
        return Err(error.help("write the unit again with a smaller --memory-max"));
    }
    output::diagnostics(&prepared.warnings);
    Ok(prepared)
}

/// Flink's own `log/` is rarely the service's to write to. Returns why a configured folder is not used.
fn choose_log_folder(
    context: &Context,
    config: &mut Config,
    service: &Service,
) -> Option<Diagnostic> {
    if context.env.get(Files::LOG_DIR_VARIABLE).is_some() {
        return None;
    }
    let mut warning = None;
    if let Some(folder) = config.script_value(&context.env, Files::LOG_DIR_VARIABLE, keys::LOG_DIR)
    {
        let error = access::check_writable(folder.as_ref()).err()?;
        let instead = format!("logs go to {} instead", service.log_dir.display());
        let unwritable = unwritable(folder.as_ref(), error, service);
        warning = Some(unwritable.at_all(config.get(keys::LOG_DIR)).note(instead));
    }
    let origin = Origin::Launcher("the unit's defaults");
    config.push(Entry::new(keys::LOG_DIR.name, service.log_dir.to_string_lossy(), origin));
    warning
}

fn read_only_folders(config: &Config, plan: &Plan, service: &Service) -> Vec<Diagnostic> {
    let mut written = folders::written(config, &plan.jvm.options);
    written.retain(|(_, folder)| access::check_writable(folder) == Err(Errno::EROFS));
    let warn = |(place, folder): (_, std::path::PathBuf)| {
        unwritable(&folder, Errno::EROFS, service).at(place)
    };
    written.into_iter().map(warn).collect()
}

fn unwritable(folder: &Path, error: Errno, service: &Service) -> Diagnostic {
    let message = format!("the service cannot write to {}: {}", folder.display(), error.desc());
    let help = if error == Errno::EROFS {
        let folder = shell::quote_os(access::nearest_existing(folder).as_ref());
        format!(
            "run `systemctl edit {}`, and add ReadWritePaths={} under [Service]",
            service.unit,
            folder.display()
        )
    } else {
        "create the folder, and give it to the unit's user".into()
    };
    Diagnostic::warning(Code::UnwritableFolder, message).help(help)
}

/// Flink looks for a manifest in `usrlib` if there is one, and for a class on its class path too.
fn check_job(job: &Job, install: &Install, plan: &Plan, has_failed: bool) -> Result<()> {
    let user_lib = install.lib.with_file_name("usrlib");
    let user_jars = host::install::jars_in(&user_lib, &plan.inherited).ok();
    let is_link_to_folder = |path: &Path| path.is_symlink() && path.is_dir();
    let entries = user_lib.read_dir().into_iter().flatten().flatten();
    // A job may hide behind such a link, or among Hadoop's entries.
    if entries.into_iter().any(|entry| is_link_to_folder(&entry.path())) {
        return Ok(());
    }
    let knows_class_path = plan.class_path.rest.iter().all(|entry| entry.is_dir());
    match job {
        Job::ByManifest if user_jars.is_some() || knows_class_path => {
            let mut jars = user_jars.unwrap_or(plan.class_path.lib.clone());
            jars.retain(|path| jar::names_entry_class(path));
            needs::check_one_job(&jars, &user_lib)
        }
        Job::Class(class) if has_failed && plan.class_path.rest.is_empty() => {
            let mut jars = user_jars.iter().flatten().chain(&plan.class_path.lib);
            if jars.any(|path| jar::has_class(path, class)) {
                return Ok(());
            }
            Err(needs::no_such_class(class, &user_lib))
        }
        _ => Ok(()),
    }
}

/// None where the log cannot be moved off stdout, or the `.out` file cannot be written.
fn log_overlay(plan: &Plan) -> Option<LogOverlay> {
    let is_log4j = |jar: &std::path::PathBuf| {
        jar.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"log4j-core"))
    };
    if plan.redirects_output || !plan.class_path.lib.iter().any(is_log4j) {
        return None;
    }
    let runtime_dir = &plan.files.pid_dir;
    access::check_writable(&plan.files.log_dir).and(access::check_writable(runtime_dir)).ok()?;
    let conf_dir = host::runtime_folder::unmerged(&plan.conf_dir);
    let properties = std::fs::read(conf_dir.join("log4j-console.properties")).ok()?;
    let text = console_log::on_stderr(&String::from_utf8_lossy(&properties));
    Some(LogOverlay { path: runtime_dir.join("log4j-stderr.properties"), text })
}
