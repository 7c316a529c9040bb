//! `systemd unit`.

mod paths;

use std::{
    ffi::OsString,
    path::{Path, absolute},
};

use serde_json::json;

use super::{Context, cli::UnitArgs};
use crate::{
    advice,
    base::{secret, units},
    config::{Config, Setting},
    deploy::{
        Deployment, Site,
        cgroup::{Limits, MemoryLimit},
    },
    flink::{Mode, Role, Style, keys},
    launch::{self, Request},
    render::unit::{self, Unit},
    report::{Code, Diagnostic, Exit, Result},
    sys::{
        host::{self, access::Account},
        output,
    },
};

pub fn unit(context: &Context, args: &UnitArgs) -> Result<Exit> {
    context.refuse_config_file()?;
    let role = args.role;
    let account = Account::find(&args.user, args.group.as_deref());
    let (launcher, home) = (paths::launcher(context, args, &account)?, paths::flink_home(context)?);
    if !unit::can_execute(launcher.as_ref()) {
        return Err(Diagnostic::usage(format!("systemd cannot run {}", launcher.display()))
            .help("move the launcher to a path without quotes or backslashes"));
    }
    let request = context.request(role, Style::Foreground, &args.args);
    launch::check_settings_arrive(&request)?;
    let config = config_for(context, args, &request)?;
    let mut writable = Vec::new();
    if let Some(config) = &config {
        writable = paths::writable(config, role, &home)?;
    }
    let has_resources = config.is_some_and(|c| c.script_entry(keys::EXTERNAL_RESOURCES).is_some());
    let is_for_this_host = args.launcher.is_none();
    if is_for_this_host {
        check_limit_fits_machine(args.memory_max)?;
        let folders = [Some(home.clone()), context.named_conf_dir()].into_iter().flatten();
        let closed = folders.filter_map(|at| paths::closed_folder(&at, &args.user, &account));
        output::diagnostics(&Vec::from_iter(closed));
    }
    output::diagnostics(&unseen_variables(context));
    let at_hand = || if is_for_this_host { host::systemd::version() } else { None };
    let name = format!("flink-{}", role.command());
    let unit = Unit {
        systemd: args.systemd_version.or_else(at_hand).unwrap_or(u32::MAX),
        role,
        name: if args.instance { format!("{name}-%i") } else { name.clone() },
        instance: args.instance,
        exec_start: unit::command_line(launcher.as_ref(), &arguments(context, args, &home)?),
        user: &args.user,
        group: args.group.as_deref(),
        memory_max: args
            .memory_max
            .map(|bytes| units::config_size(bytes).to_uppercase().replace('B', "")),
        writable: writable.iter().filter_map(|folder| unit::path(folder)).collect(),
        uses_devices: role == Role::TaskManager && has_resources,
    };
    output::diagnostics(&unvouched_settings(&request));
    let text = unit.text();
    let file = format!("{name}{}.service", if args.instance { "@" } else { "" });
    context.report(&json!({ "file": file, "unit": text }), || text.clone())?;
    Ok(Exit::Done)
}

/// None where the unit is for another host, and this one has no Flink or no configuration.
fn config_for(context: &Context, args: &UnitArgs, request: &Request) -> Result<Option<Config>> {
    let mut config = match context.setup_of(context.install().ok(), &request.arguments.settings) {
        Err(error) if error.code == Code::NoConfig => return Ok(None),
        setup => setup?.config,
    };
    if let (Some(limit), Some(manager)) = (args.memory_max, args.role.sized_as()) {
        let memory = Some(MemoryLimit { bytes: limit, source: "--memory-max".into() });
        config.push(fit().entry());
        advice::assess(
            &config,
            manager,
            &Site::new(Deployment::Container(Limits { memory, ..Limits::default() })),
        )?;
    }
    Ok(Some(config))
}

fn check_limit_fits_machine(limit: Option<u64>) -> Result<()> {
    match limit.zip(host::machine::read()) {
        Some((limit, machine)) if limit > machine.memory => {
            let (limit, memory) = (units::human_size(limit), units::human_size(machine.memory));
            let message = format!("--memory-max is {limit}, but this machine has only {memory}");
            Err(Diagnostic::config(Code::LimitAboveMachine, message)
                .help("lower it, or give --launcher if the unit is for another host"))
        }
        _ => Ok(()),
    }
}

fn fit() -> Setting {
    Setting::new(keys::CONTAINER_MEMORY.name, "fit")
}

/// A known secret is refused, but a job or a plugin may keep one under any name.
fn unvouched_settings(request: &Request) -> Option<Diagnostic> {
    let settings = request.settings.iter().chain(&request.arguments.settings);
    let doubtful = settings.filter(|setting| !setting.entry().is_known_harmless());
    let keys: Vec<_> = doubtful.map(|setting| setting.key.as_str()).collect();
    if keys.is_empty() {
        return None;
    }
    let message = format!("every user can read a unit, and so the value of {}", keys.join(", "));
    let note = Diagnostic::info(Code::UnitSettings, message);
    Some(note.help("if that is a secret, put it in the configuration file instead"))
}

fn unseen_variables(context: &Context) -> Option<Diagnostic> {
    let is_read = |name: &str| {
        let is_spelled_out = ["FLINK_HOME", "FLINK_CONF_DIR", "FLINK_PID_DIR"].contains(&name);
        !is_spelled_out
            && ["FLINK_", "HADOOP_", "HBASE_", "YARN_CONF", "JVM_ARGS", "JAVA_HOME"]
                .iter()
                .any(|start| name.starts_with(start))
    };
    let read = context.env.only(is_read);
    let names = Vec::from_iter(read.iter().map(|(name, _)| name.to_string_lossy())).join(", ");
    let note = Diagnostic::info(
        Code::UnitVariables,
        format!("the service will not see this shell's {names}"),
    );
    (!names.is_empty())
        .then(|| note.help("use the env.* keys, or add Environment= lines with `systemctl edit`"))
}

/// A service has none of this shell's variables, so what they say is spelled out.
fn arguments(context: &Context, args: &UnitArgs, home: &Path) -> Result<Vec<OsString>> {
    let mut words: Vec<OsString> = Vec::new();
    words.extend(["--flink-home".into(), home.into()]);
    if let Some(folder) = context.named_conf_dir() {
        words.extend(["--conf-dir".into(), absolute(folder)?.into()]);
    }
    words.extend(
        context.options.flink_version.map(|release| format!("--flink-version={release}").into()),
    );
    let follows_limit = args.memory_max.is_some() && args.role.sized_as().is_some();
    if follows_limit || context.mode() == Mode::Container {
        words.extend(["--mode".into(), "container".into()]);
    }
    let fit = follows_limit.then(fit);
    words.extend(
        context
            .options
            .memory_limit
            .map(|bytes| format!("--memory-limit={}", units::config_size(bytes)).into()),
    );
    words.extend(fit.iter().chain(&context.options.settings).flat_map(Setting::arguments));
    words.extend([args.role.command().into(), "start-foreground".into()]);
    words.extend(args.args.clone());
    if let Some(shown) = secret::first_among(&words) {
        return Err(Diagnostic::usage(format!(
            "`{shown}` holds a secret, and every user can read a unit"
        ))
        .help("put it in the configuration file instead"));
    }
    Ok(words)
}
