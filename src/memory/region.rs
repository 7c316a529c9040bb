//! A region of a process's memory, which knows why it has its size.

use serde::Serialize;

use super::{ModelRefusal, Result};
use crate::{
    base::units::{self, MAX_BYTES, human_size},
    config::{Config, Entry},
    flink::keys::Key,
};

#[derive(Clone, Debug, Serialize)]
pub struct Region {
    pub name: &'static str,
    pub bytes: u64,
    pub why: Why,
}

#[derive(Clone, Debug, Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Why {
    Set(Entry),
    Default {
        key: &'static str,
    },
    Fraction(Share),
    /// The share came to `unclamped` bytes, beyond `bound`.
    Clamped {
        share: Share,
        unclamped: u64,
        bound: Box<Region>,
    },
    /// What its siblings leave of the region around it.
    Remainder,
    Sum,
}

#[derive(Clone, Debug, Serialize)]
pub struct Share {
    pub fraction: f32,
    /// The name of the region that it is a fraction of.
    pub of: &'static str,
    /// None for the default fraction.
    pub set_by: Option<Entry>,
}

impl Region {
    pub fn set(name: &'static str, config: &Config, key: &Key) -> Result<Option<Region>> {
        let region =
            |entry: &Entry| Ok(Region { name, bytes: entry.size()?, why: Why::Set(entry.clone()) });
        config.get(key).map(region).transpose()
    }

    pub fn set_or(name: &'static str, config: &Config, key: &Key, default: u64) -> Result<Region> {
        let default = Region { name, bytes: default, why: Why::Default { key: key.name } };
        Ok(Region::set(name, config, key)?.unwrap_or(default))
    }

    pub fn sum(name: &'static str, parts: &[&Region]) -> Result<Region> {
        match u64::try_from(total(parts.iter().copied())) {
            Ok(bytes) if bytes <= MAX_BYTES => Ok(Region { name, bytes, why: Why::Sum }),
            _ => Err(overflow(name, parts)),
        }
    }

    /// The settings that gave it its size.
    pub fn settings(&self) -> Vec<&Entry> {
        match &self.why {
            Why::Set(entry) => vec![entry],
            Why::Fraction(share) => share.set_by.iter().collect(),
            Why::Clamped { bound, .. } => bound.settings(),
            Why::Default { .. } | Why::Remainder | Why::Sum => Vec::new(),
        }
    }

    /// The region as a term of a sum: "network 128 MiB (0.1 of total Flink memory)".
    pub fn term(&self) -> String {
        let why = match &self.why {
            Why::Fraction(share) => format!(" ({} of {})", share.fraction, share.of),
            _ if self.is_default() => " (default)".into(),
            _ => String::new(),
        };
        self.name_and_size() + &why
    }

    pub(super) fn name_and_size(&self) -> String {
        format!("{} {}", self.name, human_size(self.bytes))
    }

    pub(super) fn is_default(&self) -> bool {
        matches!(self.why, Why::Default { .. } | Why::Clamped { .. }) && self.settings().is_empty()
    }
}

pub fn total<'a>(regions: impl IntoIterator<Item = &'a Region>) -> u128 {
    regions.into_iter().map(|region| u128::from(region.bytes)).sum()
}

fn overflow(name: &'static str, parts: &[&Region]) -> ModelRefusal {
    ModelRefusal::Overflow { name, parts: parts.iter().copied().cloned().collect() }
}

/// A fraction held between two bounds.
pub struct Range {
    name: &'static str,
    min: Region,
    max: Region,
    fraction: f64,
    set_by: Option<Entry>,
}

impl Range {
    /// A fraction with no bounds.
    pub fn open(name: &'static str, config: &Config, key: &Key, default: f32) -> Result<Range> {
        let set_by = config.get(key).cloned();
        let fraction = set_by.as_ref().map_or(Ok(default.into()), |e| e.fraction(config.format))?;
        let bound = |bytes| Region { name, bytes, why: Why::Sum };
        Ok(Range { name, min: bound(0), max: bound(MAX_BYTES), fraction, set_by })
    }

    pub fn between(self, config: &Config, min: (&Key, u64), max: (&Key, u64)) -> Result<Range> {
        let min = Region::set_or("minimum", config, min.0, min.1)?;
        let max_key = max.0;
        let max = Region::set_or("maximum", config, max_key, max.1)?;
        if min.bytes > max.bytes {
            let edit = match (&min.why, &max.why) {
                (Why::Default { key }, _) => config.setting(key, units::config_size(max.bytes)),
                (_, Why::Set(entry)) => entry.set_to(units::config_size(min.bytes)),
                _ => config.setting(max_key.name, units::config_size(min.bytes)),
            };
            let (min, max) = (Box::new(min), Box::new(max));
            return Err(ModelRefusal::MinAboveMax { name: self.name, min, max, edit });
        }
        Ok(Range { min, max, ..self })
    }

    /// The region that takes the fraction of `whole`.
    pub fn share_of(&self, whole: &Region) -> Result<Region> {
        self.scaled(whole, self.fraction, whole.name)
    }

    /// The region that, added to `rest`, takes the fraction of their sum, which is named `whole`.
    pub fn share_beside(&self, rest: &Region, whole: &'static str) -> Result<Region> {
        self.scaled(rest, self.fraction / (1.0 - self.fraction), whole)
    }

    fn scaled(&self, base: &Region, factor: f64, of: &'static str) -> Result<Region> {
        let name = self.name;
        let unclamped = units::scale(base.bytes, factor).ok_or_else(|| overflow(name, &[base]))?;
        let share = Share { fraction: self.fraction as f32, of, set_by: self.set_by.clone() };
        Ok(match self.bound_crossed_by(unclamped) {
            Some(bound) => {
                let why = Why::Clamped { share, unclamped, bound: Box::new(bound.clone()) };
                Region { name, bytes: bound.bytes, why }
            }
            None => Region { name, bytes: unclamped, why: Why::Fraction(share) },
        })
    }

    pub fn bound_crossed_by(&self, bytes: u64) -> Option<&Region> {
        if bytes > self.max.bytes {
            return Some(&self.max);
        }
        (bytes < self.min.bytes).then_some(&self.min)
    }
}
