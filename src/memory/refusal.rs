//! Why the model refuses a configuration.

use super::region::{Region, total};
use crate::{
    base::units::human_size,
    config::Entry,
    flink::{Manager, keys},
    report::{Code, Diagnostic, Edit},
};

#[derive(Clone, Debug)]
pub enum ModelRefusal {
    /// Its fix is what the value seems to mean, and has not been tried.
    BadValue(Diagnostic),
    NoSize(Manager),
    /// Nothing is left for the region `name`.
    NoRoom {
        name: &'static str,
        division: Box<Division>,
    },
    /// What is `left` differs from what a setting has `wanted` of it.
    Contradiction {
        division: Box<Division>,
        left: Box<Region>,
        wanted: Box<Region>,
    },
    /// `edit` moves one bound to the other.
    MinAboveMax {
        name: &'static str,
        min: Box<Region>,
        max: Box<Region>,
        edit: Edit,
    },
    Overflow {
        name: &'static str,
        parts: Vec<Region>,
    },
}

/// A total, and the regions that were taken from it.
#[derive(Clone, Debug)]
pub struct Division {
    pub manager: Manager,
    pub total: Region,
    pub taken: Vec<Region>,
}

impl From<Diagnostic> for ModelRefusal {
    fn from(bad_value: Diagnostic) -> ModelRefusal {
        ModelRefusal::BadValue(bad_value)
    }
}

impl ModelRefusal {
    /// The settings behind the sizes that do not go together.
    pub fn blamed(&self) -> Vec<&Entry> {
        let regions: Vec<&Region> = match self {
            ModelRefusal::BadValue(_) | ModelRefusal::NoSize(_) => Vec::new(),
            ModelRefusal::NoRoom { division, .. } => division.regions().collect(),
            ModelRefusal::Contradiction { division, wanted, .. } => {
                division.regions().chain([&**wanted]).collect()
            }
            ModelRefusal::MinAboveMax { min, max, .. } => vec![min, max],
            ModelRefusal::Overflow { parts, .. } => parts.iter().collect(),
        };
        regions.into_iter().flat_map(Region::settings).collect()
    }

    pub fn diagnostic(&self) -> Diagnostic {
        let error = match self {
            ModelRefusal::BadValue(error) => error.clone(),
            ModelRefusal::NoSize(manager) => {
                let (title, keys) = (manager.title(), keys::of(*manager));
                Diagnostic::config(Code::NoSize, format!("the {title}'s memory size is not set"))
                    .note(format!("Flink needs {} or {}", keys.process.name, keys.flink.name))
            }
            ModelRefusal::NoRoom { name, division } => division.no_room_for(name),
            ModelRefusal::Contradiction { division, left, wanted } => {
                division.contradiction(left, wanted)
            }
            ModelRefusal::MinAboveMax { name, min, max, edit } => {
                let message = format!("the minimum of {name} is above its maximum");
                let error = Diagnostic::config(Code::MinAboveMax, message)
                    .note(format!("{} > {}", min.term(), max.term()))
                    .fix(vec![edit.clone()], "");
                with_hidden_gap(error, min.bytes, max.bytes)
            }
            ModelRefusal::Overflow { name, .. } => {
                let message = format!("{name} is too large for Flink to count");
                Diagnostic::config(Code::SizeOverflow, message)
            }
        };
        error.at_all(self.blamed())
    }
}

impl Division {
    fn regions(&self) -> impl Iterator<Item = &Region> {
        [&self.total].into_iter().chain(&self.taken)
    }

    fn no_room_for(&self, name: &str) -> Diagnostic {
        let article = if ["heap", "task heap"].contains(&name) { "a " } else { "" };
        let message = format!("the {} has no room for {article}{name}", self.manager.title());
        let sum = total(&self.taken).try_into().unwrap_or(u64::MAX);
        let (taken, whole) = (human_size(sum), human_size(self.total.bytes));
        let note = format!("{} already take {taken} of {whole}", self.terms());
        with_hidden_gap(Diagnostic::config(Code::NoRoom, message).note(note), sum, self.total.bytes)
    }

    fn contradiction(&self, left: &Region, wanted: &Region) -> Diagnostic {
        let message = format!("the {}'s memory sizes contradict each other", self.manager.title());
        let relation = if left.bytes > wanted.bytes { "more" } else { "less" };
        let error = Diagnostic::config(Code::SizesContradict, message)
            .note(format!("{} less {}", self.total.term(), self.terms()))
            .note(format!("leaves {}, {relation} than its {}", left.term(), wanted.term()));
        with_hidden_gap(error, left.bytes, wanted.bytes)
    }

    /// What was taken, as a sum in words.
    fn terms(&self) -> String {
        let shown: Vec<_> = self.taken.iter().filter(|region| region.bytes > 0).collect();
        let sum = |term: fn(&Region) -> String| {
            Vec::from_iter(shown.iter().map(|region| term(region))).join(" + ")
        };
        if shown.len() > 1 && shown.iter().all(|region| region.is_default()) {
            return format!("{} (all defaults)", sum(Region::name_and_size));
        }
        sum(Region::term)
    }
}

/// Sizes copied from a report are rounded, and then miss by too little to show in MiB.
fn with_hidden_gap(error: Diagnostic, one: u64, other: u64) -> Diagnostic {
    if one == other || human_size(one) != human_size(other) {
        return error;
    }
    error.note(format!("the two differ by {}", human_size(one.abs_diff(other))))
}
