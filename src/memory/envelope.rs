//! What both models share: total process memory = total Flink memory + metaspace + JVM overhead.

use serde::Serialize;

use super::{
    ModelRefusal, Result,
    refusal::Division,
    region::{Range, Region, Why, total},
};
use crate::{
    base::units::{GIB, MIB},
    config::Config,
    flink::{
        Feature, Manager,
        keys::{self, ProcessKeys},
    },
};

pub const PROCESS: &str = "total process memory";
pub const FLINK: &str = "total Flink memory";
const OVERHEAD: &str = "JVM overhead";

#[derive(Clone, Debug, Serialize)]
pub struct Envelope {
    pub process: Region,
    pub flink: Region,
    pub metaspace: Region,
    pub overhead: Region,
}

/// One manager's view of the configuration.
pub struct Model<'a> {
    pub config: &'a Config,
    pub manager: Manager,
}

/// A total to be divided up, and what is taken from it before Flink's own regions.
pub struct Budget<'a> {
    pub total: &'a Region,
    pub taken: Vec<&'a Region>,
}

impl<'a> Budget<'a> {
    pub fn of(total: &'a Region) -> Self {
        Budget { total, taken: Vec::new() }
    }
}

impl Envelope {
    /// Errors speak of the total that the user set, not of the one derived from it.
    pub fn budget(&self) -> Budget<'_> {
        match self.flink.why {
            Why::Remainder => {
                Budget { total: &self.process, taken: vec![&self.metaspace, &self.overhead] }
            }
            _ => Budget::of(&self.flink),
        }
    }
}

impl Model<'_> {
    pub fn keys(&self) -> &'static ProcessKeys {
        keys::of(self.manager)
    }

    /// The size under `key`. Where `takes_old_heap`, the heap keys of Flink 1.9 stand in for it.
    pub fn total(
        &self,
        name: &'static str,
        key: &keys::Key,
        takes_old_heap: bool,
    ) -> Result<Option<Region>> {
        let set = Region::set(name, self.config, key)?;
        if set.is_some() || !takes_old_heap || !self.config.release.has(Feature::OldMemoryKeys) {
            return Ok(set);
        }
        match (
            Region::set(name, self.config, self.keys().old_heap)?,
            self.config.get(self.keys().old_heap_mb),
        ) {
            (None, Some(entry)) => {
                let mebibytes = entry.read("a whole number of MiB", |text| {
                    u64::try_from(text.parse::<i32>().ok()?).ok()
                })?;
                Ok(Some(Region { name, bytes: mebibytes * MIB, why: Why::Set(entry.clone()) }))
            }
            (old_heap, _) => Ok(old_heap),
        }
    }

    fn metaspace(&self) -> Result<Region> {
        Region::set_or("metaspace", self.config, self.keys().metaspace, 256 * MIB)
    }

    fn overhead_range(&self) -> Result<Range> {
        let keys = self.keys();
        let fraction = Range::open(OVERHEAD, self.config, keys.overhead_fraction, 0.1)?;
        fraction.between(self.config, (keys.overhead_min, 192 * MIB), (keys.overhead_max, GIB))
    }

    /// A process too small for the JVM's own regions is reported when its budget is divided.
    pub fn inside_process(&self, process: Option<Region>) -> Result<Envelope> {
        let process = process.ok_or(ModelRefusal::NoSize(self.manager))?;
        let metaspace = self.metaspace()?;
        let overhead = self.overhead_range()?.share_of(&process)?;
        let bytes = process.bytes.saturating_sub(metaspace.bytes + overhead.bytes);
        let flink = Region { name: FLINK, bytes, why: Why::Remainder };
        Ok(Envelope { process, flink, metaspace, overhead })
    }

    /// `parts` are the regions that `flink` is the sum of, if it is one.
    pub fn around_flink(
        &self,
        flink: Region,
        parts: &[&Region],
        process: Option<Region>,
    ) -> Result<Envelope> {
        let metaspace = self.metaspace()?;
        let range = self.overhead_range()?;
        let Some(process) = process else {
            let overhead =
                range.share_beside(&Region::sum(PROCESS, &[&flink, &metaspace])?, PROCESS)?;
            let process = Region::sum(PROCESS, &[&flink, &metaspace, &overhead])?;
            return Ok(Envelope { process, flink, metaspace, overhead });
        };
        let whole = [&flink];
        let terms = if matches!(flink.why, Why::Sum) { parts } else { &whole };
        let taken = [terms, &[&metaspace]].concat();
        let overhead = self.remainder_within(OVERHEAD, &Budget::of(&process), &taken, &range)?;
        Ok(Envelope { process, flink, metaspace, overhead })
    }

    /// What `parts` leave of the budget, which must be at least `least` bytes.
    pub fn remainder(
        &self,
        name: &'static str,
        budget: &Budget,
        parts: &[&Region],
        least: u64,
    ) -> Result<Region> {
        let taken = total(budget.taken.iter().chain(parts).copied());
        match u128::from(budget.total.bytes).checked_sub(taken) {
            Some(left) if left >= least.into() => {
                Ok(Region { name, bytes: left as u64, why: Why::Remainder })
            }
            _ => Err(ModelRefusal::NoRoom { name, division: self.division(budget, parts) }),
        }
    }

    fn division(&self, budget: &Budget, parts: &[&Region]) -> Box<Division> {
        let taken = budget.taken.iter().chain(parts).copied().cloned().collect();
        Box::new(Division { manager: self.manager, total: budget.total.clone(), taken })
    }

    pub fn remainder_within(
        &self,
        name: &'static str,
        budget: &Budget,
        parts: &[&Region],
        range: &Range,
    ) -> Result<Region> {
        let left = self.remainder(name, budget, parts, 0)?;
        match range.bound_crossed_by(left.bytes) {
            Some(bound) => Err(self.contradiction(budget, parts, &left, bound)),
            None => Ok(left),
        }
    }

    /// The error for a remainder that differs from what `wanted` demands of it.
    pub fn contradiction(
        &self,
        budget: &Budget,
        parts: &[&Region],
        left: &Region,
        wanted: &Region,
    ) -> ModelRefusal {
        let (left, wanted) = (Box::new(left.clone()), Box::new(wanted.clone()));
        ModelRefusal::Contradiction { division: self.division(budget, parts), left, wanted }
    }
}
