//! Reads a log of any length through a small window.

use std::{
    io::{self, Read},
    sync::Arc,
};

use regex_automata::{Input, meta::Regex, util::syntax};

use super::{
    run::{FOLLOW_ANY_STOP, MARKS, Mark, Run},
    signatures::SIGNATURES,
    spot::{Head, REACH, Spot},
    time::Time,
};

const BLOCK: u64 = 512 << 10;
/// Of one file. A process that restarts in a loop says the same each time.
const MAX_RUNS: usize = 200;
/// Blanks, a line break with a mail's quote marks, or one inside a JSON string.
const GAP: &str = r"(?: |[ \t\r]*(?:\n|\\n)[ \t>]*)";

/// Knows every mark and every signature.
pub struct Scanner(Regex);

struct Scan {
    runs: Vec<Run>,
    /// The window's place in the file.
    offset: u64,
    /// A place in the window, and the number of its line.
    counted: (usize, usize),
    searched: (usize, Option<Head>),
}

fn pattern(words: &str) -> String {
    let of = |(at, byte): (usize, u8)| match byte {
        b' ' if at + 1 < words.len() => GAP.into(),
        b'\n' => r"\r?\n".into(),
        b'"' => r#"\\?""#.into(),
        _ => format!(r"\x{byte:02x}"),
    };
    words.bytes().enumerate().map(of).collect()
}

impl Default for Scanner {
    fn default() -> Scanner {
        let all = MARKS.iter().map(|(_, words)| *words).chain(Scanner::signatures());
        let patterns = Vec::from_iter(all.map(pattern));
        let mut builder = Regex::builder();
        builder.syntax(syntax::Config::new().unicode(false).utf8(false));
        builder.configure(Regex::config().utf8_empty(false).hybrid_cache_capacity(8 << 20));
        Scanner(builder.build_many(&patterns).expect("each pattern is escaped text"))
    }
}

impl Scanner {
    pub fn signatures() -> impl Iterator<Item = &'static str> {
        SIGNATURES.iter().map(|(_, words, _)| *words)
    }

    /// No run for an empty log. With the error that has ended the reading early, if one has.
    pub fn scan(&self, first: Run, mut log: impl Read) -> (Vec<Run>, Option<io::Error>) {
        let mut scan = Scan { runs: vec![first], offset: 0, counted: (0, 1), searched: (0, None) };
        let (mut window, mut from) = (Vec::new(), 0);
        loop {
            let read = log.by_ref().take(BLOCK).read_to_end(&mut window);
            let is_last = !matches!(read, Ok(count) if count as u64 == BLOCK);
            // What starts later has yet to be followed by enough.
            let settled = if is_last { window.len() } else { window.len() - REACH };
            while let Some(found) = self
                .0
                .search(&Input::new(&window).range(from..))
                .filter(|found| found.start() < settled)
            {
                let spot = Spot::new(&window, found.range(), scan.searched);
                scan.visit(found.pattern().as_usize(), &spot, &window);
                (scan.searched, from) = (spot.searched(), found.end());
            }
            if is_last {
                scan.note_last_line(&window, window.len());
                return (if window.is_empty() { Vec::new() } else { scan.runs }, read.err());
            }
            let gone = settled - REACH;
            scan.slide(&window, gone);
            window.drain(..gone);
            from = from.max(settled) - gone;
        }
    }
}

impl Scan {
    fn run(&mut self) -> &mut Run {
        self.runs.last_mut().expect("a scan starts with a run")
    }

    fn visit(&mut self, pattern: usize, spot: &Spot, window: &[u8]) {
        if let Some((mark, _)) = MARKS.get(pattern) {
            return self.mark(*mark, spot, window);
        }
        let rows = &SIGNATURES[pattern - MARKS.len()..];
        let words = rows[0].1;
        // A row that does not hold leaves its turn to later ones that its words begin with.
        let mut rows = rows.iter().filter(|(_, other, _)| words.starts_with(other));
        let Some((code, ..)) = rows.find(|(.., when)| when.holds(spot)) else { return };
        if self.run().was_told_to_stop && FOLLOW_ANY_STOP.contains(code)
            || spot.line_has(&["configuration property: "])
        {
            return;
        }
        let entry = spot.head().map_or(0, |head| self.offset + head.start as u64);
        let Scan { runs, counted, .. } = self;
        let run = runs.last_mut().expect("a scan starts with a run");
        run.meet(*code, spot, || line_at(counted, window, spot.found.start), entry);
    }

    fn mark(&mut self, mark: Mark, spot: &Spot, window: &[u8]) {
        match mark {
            Mark::Start if !spot.line_has(&["Rev:"]) => return,
            Mark::Start if self.run().release.is_some() || self.run().was_told_to_stop => {
                self.note_last_line(
                    window,
                    spot.head().map_or(spot.found.start, |head| head.start),
                );
                let process = self.run().process.clone();
                self.begin(process);
            }
            Mark::Container => {
                self.note_last_line(window, spot.found.start);
                let id = spot.rest_of_line();
                self.begin(
                    format!("container_{}", id.split(' ').next().unwrap_or_default()).into(),
                );
            }
            _ => {}
        }
        let line = line_at(&mut self.counted, window, spot.found.start);
        self.run().read(mark, spot, line);
    }

    fn begin(&mut self, process: Arc<str>) {
        let next = Run::new(self.run().file.clone(), process);
        if self.runs.len() == MAX_RUNS {
            let uneventful = self.runs.iter().skip(1).position(|run| run.events.is_empty());
            self.runs.remove(1 + uneventful.unwrap_or(0));
        }
        self.runs.push(next);
    }

    fn note_last_line(&mut self, window: &[u8], end: usize) {
        let tail = window[end.saturating_sub(REACH)..end].trim_ascii_end();
        let lines = tail.rsplit(|byte| *byte == b'\n').enumerate();
        let last = lines.into_iter().find_map(|(back, line)| Some((back, Time::first_in(line)?)));
        let line = line_at(&mut self.counted, window, end.saturating_sub(REACH) + tail.len());
        self.run().last = last.map(|(back, time)| (line.saturating_sub(back), time));
    }

    fn slide(&mut self, window: &[u8], distance: usize) {
        self.counted = (0, line_at(&mut self.counted, window, distance));
        let (floor, head) = self.searched;
        self.searched =
            (floor.saturating_sub(distance), head.and_then(|head| head.moved_back(distance)));
        self.offset += distance as u64;
    }
}

fn line_at((at, line): &mut (usize, usize), window: &[u8], place: usize) -> usize {
    let breaks = |text| memchr::memchr_iter(b'\n', text).count();
    *line = if place < *at {
        *line - breaks(&window[place..*at])
    } else {
        *line + breaks(&window[*at..place])
    };
    *at = place;
    *line
}
