//! The members of a standalone cluster, as `masters` and `workers` list them.

use std::{ffi::OsString, net::Ipv6Addr};

use super::running::Observed;
use crate::{
    base::{Environment, secret},
    config::Config,
    flink::{Role, keys},
    report::{Code, Diagnostic, Origin, Place, Result},
};

/// Marks a verb that `cluster` runs over ssh, as `INDEX:RUN`: which of its host's lines it is for,
/// from 0, and a word that all starts of one `cluster start` share.
pub const MEMBER_VARIABLE: &str = "FLINK_LAUNCHER_MEMBER";

#[derive(Clone, Debug, PartialEq)]
pub struct Member {
    pub role: Role,
    /// As ssh takes it: `HOST`, `USER@HOST` or an `ssh://` URI.
    pub host: String,
    /// What its script takes after `start`.
    pub arguments: Vec<OsString>,
}

impl Member {
    /// Without ZooKeeper the one JobManager runs where the cluster is started.
    pub fn local_jobmanager() -> Member {
        Member { role: Role::JobManager, host: "localhost".into(), arguments: Vec::new() }
    }

    /// The bare name of a line of `masters`.
    pub fn web_host(&self) -> Option<&str> {
        self.arguments.first()?.to_str()
    }

    /// The JobManager that a line of `masters` with a web port stands for.
    pub fn as_listed(&self) -> Option<Observed> {
        let web_port =
            Some(self.arguments.get(1)?.to_str()?.parse().ok().filter(|port| *port > 0)?);
        Some(Observed { role: self.role.command().into(), web_port, ..Observed::default() })
    }
}

/// As in the scripts, ssh is used for every line of a file or for none.
pub fn all_local(members: &[Member]) -> bool {
    members.iter().all(|member| ["localhost", "127.0.0.1"].contains(&member.host.as_str()))
}

pub fn uses_zookeeper(config: &Config, env: &Environment) -> bool {
    let key = keys::high_availability(config.release);
    config
        .script_value(env, "HIGH_AVAILABILITY", key)
        .is_some_and(|kind| kind.eq_ignore_ascii_case("zookeeper"))
}

/// Reads `masters` for JobManagers, or `workers` for TaskManagers.
pub fn parse(role: Role, file: &str, bytes: &[u8]) -> Result<Vec<Member>> {
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    let mut members = Vec::new();
    for (line, number) in text.lines().flat_map(|line| line.split('\r')).zip(1..) {
        let before_comment = line.split('#').next().unwrap_or_default();
        let Some(word) = before_comment.split_whitespace().next() else { continue };
        let Some(member) = member(role, word) else {
            let origin = Origin::Line { file: file.into(), line: number };
            return Err(Diagnostic::config(Code::BadHost, "this line names no host")
                .at(Place { origin, text: secret::mask_text(line) })
                .help("write one host a line; in `masters`, HOST or HOST:WEB_PORT"));
        };
        members.push(member);
    }
    Ok(members)
}

