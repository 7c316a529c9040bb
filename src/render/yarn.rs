//! The arguments of a YARN submit, and the table of its containers.

use std::os::unix::ffi::{OsStrExt, OsStringExt};

use clap::ValueEnum;
use serde_json::json;

use super::style::{BOLD, DIM, YELLOW, paint, printable};
use crate::{
    base::{secret, shell},
    deploy::yarn::{Containers, SITE_FILE, SchedulerKind},
    flink::Manager,
    launch::yarn::Submission,
    report::{Diagnostic, Result},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum ArgumentFormat {
    /// One line, quoted for `eval`
    Shell,
    /// One argument a line
    Lines,
    /// A NUL after each argument, for `xargs -0`
    Null,
    /// An object, with the predicted containers and the warnings
    Json,
}

pub fn arguments(submission: &Submission, format: ArgumentFormat) -> Result<Vec<u8>> {
    let words = &submission.arguments;
    // Masking it would print arguments that look right and are not.
    if let Some(shown) = secret::first_among(words) {
        let message = format!("`{shown}` holds a secret, which is never printed");
        return Err(Diagnostic::usage(message)
            .help("set it in the configuration file, add it to the output, or use `yarn submit`"));
    }
    let each_ended_by = |end: u8| {
        words.iter().flat_map(|word| word.as_bytes().iter().copied().chain([end])).collect()
    };
    let unfit = |what| Diagnostic::usage(format!("an argument {what}")).help("use `--format null`");
    Ok(match format {
        ArgumentFormat::Shell => [shell::join(words).into_vec(), b"\n".into()].concat(),
        ArgumentFormat::Lines if words.iter().any(|word| word.as_bytes().contains(&b'\n')) => {
            return Err(unfit("has more than one line"));
        }
        ArgumentFormat::Lines => each_ended_by(b'\n'),
        ArgumentFormat::Null => each_ended_by(0),
        ArgumentFormat::Json => {
            let words: Option<Vec<_>> = words.iter().map(|word| word.to_str()).collect();
            let report = json!({
                "target": submission.target,
                "script": submission.client.script(),
                "arguments": words.ok_or_else(|| unfit("is not UTF-8"))?,
                "containers": submission.containers,
                "warnings": submission.warnings,
            });
            format!("{report:#}\n").into_bytes()
        }
    })
}

pub fn containers(containers: &Containers) -> String {
    let Containers { scheduler, parallelism, slots, granted_mib, unused_mib, .. } = containers;
    let row = |name: &str, cells: [String; 5]| {
        let [count, asked, granted, unused, vcores] = cells;
        let row = format!("  {name:<12}{count:>6}{asked:>13}{granted:>13}{unused:>13}{vcores:>8}");
        row.trim_end().to_string()
    };
    let mib = |amount: u64| format!("{amount} MiB");
    let kind = match scheduler.kind {
        SchedulerKind::Capacity => "Capacity",
        SchedulerKind::Fair => "Fair",
    };
    let step = scheduler.step_mib.value;
    let mut lines = vec![
        format!("{}: {kind} scheduler, in steps of {step} MiB", paint(BOLD, "YARN containers")),
        paint(
            DIM,
            row("", ["count", "requested", "granted", "unused", "vcores"].map(String::from)),
        ),
    ];
    let grants = [
        (Manager::JobManager, &containers.jobmanager),
        (Manager::TaskManager, &containers.taskmanager),
    ];
    lines.extend(grants.map(|(manager, each)| {
        let [asked, granted, unused] =
            [each.requested_mib, each.granted_mib, each.unused_mib].map(mib);
        let cells = [each.count.to_string(), asked, granted, unused, each.vcores.to_string()];
        row(manager.title(), cells)
    }));
    let [asked, granted, unused] = [granted_mib - unused_mib, *granted_mib, *unused_mib].map(mib);
    let total = [containers.count.to_string(), asked, granted, unused, String::new()];
    lines.push(paint(BOLD, row("total", total)));
    lines.push(format!("  TaskManagers = parallelism {parallelism} / slots {slots}, rounded up"));
    lines.push(match &scheduler.site_file {
        Some(file) => format!("  read from {}", printable(file)),
        None => {
            format!("  no {SITE_FILE} found, so these are Hadoop's defaults; set HADOOP_CONF_DIR")
        }
    });
    if *unused_mib > 0 && scheduler.site_file.is_some() {
        let advice = format!("  --fill gives the unused {} to Flink", mib(*unused_mib));
        lines.push(paint(YELLOW, advice));
    }
    lines.join("\n") + "\n"
}
