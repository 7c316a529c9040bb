//! What one host has said, in bounded memory.

use std::collections::{BTreeMap, VecDeque};

/// Login scripts print too, so the launcher's own lines start with these.
pub const LOGGED_IN: &str = "flink-launcher:logged-in";
pub const REPLY: &str = "flink-launcher:reply";

const MAX_LINES: usize = 100;

/// How the verb ended for one line of `masters` or `workers`.
pub struct Reply {
    pub code: u8,
    /// The launcher's JSON. Flink's own script gives none.
    pub report: String,
}

#[derive(Default)]
pub struct Transcript {
    pub logged_in: bool,
    pub replies: BTreeMap<u16, Reply>,
    /// The last of all other lines. Each stream has its own, so that chatter hides no error.
    output: VecDeque<String>,
    errors: VecDeque<String>,
}

impl Transcript {
    pub fn add_output(&mut self, line: &str) {
        if line.trim_end() == LOGGED_IN {
            self.logged_in = true;
        } else if let Some((index, reply)) = parse_reply(line) {
            self.replies.insert(index, reply);
        } else {
            keep(&mut self.output, line);
        }
    }

    pub fn add_error(&mut self, line: &str) {
        keep(&mut self.errors, line);
    }

    pub fn lines(&self) -> impl Iterator<Item = &String> {
        self.output.iter().chain(&self.errors)
    }

    /// Whether sshd hung up before its greeting, as it does beyond `MaxStartups`. No command can
    /// have been sent by then.
    pub fn was_turned_away(&self) -> bool {
        !self.logged_in && self.errors.iter().any(|line| line.contains("_exchange_identification:"))
    }
}

fn keep(lines: &mut VecDeque<String>, line: &str) {
    if line.trim_end().is_empty() {
        return;
    }
    if lines.len() == MAX_LINES {
        lines.pop_front();
    }
    lines.push_back(line.trim_end().into());
}

fn parse_reply(line: &str) -> Option<(u16, Reply)> {
    let (index, rest) = line.strip_prefix(REPLY)?.trim_start().split_once(' ')?;
    let (code, report) = rest.split_once(' ')?;
    Some((index.parse().ok()?, Reply { code: code.parse().ok()?, report: report.into() }))
}
