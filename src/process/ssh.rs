//! Runs a role's verb on another host.

use std::{ffi::OsString, path::PathBuf};

use crate::{cli::Verb, cluster::Member, diagnostic::Exit, plan::concat, render::shell};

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
}

pub struct Answer {
    pub exit: Exit,
    pub stdout: String,
    pub stderr: String,
}

impl Ssh {
    pub fn run(&self, member: &Member, verb: Verb, flags: &[OsString]) -> Answer {
        let remote = ["-n".into()].into_iter().chain(self.ssh_options.clone());
        let remote =
            remote.chain([(&member.host).into(), "--".into(), self.command(member, verb, flags)]);
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).trim_end().to_owned();
        match duct::cmd("ssh", remote).stdout_capture().stderr_capture().unchecked().run() {
            Ok(output) => {
                let exit = match output.status.code() {
                    Some(0) => Exit::Done,
                    Some(3) if verb == Verb::Status => Exit::NotRunning,
                    _ => Exit::Failed,
                };
                Answer { exit, stdout: text(&output.stdout), stderr: text(&output.stderr) }
            }
            Err(error) => Answer {
                exit: Exit::Failed,
                stdout: String::new(),
                stderr: format!("cannot run ssh: {error}"),
            },
        }
    }

    /// A login shell sets JAVA_HOME and its kin. A host that lacks the launcher runs the script.
    fn command(&self, member: &Member, verb: Verb, flags: &[OsString]) -> OsString {
        let own = if verb == Verb::Start { &member.arguments[..] } else { &[] };
        let launcher = [
            &[self.launcher.clone().into(), "--flink-home".into(), self.home.clone().into()][..],
            &self.launcher_options,
            &[member.role.command().into(), verb.name().into()],
            flags,
            own,
            &self.settings,
        ];
        let script = self.home.join("bin").join(member.role.script());
        let script = [
            &["nohup".into(), "bash".into(), script.into(), verb.name().into()][..],
            own,
            &self.settings,
        ];
        let otherwise = match verb {
            Verb::Status => {
                "echo flink-launcher is not installed on this host >&2; exit 127".into()
            }
            _ => concat(&[&"exec ", &shell::join(script.concat())]),
        };
        let conf_dir = self.conf_dir.as_ref().map(|folder| {
            concat(&[&"export FLINK_CONF_DIR=", &shell::quote_os(folder.as_ref()), &"; "])
        });
        let test = concat(&[&"test -x ", &shell::quote_os(self.launcher.as_ref())]);
        let line = concat(&[
            &conf_dir.unwrap_or_default(),
            &test,
            &" && exec ",
            &shell::join(launcher.concat()),
            &"; ",
            &otherwise,
        ]);
        shell::join(["/bin/bash".into(), "-l".into(), "-c".into(), line])
    }
}
