//! Two services on one port.

use super::Subject;
use crate::{
    config::{Config, Entry},
    flink::{Mode, Role, keys},
    report::{Code, Diagnostic, Severity},
};

/// A role, what it serves, the keys for the port with the strongest first, the default port, and
/// the key for the address.
type Listener = (Role, &'static str, &'static [&'static str], Option<u16>, &'static str);

pub const REST: &str = "the REST API";

#[rustfmt::skip]
const LISTENERS: [Listener; 7] = [
    (Role::JobManager, "the JobManager's RPC", &["jobmanager.rpc.bind-port", "jobmanager.rpc.port"], Some(6123), "jobmanager.bind-host"),
    (Role::JobManager, REST, &["rest.bind-port", "rest.port", "web.port"], Some(8081), "rest.bind-address"),
    (Role::JobManager, "the blob server", &["blob.server.port"], None, "jobmanager.bind-host"),
    (Role::TaskManager, "the TaskManager's RPC", &["taskmanager.rpc.bind-port", "taskmanager.rpc.port"], None, "taskmanager.bind-host"),
    (Role::TaskManager, "the TaskManager's data exchange", &["taskmanager.data.bind-port", "taskmanager.data.port"], None, "taskmanager.bind-host"),
    (Role::HistoryServer, "the history server", &["historyserver.web.port"], None, "historyserver.web.address"),
    (Role::SqlGateway, "the SQL gateway", &["sql-gateway.endpoint.rest.bind-port", "sql-gateway.endpoint.rest.port"], None, "sql-gateway.endpoint.rest.bind-address"),
];

pub struct Port<'a> {
    pub role: Role,
    pub service: &'static str,
    pub number: u16,
    pub set_by: Option<&'a Entry>,
    /// None for every address.
    address: Option<String>,
}

/// A range or 0 leaves a service a way out.
pub fn fixed(config: &Config) -> impl Iterator<Item = Port<'_>> {
    let has_ha = config.has_high_availability();
    LISTENERS.into_iter().filter_map(move |(role, service, names, default, address)| {
        if has_ha && names.contains(&"jobmanager.rpc.port") {
            return None;
        }
        let set_by = names.iter().find_map(|name| config.by_name(name));
        let number =
            set_by.map_or(default, |entry| entry.text().parse().ok()).filter(|n| *n > 0)?;
        let address =
            config.by_name(address).map(|entry| entry.text().replace("localhost", "127.0.0.1"));
        Some(Port { role, service, number, set_by, address: address.filter(|at| at != "0.0.0.0") })
    })
}

pub fn clashes(subject: &Subject) -> Vec<Diagnostic> {
    let mode = subject.site.mode();
    let is_asked = |port: &Port| match port.role.manager() {
        // YARN chooses the JobManager's ports.
        Some(_) if mode == Mode::Yarn && port.role == Role::JobManager => false,
        Some(manager) => subject.managers.contains(&manager),
        None => true,
    };
    let ports = Vec::from_iter(fixed(subject.config).filter(is_asked));
    let is_spread =
        subject.config.get(keys::RPC_ADDRESS).is_some_and(|at| !subject.is_loopback(&at.text()));
    let finding = |(one, other): (&Port, &Port)| {
        let are_apart =
            one.address.is_some() && other.address.is_some() && one.address != other.address;
        let severity = match mode {
            _ if one.number != other.number || are_apart => return None,
            _ if one.role == other.role => Severity::Error,
            Mode::Standalone
                if is_spread && [one.role, other.role].contains(&Role::TaskManager) =>
            {
                Severity::Note
            }
            Mode::Standalone => Severity::Warning,
            _ => return None,
        };
        let message =
            format!("{} and {} both take port {}", one.service, other.service, one.number);
        let mut finding = Diagnostic::config(Code::PortClash, message).severity(severity);
        if one.role != other.role {
            finding = finding.note("they cannot run on one host");
        }
        Some(finding.at_all(one.set_by).at_all(other.set_by).help("give one of them another port"))
    };
    let pairs = ports
        .iter()
        .enumerate()
        .flat_map(|(at, one)| ports[at + 1..].iter().map(move |other| (one, other)));
    pairs.filter_map(finding).collect()
}
