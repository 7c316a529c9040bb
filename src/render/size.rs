//! The answer of `size`, for people and as JSON.

use serde_json::{Value, json};

use super::style::{BOLD, DIM, counted, paint, printable};
use crate::{
    advice::size::{Question, Shape, Sizing},
    base::units::{KIB, MIB, grouped, human_size},
    config::Config,
    memory::{Memory, Part},
    report::{Edit, Origin},
};

pub struct SizeReport<'a> {
    pub config: &'a Config,
    pub question: &'a Question,
    pub sizing: &'a Sizing,
}

/// The regions that `size` may change: their names for programs and for people, and their bytes.
fn regions(memory: &Memory) -> Vec<(&'static str, &'static str, u64)> {
    let (envelope, part) = (memory.envelope(), |part| memory.region(part));
    let regions = [
        ("process", Some(&envelope.process)),
        ("flink", Some(&envelope.flink)),
        ("task_heap", part(Part::Heap)),
        ("managed", part(Part::Managed)),
        ("network", part(Part::Network)),
        ("framework_off_heap", part(Part::FrameworkOffHeap)),
    ];
    regions
        .into_iter()
        .filter_map(|(field, region)| Some((field, region?.name, region?.bytes)))
        .collect()
}

impl SizeReport<'_> {
    pub fn text(&self) -> String {
        let (sizing, slots) = (self.sizing, self.question.slots);
        let heading = format!(
            "{} of {} for {} job of parallelism {} on Flink {}",
            counted(sizing.taskmanagers, "TaskManager"),
            counted(slots, "slot"),
            if sizing.batch { "a batch" } else { "a streaming" },
            grouped(sizing.parallelism.into()),
            self.config.release,
        );
        let dim_comment = |line: &str| match line.find('#') {
            Some(start) => format!("{}{}\n", &line[..start], paint(DIM, &line[start..])),
            None => format!("{line}\n"),
        };
        let fragment: String = self.fragment().lines().map(dim_comment).collect();
        [paint(BOLD, heading) + "\n", self.buffers(), self.memory(), fragment].join("\n")
    }

    fn buffers(&self) -> String {
        let Sizing { segments, segment_bytes, parallelism, after, .. } = self.sizing;
        let counting = match &self.question.shape {
            Shape::Stages { stages, .. } => format!(
                "{} × (6 × {parallelism} + 18) × {}",
                counted(self.question.slots.min(*parallelism), "slot"),
                counted(*stages, "stage")
            ),
            Shape::Plan(job) => {
                let inferred = if job.chains_inferred { ", its chains inferred" } else { "" };
                format!("the plan's {}{inferred}", counted(job.exchanges.len() as u64, "edge"))
            }
        };
        let [least, most] = segments.comfortable;
        let multiples = if least > segments.estimate.saturating_mul(4) {
            ["the floor", "twice the floor"]
        } else {
            ["4 times the estimate", "8 times the estimate"]
        };
        let rows = [
            ("hard floor", segments.floor, "with fewer, tasks can fail to start"),
            ("estimate", segments.estimate, &counting),
            ("comfortable from", least, multiples[0]),
            ("comfortable to", most, multiples[1]),
            ("new setting", after.layout()[Part::Network] / segment_bytes, ""),
        ];
        let title = format!("Network segments of {} KiB", segment_bytes / KIB);
        let mut text = paint(BOLD, format!("{title:<28}{:>12}{:>16}", "count", "size")) + "\n";
        for (name, count, why) in rows {
            let bytes = count * segment_bytes;
            let size = if bytes < MIB { format!("{} KiB", bytes / KIB) } else { human_size(bytes) };
            let row = format!("  {name:<26}{:>12}{size:>16}   {why}", grouped(count));
            text += &format!("{}\n", row.trim_end());
        }
        text
    }

    fn memory(&self) -> String {
        let Sizing { before, after, .. } = self.sizing;
        let row = |name: &str, now: u64, new: u64| {
            format!("  {name:<26}{:>12}{:>16}\n", human_size(now), human_size(new))
        };
        let title = format!("{:<28}{:>12}{:>16}", "Each TaskManager", "now", "new");
        let rows = regions(before).into_iter().zip(regions(after));
        let rows: String = rows.map(|((_, name, now), (.., new))| row(name, now, new)).collect();
        format!("{}\n{rows}", paint(BOLD, title))
    }

    /// Whole keys on single lines, also for `config.yaml`: a nested block could not be pasted into
    /// a file that already has a `taskmanager:` block, since Flink refuses a repeated key.
    pub fn fragment(&self) -> String {
        let file = self.config.format.file_name();
        let line = |(key, value): (&str, &str)| {
            let line = format!("{key}: {value}");
            let Some(now) = self.config.by_name(key) else { return Some(line + "\n") };
            let remark = match &now.origin {
                Origin::Line { .. } if now.text() == value => return None,
                Origin::Line { file, .. } if now.origin.is_in_properties() => {
                    format!("also set by {file}, which wins")
                }
                Origin::Line { line, .. } => format!("was {} on line {line}", now.text()),
                Origin::Launcher(_) => return Some(line + "\n"),
                origin => format!("also set by {origin}, which wins"),
            };
            Some(format!("{line:<52} # {}\n", printable(&remark)))
        };
        match self.settings().filter_map(line).collect::<String>() {
            lines if lines.is_empty() => format!("# {file} needs no change\n"),
            lines => format!(
                "# For the end of {file}, or in place of a line that spells the same key\n{lines}"
            ),
        }
    }

    fn settings(&self) -> impl Iterator<Item = (&str, &str)> {
        self.sizing.edits.iter().filter_map(|edit| match edit {
            Edit::Set { key, value, .. } => Some((key.as_str(), value.as_str())),
            Edit::Remove { .. } => None,
        })
    }

    pub fn json(&self) -> Value {
        let sizing = self.sizing;
        let bytes = |memory| -> Value {
            regions(memory).into_iter().map(|(field, _, bytes)| (field, bytes)).collect()
        };
        let (stages, plan) = match &self.question.shape {
            Shape::Stages { stages, .. } => (Some(stages), None),
            Shape::Plan(job) => {
                let plan = json!({
                    "vertices": job.vertices.len(),
                    "edges": job.exchanges.len(),
                    "chains_inferred": job.chains_inferred,
                });
                (None, Some(plan))
            }
        };
        json!({
            "release": self.config.release,
            "parallelism": sizing.parallelism,
            "slots": self.question.slots,
            "taskmanagers": sizing.taskmanagers,
            "batch": sizing.batch,
            "stages": stages,
            "plan": plan,
            "segment_bytes": sizing.segment_bytes,
            "segments": sizing.segments,
            "before": bytes(&sizing.before),
            "after": bytes(&sizing.after),
            "file": self.config.format.file_name(),
            "settings": self.settings().collect::<Value>(),
            "fragment": self.fragment(),
            "warnings": sizing.warnings,
        })
    }
}
