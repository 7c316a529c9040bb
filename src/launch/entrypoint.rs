//! The settings that the entry point adds to a container's configuration.

use crate::{
    base::Environment,
    config::{Config, Entry, properties, variables},
    flink::{Feature, Manager, keys},
    memory,
    report::{Origin, Result},
};

pub const PLUGINS_VARIABLE: &str = "ENABLE_BUILT_IN_PLUGINS";
const DEFAULT: Origin = Origin::Launcher("the entry point's defaults");

/// The images of older releases expand variables in the file as well.
pub fn expand_file(config: &mut Config, env: &Environment) -> Result<()> {
    if !config.release.has(Feature::ImageExpandsConfig) {
        return Ok(());
    }
    config.rewrite_file(|entry| properties::expand_set_variables(entry, env))
}

/// Fills in the address and ports that nobody has set.
pub fn add_network_defaults(config: &mut Config, host_name: impl FnOnce() -> String) {
    if config.get(keys::RPC_ADDRESS).is_none_or(|entry| is_shipped_address(config, entry)) {
        config.push(Entry::new(keys::RPC_ADDRESS.name, host_name(), DEFAULT));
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
    address.origin.is_in_file() && address.text() == "localhost" && listens_as_shipped
}

/// Gives Flink's shipped sizes to the processes that neither a setting nor a limit has sized.
pub fn add_size_defaults(config: &mut Config) {
    for manager in Manager::BOTH {
        if memory::totals(config, manager).is_empty() {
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
    let list = variables::text(env, PLUGINS_VARIABLE)?.unwrap_or_default();
    let names = list.split(|c: char| c.is_whitespace() || ";,\"'".contains(c));
    Ok(names.filter(|name| !name.is_empty()).collect())
}
