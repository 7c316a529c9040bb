//! Makes a refused process start, by answering one refusal after the other.

use super::remedy::{Remedy, Search};
use crate::{
    base::units::{self, MIB, config_size},
    config::{Config, Entry},
    deploy::{Refusal, container::FROM_LIMIT},
    flink::{Kind, Mode, Release, catalogue::Catalogue, keys},
    memory::ModelRefusal,
    report::{Code, Edit},
};

/// A raised total should leave a heap that a job can start in.
const USEFUL_HEAP: u64 = 256 * MIB;
const STEP: u64 = 512 * MIB;
/// More than there are keys to mend.
const MAX_ROUNDS: usize = 64;

pub fn until_it_starts(search: &Search, mut edits: Vec<Edit>) -> Result<Remedy, Refusal> {
    let mut removed: Vec<String> = Vec::new();
    for _ in 0..MAX_ROUNDS {
        let Err(refusal) = search.judge(edits.clone()) else { break };
        let round = Round { search, edits: &edits, config: search.config.edited(&edits) };
        let Some(step) = round.answer(&refusal, &removed) else { break };
        let removals = step.iter().filter(|edit| matches!(edit, Edit::Remove { .. }));
        removed.extend(removals.map(|edit| edit.key().into()));
        edits = search.config.combined(&edits, step);
    }
    search.judge(edits)
}

/// A size so small that its author cannot have meant bytes.
pub fn lacks_unit(entry: &Entry, release: Release) -> bool {
    // A segment's size is the one that is rightly so small.
    keys::bears_on_launch(&entry.key)
        && entry.key != keys::TM_SEGMENT_SIZE.name
        && entry.text().parse().is_ok_and(|bytes: u64| (1..MIB).contains(&bytes))
        && Catalogue::of(release).value_type(&entry.key).kind == Kind::Size
}

pub fn with_unit(entry: &Entry) -> Edit {
    entry.set_to(format!("{}m", entry.text()))
}

/// Whether its author wrote it, and under that key.
fn can_be_deleted(entry: &Entry) -> bool {
    entry.origin != FROM_LIMIT && !entry.typed.as_ref().is_some_and(|typed| typed.is_renamed)
}

struct Round<'a> {
    search: &'a Search<'a>,
    /// Those of the earlier rounds.
    edits: &'a [Edit],
    /// With those made.
    config: Config,
}

impl Round<'_> {
    /// The smallest change that helps, or one that at least gets closer. None where no edit can.
    fn answer(&self, refusal: &Refusal, removed: &[String]) -> Option<Vec<Edit>> {
        let error = refusal.diagnostic();
        // Putting back a key that an earlier round took out would go round in circles.
        let is_removed = |edit: &Edit| removed.iter().any(|key| key == edit.key());
        let proposed = error.fix.map(|fix| fix.edits);
        if error.code == Code::BadValue {
            return Some(
                proposed?.into_iter().map(|edit| self.sparing_earlier_layers(edit)).collect(),
            );
        }
        let Refusal::Memory(refusal) = refusal else { return proposed };
        let own = self.config.effective().filter(|entry| self.search.manager.owns(&entry.key));
        let unitless = own.filter(|entry| lacks_unit(entry, self.config.release));
        let with_units = Vec::from_iter(unitless.map(with_unit));
        if !with_units.is_empty() {
            return Some(with_units);
        }
        let proposed = proposed.filter(|edits| !edits.iter().any(is_removed));
        Some(proposed.unwrap_or_else(|| vec![self.resolve(refusal)]))
    }

    /// A bad value is no reason to remove the one that it overrides in an earlier layer.
    fn sparing_earlier_layers(&self, edit: Edit) -> Edit {
        let (Edit::Remove { key, .. }, Some(bad)) = (&edit, self.config.by_name(edit.key())) else {
            return edit;
        };
        let is_earlier =
            |other: &&Entry| other.key == *key && other.origin.layer() < bad.origin.layer();
        let mut entries = self.search.config.entries().iter();
        match entries.rfind(is_earlier) {
            Some(earlier) if self.edits.iter().all(|made| made.key() != key) => {
                bad.set_to(earlier.text())
            }
            _ => edit,
        }
    }

    /// Drops one total of two, or raises a total, or drops a region's size: the first that works.
    fn resolve(&self, refusal: &ModelRefusal) -> Edit {
        let (totals, parts) = self.totals_and_parts(refusal.blamed());
        let removals = |entries: &[&Entry]| -> Vec<Edit> {
            entries
                .iter()
                .filter(|entry| can_be_deleted(entry))
                .map(|entry| entry.removal())
                .collect()
        };
        let fits = |edit: &Edit| self.outcome(edit, 1).is_some_and(|remedy| remedy.raise.is_none());
        if totals.len() > 1
            && let Some(edit) = removals(&totals).into_iter().find(fits)
        {
            return edit;
        }
        if matches!(refusal, ModelRefusal::NoRoom { .. }) {
            let mut raises = totals.iter().flat_map(|total| self.raises(total));
            if let Some(edit) = raises.find(|edit| self.outcome(edit, USEFUL_HEAP).is_some()) {
                return edit;
            }
        }
        let all = [removals(&totals), removals(&parts)].concat();
        let closer = removals(&parts).into_iter().chain(removals(&totals)).next();
        let keys = keys::of(self.search.manager);
        all.into_iter()
            .find(fits)
            .or(closer)
            .unwrap_or_else(|| self.config.setting(keys.process.name, keys.shipped_process_size))
    }

    /// Each in the order in which they are given up.
    fn totals_and_parts<'e>(&self, mut blamed: Vec<&'e Entry>) -> (Vec<&'e Entry>, Vec<&'e Entry>) {
        let keys = keys::of(self.search.manager);
        // Standalone is best sized by Flink's own total, and anything else by the process.
        let (kept, spare) = match self.search.site.mode() {
            Mode::Standalone => (keys.flink, keys.process),
            _ => (keys.process, keys.flink),
        };
        let order = [spare, keys.old_heap, keys.old_heap_mb, kept];
        let rank = |entry: &Entry| order.iter().position(|key| key.name == entry.key);
        blamed.sort_by_key(|entry| self.config.effective().position(|own| own.key == entry.key));
        let (mut totals, parts): (Vec<_>, _) = blamed.into_iter().partition(|e| rank(e).is_some());
        totals.sort_by_key(|total| (total.origin.layer(), rank(total)));
        (totals, parts)
    }

    /// Round sizes above the total's, in steps that grow with it, and the ceiling's own size.
    fn raises(&self, total: &Entry) -> Vec<Edit> {
        let next = |bytes: &u64| {
            let step = (bytes / 32).next_power_of_two().max(STEP);
            Some((bytes / step + 1) * step).filter(|next| *next <= units::TIB)
        };
        let now = units::parse_size(&total.text()).unwrap_or(0);
        let mut sizes: Vec<_> = std::iter::successors(next(&now), next).collect();
        if total.key == keys::of(self.search.manager).process.name {
            sizes.extend(self.search.site.room(&self.config).filter(|room| *room > now));
            sizes.sort();
        }
        sizes.into_iter().map(|bytes| total.set_to(config_size(bytes))).collect()
    }

    /// What one more edit leads to, if the heap then has `least` bytes or the size that was set.
    fn outcome(&self, edit: &Edit, least: u64) -> Option<Remedy> {
        let edits = self.search.config.combined(self.edits, vec![edit.clone()]);
        self.search.judge(edits).ok().filter(|remedy| {
            let heap = remedy.after.memory.user_heap();
            heap.bytes >= least || !heap.settings().is_empty()
        })
    }
}
