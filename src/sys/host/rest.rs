//! Asks Flink's REST API.

use std::{
    net::{IpAddr, SocketAddr},
    time::Duration,
};

use serde_json::Value;
use ureq::{
    Agent,
    config::Config,
    http::Uri,
    unversioned::{
        resolver::{ResolvedSocketAddrs, Resolver},
        transport::{DefaultConnector, NextTimeout},
    },
};

pub struct Rest {
    agent: Agent,
    url: String,
}

impl Rest {
    pub fn new(url: &str, timeout: Duration) -> Rest {
        // A cluster is never behind the proxy that leads to the internet.
        let config = Agent::config_builder().proxy(None).timeout_global(Some(timeout)).build();
        let agent = Agent::with_parts(config, DefaultConnector::new(), Getent);
        Rest { agent, url: url.trim_end_matches('/').into() }
    }

    pub fn get(&self, path: &str) -> Result<Value, ureq::Error> {
        let mut response = self.agent.get(format!("{}{path}", self.url)).call()?;
        let body = response.body_mut().read_to_vec()?;
        Ok(serde_json::from_slice(&body).map_err(std::io::Error::from)?)
    }
}

/// A static program cannot load the name service's modules, so a child asks.
#[derive(Debug)]
struct Getent;

impl Resolver for Getent {
    fn resolve(
        &self,
        uri: &Uri,
        _: &Config,
        _: NextTimeout,
    ) -> Result<ResolvedSocketAddrs, ureq::Error> {
        let host = uri.host().unwrap_or_default().trim_matches(['[', ']']);
        let mut found: Vec<IpAddr> = host.parse().into_iter().collect();
        if found.is_empty() {
            let answer =
                duct::cmd!("getent", "ahosts", "--", host).stdin_null().stderr_null().read();
            let answer = answer.map_err(|_| ureq::Error::HostNotFound)?;
            found.extend(
                answer.lines().filter_map(|line| line.split(' ').next()?.parse::<IpAddr>().ok()),
            );
            found.dedup();
        }
        let mut addresses = self.empty();
        let port = uri.port_u16().unwrap_or(80);
        found.into_iter().take(16).for_each(|ip| addresses.push(SocketAddr::new(ip, port)));
        Ok(addresses)
    }
}
