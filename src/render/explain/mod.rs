//! A process's memory as a bar, a tree and a few topics, within 100 columns.

mod bar;
pub mod container;
pub mod topics;
mod tree;

use std::path::Path;

use serde::Serialize;
use serde_json::{Value, json};

use super::style::{BOLD, DIM, paint, printable};
use crate::{
    diagnostic::Origin, plan::outline::Outline, release::Release, role::Mode, yarn::Containers,
};

const WIDTH: usize = 100;
const LABEL_WIDTH: usize = 11;

pub struct Report<'a> {
    pub release: Release,
    pub mode: Mode,
    pub file: Option<&'a Path>,
    pub processes: Vec<Explanation>,
    pub yarn: Option<Containers>,
}

pub struct Explanation {
    pub outline: Outline,
    pub topics: Vec<Topic>,
}

/// A labelled paragraph below the tree, with the same facts as data.
pub struct Topic {
    label: &'static str,
    lines: Vec<String>,
    data: Value,
}

impl Topic {
    /// `label` has at most ten letters; in lower case it is the JSON key. The lines are plain
    /// text, and are wrapped to fit.
    pub fn new(label: &'static str, data: &impl Serialize, lines: Vec<String>) -> Topic {
        Topic { label, lines, data: serde_json::to_value(data).unwrap_or_default() }
    }

    fn text(&self) -> String {
        let lines = self.lines.iter().flat_map(|line| wrap(line, WIDTH - LABEL_WIDTH));
        let mut label = paint(BOLD, format!("{:LABEL_WIDTH$}", self.label));
        let blank = || " ".repeat(LABEL_WIDTH);
        lines.map(|line| format!("{}{line}\n", std::mem::replace(&mut label, blank()))).collect()
    }
}

pub fn text(report: &Report) -> String {
    let source = report.file.map_or(String::new(), |file| format!(", {}", file.display()));
    let setting = format!("Flink {}, {}{source}", report.release, report.mode.title());
    let process = |Explanation { outline, topics }: &Explanation| {
        let title = outline.memory.manager().title();
        let lines = wrap(&setting, WIDTH - title.len() - 2);
        let setting = lines.join(&format!("\n{}", " ".repeat(title.len() + 2)));
        let rows = tree::rows(outline);
        format!(
            "{}  {}\n\n{}\n{}\n{}",
            paint(BOLD, title),
            paint(DIM, setting),
            bar::text(&rows),
            tree::text(&rows),
            topics.iter().map(Topic::text).collect::<String>()
        )
    };
    let yarn = report.yarn.iter().map(super::yarn::containers);
    report.processes.iter().map(process).chain(yarn).collect::<Vec<_>>().join("\n\n")
}

pub fn json(report: &Report) -> Value {
    let file = report.file.map(Path::to_string_lossy);
    let mut all = json!({ "release": report.release, "mode": report.mode, "config_file": file });
    for Explanation { outline, topics } in &report.processes {
        let memory = &outline.memory;
        let mut process = json!({
            "memory": memory,
            "heap_bytes": memory.heap_bytes(),
            "direct_bytes": memory.direct_bytes(),
            "jvm_flags": memory.jvm_flags(),
        });
        for topic in topics {
            process[topic.label.to_lowercase()] = topic.data.clone();
        }
        all[memory.manager().role().command()] = process;
    }
    if let Some(containers) = &report.yarn {
        all["yarn"] = json!(containers);
    }
    all
}

/// "at config.yaml:3". The heading has the file's folder.
fn whence(origin: &Origin) -> String {
    match origin {
        Origin::Line { file, line } => {
            format!("at {}:{line}", file.rsplit('/').next().unwrap_or_default())
        }
        Origin::CommandLine => "on the command line".into(),
        Origin::Variable(name) => format!("by {name}"),
        Origin::Launcher(source) => format!("by {source}"),
    }
}

/// Breaks at blanks, but not before a unit, and within a word only if it is longer than a line.
fn wrap(text: &str, width: usize) -> Vec<String> {
    const GLUE: &str = "\0";
    let glued = printable(text).replace(" MiB", &format!("{GLUE}MiB"));
    let mut lines: Vec<String> = Vec::new();
    for word in glued.split(' ').map(|word| word.replace(GLUE, " ")) {
        let letters: Vec<char> = word.chars().collect();
        match lines.last_mut() {
            Some(line) if line.chars().count() + 1 + letters.len() <= width => {
                *line += &format!(" {word}");
            }
            _ => lines.extend(letters.chunks(width).map(String::from_iter)),
        }
    }
    lines
}
