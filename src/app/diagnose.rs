//! `diagnose`, and the causes that a failed `start` and `status` show.

use std::path::{Path, PathBuf};

use serde_json::json;

use super::{Context, cli::DiagnoseArgs, tracked::Tracked, write};
use crate::{
    advice::diagnose::{self, Finding, Patient, Run, Scanner},
    config::Config,
    flink::{Mode, Role},
    launch::service,
    render,
    report::{Code, Diagnostic, Exit, Result},
    sys::{
        host::{
            self,
            flink_process::{self, FlinkProcess},
            logs::{self, Log},
            procfs,
        },
        output,
        process::pid_file::PidFile,
    },
};

pub fn run(context: &Context, args: &DiagnoseArgs) -> Result<Exit> {
    let is_local = args.paths.is_empty();
    let place = match args.paths.first() {
        Some(path) => path.clone(),
        None => Tracked::new(context, Role::TaskManager, &[])?.files.log_dir,
    };
    let mut all = if is_local { local_logs(&place) } else { named_logs(&args.paths)? };
    let mut read = Reading::of(&all);
    if read.runs.is_empty() && read.faults.is_empty() {
        return Err(nothing_to_read(&place));
    }
    // A log folder may be shared with other hosts, whose processes cannot be seen.
    let own = format!("-{}", host::hostname(&context.env).display());
    let is_dead_here = |process: &str| is_local && process.ends_with(&own) && is_dead(process);
    let mut findings = diagnose::findings(read.runs.clone(), is_dead_here);
    // The kernel's log is the whole host's, so it is asked only about a kill that is known.
    let kill = findings.iter().find(|one| is_local && one.diagnostic.code == Code::Killed);
    if let Some(time) = kill.and_then(|kill| kill.evidence[0].time) {
        all.push(Log::KernelSince(time.minute()));
        read.runs.extend(Reading::of(&all[all.len() - 1..]).runs);
        findings = diagnose::findings(read.runs, is_dead_here);
    }
    let options = &context.options;
    let is_for_own_file =
        is_local || args.write || options.config.is_some() || options.conf_dir.is_some();
    let advised = |finding: Finding| {
        let patient = patient(context, &finding, is_for_own_file);
        finding.with_advice(patient.as_ref())
    };
    let findings = Vec::from_iter(findings.into_iter().map(advised));
    output::diagnostics(&read.faults);
    let mut report =
        json!({ "changed": false, "findings": findings, "logs": all.len(), "unread": read.faults });
    if !options.json {
        output::text(&render::diagnose::text(&findings, all.len()))?;
    }
    if let Some(first) = findings.first().filter(|_| args.write) {
        let written = write::edits(&context.source()?, first.edits()?)?;
        written.add_to(&mut report);
        written.tell();
    }
    context.report(&report, String::new)?;
    Ok(if read.faults.is_empty() { Exit::Done } else { Exit::Failed })
}

/// The error of a start that has failed, with its cause in place of the last lines, if that is known.
pub fn with_cause(error: Diagnostic, files: Vec<PathBuf>) -> Diagnostic {
    match cause(files).filter(|cause| ![Code::Unknown, Code::Killed].contains(&cause.code)) {
        Some(Diagnostic { message, places, notes, help, .. }) => {
            Diagnostic { places, notes: [vec![message], notes].concat(), help, ..error }
        }
        None => error,
    }
}

/// Of the daemons that are still in the pid file, and so were not stopped.
pub fn deaths(Tracked { files, .. }: &Tracked) -> Vec<Diagnostic> {
    let listed = PidFile::read(files).map(|file| file.pids).unwrap_or_default();
    let dead = listed.into_iter().enumerate().filter(|(_, pid)| !procfs::is_alive(*pid));
    let death = |(slot, pid)| {
        let own = Vec::from(["log", "out"].map(|extension| files.log_file(slot, extension)));
        is_dead(&files.log_prefix(slot).to_string_lossy()).then_some(())?;
        let Diagnostic { message, places, .. } = cause(own)?;
        let message = format!("the {} of pid {pid} has ended: {message}", files.role.command());
        Some(
            Diagnostic::warning(Code::Died, message)
                .at_all(places)
                .help("`flink-launcher diagnose` tells more"),
        )
    };
    dead.filter_map(death).collect()
}

fn cause(files: Vec<PathBuf>) -> Option<Diagnostic> {
    let read = Reading::of(&Vec::from_iter(files.into_iter().map(Log::File)));
    let first = diagnose::findings(read.runs, |_| true).into_iter().find(|one| !one.earlier_run)?;
    Some(first.with_advice(None).diagnostic)
}

#[derive(Default)]
struct Reading {
    runs: Vec<Run>,
    faults: Vec<Diagnostic>,
}

impl Reading {
    fn of(all: &[Log]) -> Reading {
        let (scanner, mut reading) = (Scanner::default(), Reading::default());
        for log in all {
            let (runs, fault) = match log.open() {
                Ok(bytes) => scanner.scan(log.first_run(), bytes),
                Err(error) => (Vec::new(), Some(error)),
            };
            reading.runs.extend(runs);
            let unread = |error: std::io::Error| {
                Diagnostic::warning(
                    Code::UnreadLog,
                    format!("{} was not read to its end", log.name()),
                )
                .note(error.to_string())
            };
            reading.faults.extend(fault.map(unread));
        }
        reading
    }
}

fn named_logs(paths: &[PathBuf]) -> Result<Vec<Log>> {
    let all = paths.iter().map(|path| logs::at(path)).collect::<Result<Vec<_>>>()?;
    Ok(all.into_iter().flatten().collect())
}

fn local_logs(folder: &Path) -> Vec<Log> {
    let mut all = logs::units();
    let of_units =
        Some(Path::new(service::LOG_DIR)).filter(|own| !all.is_empty() && *own != folder);
    all.extend(of_units.into_iter().chain([folder]).flat_map(logs::at).flatten());
    all
}

fn nothing_to_read(place: &Path) -> Diagnostic {
    let place = if place == Path::new("-") { Path::new("stdin") } else { place };
    Diagnostic::failed(Code::NoLogs, format!("there is nothing to read in {}", place.display()))
        .help("name the logs or their folder, or give - and pipe them in")
}

/// Whether nothing on this host writes the files of that name now.
fn is_dead(process: &str) -> bool {
    let (mut running, own) =
        (Role::DAEMONS.into_iter().flat_map(flink_process::all), Path::new(process));
    let writes_them = |jvm: FlinkProcess| {
        let folders = jvm.log_file.parent().zip(own.parent());
        jvm.log_file.file_stem() == own.file_name()
            && folders.is_some_and(|(its, ours)| jvm.means(its, ours))
    };
    process.contains('/') && !running.any(writes_them)
}

/// The file at hand if that is meant or if no log tells the settings, and else those of the log.
fn patient(context: &Context, finding: &Finding, is_for_own_file: bool) -> Option<Patient> {
    let own =
        || context.setup().ok().filter(|setup| setup.file.is_some()).map(|setup| setup.config);
    let logged = || Some(finding.logged.clone()?.0);
    let config: Config =
        if is_for_own_file { own().or_else(logged) } else { logged().or_else(own) }?;
    let was_on_yarn = finding.logged.as_ref().is_some_and(|(_, mode)| *mode == Mode::Yarn)
        || finding.is_of_yarn();
    let site = if was_on_yarn && context.options.mode.is_none() {
        context.yarn_site(&config)
    } else {
        context.site(&config)
    };
    Some(Patient { site: site.ok()?, config })
}
