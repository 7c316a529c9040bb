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
    deploy::{Process, yarn::Containers},
    flink::{Mode, Release},
    report::Origin,
};

const WIDTH: usize = 100;
const LABEL_WIDTH: usize = 11;

pub struct ExplainReport<'a> {
    pub release: Release,
    pub mode: Mode,
    pub file: Option<&'a Path>,
    pub processes: Vec<Explanation>,
    pub yarn: Option<Containers>,
}

pub struct Explanation {
    pub process: Process,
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

pub fn text(report: &ExplainReport) -> String {
    let source = report.file.map_or(String::new(), |file| format!(", {}", file.display()));
    let setting = format!("Flink {}, {}{source}", report.release, report.mode.title());
    let section = |Explanation { process, topics }: &Explanation| {
        let title = process.memory.manager().title();
        let lines = wrap(&setting, WIDTH - title.len() - 2);
        let setting = lines.join(&format!("\n{}", " ".repeat(title.len() + 2)));
        let rows = tree::rows(process);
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
    report.processes.iter().map(section).chain(yarn).collect::<Vec<_>>().join("\n\n")
}

pub fn json(report: &ExplainReport) -> Value {
    let file = report.file.map(Path::to_string_lossy);
    let mut all = json!({ "release": report.release, "mode": report.mode, "config_file": file });
    for Explanation { process, topics } in &report.processes {
        let memory = &process.memory;
        let mut data = json!({
            "memory": memory,
            "heap_bytes": memory.heap_bytes(),
            "direct_bytes": memory.direct_bytes(),
            "jvm_flags": memory.jvm_flags(),
        });
        for topic in topics {
            data[topic.label.to_lowercase()] = topic.data.clone();
        }
        all[memory.manager().role().command()] = data;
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
    const NO_BREAK: &str = "\u{a0}MiB";
    let options =
        textwrap::Options::new(width).word_splitter(textwrap::WordSplitter::NoHyphenation);
    let glued = printable(text).replace(" MiB", NO_BREAK);
    textwrap::wrap(&glued, options).iter().map(|line| line.replace(NO_BREAK, " MiB")).collect()
}
