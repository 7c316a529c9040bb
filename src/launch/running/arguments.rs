//! Parts the arguments of a running JVM into those that its start derived, and those of its user.

use std::ffi::OsString;

use crate::{
    base::units,
    config::{Config, Entry, Format, Setting},
    deploy::{Deployment, Site, evaluate},
    flink::{Feature, Manager, Release, Role, keys},
    report::Origin,
};

#[derive(Clone, Debug, Default)]
pub struct Arguments {
    /// The `-D` pairs that carry the memory model.
    pub derived: Vec<Setting>,
    /// What a start has to be given to repeat this one.
    pub own: Vec<OsString>,
}

impl Arguments {
    /// `words` are those after the main class, in the order of `launch::arguments`.
    pub fn split(role: Role, release: Release, words: &[OsString]) -> Arguments {
        let comes_last = match role {
            Role::TaskManager => release.has(Feature::UserArgumentsFirst),
            _ => role == Role::JobManager && !release.has(Feature::JobManagerPairsFirst),
        };
        let mut groups = grouped(words);
        let is_of_start = |group: &&[OsString]| matches!(group, [flag, _] if flag == "--configDir" || flag == "--executionMode");
        groups.retain(|group| !is_of_start(group));
        if comes_last {
            groups.reverse();
        }
        let mut open = role.sized_as().map_or(Vec::new(), |manager| derived_keys(manager, release));
        let mut derived = Vec::new();
        for pair in groups.iter().map_while(|group| setting(group)) {
            match open.iter().position(|key| *key == pair.key) {
                Some(at) => _ = open.swap_remove(at),
                None if pair.key.starts_with("external-resource.")
                    && pair.key.ends_with(".amount") => {}
                None => break,
            }
            derived.push(pair);
        }
        groups.drain(..derived.len());
        if comes_last {
            groups.reverse();
        }
        // A start repeats a bound of the network memory after the user's own.
        while let Some(pinned) = groups.last().and_then(|group| setting(group))
            && pinned.key.starts_with("taskmanager.memory.network.")
            && derived.contains(&pinned)
        {
            groups.pop();
        }
        Arguments { derived, own: groups.concat() }
    }

    /// The sum of its regions. Flink 1.11 does not pass them all.
    pub fn process_bytes(&self) -> Option<u64> {
        let is_region = |pair: &&Setting| pair.key.ends_with(".size") || pair.key.ends_with(".max");
        let sizes =
            self.derived.iter().filter(is_region).map(|pair| units::parse_size(&pair.value));
        let is_whole = self.derived.iter().any(|pair| pair.key.ends_with("jvm-overhead.max"));
        sizes.sum::<Option<u64>>().filter(|_| is_whole)
    }

    /// Without the `-D` options for keys that `newer` sets again.
    pub fn own_below(&self, newer: &[Setting]) -> Vec<OsString> {
        let is_kept = |group: &&[OsString]| {
            setting(group).is_none_or(|old| newer.iter().all(|new| new.key != old.key))
        };
        Vec::from_iter(grouped(&self.own).into_iter().filter(is_kept)).concat()
    }
}

/// Each option that takes a value together with it, and every other word alone.
fn grouped(mut words: &[OsString]) -> Vec<&[OsString]> {
    let mut groups = Vec::new();
    while let Some(first) = words.first() {
        let has_value = ["-D", "--configDir", "--executionMode"].iter().any(|flag| first == flag);
        let (group, rest) = words.split_at(words.len().min(1 + usize::from(has_value)));
        groups.push(group);
        words = rest;
    }
    groups
}

fn setting(group: &[OsString]) -> Option<Setting> {
    match group {
        [flag, pair] if flag == "-D" => Setting::parse(pair.to_str()?),
        [word] => Setting::parse(word.to_str()?.strip_prefix("-D")?),
        _ => None,
    }
}

/// They depend on the release alone.
fn derived_keys(manager: Manager, release: Release) -> Vec<String> {
    let own = keys::of(manager);
    let size = Entry::new(own.process.name, own.shipped_process_size, Origin::CommandLine);
    let config = Config::empty(release, Format::Standard).with(&[size]);
    let process = evaluate(&config, manager, &Site::new(Deployment::Standalone));
    process
        .into_iter()
        .flat_map(|process| process.memory.pairs(release))
        .map(|(key, _)| key)
        .collect()
}
