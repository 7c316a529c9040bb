//! `cluster start`, `cluster stop` and `cluster status`.

mod remote;

use std::collections::HashMap;

use serde::Serialize;

use super::{
    Context,
    cli::{ClusterArgs, ClusterVerb, Waiting},
    daemon::{self, Processes, Stopped},
    prepare::Prepared,
    tracked::Tracked,
};
use crate::{
    config::{Config, Setting},
    flink::Role,
    jvm::cache,
    launch::{
        Verb,
        cluster::{self, Member},
    },
    render::style::{GREEN, RED, YELLOW, paint},
    report::{Code, Diagnostic, Exit, Result},
    sys::{
        host, output,
        process::{daemon::Daemon, ssh::Ssh},
    },
};

/// The result of a start after which nobody could tell whether the JVM is up.
const UNCONFIRMED: &str = "unconfirmed";

struct Cluster<'a> {
    context: &'a Context,
    config: Config,
    waiting: Waiting,
    masters: Vec<Member>,
    workers: Vec<Member>,
    ssh: Ssh,
}

#[derive(Serialize)]
struct Outcome {
    host: String,
    role: &'static str,
    result: &'static str,
    #[serde(flatten)]
    processes: Processes,
    #[serde(skip)]
    exit: Exit,
}

impl Outcome {
    /// A host that ran Flink's own script tells no `processes`.
    fn new(member: &Member, verb: Verb, exit: Exit, processes: Option<Processes>) -> Outcome {
        let has_no_pids = processes.as_ref().is_some_and(|known| known.pids.is_empty());
        let processes = processes.unwrap_or_default();
        let result = match (exit, verb) {
            (Exit::Done, Verb::Start) if processes.units.is_empty() => "started",
            (Exit::Done, Verb::Stop) if has_no_pids => "not running",
            (Exit::Done, Verb::Stop) => "stopped",
            (Exit::Done, _) => "running",
            (Exit::NotRunning, _) => "not running",
            _ => "failed",
        };
        Outcome { host: member.host.clone(), role: member.role.command(), result, processes, exit }
    }
}

pub fn run(context: &Context, args: &ClusterArgs) -> Result<Exit> {
    context.refuse_config_file()?;
    let cluster = Cluster::read(context, args.waiting)?;
    let outcomes = match args.verb {
        ClusterVerb::Start => cluster.start()?,
        ClusterVerb::Stop => cluster.stop()?,
        ClusterVerb::Status => cluster.status()?,
    };
    context.report(&outcomes, || table(&outcomes))?;
    if outcomes.is_empty() && args.verb == ClusterVerb::Start {
        return Ok(Exit::Failed);
    }
    let any = |exit| outcomes.iter().any(|outcome| outcome.exit == exit);
    Ok([Exit::Failed, Exit::NotRunning].into_iter().find(|exit| any(*exit)).unwrap_or(Exit::Done))
}

fn table(outcomes: &[Outcome]) -> String {
    let width = outcomes.iter().map(|outcome| outcome.host.len()).max().unwrap_or(0);
    let row = |Outcome { host, role, result, processes, exit }: &Outcome| {
        let style = match exit {
            Exit::Done if *result == UNCONFIRMED => YELLOW,
            Exit::Done => GREEN,
            Exit::NotRunning => YELLOW,
            _ => RED,
        };
        let pids: String = processes.described().map(|pid| format!("  pid {pid}")).collect();
        format!("{host:width$}  {role:11}  {}{pids}\n", paint(style, result))
    };
    outcomes.iter().map(row).collect()
}

impl<'a> Cluster<'a> {
    fn read(context: &'a Context, waiting: Waiting) -> Result<Self> {
        let install = context.install()?;
        let (home, conf_dir) = (install.home.clone(), context.conf_dir(&install.home));
        let config = context.setup_of(Some(install), &[])?.config;
        let members = |role, name| {
            let path = conf_dir.join(name);
            let bytes = host::config_file::read_bytes(&path).map_err(|error| {
                error.help(format!("list the cluster's {name} there, one host a line"))
            })?;
            cluster::parse(role, &path.to_string_lossy(), &bytes)
        };
        let masters = if cluster::uses_zookeeper(&config, &context.env) {
            members(Role::JobManager, "masters")?
        } else {
            vec![Member::local_jobmanager()]
        };
        let version =
            context.options.flink_version.map(|release| format!("--flink-version={release}"));
        let ssh = Ssh {
            ssh_options: remote::ssh_options(context, &config)?,
            launcher: std::env::current_exe()?,
            launcher_options: version
                .into_iter()
                .chain(["--json".into()])
                .map(Into::into)
                .collect(),
            home,
            conf_dir: context.options.conf_dir.as_ref().map(std::path::absolute).transpose()?,
            settings: context.options.settings.iter().flat_map(Setting::arguments).collect(),
        };
        Ok(Cluster {
            context,
            config,
            waiting,
            masters,
            workers: members(Role::TaskManager, "workers")?,
            ssh,
        })
    }