/// Reads `[ssh://][USER@]HOST[:SSH_PORT][:WEB_PORT]`. Only a URI has ssh's port.
fn member(role: Role, word: &str) -> Option<Member> {
    // The scripts read a doubled backslash as one, as in a domain's user name.
    let word = word.replace(r"\\", r"\");
    let (scheme, address) = match word.strip_prefix("ssh://") {
        // To the scripts this is a name after a rack's path, and so it can be the local host.
        Some(name) if !name.contains([':', '@', '/']) => ("", name),
        Some(address) => ("ssh://", address.trim_end_matches('/')),
        // Hadoop's files put a rack's path before the name.
        None => ("", word.rsplit('/').next()?),
    };
    let (user, address) = address.split_at(address.rfind('@').map_or(0, |at| at + 1));
    let (name, ports) = split_ports(address)?;
    if !is_word(name, ".-_:%+=~") || !user.is_empty() && !is_word(user, r".-_@%+=~$\") {
        return None;
    }
    let mut ports = ports.split(':');
    let mut host = format!("{scheme}{user}{name}");
    if !scheme.is_empty() {
        if name.contains(':') {
            host = format!("{scheme}{user}[{name}]");
        }
        match ports.next() {
            None | Some("") => {}
            Some(port) => host += &format!(":{}", port.parse::<u16>().ok()?),
        }
    }
    let arguments = match (role, ports.next()) {
        (Role::JobManager, None | Some("")) => vec![name.into(), "0".into()],
        (Role::JobManager, Some(port)) => {
            vec![name.into(), port.parse::<u16>().ok()?.to_string().into()]
        }
        (_, None | Some("")) => Vec::new(),
        // A `Host` line of ssh's can give such a name a meaning.
        (_, Some(_)) if scheme.is_empty() && is_word(address, ".-_:") => {
            host = format!("{user}{address}");
            Vec::new()
        }
        (_, Some(_)) => return None,
    };
    Some(Member { role, host, arguments })
}

/// An IPv6 address needs its brackets only where a port follows.
fn split_ports(address: &str) -> Option<(&str, &str)> {
    if let Some(bracketed) = address.strip_prefix('[') {
        return bracketed.split_once("]:").or(bracketed.strip_suffix(']').map(|name| (name, "")));
    }
    let without_zone = address.split('%').next()?;
    if without_zone.parse::<Ipv6Addr>().is_ok() {
        return Some((address, ""));
    }
    Some(address.split_once(':').unwrap_or((address, "")))
}

/// Neither an option to ssh, nor anything that a shell or a terminal would act on.
fn is_word(text: &str, punctuation: &str) -> bool {
    text.starts_with(|c| c != '-')
        && text.chars().all(|c| c.is_alphanumeric() || punctuation.contains(c))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each member's host and arguments.
    fn read(role: Role, text: &str) -> Result<Vec<String>> {
        let words = |member: Member| {
            [vec![member.host.into()], member.arguments].concat().join(" ".as_ref())
        };
        let members = parse(role, "file", text.as_bytes())?;
        Ok(members.into_iter().map(|member| words(member).display().to_string()).collect())
    }

    #[test]
    fn any_line_end_ends_a_line() {
        let hosts = read(Role::TaskManager, "# one\ra\rb # two\r\nc d\n\r/rack/e").unwrap();
        assert_eq!(hosts, ["a", "b", "c", "e"]);
        let error = read(Role::TaskManager, "a\r\nb\r-c\r").unwrap_err();
        assert_eq!(error.places[0].origin.to_string(), "file:3");
    }

    #[test]
    fn a_worker_reaches_ssh_as_it_is_written() {
        let lines = "me@a me@corp.com@a a_1+b a:b ::1 me@fe80::1%eth0 büro \
                     ssh://a:2222 ssh://me@a ssh://me@[::1]:2222";
        for line in lines.split(' ') {
            assert_eq!(read(Role::TaskManager, line).unwrap(), [line]);
        }
        for (line, host) in [
            ("ssh://localhost", "localhost"),
            ("ssh://a:22/", "ssh://a:22"),
            ("[::1]", "::1"),
            (r"CORP\\me@a", r"CORP\me@a"),
        ] {
            assert_eq!(read(Role::TaskManager, line).unwrap(), [host]);
        }
    }

    #[test]
    fn a_master_gives_flink_its_bare_host_and_web_port() {
        for (line, expected) in [
            ("a", "a a 0"),
            ("a:", "a a 0"),
            ("/rack/a:8081", "a a 8081"),
            ("me@a:8081", "me@a a 8081"),
            ("fd00::1", "fd00::1 fd00::1 0"),
            ("[fd00::1]:8081", "fd00::1 fd00::1 8081"),
            ("ssh://me@a:2222", "ssh://me@a:2222 a 0"),
            ("ssh://[::1]:2222:8081", "ssh://[::1]:2222 ::1 8081"),
        ] {
            assert_eq!(read(Role::JobManager, line).unwrap(), [expected]);
        }
    }

    #[test]
    fn a_line_that_is_no_host_is_refused() {
        let lines = "-x me@-x -x@a a,b a;b $(a) me@ /rack/ [::1 a\x1b[2J ssh://a:b ssh://me:pw@a";
        for line in lines.split(' ') {
            for role in [Role::JobManager, Role::TaskManager] {
                assert!(!format!("{:?}", read(role, line).unwrap_err()).contains("pw"));
            }
        }
        assert!(read(Role::JobManager, "a:65536").is_err());
    }
}
