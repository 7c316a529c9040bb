//! Asks Flink's REST API.

use std::{
    net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr},
    path::Path,
    time::Duration,
};

use serde::de::DeserializeOwned;
use serde_json::Value;
use ureq::{
    Agent, Error,
    config::Config,
    http::Uri,
    tls::{PemItem, RootCerts, TlsConfig, parse_pem},
    unversioned::{
        resolver::{ResolvedSocketAddrs, Resolver},
        transport::{DefaultConnector, NextTimeout},
    },
};

use crate::{
    launch::running::{Job, View},
    report::{Diagnostic, Result},
};

/// Far above the list of a thousand TaskManagers.
const MAX_BYTES: u64 = 32 << 20;

#[derive(Clone)]
pub struct Rest {
    agent: Agent,
    pub url: String,
}

impl Rest {
    /// `authority` is a PEM file of the certificates to trust, in place of the public ones.
    pub fn new(url: &str, timeout: Duration, authority: Option<&Path>) -> Result<Rest> {
        let roots = authority.map_or(Ok(RootCerts::WebPki), certificates)?;
        // A cluster is never behind the proxy that leads to the internet.
        let config =
            Agent::config_builder().proxy(None).timeout_global(Some(timeout)).max_redirects(0);
        let config = config.tls_config(TlsConfig::builder().root_certs(roots).build()).build();
        let agent = Agent::with_parts(config, DefaultConnector::new(), Getent);
        Ok(Rest { agent, url: url.trim_end_matches('/').into() })
    }

    /// The same client, for another server.
    pub fn at(&self, url: &str) -> Rest {
        Rest { url: url.into(), ..self.clone() }
    }

    pub fn get(&self, path: &str) -> std::result::Result<Value, Error> {
        let mut response = self.agent.get(format!("{}{path}", self.url)).call()?;
        read(serde_json::from_slice(
            &response.body_mut().with_config().limit(MAX_BYTES).read_to_vec()?,
        ))
    }

    /// Whether the server says anything at all, if that can be told.
    pub fn answers(&self, path: &str) -> Option<bool> {
        match self.get(path) {
            Ok(_) | Err(Error::StatusCode(_)) => Some(true),
            Err(Error::Timeout(_)) => Some(false),
            Err(_) => None,
        }
    }

    pub fn view(&self) -> std::result::Result<View, Error> {
        let taskmanagers = self.list("/taskmanagers", "taskmanagers")?;
        let (ended_jobs, jobs) =
            self.list("/jobs/overview", "jobs")?.into_iter().partition(Job::has_ended);
        Ok(View { taskmanagers, jobs, ended_jobs })
    }

    fn list<T: DeserializeOwned>(
        &self,
        path: &str,
        field: &str,
    ) -> std::result::Result<Vec<T>, Error> {
        read(serde_json::from_value(
            self.get(path)?.get_mut(field).map(Value::take).unwrap_or_default(),
        ))
    }
}

fn read<T>(parsed: serde_json::Result<T>) -> std::result::Result<T, Error> {
    parsed.map_err(|_| std::io::Error::other("the answer is not that of Flink's REST API").into())
}

fn certificates(file: &Path) -> Result<RootCerts> {
    let pem = fs_err::read(file)?;
    let certificate =
        |item| if let Ok(PemItem::Certificate(found)) = item { Some(found) } else { None };
    let all = Vec::from_iter(parse_pem(&pem).filter_map(certificate));
    if all.is_empty() {
        return Err(Diagnostic::usage(format!(
            "{} holds no certificate in PEM form",
            file.display()
        ))
        .help("get one from Flink's trust store with `keytool -exportcert -rfc`"));
    }
    Ok(RootCerts::new_with_certs(&all))
}

/// A static program cannot load the name service's modules, so a child asks.
#[derive(Debug)]
struct Getent;

impl Resolver for Getent {
    fn resolve(
        &self,
        uri: &Uri,
        _: &Config,
        limit: NextTimeout,
    ) -> std::result::Result<ResolvedSocketAddrs, Error> {
        let host = uri.host().unwrap_or_default().trim_matches(['[', ']']);
        let found = match host.parse() {
            Ok(address) => vec![address],
            Err(_) if host == "localhost" => {
                vec![Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()]
            }
            Err(_) => look_up(host, *limit.after)
                .filter(|found| !found.is_empty())
                .ok_or(Error::HostNotFound)?,
        };
        let port =
            uri.port_u16().unwrap_or(if uri.scheme_str() == Some("https") { 443 } else { 80 });
        let mut addresses = self.empty();
        found.into_iter().take(16).for_each(|ip| addresses.push(SocketAddr::new(ip, port)));
        Ok(addresses)
    }
}

fn look_up(host: &str, patience: Duration) -> Option<Vec<IpAddr>> {
    let getent = duct::cmd!("getent", "ahosts", "--", host).stdin_null().stderr_null();
    let getent = getent.stdout_capture().start().ok()?;
    let Some(answer) = getent.wait_timeout(patience).ok()? else {
        return getent.kill().ok().and(None);
    };
    let lines = String::from_utf8_lossy(&answer.stdout);
    let mut found =
        Vec::from_iter(lines.lines().filter_map(|line| line.split(' ').next()?.parse().ok()));
    found.dedup();
    Some(found)
}
