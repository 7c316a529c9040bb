//! The arguments after the main class. Flink stops parsing at the first one that it does not
//! know, so their order matters.

use std::ffi::OsString;

use super::{ClassPath, Facts, Request};
use crate::{
    base::{concat, units},
    config::{Config, Setting},
    flink::{Feature, Role, keys},
    memory::Memory,
    report::{Diagnostic, Origin, Result},
};

pub fn memory_pairs(memory: Option<&Memory>, config: &Config) -> Vec<OsString> {
    let pairs = memory.into_iter().flat_map(|memory| memory.pairs(config.release));
    pairs.flat_map(|(key, value)| Setting { key, value }.arguments()).collect()
}

pub fn build(
    request: &Request,
    config: &Config,
    facts: &Facts,
    memory: Option<&Memory>,
    class_path: &ClassPath,
) -> Result<Vec<OsString>> {
    let has = |feature| config.release.has(feature);
    let option = |name: &str, value: &dyn AsRef<std::ffi::OsStr>| vec![name.into(), value.into()];
    let config_dir = option("--configDir", &facts.conf_dir);
    let pairs = memory_pairs(memory, config);
    let artifacts = facts.artifacts_dir.iter().flat_map(|folder| {
        Setting::new(keys::ARTIFACTS_DIR.name, folder.to_string_lossy()).arguments()
    });
    let user =
        [artifacts.collect(), settings(request, config)?, request.arguments.forwarded.clone()]
            .concat();
    Ok(match request.role {
        Role::TaskManager if has(Feature::UserArgumentsFirst) => [user, config_dir, pairs].concat(),
        Role::TaskManager => [config_dir, pairs, user, pinned_network(memory, config)].concat(),
        Role::StandaloneJob | Role::KubernetesTaskManager => [config_dir, pairs, user].concat(),
        Role::JobManager => {
            let mut own = config_dir;
            if has(Feature::ExecutionModeArgument) {
                own.extend(option("--executionMode", &"cluster"));
            }
            own.extend(user);
            let address = [
                (&request.arguments.host, "--host", "jobmanager.rpc.address="),
                (&request.arguments.web_port, "--webui-port", "rest.port="),
            ];
            for (value, flag, key) in address {
                own.extend(match value {
                    Some(value) if has(Feature::ExecutionModeArgument) => option(flag, value),
                    Some(value) => option("-D", &concat(&[&key, value])),
                    None => Vec::new(),
                });
            }
            if has(Feature::JobManagerPairsFirst) { [pairs, own] } else { [own, pairs] }.concat()
        }
        Role::KubernetesSession | Role::KubernetesApplication => [pairs, user].concat(),
        Role::HistoryServer => config_dir,
        Role::SqlGateway | Role::Client => user,
        Role::SqlClient => match &class_path.sql_client_jar {
            Some(jar) if has(Feature::SqlClientJarArgument) => {
                [user, option("--jar", jar)].concat()
            }
            _ => user,
        },
        Role::YarnSession => [option("-j", &facts.install.dist_jar), user].concat(),
    })
}

/// A TaskManager insists that both bounds equal the derived size, and the last `-D` wins.
fn pinned_network(memory: Option<&Memory>, config: &Config) -> Vec<OsString> {
    let is_unpinned = |(key, value): &(String, String)| {
        let given = config.by_name(key).filter(|entry| entry.origin == Origin::CommandLine);
        [keys::TM_NETWORK_MIN.name, keys::TM_NETWORK_MAX.name].contains(&key.as_str())
            && given.is_some_and(|entry| entry.size().ok() != units::parse_size(value))
    };
    let pairs = memory.into_iter().flat_map(|memory| memory.pairs(config.release));
    pairs.filter(is_unpinned).flat_map(|(key, value)| Setting { key, value }.arguments()).collect()
}

/// A client takes `-D` only among its own arguments, and a history server not at all.
fn takes_settings(role: Role) -> bool {
    !role.is_client() && role != Role::HistoryServer
}

pub fn check_settings_arrive(request: &Request) -> Result<()> {
    let role = request.role;
    let mut given = request.settings.iter().chain(&request.arguments.settings);
    let Some(lost) =
        given.find(|setting| !takes_settings(role) && !keys::is_for_launcher(&setting.key))
    else {
        return Ok(());
    };
    let help = match role {
        Role::HistoryServer => "set it in the configuration file".into(),
        _ => format!("put it among the arguments after `{}`", role.command()),
    };
    Err(Diagnostic::usage(format!("-D {} would not reach {}", lost.key, role.command())).help(help))
}

/// The settings that the JVM would not find in the file or among the role's own arguments.
fn settings(request: &Request, config: &Config) -> Result<Vec<OsString>> {
    if !takes_settings(request.role) {
        return check_settings_arrive(request).map(|()| Vec::new());
    }
    let behind_bom = config.passed_behind_bom(request.mode);
    let behind_bom = behind_bom.map(|entry| Setting::new(&entry.key, entry.text()));
    Ok(behind_bom.iter().chain(&request.settings).flat_map(Setting::arguments).collect())
}
