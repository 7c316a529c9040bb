//! The settings that the entry point adds to a container's configuration.

use crate::{
    base::{Environment, units},
    config::{Config, Entry, properties, variables},
    flink::{Feature, Manager, keys},
    memory,
    report::{Origin, Result},
};

pub const PLUGINS_VARIABLE: &str = "ENABLE_BUILT_IN_PLUGINS";
/// Our image sets it to `true`, for the commands that do not pass through the entry point.
pub const IMAGE_VARIABLE: &str = "FLINK_LAUNCHER_IN_CONTAINER";
const DEFAULT: Origin = Origin::Launcher("the entry point's defaults");

/// Does to the file what the images of older releases do, provided that they could rewrite it.
pub fn rewrite_file(
    config: &mut Config,
    env: &Environment,
    is_rewritable: impl FnOnce() -> bool,
    cpus: impl FnOnce() -> usize,
) -> Result<()> {
    if !config.release.has(Feature::ImageExpandsConfig) || !is_rewritable() {
        return Ok(());
    }
    let has_shipped_slots = config.get(keys::TM_SLOTS).is_none_or(|slots| slots.text() == "1");
    if config.release.has(Feature::ImageHasSlotForEachCpu) && has_shipped_slots {
        config.push(Entry::new(keys::TM_SLOTS.name, cpus().to_string(), DEFAULT));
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

/// Gives Flink's shipped size to each process that no setting has sized, if it is within `room`.
pub fn add_size_defaults(config: &mut Config, room: Option<u64>) {
    for manager in Manager::BOTH {
        let keys = keys::of(manager);
        let fits = room.is_none() || units::parse_size(keys.shipped_process_size) <= room;
        if fits && memory::totals(config, manager).is_empty() {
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
