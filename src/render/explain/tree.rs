//! The regions as a tree: each with its size, why it has it, and the JVM flag that it feeds.

use anstyle::Style;

use super::{WIDTH, bar::Area, whence, wrap};
use crate::{
    base::units::human_size,
    config::Entry,
    deploy::Process,
    flink::keys,
    jvm::SizeFlag,
    memory::{Memory, Region, Share, Why},
    render::style::{BOLD, DIM, YELLOW, paint},
    report::Origin,
};

const NAME_WIDTH: usize = 28;
const SHARE_WIDTH: usize = 5;
const GAP: &str = "  ";

pub struct Row {
    pub name: &'static str,
    pub bytes: u64,
    pub area: Option<Area>,
    depth: usize,
    remarks: Vec<(Style, String)>,
}

impl Row {
    fn of(depth: usize, region: &Region) -> Row {
        let style = if region.settings().is_empty() { DIM } else { Style::new() };
        let remarks = why(region).into_iter().map(|line| (style, line)).collect();
        Row { name: region.name, bytes: region.bytes, area: None, depth, remarks }
    }

    fn group(name: &'static str, bytes: u64) -> Row {
        Row { name, bytes, area: None, depth: 2, remarks: Vec::new() }
    }

    fn area(self, area: Area) -> Row {
        Row { area: Some(area), ..self }
    }

    /// Names the flags that this size becomes, and any option of the user's that replaces one.
    fn feeds(mut self, process: &Process, flags: &[SizeFlag]) -> Row {
        let derived = flags.iter().map(|flag| flag.with_size(self.bytes));
        self.remarks.push((BOLD, format!("→ {}", derived.collect::<Vec<_>>().join(" "))));
        let in_effect = flags.iter().filter_map(|flag| process.options.size(*flag));
        for (option, _) in in_effect.filter(|(_, bytes)| *bytes != self.bytes) {
            let source = option.origin.as_ref().map(whence).unwrap_or_default();
            self.remarks.push((YELLOW, format!("! replaced by {} {source}", option.text)));
        }
        self
    }
}

pub fn rows(process: &Process) -> Vec<Row> {
    let (all, envelope) = (&process.memory, process.memory.envelope());
    let heap =
        |row: Row| row.area(Area::Heap).feeds(process, &[SizeFlag::MaxHeap, SizeFlag::InitialHeap]);
    let direct = |row: Row| match all.direct_bytes() {
        Some(_) => row.area(Area::Direct).feeds(process, &[SizeFlag::Direct]),
        None => row.area(Area::Direct),
    };
    let mut rows = vec![Row::of(0, &envelope.process), Row::of(1, &envelope.flink)];
    match all {
        Memory::TaskManager(memory) => rows.extend([
            heap(Row::group("heap", all.heap_bytes())),
            Row::of(3, &memory.framework_heap),
            Row::of(3, &memory.task_heap),
            Row::of(2, &memory.managed).area(Area::Managed),
            direct(Row::group("direct memory", all.direct_bytes().unwrap_or_default())),
            Row::of(3, &memory.framework_off_heap),
            Row::of(3, &memory.task_off_heap),
            Row::of(3, &memory.network),
        ]),
        Memory::JobManager(memory) => {
            rows.extend([heap(Row::of(2, &memory.heap)), direct(Row::of(2, &memory.off_heap))]);
        }
    }
    rows.push(
        Row::of(1, &envelope.metaspace)
            .area(Area::Metaspace)
            .feeds(process, &[SizeFlag::Metaspace]),
    );
    rows.push(Row::of(1, &envelope.overhead).area(Area::Overhead));
    rows
}

fn why(region: &Region) -> Vec<String> {
    vec![match &region.why {
        Why::Set(entry) => set(entry),
        Why::Default { .. } => "default".into(),
        Why::Fraction(share) => fraction(share),
        Why::Clamped { share, unclamped, bound } => {
            let moved = if *unclamped > bound.bytes { "cut" } else { "raised" };
            let bound = match &bound.why {
                Why::Set(entry) => format!("{} {}", bound.name, set(entry)),
                _ => format!("default {}", bound.name),
            };
            let from = format!("from {}, {}", human_size(*unclamped), fraction(share));
            return vec![format!("{moved} to the {bound}"), from];
        }
        Why::Remainder => "the remainder".into(),
        Why::Sum => "the sum of its parts".into(),
    }]
}

/// An old key is named, since its name does not tell which region it sets.
fn set(entry: &Entry) -> String {
    let is_current = keys::OF_LAUNCH.iter().any(|key| key.name == entry.key);
    let is_plain = is_current && entry.key.contains(".memory.");
    if is_plain || matches!(entry.origin, Origin::Variable(_)) {
        return format!("set {}", whence(&entry.origin));
    }
    format!("set {} as {}", whence(&entry.origin), entry.key)
}

fn fraction(share: &Share) -> String {
    let source = share.set_by.as_ref().map_or("default".into(), set);
    format!("{} of {} ({source})", share.fraction, share.of.trim_start_matches("total "))
}

pub fn text(rows: &[Row]) -> String {
    // Where one size has a decimal, all get one, so that the digits line up.
    let has_decimals = rows.iter().any(|row| human_size(row.bytes).contains('.'));
    let aligned = |bytes| match human_size(bytes) {
        size if has_decimals && !size.contains('.') => size.replace(" MiB", ".0 MiB"),
        size => size,
    };
    let size_width = rows.iter().map(|row| aligned(row.bytes).len()).max().unwrap_or_default();
    let left_width = NAME_WIDTH + size_width + SHARE_WIDTH + 2 * GAP.len();
    let mut text = String::new();
    for (index, row) in rows.iter().enumerate() {
        let below = &rows[index + 1..];
        let goes_on = |depth| {
            below.iter().find(|row| row.depth <= depth).is_some_and(|row| row.depth == depth)
        };
        let trunk = |depths: usize| -> String {
            (1..=depths).map(|depth| if goes_on(depth) { "│  " } else { "   " }).collect()
        };
        let branch = match row.depth {
            0 => String::new(),
            depth => trunk(depth - 1) + if goes_on(depth) { "├─ " } else { "└─ " },
        };
        let swatch = row.area.map_or(String::new(), |area| area.fill(1) + " ");
        let name_width = NAME_WIDTH - 3 * row.depth - if row.area.is_some() { 2 } else { 0 };
        let style = row.area.map_or(if row.depth == 0 { BOLD } else { Style::new() }, Area::style);
        let mut left = format!(
            "{}{swatch}{}{GAP}{}{GAP}",
            paint(DIM, branch),
            paint(style, format!("{:name_width$}{:>size_width$}", row.name, aligned(row.bytes))),
            paint(DIM, format!("{:>SHARE_WIDTH$}", percent(row.bytes, rows[0].bytes))),
        );
        for (style, remark) in &row.remarks {
            for line in wrap(remark, WIDTH - left_width) {
                text += &format!("{left}{}\n", paint(*style, line));
                left = paint(DIM, format!("{:left_width$}", trunk(row.depth + 1)));
            }
        }
    }
    text
}

fn percent(bytes: u64, total: u64) -> String {
    match (bytes as f64 / total.max(1) as f64 * 100.0).round() {
        0.0 if bytes > 0 => "<1%".into(),
        percent => format!("{percent}%"),
    }
}