    /// A TaskManager that finds no JobManager waits 10 s to try again, so it must not be first.
    fn start(&self) -> Result<Vec<Outcome>> {
        let (mut outcomes, new_masters) = self.left_to_units(local(&self.masters))?;
        let (running_workers, new_workers) = self.left_to_units(local(&self.workers))?;
        // Every local configuration is checked before anything is started.
        let prepare = |members: &[Member]| {
            let prepare = |one: &Member| daemon::prepare(self.context, one.role, &one.arguments);
            members.iter().map(prepare).collect::<Result<Vec<_>>>()
        };
        let (masters, workers) = (prepare(new_masters)?, prepare(new_workers)?);
        let plans = Vec::from_iter(masters.iter().chain(&workers).map(|one| &one.plan));
        self.context.check_room_for(&plans, &self.config)?;
        let overlaps = cluster::all_local(&self.workers) && masters.iter().all(finishes_quickly);
        outcomes.extend(self.over_ssh(&self.masters, Verb::Start, false));
        let mut jobmanagers = masters.iter().map(daemon::spawn).collect::<Result<Vec<_>>>()?;
        let mut taskmanagers = Vec::new();
        let patience = self.waiting.for_start();
        if overlaps && jobmanagers.iter_mut().flatten().any(|one| one.has_first_port(patience)) {
            taskmanagers = workers.iter().map(daemon::spawn).collect::<Result<_>>()?;
        }
        let waiting = Waiting { no_wait: false, ..self.waiting };
        let started = new_masters.iter().zip(jobmanagers);
        outcomes.extend(started.map(|(member, daemons)| await_local(member, daemons, waiting)));
        if outcomes.iter().all(|outcome| outcome.exit != Exit::Done) {
            taskmanagers.into_iter().flatten().try_for_each(Daemon::abandon)?;
            output::diagnostics([&no_jobmanager(&self.masters)]);
            return Ok(outcomes);
        }
        if taskmanagers.is_empty() {
            taskmanagers = workers.iter().map(daemon::spawn).collect::<Result<_>>()?;
        }
        outcomes.extend(self.over_ssh(&self.workers, Verb::Start, self.waiting.no_wait));
        outcomes.extend(running_workers);
        let started = new_workers.iter().zip(taskmanagers);
        outcomes
            .extend(started.map(|(member, daemons)| await_local(member, daemons, self.waiting)));
        Ok(outcomes)
    }

    /// The outcomes of the local members that a unit runs already, and the members that remain.
    fn left_to_units<'m>(&self, members: &'m [Member]) -> Result<(Vec<Outcome>, &'m [Member])> {
        let Some(first) = members.first() else { return Ok((Vec::new(), members)) };
        let units = Tracked::with_config(self.context, first.role, &self.config)?.units();
        let mut outcomes = Vec::new();
        for (member, unit) in members.iter().zip(units) {
            output::diagnostics([&unit.already_running(member.role)]);
            let processes = Processes::of_units(vec![unit]);
            outcomes.push(Outcome::new(member, Verb::Start, Exit::Done, Some(processes)));
        }
        let remaining = &members[outcomes.len()..];
        Ok((outcomes, remaining))
    }

    fn local_members(&self) -> impl Iterator<Item = &Member> {
        local(&self.masters).iter().chain(local(&self.workers))
    }

    fn stop(&self) -> Result<Vec<Outcome>> {
        let mut outcomes = self.over_ssh(&self.workers, Verb::Stop, false);
        let find = |role| Tracked::with_config(self.context, role, &self.config);
        let (taskmanagers, jobmanagers) = (find(Role::TaskManager)?, find(Role::JobManager)?);
        let count = |role| self.local_members().filter(|member| member.role == role).count();
        let mut roles = vec![
            (&taskmanagers, count(Role::TaskManager)),
            (&jobmanagers, count(Role::JobManager)),
        ];
        roles.retain(|(_, starts)| *starts > 0);
        let mut stopped = daemon::stop_together(&roles, self.waiting.for_stop())?;
        for member in self.local_members() {
            let of_role = stopped.iter_mut().find(|stopped| stopped.role == member.role);
            let Some(Stopped { pids, left, .. }) = of_role else { continue };
            let (exit, processes) = if pids.is_empty() && !left.is_empty() {
                (Exit::Failed, Processes::of_units(vec![left.remove(0)]))
            } else {
                (Exit::Done, Processes::of_daemons(pids.drain(..pids.len().min(1))))
            };
            outcomes.push(Outcome::new(member, Verb::Stop, exit, Some(processes)));
        }
        outcomes.extend(self.over_ssh(&self.masters, Verb::Stop, false));
        Ok(outcomes)
    }

    fn status(&self) -> Result<Vec<Outcome>> {
        let mut outcomes = Vec::new();
        for members in [&self.masters, &self.workers] {
            let first = outcomes.len();
            outcomes.extend(self.over_ssh(members, Verb::Status, false));
            for member in local(members) {
                let tracked = Tracked::with_config(self.context, member.role, &self.config)?;
                let running = daemon::running(&tracked);
                outcomes.push(Outcome::new(member, Verb::Status, Exit::Done, Some(running)));
            }
            share_out(members, &mut outcomes[first..]);
        }
        Ok(outcomes)
    }
}

