//! A place in a log, with its line and its entry.

use std::{borrow::Cow, cell::OnceCell, ops::Range};

use memchr::{memchr, memmem, memrchr};

use super::time::Time;

/// How far an entry is followed in each direction.
pub const REACH: usize = 32 << 10;
const MAX_HALF_LINE: usize = 1000;
const NEAR: usize = 1500;
/// A time and a level stand this early in a line, behind any prefix of journalctl's or a mail's.
const PREFIX: usize = 160;

/// What is printed outside the log's own format, and starts an entry all the same.
const BANNERS: [&str; 3] = ["The program finished with", "Exception in thread", "[ERROR]"];
const LEVELS: [(&str, Level); 6] = [
    ("INFO", Level::Info),
    ("WARN", Level::Warning),
    ("ERROR", Level::Error),
    ("FATAL", Level::Error),
    ("DEBUG", Level::Debug),
    ("TRACE", Level::Debug),
];

#[derive(Clone, Copy, PartialEq)]
enum Level {
    Debug,
    Info,
    Warning,
    Error,
}

/// The first line of an entry.
#[derive(Clone, Copy)]
pub struct Head {
    pub start: usize,
    level: Level,
    time: Option<Time>,
}

pub struct Spot<'a> {
    text: &'a [u8],
    pub found: Range<usize>,
    /// Where the search for a head may stop, and what it would have found from there on.
    earlier: (usize, Option<Head>),
    head: OnceCell<Option<Head>>,
}

fn has(text: &[u8], words: &[&str]) -> bool {
    words.iter().any(|word| memmem::find(text, word.as_bytes()).is_some())
}

impl Head {
    pub fn at(text: &[u8], start: usize) -> Option<Head> {
        let prefix = &text[start..text.len().min(start + PREFIX)];
        let prefix = &prefix[..memchr(b'\n', prefix).unwrap_or(prefix.len())];
        if prefix.starts_with(b"\t") {
            return None;
        }
        let named =
            |at: usize| LEVELS.iter().find(|(name, _)| prefix[at..].starts_with(name.as_bytes()));
        let level = (0..prefix.len()).filter(|at| prefix[*at].is_ascii_uppercase()).find_map(named);
        match level.and_then(|(_, level)| Some((*level, Time::first_in(prefix)?))) {
            Some((level, time)) => Some(Head { start, level, time: Some(time) }),
            None => {
                has(prefix, &BANNERS).then_some(Head { start, level: Level::Error, time: None })
            }
        }
    }

    pub fn moved_back(self, distance: usize) -> Option<Head> {
        Some(Head { start: self.start.checked_sub(distance)?, ..self })
    }
}

impl<'a> Spot<'a> {
    pub fn new(text: &'a [u8], found: Range<usize>, earlier: (usize, Option<Head>)) -> Self {
        Spot { text, found, earlier, head: OnceCell::new() }
    }

    /// What the next spot need not search again.
    pub fn searched(&self) -> (usize, Option<Head>) {
        self.head.get().map_or(self.earlier, |head| (self.found.start, *head))
    }

    pub fn head(&self) -> Option<Head> {
        *self.head.get_or_init(|| {
            let (floor, earlier) = self.earlier;
            let reach = self.found.start.saturating_sub(REACH);
            let from = floor.max(reach).min(self.found.start);
            let ends = memchr::memrchr_iter(b'\n', &self.text[from..self.found.start]);
            let mut starts = ends.map(|end| from + end + 1).chain((from == 0).then_some(0));
            starts
                .find_map(|start| Head::at(self.text, start))
                .or(earlier.filter(|head| head.start >= reach))
        })
    }

    /// Inside a JSON string, a line ends at `\n` in two characters.
    fn line_range(&self) -> Range<usize> {
        let Range { start, end } = self.found;
        let (from, to) =
            (start.saturating_sub(MAX_HALF_LINE), self.text.len().min(end + MAX_HALF_LINE));
        let from = memrchr(b'\n', &self.text[from..start]).map_or(from, |at| from + at + 1);
        let from = memmem::rfind(&self.text[from..start], br"\n").map_or(from, |at| from + at + 2);
        let last = end - 1;
        let to = memchr(b'\n', &self.text[last..to]).map_or(to, |at| last + at);
        from..memmem::find(&self.text[last..to], br"\n").map_or(to, |at| last + at)
    }

