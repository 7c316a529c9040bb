//! Seeded memory configurations: mostly plausible, some at a bound, some wrong.
//!
//! Key names are spelled out here, so that a slip in the launcher's key table shows as a difference.

use fastrand::Rng;
use flink_launcher::{
    base::units::{GIB, KIB, MIB},
    config::Format,
    flink::{Manager, Mode, Release},
    memory::Memory,
};

use crate::case::{Case, Layer, Setting};

#[rustfmt::skip]
const ODD_SIZES: &[&str] = &[
    "1.5g", "4Gi", "4GiB", "4096Mi", "2048", "0", "0m", "1", "-1m", "+512m", "g", "0.3", "lots", "1 0m",
    "1,024m", "1e3m", "0512m", "0x40000000", "1_024m", "\"2g\"", "'512m'", "2 kibibytes", "1t", "1 tb",
    "8388607t", "8388608t", "9223372036854775807", "9223372036854775808b", "1073741824.0", "[1g]",
];
#[rustfmt::skip]
const ODD_FRACTIONS: &[&str] = &[
    "0", "0.0", "-0.0", "1", "1.0", "0.99999999", "0.9999999", "-0.1", "1.5", "40%", "0,4", ".25", "0.",
    "2e-1", "25E-2", "0.3f", "0.3D", "+0.2", "\"0.3\"", "NaN", ".nan", "Infinity", "inf", "1e-30",
    "1e-50", "00.2", "half",
];
#[rustfmt::skip]
const ODD_COUNTS: &[&str] = &[
    "0", "-1", "+4", "04", "010", "4.0", "0x10", "0o17", "2147483647", "2147483648", "four", "\"2\"",
    "1_000", "1e2",
];
#[rustfmt::skip]
const ODD_CORES: &[&str] = &[
    "0", "-1", "0.0001", "0.000000001", "2e-3", "1e7", "12345678.9", "2.", ".5", "1.5f", "500m", "NaN",
    "Infinity", "1e400", "\"2\"", "0.1234567891", "0.999999999",
];

/// The first `count` cases for a release. A larger count starts with the same cases.
pub fn cases(release: Release, seed: u64, count: usize) -> Vec<Case> {
    let seed = release.to_string().bytes().fold(seed, |seed, byte| seed * 31 + u64::from(byte));
    let mut seeds = Rng::with_seed(seed);
    (0..count).map(|_| Generator::new(release, seeds.fork()).generate()).collect()
}

struct Generator {
    rng: Rng,
    case: Case,
    /// About how large the process is.
    scale: u64,
}

impl Generator {
    fn new(release: Release, mut rng: Rng) -> Generator {
        let manager = if rng.u8(..4) == 0 { Manager::JobManager } else { Manager::TaskManager };
        let format = rng.choice(Format::read_by(release).collect::<Vec<_>>()).unwrap();
        let nested = format == Format::Standard && rng.bool();
        let scale = (1024.0 * 2f64.powf(rng.f64() * 7.0)) as u64 * MIB;
        Generator { rng, case: Case { release, manager, format, nested, settings: vec![] }, scale }
    }

    fn generate(mut self) -> Case {
        self.way_in();
        self.jvm_regions();
        self.old_heap_keys();
        match self.case.manager {
            Manager::TaskManager => {
                self.taskmanager_regions();
                self.resources();
            }
            Manager::JobManager => self.jobmanager_regions(),
        }
        if self.chance(30) {
            self.pin_derived_sizes();
        }
        self.rng.shuffle(&mut self.case.settings);
        self.case
    }

    fn way_in(&mut self) {
        let scale = self.scale;
        let way = self.rng.u8(..20);
        if matches!(way, 0..=7 | 18) {
            self.size(100, "memory.process.size", scale / 2..scale * 2);
        }
        if matches!(way, 8..=12 | 18) {
            self.size(100, "memory.flink.size", scale / 2..scale * 2);
        }
        let percent = if matches!(way, 13..=17) { 100 } else { 5 };
        if self.case.manager == Manager::JobManager {
            return self.size(percent, "memory.heap.size", 0..scale / 2);
        }
        self.size(percent, "memory.task.heap.size", 0..scale / 2);
        self.size(percent.max(15), "memory.managed.size", 0..scale / 3);
    }

