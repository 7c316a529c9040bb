//! The members of a standalone cluster, as `masters` and `workers` list them.

use std::ffi::OsString;

use crate::{
    config::{Config, keys},
    diagnostic::{Diagnostic, Origin, Place, Result},
    facts::Environment,
    release::Feature,
    role::Role,
};

#[derive(Clone, Debug, PartialEq)]
pub struct Member {
    pub role: Role,
    pub host: String,
    /// What its script takes after `start`.
    pub arguments: Vec<OsString>,
}

impl Member {
    /// Without ZooKeeper the one JobManager runs where the cluster is started.
    pub fn local_jobmanager() -> Member {
        Member { role: Role::JobManager, host: "localhost".into(), arguments: Vec::new() }
    }
}

/// As in the scripts, ssh is used for every line of a file or for none.
pub fn all_local(members: &[Member]) -> bool {
    members.iter().all(|member| ["localhost", "127.0.0.1"].contains(&member.host.as_str()))
}

pub fn uses_zookeeper(config: &Config, env: &Environment) -> bool {
    let key = match config.release.has(Feature::HighAvailabilityTypeKey) {
        true => keys::HIGH_AVAILABILITY_TYPE,
        false => keys::HIGH_AVAILABILITY,
    };
    config
        .script_value(env, "HIGH_AVAILABILITY", key)
        .is_some_and(|kind| kind.eq_ignore_ascii_case("zookeeper"))
}

/// Reads `masters` for JobManagers, or `workers` for TaskManagers.
pub fn parse(role: Role, file: &str, bytes: &[u8]) -> Result<Vec<Member>> {
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    let member = |(line, number): (&str, usize)| {
        let word = line.split('#').next()?.split_whitespace().next()?;
        // Hadoop's files put a rack's path before the name.
        let address = word.rsplit('/').next()?;
        let (host, port) = match role {
            Role::JobManager => address.split_once(':').unwrap_or((address, "0")),
            _ => (address, "0"),
        };
        let is_host = |c: char| c.is_ascii_alphanumeric() || ".-_@:%".contains(c);
        let is_valid = host.starts_with(|c| c != '-')
            && host.chars().all(is_host)
            && port.parse::<u16>().is_ok();
        let arguments =
            if role == Role::JobManager { vec![host.into(), port.into()] } else { Vec::new() };
        Some(is_valid.then(|| Member { role, host: host.into(), arguments }).ok_or_else(|| {
            let origin = Origin::Line { file: file.into(), line: number };
            Diagnostic::config("bad-host", "this line names no host")
                .at(Place { origin, text: line.into() })
                .help("write one host a line; in `masters`, HOST or HOST:WEB_PORT")
        }))
    };
    text.lines().zip(1..).filter_map(member).collect()
}