    pub fn line(&self) -> String {
        let line = String::from_utf8_lossy(&self.text[self.line_range()]);
        let words = line.trim().trim_start_matches(r"\t").split_ascii_whitespace();
        Vec::from_iter(words).join(" ")
    }

    /// The last words before it.
    pub fn before(&self) -> Cow<'a, str> {
        String::from_utf8_lossy(&self.text[self.found.start.saturating_sub(32)..self.found.start])
    }

    /// Up to `length` bytes after it.
    pub fn after(&self, length: usize) -> Cow<'a, str> {
        String::from_utf8_lossy(
            &self.text[self.found.end..self.text.len().min(self.found.end + length)],
        )
    }

    /// What follows it up to `end`, however long its line is.
    pub fn until(&self, end: &str) -> Cow<'a, str> {
        let rest = &self.text[self.found.end..self.text.len().min(self.found.end + REACH)];
        self.after(memmem::find(rest, end.as_bytes()).unwrap_or(rest.len()))
    }

    pub fn rest_of_line(&self) -> Cow<'a, str> {
        self.after(self.line_range().end.saturating_sub(self.found.end))
    }

    /// Whether it is no part of a longer word, number or time.
    pub fn stands_alone(&self) -> bool {
        let before =
            self.text[..self.found.start].last().is_some_and(|byte| b" =:(".contains(byte));
        before && !self.text.get(self.found.end).is_some_and(u8::is_ascii_alphanumeric)
    }

    pub fn line_has(&self, words: &[&str]) -> bool {
        has(&self.text[self.line_range()], words)
    }

    pub fn is_near(&self, words: &[&str]) -> bool {
        let Range { start, end } = self.found;
        has(&self.text[start.saturating_sub(NEAR)..self.text.len().min(end + NEAR)], words)
    }

    /// From its entry's head to a little past itself.
    fn entry(&self) -> &'a [u8] {
        let start =
            self.head().map_or(self.found.start.saturating_sub(REACH / 4), |head| head.start);
        let (last, limit) = (self.found.end - 1, self.text.len().min(self.found.end + NEAR));
        let mut starts =
            memchr::memchr_iter(b'\n', &self.text[last..limit]).map(|at| last + at + 1);
        &self.text[start..starts.find(|at| Head::at(self.text, *at).is_some()).unwrap_or(limit)]
    }

    pub fn entry_has(&self, words: &[&str]) -> bool {
        has(self.entry(), words)
    }

    fn head_has(&self, head: Head, words: &[&str]) -> bool {
        let line = &self.text[head.start..self.text.len().min(head.start + 2 * MAX_HALF_LINE)];
        has(&line[..memchr(b'\n', line).unwrap_or(line.len())], words)
    }

    /// Flink logs a failed job at INFO, as it does the classes that it can do without.
    pub fn is_in_failure(&self) -> bool {
        self.head().is_none_or(|head| match head.level {
            Level::Debug => false,
            Level::Info => {
                self.head_has(head, &["FAIL", "ail", "Shutting", "RESTARTING"])
                    && !self.head_has(head, &["available"])
            }
            Level::Warning | Level::Error => true,
        })
    }

    pub fn is_in_error(&self) -> bool {
        self.head().is_none_or(|head| {
            head.level == Level::Error || self.head_has(head, &["to FAIL", "status FAILED"])
        })
    }

    /// Whether it names an exception that has a stack, or is the cause of one.
    pub fn is_thrown(&self) -> bool {
        let name = self.before();
        let name = name.rsplit([' ', '\n', '"']).next().unwrap_or_default();
        let has_frame = |text: &str| {
            text.contains("\tat ") || text.contains(r"\tat ") || text.contains("  at ")
        };
        !name.is_empty()
            && (self.line_has(&["Caused by: "]) || has_frame(&self.after(MAX_HALF_LINE)))
    }

    pub fn time(&self) -> Option<Time> {
        let start = self.line_range().start;
        let own = || Time::first_in(&self.text[start..self.found.start.min(start + PREFIX)]);
        self.head().and_then(|head| head.time).or_else(own)
    }
}