/// Those that are started without ssh: all of a file's, or none.
fn local(members: &[Member]) -> &[Member] {
    if cluster::all_local(members) { members } else { &[] }
}

fn await_local(member: &Member, mut daemons: Vec<Daemon>, waiting: Waiting) -> Outcome {
    let processes = Processes::of_daemons(daemons.iter().map(Daemon::pid));
    let started = Outcome::new(member, Verb::Start, Exit::Done, Some(processes));
    if waiting.no_wait {
        return started;
    }
    match daemon::wait_until_up(&mut daemons, waiting) {
        Ok(true) => started,
        Ok(false) => Outcome { result: UNCONFIRMED, ..started },
        Err(error) => {
            output::diagnostics([&error]);
            Outcome { result: "failed", exit: Exit::Failed, ..started }
        }
    }
}

fn no_jobmanager(masters: &[Member]) -> Diagnostic {
    let error =
        Diagnostic::failed(Code::NoJobmanager, "no JobManager is up, so no TaskManager runs");
    if masters.is_empty() {
        return error.help("with ZooKeeper high availability, conf/masters must list a host");
    }
    error
}

/// Whether a JobManager that has opened its first port will be up before a TaskManager beside it
/// is. Loading classes from jars, fetching tokens and reaching ZooKeeper can each take longer.
fn finishes_quickly(jobmanager: &Prepared) -> bool {
    let may_be_slow =
        |key: &str| key.starts_with("security.") || key.starts_with("high-availability");
    let listeners = host::procfs::listeners(nix::unistd::Pid::this());
    matches!(jobmanager.cache, cache::Status::InUse { .. })
        && jobmanager.plan.class_path.rest.is_empty()
        && !jobmanager.config.effective().any(|entry| may_be_slow(&entry.key))
        && !listeners.iter().any(|taken| jobmanager.plan.listening.may_use(taken.port))
}

/// A host that is listed several times needs as many daemons. Its last line takes any extra ones.
fn share_out(members: &[Member], outcomes: &mut [Outcome]) {
    let is_local = cluster::all_local(members);
    let hosts: Vec<_> =
        members.iter().map(|member| if is_local { "localhost" } else { &member.host }).collect();
    let last_lines: HashMap<_, _> = hosts.iter().zip(0..).collect();
    let mut lines_seen = HashMap::new();
    for (index, (member, outcome)) in members.iter().zip(outcomes).enumerate() {
        let earlier = lines_seen.entry(hosts[index]).or_insert(0);
        let share = if last_lines[&hosts[index]] == index { usize::MAX } else { 1 };
        let Processes { pids, mut units } = std::mem::take(&mut outcome.processes);
        let pids = Vec::from_iter(pids.into_iter().skip(*earlier).take(share));
        units.retain(|unit| pids.contains(&unit.pid));
        *earlier += 1;
        let exit = if outcome.exit == Exit::Done && pids.is_empty() {
            Exit::NotRunning
        } else {
            outcome.exit
        };
        *outcome = Outcome::new(member, Verb::Status, exit, Some(Processes { pids, units }));
    }
}
