//! `systemd unit`.

use std::{
    ffi::OsString,
    path::{PathBuf, absolute},
};

use serde_json::json;

use super::{Context, output};
use crate::{
    cli::{RoleArguments, Setting, UnitArgs},
    config::keys,
    diagnostic::{Diagnostic, Exit, Result},
    host,
    render::unit::{self, Unit},
    role::{Mode, Role},
    secret, units,
};

pub fn unit(context: &Context, args: &UnitArgs) -> Result<Exit> {
    context.refuse_config_file()?;
    let role = args.role;
    let launcher = args.launcher.as_ref().map_or_else(std::env::current_exe, absolute)?;
    if !unit::can_execute(launcher.as_ref()) {
        return Err(Diagnostic::usage(format!("systemd cannot run {}", launcher.display()))
            .help("move the launcher to a path without quotes or backslashes"));
    }
    // The unit may be for another host, so neither Flink nor its configuration need be here.
    let settings = RoleArguments::parse(role, &args.args).settings;
    let config = context.setup_of(context.install().ok(), &settings).ok().map(|setup| setup.config);
    let is_set = |key| config.as_ref().is_some_and(|config| config.script_entry(key).is_some());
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
        has_log_dir: is_set(keys::LOG_DIR),
        uses_devices: role == Role::TaskManager && is_set(keys::EXTERNAL_RESOURCES),
    };
    let text = format!("{unit}\n");
    let file = format!("{name}{}.service", if args.instance { "@" } else { "" });
    match context.options.json {
        true => output::json(&json!({ "file": file, "unit": text }))?,
        false => output::bytes(text.as_bytes())?,
    }
    Ok(Exit::Done)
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
    let fit = follows_limit.then(|| Setting::new("launcher.container.memory", "fit"));
    words.extend(fit.iter().chain(&context.options.settings).flat_map(Setting::arguments));
    words.extend([args.role.command().into(), "start-foreground".into()]);
    words.extend(args.args.clone());
    if secret::mask_os_arguments(&words) != words {
        return Err(Diagnostic::usage(
            "an argument holds a secret, and every user can read a unit",
        )
        .help("put it in the configuration file instead"));
    }
    Ok(words)
}
