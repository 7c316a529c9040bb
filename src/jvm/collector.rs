//! The garbage collector that a JVM will run with.

use serde::Serialize;

use super::{EffectiveOptions, JvmOption};
use crate::{base::units::MIB, report::Origin};

/// JDK 14 removed this collector, and ignores its flag.
pub const CMS: &str = "ConcMarkSweep";
const NAMES: [&str; 7] = ["G1", "Serial", "Parallel", CMS, "Z", "Shenandoah", "Epsilon"];
/// HotSpot takes the serial collector on a machine with less memory than this, or with one CPU.
const SERVER_MEMORY: u64 = 1792 * MIB;

/// What a JVM sees of its machine.
#[derive(Clone, Copy, Debug)]
pub struct Machine {
    pub memory: u64,
    pub cpus: usize,
}

#[derive(Clone, Debug, Serialize)]
pub struct Collector {
    pub name: &'static str,
    pub chosen_by: Chooser,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Chooser {
    Option(Origin),
    /// Up to 1.17, Flink gives G1 to a TaskManager that has no options.
    Flink,
    Jvm,
}

/// The collector that an option such as `-XX:+UseG1GC` is about, and whether it turns it on.
pub fn switched_by(option: &str) -> Option<(&'static str, bool)> {
    let (sign, name) = option.strip_prefix("-XX:")?.strip_suffix("GC")?.split_once("Use")?;
    let name = NAMES.into_iter().find(|known| *known == name)?;
    ["+", "-"].contains(&sign).then_some((name, sign == "+"))
}

impl EffectiveOptions {
    /// Those that are on once all options are read, each with the option that turned it on.
    pub fn collectors(&self) -> Vec<(&'static str, &JvmOption)> {
        let mut on = Vec::new();
        for option in &self.all {
            let Some((name, is_on)) = switched_by(&option.text) else { continue };
            on.retain(|(other, _)| *other != name);
            if is_on && (name != CMS || self.java_major < Some(14)) {
                on.push((name, option));
            }
        }
        on
    }

    /// None where it is left to a JVM whose version or machine is not known.
    pub fn collector(&self, machine: Option<Machine>) -> Option<Collector> {
        if let Some((name, option)) = self.collectors().pop() {
            let chosen_by = option.origin.clone().map_or(Chooser::Flink, Chooser::Option);
            return Some(Collector { name, chosen_by });
        }
        let (major, machine) = (self.java_major?, machine?);
        let name = match major {
            _ if machine.cpus < 2 || machine.memory < SERVER_MEMORY => "Serial",
            ..=8 => "Parallel",
            _ => "G1",
        };
        Some(Collector { name, chosen_by: Chooser::Jvm })
    }
}
