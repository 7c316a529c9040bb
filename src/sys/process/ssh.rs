//! Runs a role's verb on other hosts.

mod connection;
mod transcript;
mod window;

use std::{ffi::OsString, path::PathBuf};

pub use transcript::{Reply, Transcript};
pub use window::{Event, Visit, visit_all};

use crate::{
    base::{concat, shell},
    launch::{
        Verb,
        cluster::{MEMBER_VARIABLE, Member},
    },
};

/// As with the scripts, Flink has the same path on every host.
pub struct Ssh {
    pub ssh_options: Vec<OsString>,
    pub launcher: PathBuf,
    pub launcher_options: Vec<OsString>,
    pub home: PathBuf,
    /// Only where it was named outright; otherwise each host's own environment decides.
    pub conf_dir: Option<PathBuf>,
    /// `-D` options for every JVM.
    pub settings: Vec<OsString>,
    /// Tells the starts of this command from earlier ones.
    pub run: String,
}

impl Ssh {
    /// One command for all the lines that name a host. The host's own shell, which may be csh,
    /// only announces the login and runs a login bash, which sets JAVA_HOME and its kin.
    pub fn visit<'a>(&self, members: &[&'a Member], verb: Verb, flags: &[OsString]) -> Visit<'a> {
        let mut script = OsString::from("set +e; ");
        if let Some(folder) = &self.conf_dir {
            script.push(concat(&[
                &"export FLINK_CONF_DIR=",
                &shell::quote_os(folder.as_ref()),
                &"; ",
            ]));
        }
        script.push(self.run_function(members[0], verb, flags));
        // Every other verb is for all that runs on the host.
        let members = if verb == Verb::Start { members } else { &members[..1] };
        for (index, member) in members.iter().enumerate() {
            let arguments = if verb == Verb::Start { &member.arguments[..] } else { &[] };
            script.push(concat(&[&format!(" run {index} "), &shell::join(arguments), &" &"]));
        }
        script.push(" wait");
        let command = concat(&[
            &format!("echo; echo {}; /bin/bash -l -c ", transcript::LOGGED_IN),
            &shell::quote_os(&script),
        ]);
        Visit { host: &members[0].host, command, replies: members.len() }
    }

    /// Defines `run INDEX ARGUMENTS...`, which prints one reply. A host that lacks the launcher
    /// runs the script, and its reply holds no report.
    fn run_function(&self, member: &Member, verb: Verb, flags: &[OsString]) -> OsString {
        let launcher = [
            &[self.launcher.clone().into(), "--flink-home".into(), self.home.clone().into()][..],
            &self.launcher_options,
            &[member.role.command().into(), verb.name().into()],
            flags,
        ];
        let arguments = concat(&[&r#" "${@:2}" "#, &shell::join(&self.settings)]);
        let otherwise = if [Verb::Status, Verb::Restart].contains(&verb) {
            "echo flink-launcher is not installed on this host >&2; false".into()
        } else {
            let script = self.home.join("bin").join(member.role.script());
            let script = shell::quote_os(script.as_ref());
            concat(&[&"nohup bash ", &script, &" ", &verb.name(), &arguments, &" >&2"])
        };
        concat(&[
            &"run() { local report=; if test -x ",
            &shell::quote_os(self.launcher.as_ref()),
            &format!("; then report=$({MEMBER_VARIABLE}=$1:{} ", self.run),
            &shell::join(launcher.concat()),
            &arguments,
            &"); else ",
            &otherwise,
            &r#"; fi; report="$1 $? ${report//[[:cntrl:]]/}"; "#,
            // One write, so that two replies cannot mix.
            &format!(r#"echo "{} $report"; }}; echo;"#, transcript::REPLY),
        ])
    }
}
