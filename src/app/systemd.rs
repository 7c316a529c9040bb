//! `systemd unit`.

use std::{
    ffi::OsString,
    path::{PathBuf, absolute},
};

use serde_json::json;

use super::{Context, cli::UnitArgs};
use crate::{
    advice,
    base::{secret, units},
    config::{Config, Setting, unquote},
    deploy::{
        Deployment, Site,
        cgroup::{Limits, MemoryLimit},
    },
    flink::{Mode, Role, Style, keys},
    launch::{self, Request},
    render::unit::{self, Unit},
    report::{Code, Diagnostic, Exit, Result},
    sys::{host, output},
};

pub fn unit(context: &Context, args: &UnitArgs) -> Result<Exit> {
    context.refuse_config_file()?;
    let role = args.role;
    let launcher = args.launcher.as_ref().map_or_else(std::env::current_exe, absolute)?;
    if !unit::can_execute(launcher.as_ref()) {
        return Err(Diagnostic::usage(format!("systemd cannot run {}", launcher.display()))
            .help("move the launcher to a path without quotes or backslashes"));
    }
    let request = context.request(role, Style::Foreground, &args.args);
    launch::check_settings_arrive(&request)?;
    let config = config_for(context, args, &request)?;
    let setting = |key| config.as_ref().and_then(|config| config.script_entry(key));
    let is_set = |key| setting(key).is_some();
    let log_dir = setting(keys::LOG_DIR).map(|entry| PathBuf::from(unquote(&entry.text())));
    let is_in_a_home =
        |folder: &PathBuf| folder.starts_with("/home") || folder.starts_with("/root");
    output::diagnostics(&unseen_variables(context));
    let name = format!("flink-{}", role.command());
    let unit = Unit {
        title: role.title(),
        name: if args.instance { format!("{name}-%i") } else { name.clone() },
        instance: args.instance,
        follows_jobmanager: role == Role::TaskManager,
        exec_start: unit::command_line(launcher.as_ref(), &arguments(context, args)?),
        user: &args.user,
        group: args.group.as_deref(),
        memory_max: args
            .memory_max
            .map(|bytes| units::config_size(bytes).to_uppercase().replace('B', "")),
        writable: log_dir.filter(is_in_a_home).map(|folder| unit::word(folder.as_ref())),
        has_log_dir: is_set(keys::LOG_DIR),
        uses_devices: role == Role::TaskManager && is_set(keys::EXTERNAL_RESOURCES),
    };
    output::diagnostics(&unvouched_settings(&request));
    let text = format!("{unit}\n");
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
            &Site::new(Deployment::Container(Limits { memory, cpus: None })),
        )?;
    }
    Ok(Some(config))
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
fn arguments(context: &Context, args: &UnitArgs) -> Result<Vec<OsString>> {
    // Links stay links: an upgrade may point /opt/flink at another release.
    let named_home = context.options.flink_home.clone().or(context.env.path("FLINK_HOME"));
    let home = named_home.or(context.home().ok()).unwrap_or(host::install::DEFAULT_HOME.into());
    let mut words: Vec<OsString> = Vec::new();
    let folders: [(_, Option<PathBuf>); 2] =
        [("--flink-home", Some(home)), ("--conf-dir", context.named_conf_dir())];
    for (option, folder) in folders {
        if let Some(folder) = folder {
            words.extend([option.into(), absolute(folder)?.into()]);
        }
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
