//! `cluster start`, `stop`, `restart` and `status`.

mod outcome;
mod remote;
mod restart;
mod start;

use std::time::SystemTime;

use outcome::{Outcome, Report, State};

use super::{
    Context,
    api::{self, Api},
    cli::{ClusterArgs, ClusterVerb},
    diagnose, observe,
    stop::{self, Which},
    tracked::Tracked,
};
use crate::{
    config::{Config, Setting},
    flink::Role,
    launch::{
        Verb,
        cluster::{self, Member},
        running::Job,
    },
    render,
    report::{Exit, Result},
    sys::{host, output, process::ssh::Ssh},
};

struct Cluster<'a> {
    context: &'a Context,
    args: &'a ClusterArgs,
    config: Config,
    masters: Vec<Member>,
    workers: Vec<Member>,
    ssh: Ssh,
}

pub fn run(context: &Context, args: &ClusterArgs) -> Result<Exit> {
    context.refuse_config_file()?;
    args.operating.refuse_unless_for(args.verb.into())?;
    let cluster = Cluster::read(context, args)?;
    let report = match args.verb {
        ClusterVerb::Start => cluster.start()?,
        ClusterVerb::Stop => cluster.stop()?,
        ClusterVerb::Restart => cluster.restart()?,
        ClusterVerb::Status => cluster.status()?,
    };
    context.report(&report, || report.text())?;
    output::diagnostics(
        report.answer.iter().flat_map(|answer| &answer.rest_error).chain(&report.error),
    );
    let exit = report.exit();
    Ok(if exit == Exit::Done && args.operating.status.check && report.healthy != Some(true) {
        Exit::Failed
    } else {
        exit
    })
}

impl<'a> Cluster<'a> {
    fn read(context: &'a Context, args: &'a ClusterArgs) -> Result<Self> {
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
            run: SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos().to_string(),
        };
        Ok(Cluster {
            context,
            args,
            config,
            masters,
            workers: members(Role::TaskManager, "workers")?,
            ssh,
        })
    }

    fn tracked(&self, role: Role) -> Result<Tracked> {
        Tracked::with_config(self.context, role, &self.config)
    }

    fn api(&self) -> Result<Api<'_>> {
        Api::new(&self.config, &self.args.operating.status)
    }

    fn status(&self) -> Result<Report> {
        let mut outcomes = Vec::new();
        for members in [&self.masters, &self.workers] {
            outcomes.extend(self.over_ssh(members, Verb::Status, &[]));
            if let Some(first) = local(members).first() {
                let tracked = self.tracked(first.role)?;
                let running = observe::all(self.context, &tracked);
                output::diagnostics(&diagnose::deaths(&tracked));
                outcomes.extend(outcome::share_out(members.iter(), State::Running, running));
            }
        }
        let answer = self.api()?.complete(&mut outcome::located(&mut outcomes));
        let is_well = |one: &Outcome| {
            one.result == State::Running
                && one.processes.processes.iter().all(|p| p.is_healthy_and_current())
        };
        for outcome in outcomes
            .iter_mut()
            .filter(|one| one.processes.processes.iter().any(|p| p.responding == Some(false)))
        {
            outcome.result = State::NotResponding;
        }
        Ok(Report {
            healthy: Some(outcomes.iter().all(is_well)),
            answer: Some(answer),
            ..Report::new(outcomes)
        })
    }

    fn stop(&self) -> Result<Report> {
        let ended_jobs = self.jobs_before_stop()?;
        if let Some(jobs) = ended_jobs.as_deref().filter(|jobs| !jobs.is_empty()) {
            output::progress(format!("Ending {}", render::status::jobs(jobs).trim_end()));
        }
        let mut outcomes = self.over_ssh(&self.workers, Verb::StopAll, &[]);
        // What was started here by hand belongs to the cluster too, listed or not.
        let mut here = Vec::new();
        for (role, members) in
            [(Role::TaskManager, &self.workers), (Role::JobManager, &self.masters)]
        {
            let (tracked, lines) = (self.tracked(role)?, local(members));
            if !lines.is_empty()
                || role == Role::TaskManager && !tracked.find_quietly().daemons.is_empty()
            {
                here.push((tracked, lines));
            }
        }
        let roles = Vec::from_iter(here.iter().map(|(tracked, _)| tracked));
        let stopped = stop::together(&roles, Which::All, self.args.waiting.for_stop())?;
        for ((tracked, lines), stopped) in here.iter().zip(stopped) {
            let unlisted = [Member { role: tracked.files.role, ..Member::local_jobmanager() }];
            let lines = if lines.is_empty() { &unlisted } else { *lines };
            outcomes.extend(outcome::of_stop(lines.iter(), stopped));
        }
        outcomes.extend(self.over_ssh(&self.masters, Verb::StopAll, &[]));
        outcomes.sort_by_key(|one| one.member.role != Role::JobManager);
        // Nothing is missing from a cluster that is to be down.
        Ok(Report { ended_jobs, is_down_as_meant: true, ..Report::new(outcomes) })
    }

    /// A stop goes ahead whatever the API says, and asks no host over ssh for its ports.
    fn jobs_before_stop(&self) -> Result<Option<Vec<Job>>> {
        let listed =
            self.masters.iter().filter_map(|member| Some((member.web_host(), member.as_listed()?)));
        let mut seen = Vec::from_iter(listed);
        if cluster::all_local(&self.masters) {
            let tracked = self.tracked(Role::JobManager)?;
            let here = observe::described(
                self.context,
                &tracked,
                &observe::jvms(&tracked, &tracked.find_quietly()),
            );
            seen = here.processes.into_iter().map(|one| (None, one)).collect();
            if seen.iter().all(|(_, one)| one.web_port.is_none() || one.responding == Some(false)) {
                return Ok(None);
            }
        }
        let connected =
            self.api()?.connect(&Vec::from_iter(seen.iter().map(|(host, one)| (*host, one))));
        Ok(connected.ok().map(|(_, view)| api::masked(view.jobs)))
    }
}

/// Those that are started without ssh: all of a file's, or none.
fn local(members: &[Member]) -> &[Member] {
    if cluster::all_local(members) { members } else { &[] }
}
