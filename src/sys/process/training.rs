//! A throw-away cluster that runs one job, so that its JVMs load the classes worth caching.
//!
//! Of the user's set-up it takes the jars, the JDK and the options that shape an archive, and no
//! setting or variable.

use std::{
    ffi::OsString,
    path::{Path, PathBuf},
};

use super::{
    reserved_port::ReservedPort,
    trainee::{self, Trainee},
    training_key,
};
use crate::{
    base::{Environment, concat},
    config::{Config, Format},
    deploy::{Deployment, Site},
    flink::{Install, Mode, Role, Style, keys},
    jvm::{Java, cache::Kind, sources::Sources},
    launch::{Facts, Hadoop, Jvm, JvmCommand, Plan, Request, RoleArguments},
    report::{Diagnostic, Result},
    sys::host::cache::Archive,
};

const JOB: &[u8] = include_bytes!("../../../templates/WarmJob.jar");
const LOG4J: &str = include_str!("../../../templates/warm-log4j.properties");

pub struct Training<'a> {
    archives: &'a [Archive<'a>],
    kind: Kind,
    folder: &'a Path,
    config: Config,
    facts: Facts,
    _ports: [ReservedPort; 2],
}

impl<'a> Training<'a> {
    /// Writes the cluster's files into `folder`. The calling thread may leave the network for good.
    pub fn new(
        archives: &'a [Archive],
        kind: Kind,
        install: &Install,
        java: &Java,
        folder: &'a Path,
    ) -> Result<Self> {
        let hostname = nix::unistd::gethostname().unwrap_or_default();
        // Flink runs whatever job it is sent, and another user must not get to run one as this one.
        let needs_key = !trainee::leave_the_network()?;
        let (rpc, rest) = (ReservedPort::new()?, ReservedPort::new()?);
        let (release, mut settings) = (install.release, settings(rpc.number, rest.number));
        if needs_key {
            settings += &training_key::settings();
        }
        let format = Format::shipped_with(release);
        let hosts = format!("127.0.0.1 localhost {}\n", hostname.display());
        let files = [
            (format.file_name(), settings.as_bytes()),
            ("log4j-console.properties", LOG4J.as_bytes()),
            ("log4j-cli.properties", LOG4J.as_bytes()),
            ("hosts", hosts.as_bytes()),
            ("job.jar", JOB),
        ];
        files
            .into_iter()
            .try_for_each(|(name, content)| fs_err::write(folder.join(name), content))?;
        let env = Environment::from_iter([
            ("FLINK_LOG_DIR", folder),
            ("PATH", Path::new("/usr/bin:/bin")),
        ]);
        let (install, java, conf_dir) = (install.clone(), java.clone(), folder.into());
        let facts = Facts {
            artifacts_dir: None,
            env,
            hostname,
            install,
            conf_dir,
            java,
            hadoop: Hadoop::default(),
            opt_jars: Vec::new(),
            runtime_folder: None,
            container_variables: Environment::default(),
        };
        if needs_key {
            training_key::create(&facts, folder)?;
        }
        let config = Config::parse(release, format, format.file_name(), settings.as_bytes())?;
        Ok(Training { archives, kind, folder, config, facts, _ports: [rpc, rest] })
    }

