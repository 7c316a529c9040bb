//! What shows that a role is up: the thread and the port of the server that it starts last.
//!
//! Logs cannot tell, since users choose their level and place. Nor can a count of ports, since
//! reporters and agents open their own.

use std::ops::RangeInclusive;

use super::Request;
use crate::{
    config::Config,
    flink::{Feature, Manager, Role, keys},
};

// Threads, by the 15 bytes of their names that the kernel keeps.
const SHUFFLE_SERVER: &str = "Flink Netty Ser";
const REST_SERVER: &str = "flink-rest-serv";
// The history server leaves the naming to Netty.
const NETTY_4_1_SERVER: &str = "nioEventLoopGro";
const NETTY_4_2_SERVER: &str = "multiThreadIoEv";

#[derive(Clone, Debug)]
pub struct Listening {
    pub role: Role,
    /// None where a plugin takes the place of Flink's own server.
    pub thread: Option<&'static str>,
    /// Empty where the system picks the port, which then cannot be taken.
    ports: Vec<RangeInclusive<u16>>,
}

impl Listening {
    pub fn new(request: &Request, config: &Config) -> Listening {
        let role = request.role;
        let value = |key| config.get(key).map(|entry| entry.text().into_owned());
        let is_replaced = |key, own: &str| value(key).is_some_and(|name| !name.contains(own));
        let (thread, ports) = match (role.manager(), role) {
            (Some(Manager::TaskManager), _)
                if is_replaced(keys::SHUFFLE_SERVICE, "NettyShuffle") =>
            {
                (None, None)
            }
            (Some(Manager::TaskManager), _) => {
                (Some(SHUFFLE_SERVER), value(keys::DATA_BIND_PORT).or(value(keys::DATA_PORT)))
            }
            (Some(Manager::JobManager), _) => {
                let port =
                    value(keys::REST_BIND_PORT).or(web_port(request)).or(value(keys::REST_PORT));
                (Some(REST_SERVER), port.or(Some("8081".into())))
            }
            (_, Role::HistoryServer) => {
                let thread = if config.release.has(Feature::Netty42) {
                    NETTY_4_2_SERVER
                } else {
                    NETTY_4_1_SERVER
                };
                (Some(thread), value(keys::HISTORY_SERVER_PORT).or(Some("8082".into())))
            }
            _ if is_replaced(keys::GATEWAY_ENDPOINTS, "rest") => (None, None),
            _ => {
                let port = value(keys::GATEWAY_BIND_PORT).or(value(keys::GATEWAY_PORT));
                (Some(REST_SERVER), port.or(Some("8083".into())))
            }
        };
        Listening {
            role,
            thread,
            ports: ports.and_then(|text| port_ranges(&text)).unwrap_or_default(),
        }
    }

    pub fn has_fixed_port(&self) -> bool {
        !self.ports.is_empty()
    }

    /// None where it has a choice.
    pub fn only_port(&self) -> Option<u16> {
        let [range] = &self.ports[..] else { return None };
        (range.start() == range.end()).then_some(*range.start())
    }

    pub fn may_use(&self, port: u16) -> bool {
        self.ports.iter().any(|range| range.contains(&port))
    }
}

/// As `jobmanager.sh` takes it after the host, or as both entry points take it in an option.
fn web_port(request: &Request) -> Option<String> {
    let arguments = &request.arguments;
    let option = arguments.value_of("webui-port", "r");
    let positional = arguments.web_port.as_ref().map(|port| port.to_string_lossy().into());
    positional.or(option).filter(|port: &String| port.parse::<u16>().is_ok())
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
