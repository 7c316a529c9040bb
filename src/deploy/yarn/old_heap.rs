//! On YARN the old heap keys give the process size, but only where nothing else does. One on the
//! command line is meant to win over the file, so it becomes the newer key.

use crate::{
    config::Entry,
    flink::{Feature, Manager, Release, keys},
    report::Result,
};

/// `given` holds the settings of a command line.
pub fn rename_old_heap_sizes(given: &mut [Entry], release: Release) -> Result<()> {
    if !release.has(Feature::OldMemoryKeys) {
        return Ok(());
    }
    for own in Manager::BOTH.map(keys::of) {
        let position = |key: &keys::Key| given.iter().rposition(|entry| entry.key == key.name);
        let Some(at) = position(own.old_heap).or(position(own.old_heap_mb)) else { continue };
        if position(own.process).is_some() {
            continue;
        }
        let old = &given[at];
        let size = if old.key == own.old_heap.name {
            old.size().map(|_| old.text().into_owned())?
        } else {
            format!("{}m", old.integer()?)
        };
        given[at] = old.renamed(own.process.name, size);
    }
    Ok(())
}
