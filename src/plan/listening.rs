//! How to tell from a JVM's listening ports that its role is up. Logs cannot tell: users
//! choose their level and place.

use std::ops::RangeInclusive;

use super::{Request, options::JvmOption};
use crate::{
    config::{Config, keys},
    role::{Manager, Role},
};

#[derive(Clone, Debug, Default)]
pub struct Listening {
    /// The port that the role opens last, where the configuration tells.
    last_port: Vec<RangeInclusive<u16>>,
    /// Otherwise, how many ports it opens.
    port_count: usize,
    /// The ports of debuggers and other agents, which are open before Flink runs.
    agent_ports: Vec<u16>,
    unnamed_agent_ports: usize,
}

impl Listening {
    pub fn new(request: &Request, config: &Config, options: &[JvmOption]) -> Listening {
        let value = |key| config.get(key).map(|entry| entry.text().into_owned());
        let (port_count, last_port) = match (request.role.manager(), request.role) {
            // RPC, metrics and shuffle.
            (Some(Manager::TaskManager), _) => (3, None),
            // RPC, blobs, metrics and REST.
            (Some(Manager::JobManager), _) => {
                let argument = request.arguments.web_port.as_ref();
                let port = value(keys::REST_BIND_PORT)
                    .or(argument.map(|port| port.to_string_lossy().into()))
                    .or_else(|| value(keys::REST_PORT));
                (4, port.or(Some("8081".into())))
            }
            (_, Role::HistoryServer) => {
                (1, value(keys::HISTORY_SERVER_PORT).or(Some("8082".into())))
            }
            _ => (1, None),
        };
        let texts: Vec<_> = options.iter().filter_map(|option| option.text.to_str()).collect();
        let is_agent =
            |text: &&&str| ["agent", "jdwp", "jmxremote"].iter().any(|word| text.contains(word));
        let numbers = texts.iter().filter(is_agent).flat_map(|text| text.split(['=', ':', ',']));
        let has = |name| usize::from(texts.iter().any(|text| text.contains(name)));
        Listening {
            last_port: last_port.and_then(|text| port_ranges(&text)).unwrap_or_default(),
            port_count,
            agent_ports: numbers.filter_map(|number| number.parse().ok()).collect(),
            // JMX opens a port for local clients, and one for RMI unless it is given one.
            unnamed_agent_ports: has("jmxremote")
                + has("jmxremote.port").saturating_sub(has("jmxremote.rmi.port")),
        }
    }

    /// How many of the ports are Flink's.
    pub fn count(&self, ports: &[u16]) -> usize {
        let named_out = ports.iter().filter(|port| !self.agent_ports.contains(port));
        named_out.count().saturating_sub(self.unnamed_agent_ports)
    }

    pub fn is_complete(&self, ports: &[u16]) -> bool {
        match self.last_port.is_empty() {
            true => self.count(ports) >= self.port_count,
            false => {
                ports.iter().any(|port| self.last_port.iter().any(|range| range.contains(port)))
            }
        }
    }
}

/// `8081` or `8080-8090,9000`. None where the system picks the port.
fn port_ranges(text: &str) -> Option<Vec<RangeInclusive<u16>>> {
    let port = |text: &str| text.trim().parse().ok().filter(|port| *port > 0);
    let range = |text: &str| {
        let (first, last) = text.split_once('-').unwrap_or((text, text));
        Some(port(first)?..=port(last)?)
    };
    text.split(',').map(range).collect()
}