    fn jvm_regions(&mut self) {
        self.size(30, "memory.jvm-metaspace.size", 0..400 * MIB);
        self.size(20, "memory.jvm-overhead.min", 0..400 * MIB);
        self.size(25, "memory.jvm-overhead.max", 150 * MIB..4 * GIB);
        self.fraction(25, "memory.jvm-overhead.fraction", 0.3);
    }

    fn old_heap_keys(&mut self) {
        self.size(5, "heap.size", 0..self.scale);
        self.count(4, "heap.mb", self.scale / MIB);
        if self.chance(5) {
            // The other manager's variable must have no effect.
            let manager = self.rng.choice(Manager::BOTH).unwrap();
            let key = format!("{}.heap.size", manager.role().command());
            let value = self.some_size(0..self.scale);
            self.case.settings.push(Setting { key, value, layer: Layer::Variable });
        }
    }

    fn jobmanager_regions(&mut self) {
        self.size(35, "memory.off-heap.size", 0..self.scale / 4);
        if self.chance(40) {
            let value = self.pick(&["true", "true", "true", "false", "TRUE", "False", "yes", "1"]);
            self.set_own("memory.enable-jvm-direct-memory-limit", value);
        }
    }

    fn taskmanager_regions(&mut self) {
        let scale = self.scale;
        self.size(20, "memory.framework.heap.size", 0..256 * MIB);
        self.size(20, "memory.framework.off-heap.size", 0..256 * MIB);
        self.size(20, "memory.task.off-heap.size", 0..scale / 8);
        self.size(5, "memory.size", 0..scale / 3);
        self.fraction(35, "memory.managed.fraction", 0.7);
        self.fraction(3, "memory.fraction", 0.9);
        for (percent, prefix) in [(20, "memory.network"), (4, "network.memory")] {
            self.size(percent, &format!("{prefix}.min"), 0..256 * MIB);
            self.size(percent, &format!("{prefix}.max"), 48 * MIB..scale);
            self.fraction(percent, &format!("{prefix}.fraction"), 0.3);
        }
        self.count(12, "network.numberOfBuffers", 8192);
        if self.chance(10) {
            let value = self.pick(&["4k", "16kb", "32768", "64 kb", "1m", "2k", "48k", "1g", "2g"]);
            self.set_own("memory.segment-size", value);
        }
    }

    fn resources(&mut self) {
        self.count(50, "numberOfTaskSlots", 64);
        if self.chance(25) {
            let value = match self.chance(20) {
                true => self.pick(ODD_CORES),
                false => self.decimal(32.0),
            };
            self.set_own("cpu.cores", value);
        }
        if !self.chance(12) {
            return;
        }
        let mut names = ["gpu", "fpga", "tpu", "gpu", "npu-a", "nvme", "qat", "rdma", "none", "x"];
        self.rng.shuffle(&mut names);
        let most = if self.chance(25) { names.len() } else { 2 };
        let names = &names[..self.rng.usize(1..=most)];
        let list = match self.rng.u8(..8) {
            0 => format!("[{}]", names.join(", ")),
            1 => format!("\"{}\"", names.join(";")),
            2 => names.join("; "),
            3 => names.join(","),
            4 => format!("gpu;'{}'", names.join(&self.pick(&["';'", "' ; '", "' '", "''", "';"]))),
            _ => names.join(";"),
        };
        self.set("external-resources".into(), list);
        for name in names {
            if self.chance(85) {
                let amount = self.some_count(8);
                self.set(format!("external-resource.{name}.amount"), amount);
            }
        }
    }

