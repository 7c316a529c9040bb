//! Finds a change that makes a refused configuration work, by trying it on the model.

use super::{Memory, derive_without_fix};
use crate::{
    config::{Config, Entry, keys, properties},
    diagnostic::{Diagnostic, Edit, Origin},
    role::{Manager, Mode},
    units::{self, MIB, config_size, human_size},
};

/// A raised total should leave a heap that a job can start in.
const USEFUL_HEAP: u64 = 256 * MIB;
const STEP: u64 = 512 * MIB;
/// More than there are keys to mend.
const MAX_ROUNDS: usize = 64;

/// Replaces the error's tentative fix with one that the model accepts.
pub fn with_working_fix(
    mut error: Diagnostic,
    config: &Config,
    manager: Manager,
    mode: Mode,
) -> Diagnostic {
    let config =
        config.only(|key| keys::bears_on_launch(key) || key.starts_with("external-resource."));
    let search = Search { manager, mode };
    error.fix = None;
    let mut edits: Vec<Edit> = Vec::new();
    let mut removed: Vec<String> = Vec::new();
    for _ in 0..MAX_ROUNDS {
        let trial = config.edited(&edits);
        let mut refusal = match derive_without_fix(&trial, manager, mode) {
            Ok(memory) => {
                let region = memory.user_heap();
                let effect = format!("leaves a {} {}", human_size(region.bytes), region.name);
                let bare = search
                    .settings(&config)
                    .filter(|e| lacks_unit(e) && edits.iter().any(|edit| edit.key() == e.key));
                let notes: Vec<_> =
                    bare.map(|e| format!("without a unit, {} means bytes", e.text())).collect();
                error.notes.extend(notes);
                return error.fix(edits, effect);
            }
            Err(refusal) => refusal,
        };
        // Putting back a key that an earlier round took out would go round in circles.
        refusal.fix.take_if(|fix| fix.edits.iter().any(|e| removed.iter().any(|k| k == e.key())));
        for edit in search.next_step(&trial, refusal) {
            edits.retain(|earlier| earlier.key() != edit.key());
            // Each edit is spelled against the user's own configuration, not the trial.
            match edit {
                Edit::Set { key, value, .. } => edits.push(config.setting(&key, value)),
                Edit::Remove { key, .. } => {
                    edits.extend(config.by_name(&key).map(|_| config.removal(&key)));
                    removed.push(key);
                }
            }
        }
    }
    error
}

/// A size so small that its author cannot have meant bytes.
pub fn lacks_unit(entry: &Entry) -> bool {
    let is_size = [".size", ".min", ".max"].iter().any(|suffix| entry.key.ends_with(suffix));
    is_size && entry.text().parse().is_ok_and(|bytes: u64| (1..MIB).contains(&bytes))
}

/// Later layers override earlier ones, and say better what the user wants now.
fn layer(entry: &Entry) -> u8 {
    match &entry.origin {
        Origin::Line { file, .. } if &**file != properties::VARIABLE => 0,
        Origin::Line { .. } | Origin::Variable(_) => 1,
        Origin::CommandLine => 2,
        Origin::Launcher(_) => 3,
    }
}

/// A bad value is no reason to remove the one that it overrides in an earlier layer.
fn sparing_earlier_layers(edit: Edit, config: &Config) -> Edit {
    let (Edit::Remove { key, .. }, Some(bad)) = (&edit, config.by_name(edit.key())) else {
        return edit;
    };
    let earlier = config.entries().iter().rfind(|e| e.key == *key && layer(e) < layer(bad));
    earlier.map_or(edit, |earlier| bad.set_to(earlier.text()))
}

struct Search {
    manager: Manager,
    mode: Mode,
}

impl Search {
    fn settings<'a>(&self, config: &'a Config) -> impl Iterator<Item = &'a Entry> {
        let prefix = self.manager.role().command();
        config.effective().filter(move |entry| entry.key.starts_with(prefix))
    }

    fn leaves_heap(&self, config: &Config, edits: &[Edit], least: u64) -> bool {
        let enough = |memory: Memory| {
            let heap = memory.user_heap();
            heap.bytes >= least || !heap.settings().is_empty()
        };
        derive_without_fix(&config.edited(edits), self.manager, self.mode).is_ok_and(enough)
    }

    /// The smallest change that helps, or one that at least gets closer.
    fn next_step(&self, config: &Config, refusal: Diagnostic) -> Vec<Edit> {
        let keys = keys::of(self.manager);
        let with_units: Vec<_> = self
            .settings(config)
            .filter(|e| lacks_unit(e))
            .map(|e| e.set_to(format!("{}m", e.text())))
            .collect();
        if !with_units.is_empty() && refusal.code != "bad-value" {
            return with_units;
        }
        if let Some(fix) = refusal.fix {
            return match &fix.edits[..] {
                [only] if refusal.code == "bad-value" => {
                    vec![sparing_earlier_layers(only.clone(), config)]
                }
                _ => fix.edits,
            };
        }
        let is_blamed = |entry: &&Entry| refusal.places.contains(&entry.place());
        let mut blamed: Vec<_> = self.settings(config).filter(is_blamed).collect();
        // Standalone is best sized by Flink's own total, and anything else by the process.
        let (kept, spare) = match self.mode {
            Mode::Standalone => (keys.flink, keys.process),
            _ => (keys.process, keys.flink),
        };
        let totals = [spare, keys.old_heap, keys.old_heap_mb, kept].map(|key| key.name);
        let rank = |entry: &Entry| totals.iter().position(|name| *name == entry.key);
        // Of two totals, the one from the earlier layer goes first.
        blamed.sort_by_key(|entry| rank(entry).map_or((u8::MAX, 0), |rank| (layer(entry), rank)));
        let (blamed_totals, parts) = blamed.split_at(blamed.partition_point(|e| rank(e).is_some()));

        let removal = |entry: &&Entry| (entry.removal(), 1);
        let one_total_too_many =
            blamed_totals.iter().filter(|_| blamed_totals.len() > 1).map(removal);
        let raises = blamed_totals.iter().filter(|_| refusal.code == "no-room").flat_map(|total| {
            let bytes = units::parse_size(&total.text()).unwrap_or(0);
            larger_sizes(bytes).map(|bytes| (total.set_to(config_size(bytes)), USEFUL_HEAP))
        });
        let mut candidates = one_total_too_many.chain(raises).chain(blamed.iter().map(removal));
        let working = candidates
            .find(|(edit, least)| self.leaves_heap(config, std::slice::from_ref(edit), *least));
        let closer = || parts.first().or(blamed.first()).map(|entry| entry.removal());
        let shipped_size = || config.setting(keys.process.name, keys.shipped_process_size);
        vec![working.map(|(edit, _)| edit).or_else(closer).unwrap_or_else(shipped_size)]
    }
}

/// Round sizes above `bytes`, in steps that grow with the size, up to 1 TiB.
fn larger_sizes(bytes: u64) -> impl Iterator<Item = u64> {
    let next = |bytes: &u64| {
        let step = (bytes / 32).next_power_of_two().max(STEP);
        Some((bytes / step + 1) * step).filter(|next| *next <= units::TIB)
    };
    std::iter::successors(next(&bytes), next)
}