    fn archive(&self, role: Role) -> Option<&Archive<'a>> {
        self.archives.iter().find(|archive| archive.role == role)
    }

    fn record(&self, archive: &Archive) -> PathBuf {
        let suffix = if self.kind == Kind::Dynamic { "" } else { ".record" };
        self.folder.join(format!("{}{suffix}", archive.name))
    }

    /// A role that needs no archive still takes part, with the options of one that does.
    fn plan(&self, role: Role, arguments: &[&str]) -> Result<Plan> {
        let arguments =
            RoleArguments::parse(role, &Vec::from_iter(arguments.iter().map(OsString::from)));
        let request = Request {
            role,
            style: Style::Foreground,
            mode: Mode::Standalone,
            settings: Vec::new(),
            arguments,
        };
        let site =
            Site { java: Some(self.facts.java.clone()), ..Site::new(Deployment::Standalone) };
        let usual = Jvm::new(&self.config, role, &site, &mut Vec::new())?;
        // The script's own options, G1 among them, are in the archive's if they apply.
        let sources = Sources::without_script(usual.memory.as_ref(), Vec::new());
        let own = self.archive(role);
        let mut options =
            Vec::from_iter(own.unwrap_or(&self.archives[0]).options.iter().map(OsString::from));
        options.extend(own.into_iter().flat_map(|own| self.kind.record_options(&self.record(own))));
        options.extend([
            self.kind.quiet_option().into(),
            "-XX:+PerfDisableSharedMem".into(),
            concat(&[&"-Djava.io.tmpdir=", &self.folder]),
            concat(&[&"-Djdk.net.hosts.file=", &self.folder.join("hosts")]),
        ]);
        Plan::new(
            &request,
            &self.config,
            &self.facts,
            Jvm { sources, ..usual }.with_options(options),
        )
    }

    fn spawn(&self, plan: &Plan) -> Result<Trainee> {
        Trainee::spawn(plan.role.title(), &plan.preview(0)?, self.folder)
    }

    fn start(&self, role: Role) -> Result<Trainee> {
        let plan = self.plan(role, &[])?;
        let mut jvm = self.spawn(&plan)?;
        jvm.wait_for_ports(&plan).map(|()| jvm)
    }

    /// Leaves a record for each archive. Returns why the job failed, if it did: what the cluster
    /// loaded until then is still worth having.
    pub fn run(&self, progress: impl Fn(&str)) -> Result<Option<Diagnostic>> {
        progress("starting a throw-away cluster on loopback");
        let (jobmanager, taskmanager) =
            (self.start(Role::JobManager)?, self.start(Role::TaskManager)?);
        progress("running a small job");
        let job_failure =
            self.spawn(&self.plan(Role::Client, &["run", "job.jar"])?)?.finish(0).err();
        progress("stopping the cluster");
        taskmanager.stop()?;
        jobmanager.stop()?;
        Ok(job_failure)
    }

    /// The archive's file, once a JVM has proved that it can be used.
    pub fn assemble(&self, archive: &Archive) -> Result<PathBuf> {
        let (record, file) = (self.record(archive), self.folder.join(&archive.name));
        if self.kind == Kind::Static {
            // The JVM lists classes of other loaders with a jar that is gone by now.
            let listed = fs_err::read_to_string(&record)?;
            let lines = listed.split_inclusive('\n').filter(|line| !line.contains(" source: "));
            fs_err::write(&record, String::from_iter(lines))?;
        }
        let plan = self.plan(archive.role, &[])?;
        let steps = self
            .kind
            .assemble_options(&record, &file)
            .into_iter()
            .chain([self.kind.verify_options(&file)]);
        for step in steps {
            let start = [
                plan.java.command().into(),
                "-Xmx512m".into(),
                "-XX:+PerfDisableSharedMem".into(),
                "-classpath".into(),
                plan.class_path.joined(),
            ];
            let argv = start
                .into_iter()
                .chain(archive.options.iter().map(OsString::from))
                .chain(step)
                .collect();
            let jvm =
                JvmCommand { program: plan.java.path.clone(), argv, env: self.facts.env.clone() };
            Trainee::spawn("JVM that packs and checks the archive", &jvm, self.folder)?
                .finish(0)?;
        }
        Ok(file)
    }
}

fn settings(rpc: u16, rest: u16) -> String {
    String::from_iter(keys::ADDRESSES.map(|key| format!("{key}: 127.0.0.1\n")))
        + &format!(
            "jobmanager.rpc.port: {rpc}\nrest.port: {rest}\n\
             jobmanager.memory.process.size: 1g\ntaskmanager.memory.process.size: 1280m\n\
             taskmanager.numberOfTaskSlots: 2\nparallelism.default: 2\n"
        )
}