    /// Random sizes never add up, so the consistency checks are probed with sizes that do, or that
    /// miss by one byte.
    fn pin_derived_sizes(&mut self) {
        let Ok(memory) = self.case.derive(Mode::Standalone) else { return };
        let envelope = memory.envelope();
        let mut sizes = vec![
            ("process.size", envelope.process.bytes),
            ("flink.size", envelope.flink.bytes),
            ("jvm-overhead.min", envelope.overhead.bytes),
            ("jvm-overhead.max", envelope.overhead.bytes),
        ];
        match &memory {
            Memory::TaskManager(memory) => sizes.extend([
                ("task.heap.size", memory.task_heap.bytes),
                ("managed.size", memory.managed.bytes),
                ("network.min", memory.network.bytes),
                ("network.max", memory.network.bytes),
                ("task.off-heap.size", memory.task_off_heap.bytes + memory.task_heap.bytes),
            ]),
            Memory::JobManager(memory) => sizes.extend([
                ("heap.size", memory.heap.bytes),
                ("off-heap.size", memory.off_heap.bytes),
                ("off-heap.size", envelope.flink.bytes),
            ]),
        }
        let last = sizes.len() - 1;
        for (index, (key, bytes)) in sizes.into_iter().enumerate() {
            // The last one squeezes the heap to nothing.
            if self.chance(if index == last { 8 } else { 45 }) {
                let miss = if self.chance(15) { self.rng.i64(-1..=1) } else { 0 };
                let value = self.spell(bytes.saturating_add_signed(miss));
                self.set_own(&format!("memory.{key}"), value);
            }
        }
    }

    fn size(&mut self, percent: u8, key: &str, range: std::ops::Range<u64>) {
        if self.chance(percent) {
            let value = self.some_size(range);
            self.set_own(key, value);
        }
    }

    fn fraction(&mut self, percent: u8, key: &str, most: f64) {
        if self.chance(percent) {
            let value = if self.chance(6) { self.pick(ODD_FRACTIONS) } else { self.decimal(most) };
            self.set_own(key, value);
        }
    }

    fn count(&mut self, percent: u8, key: &str, most: u64) {
        if self.chance(percent) {
            let value = self.some_count(most);
            self.set_own(key, value);
        }
    }

    fn some_size(&mut self, range: std::ops::Range<u64>) -> String {
        if self.chance(2) {
            return self.pick(ODD_SIZES);
        }
        let bytes = self.rng.u64(range);
        let unit = self.rng.choice([1, KIB, MIB, MIB, MIB, GIB]).unwrap();
        self.spell(if bytes < unit { bytes } else { bytes / unit * unit })
    }

    fn spell(&mut self, bytes: u64) -> String {
        let units: [(u64, &[&str]); 4] = [
            (GIB, &["g", "G", "gb", "GB", " gb", " gibibytes"]),
            (MIB, &["m", "M", "mb", "Mb", "  MB", " mebibytes"]),
            (KIB, &["k", "kb", " KB", "kibibytes"]),
            (1, &["b", "B", " bytes", ""]),
        ];
        let (unit, names) = units.into_iter().find(|(u, _)| bytes.is_multiple_of(*u)).unwrap();
        format!("{}{}", bytes / unit, self.pick(names))
    }

    fn some_count(&mut self, most: u64) -> String {
        if self.chance(6) { self.pick(ODD_COUNTS) } else { self.rng.u64(1..=most).to_string() }
    }

    fn decimal(&mut self, most: f64) -> String {
        let digits = self.rng.choice([1, 1, 2, 2, 3, 5, 9, 17]).unwrap();
        format!("{:.digits$}", self.rng.f64() * most)
    }

    fn set_own(&mut self, key: &str, value: String) {
        self.set(format!("{}.{key}", self.case.manager.role().command()), value);
    }

    /// Only `flink-conf.yaml` may hold a key twice.
    fn set(&mut self, key: String, value: String) {
        let layer = if self.chance(8) { Layer::CommandLine } else { Layer::File };
        if layer != Layer::File || self.case.format == Format::Standard {
            self.case.settings.retain(|setting| setting.key != key || setting.layer != layer);
        }
        self.case.settings.push(Setting { key, value, layer });
    }

    fn chance(&mut self, percent: u8) -> bool {
        self.rng.u8(..100) < percent
    }

    fn pick(&mut self, choices: &[&str]) -> String {
        self.rng.choice(choices).unwrap().to_string()
    }
}
