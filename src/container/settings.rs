//! The settings that a container gets from its environment, and the entry point's defaults.

use super::sizing;
use crate::{
    config::{Config, Entry, keys, properties},
    diagnostic::{Diagnostic, Origin, Result},
    facts::Environment,
    release::Feature,
    role::Manager,
};

pub const PLUGINS_VARIABLE: &str = "ENABLE_BUILT_IN_PLUGINS";
const DEFAULT: Origin = Origin::Launcher("the entry point's defaults");
const ADDRESS: &str = "jobmanager.rpc.address";
/// The variables that stand for one key each.
const VARIABLES: [(&str, &str); 2] = [
    ("JOB_MANAGER_RPC_ADDRESS", ADDRESS),
    ("TASK_MANAGER_NUMBER_OF_TASK_SLOTS", keys::TM_SLOTS.name),
];

/// Lays the official image's variables over the file's settings, and returns any warnings.
pub fn add_variables(config: &mut Config, env: &Environment) -> Result<Vec<Diagnostic>> {
    for (variable, key) in VARIABLES {
        if let Some(value) = text(env, variable)? {
            config.push(Entry::new(key, value.trim(), Origin::Variable(variable)));
        }
    }
    let text = text(env, properties::VARIABLE)?.unwrap_or_default();
    let mut properties = properties::parse(text, env)?;
    properties::keep_hidden_options(&mut properties.entries, config);
    properties.entries.into_iter().for_each(|entry| config.push(entry));
    Ok(properties.warnings)
}

fn text<'a>(env: &'a Environment, variable: &str) -> Result<Option<&'a str>> {
    let not_text = || {
        Diagnostic::config("bad-encoding", format!("{variable} is not UTF-8 text"))
            .help("save the file that sets it as UTF-8")
    };
    env.get(variable).map(|value| value.to_str().ok_or_else(not_text)).transpose()
}

/// Whether Flink, reading only its file, would miss a setting that a variable makes.
pub fn has_variables(env: &Environment) -> bool {
    let mut names = VARIABLES.iter().map(|(name, _)| *name).chain([properties::VARIABLE]);
    names.any(|name| env.get(name).is_some())
}

fn is_in_file(entry: &Entry) -> bool {
    matches!(&entry.origin, Origin::Line { file, .. } if &**file != properties::VARIABLE)
}

/// The images of older releases expand variables in the file as well.
pub fn expand_file(config: &mut Config, env: &Environment) -> Result<()> {
    if config.release.has(Feature::ImageExpandsConfig) {
        let entries = config.effective().filter(|e| is_in_file(e) && e.text().contains('$'));
        for mut entry in entries.cloned().collect::<Vec<_>>() {
            properties::expand_set_variables(&mut entry, env)?;
            config.push(entry);
        }
    }
    Ok(())
}

/// Fills in the address and ports that nobody has set.
pub fn add_network_defaults(config: &mut Config, host_name: impl FnOnce() -> String) {
    if config.by_name(ADDRESS).is_none_or(|entry| is_shipped_address(config, entry)) {
        config.push(Entry::new(ADDRESS, host_name(), DEFAULT));
    }
    for (key, port) in [("blob.server.port", "6124"), ("query.server.port", "6125")] {
        if config.by_name(key).is_none() {
            config.push(Entry::new(key, port, DEFAULT));
        }
    }
}

/// The official image's own file says `localhost` while it listens everywhere, and counts on the
/// entry point to replace that.
fn is_shipped_address(config: &Config, address: &Entry) -> bool {
    let listens_as_shipped = match config.by_name("jobmanager.bind-host") {
        Some(host) => host.text() == "0.0.0.0",
        None => !config.release.has(Feature::ShippedBindHost),
    };
    is_in_file(address) && address.text() == "localhost" && listens_as_shipped
}

/// Gives Flink's shipped sizes to the processes that neither a setting nor a limit has sized.
pub fn add_size_defaults(config: &mut Config) {
    for manager in Manager::BOTH {
        if !sizing::has_total(config, manager) {
            let keys = keys::of(manager);
            config.push(Entry::new(keys.process.name, keys.shipped_process_size, DEFAULT));
        }
    }
}

/// The name that `hostname -f` finds in the text of `/etc/hosts`.
pub fn full_host_name<'a>(host_name: &'a str, hosts: &'a str) -> &'a str {
    let canonical = hosts.lines().find_map(|line| {
        let mut names = line.split('#').next()?.split_whitespace().skip(1);
        names.clone().any(|name| name == host_name).then(|| names.next())?
    });
    canonical.unwrap_or(host_name)
}

/// The jars in `opt` that `ENABLE_BUILT_IN_PLUGINS` names.
pub fn built_in_plugins(env: &Environment) -> Result<Vec<&str>> {
    let list = text(env, PLUGINS_VARIABLE)?.unwrap_or_default();
    let names = list.split(|c: char| c.is_whitespace() || ";,\"'".contains(c));
    Ok(names.filter(|name| !name.is_empty()).collect())
}
