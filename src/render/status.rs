//! Running processes and jobs, for people.

use super::style::{DIM, GREEN, RED, YELLOW, counted, paint, printable};
use crate::{
    base::units::MIB,
    launch::running::{Job, Observed},
};

const MAX_NAMED: usize = 8;

pub fn state(process: &Observed) -> String {
    match process.responding {
        Some(false) => paint(RED, "not responding"),
        _ if process.is_healthy_and_current() => paint(GREEN, "running"),
        _ => paint(YELLOW, "running"),
    }
}

/// All that follows its state on its line, and a line more if it is stale.
pub fn details(process: &Observed) -> String {
    let resident = process.resident_bytes / MIB;
    let mut cells = vec![
        format!("pid {}", process.pid),
        format!("up {}", age(process.uptime_seconds)),
        printable(&process.run_by),
        process.size_bytes.map_or(format!("{resident} MiB"), |size| {
            format!("{resident} of {} MiB", (size + MIB / 2) / MIB)
        }),
    ];
    cells.extend(match (process.registered, process.free_slots.zip(process.slots)) {
        (_, Some((free, all))) => {
            Some(format!("registered, {free} of {} free", counted(all, "slot")))
        }
        (Some(_), None) => Some(paint(RED, "not registered")),
        (None, None) => process.is_taskmanager().then(|| "registration unknown".into()),
    });
    cells.push(paint(DIM, printable(&process.log_file)));
    let mut text = cells.join("  ") + "\n";
    if !process.stale.is_empty() {
        let (named, others) = process.stale.split_at(process.stale.len().min(MAX_NAMED));
        let more =
            if others.is_empty() { String::new() } else { format!(", and {} more", others.len()) };
        text += &format!("  {} {}{more}\n", paint(YELLOW, "stale:"), printable(&named.join(", ")));
    }
    text
}

pub fn jobs(jobs: &[Job]) -> String {
    let line = |job: &Job| {
        format!("  {}  {}  {}\n", printable(&job.id), printable(&job.state), printable(&job.name))
    };
    match jobs {
        [] => "No job is running.\n".into(),
        _ => format!(
            "{}:\n{}",
            counted(jobs.len() as u64, "job"),
            String::from_iter(jobs.iter().map(line))
        ),
    }
}

/// In its two largest units.
fn age(seconds: u64) -> String {
    match (seconds / 86_400, seconds / 3600 % 24, seconds / 60 % 60) {
        (0, 0, 0) => format!("{seconds}s"),
        (0, 0, minutes) => format!("{minutes}m{}s", seconds % 60),
        (0, hours, minutes) => format!("{hours}h{minutes}m"),
        (days, hours, _) => format!("{days}d{hours}h"),
    }
}
