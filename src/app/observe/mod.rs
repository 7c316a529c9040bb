//! What this host can tell of its own processes, without asking Flink.

mod drift;

use std::time::{Duration, SystemTime};

use drift::Drift;
use nix::unistd::Pid;
use serde::{Deserialize, Serialize};

use super::{
    Context,
    tracked::{Found, Tracked, UnitProcess},
};
use crate::{
    config::Config,
    flink::{Mode, Role, Style},
    launch::{
        Listening, Request, RoleArguments,
        running::{self, Arguments, DAEMON, FOREGROUND, Observed},
    },
    report::{Code, Diagnostic, Exit},
    sys::host::{
        self,
        flink_process::{self, FlinkProcess},
        procfs,
    },
};

/// The start of a process is known only to a tick of the clock.
const SLACK: Duration = Duration::from_millis(30);

/// What a verb has found, started or stopped.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Processes {
    /// The daemons, oldest first, and then the units' JVMs.
    pub pids: Vec<i32>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub units: Vec<UnitProcess>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub processes: Vec<Observed>,
}

/// What a role's verb prints with `--json`.
#[derive(Serialize, Deserialize)]
pub struct RoleReport {
    pub role: String,
    #[serde(default)]
    pub changed: bool,
    #[serde(flatten)]
    pub processes: Processes,
    /// Only for a start: whether it is up, unless that was not waited for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub up: Option<Option<bool>>,
}

/// A JVM, the pid that it is known by, and its unit.
pub type Jvm = (FlinkProcess, Pid, Option<UnitProcess>);

impl RoleReport {
    pub fn new(role: Role, processes: Processes, changed: bool) -> RoleReport {
        RoleReport { role: role.command().into(), changed, processes, up: None }
    }
}

impl Processes {
    pub fn of_daemons(pids: impl IntoIterator<Item = Pid>) -> Processes {
        Processes { pids: pids.into_iter().map(Pid::as_raw).collect(), ..Processes::default() }
    }

    pub fn of_jvms(jvms: &[Jvm]) -> Processes {
        let units = jvms.iter().filter_map(|(.., unit)| unit.clone()).collect();
        Processes { units, ..Processes::of_daemons(jvms.iter().map(|(_, pid, _)| *pid)) }
    }

    /// Each as `123`, or `123 in flink-taskmanager.service`.
    pub fn described(&self) -> impl Iterator<Item = String> {
        self.pids.iter().map(|pid| match self.units.iter().find(|unit| unit.pid == *pid) {
            Some(UnitProcess { unit, .. }) => format!("{pid} in {unit}"),
            None => pid.to_string(),
        })
    }

    pub fn exit_of_stop(&self) -> Exit {
        if self.units.is_empty() { Exit::Done } else { Exit::Failed }
    }
}

pub fn jvms(tracked: &Tracked, found: &Found) -> Vec<Jvm> {
    let daemons = found.daemons.iter().map(|daemon| (daemon.jvm(), daemon.pid, None));
    let units = found
        .units
        .iter()
        .map(|unit| (Pid::from_raw(unit.pid), Pid::from_raw(unit.pid), Some(unit.clone())));
    let read = |(jvm, pid, unit)| Some((FlinkProcess::read(jvm, tracked.files.role)?, pid, unit));
    daemons.chain(units).filter_map(read).collect()
}

pub fn all(context: &Context, tracked: &Tracked) -> Processes {
    described(context, tracked, &jvms(tracked, &tracked.running()))
}

pub fn described(context: &Context, tracked: &Tracked, jvms: &[Jvm]) -> Processes {
    let processes = jvms.iter().filter_map(|jvm| one(context, tracked, jvm)).collect();
    Processes { processes, ..Processes::of_jvms(jvms) }
}

/// For the commands that only mention them.
pub fn stale_note(context: &Context, config: &Config) -> Option<Diagnostic> {
    let of_role = |role: Role| {
        flink_process::all(role).first()?;
        let tracked = Tracked::with_config(context, role, config).ok()?;
        Some(described(context, &tracked, &jvms(&tracked, &tracked.find_quietly())).processes)
    };
    let stale =
        Role::DAEMONS.into_iter().filter_map(of_role).flatten().filter(|one| !one.stale.is_empty());
    let named = Vec::from_iter(stale.map(|one| format!("{} {}", one.role, one.pid)));
    (!named.is_empty()).then(|| {
        Diagnostic::info(Code::Stale, format!("still running as started earlier: {}", named.join(", ")))
            .help("`flink-launcher status` tells what differs, and `cluster restart --stale` replaces them")
    })
}

/// By its own arguments, and else by today's configuration.
pub fn listening(process: &FlinkProcess, config: &Config) -> Listening {
    let arguments = RoleArguments::parse(process.role, process.arguments());
    let config = config.with(&Vec::from_iter(arguments.settings.iter().map(|own| own.entry())));
    let (role, style, mode) = (process.role, Style::Daemon, Mode::Standalone);
    Listening::new(&Request { role, style, mode, settings: Vec::new(), arguments }, &config)
}

fn one(context: &Context, tracked: &Tracked, (process, pid, unit): &Jvm) -> Option<Observed> {
    let (config, usage) = (&tracked.config, procfs::usage(process.pid)?);
    let arguments = Arguments::split(process.role, config.release, process.arguments());
    let ports = procfs::listening_ports(process.pid).unwrap_or_default();
    let expected = listening(process, config);
    let web_port = ports.iter().copied().find(|port| expected.may_use(*port));
    let started = SystemTime::now() - usage.age + SLACK;
    let mut addresses = host::machine::addresses();
    addresses.extend([host::hostname(&context.env).to_string_lossy().into(), "localhost".into()]);
    addresses.extend(config.by_name("taskmanager.host").map(|entry| entry.text().into()));
    Some(Observed {
        role: process.role.command().into(),
        pid: pid.as_raw(),
        run_by: match unit {
            Some(unit) => unit.unit.clone(),
            None => if process.is_in_foreground { FOREGROUND } else { DAEMON }.into(),
        },
        uptime_seconds: usage.age.as_secs(),
        resident_bytes: usage.resident_bytes,
        size_bytes: arguments.process_bytes(),
        log_file: process.log_file.to_string_lossy().into(),
        stale: if tracked.is_file_unreadable {
            vec![running::drift::FILE.into()]
        } else {
            Drift { context, config, process, started }.all(&arguments, unit.is_some())
        },
        responding: usage.is_stopped.then_some(false),
        web_port: web_port
            .or(expected.only_port().filter(|_| ports.is_empty()))
            .filter(|_| process.role != Role::TaskManager),
        ports,
        addresses,
        ..Observed::default()
    })
}
