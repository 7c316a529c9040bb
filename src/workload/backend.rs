//! State backends, by the names that each release has for them.

use clap::ValueEnum;
use serde::Serialize;

use crate::{
    config::{Config, Entry, unquote},
    flink::{Feature, Release, keys},
    report::Diagnostic,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize)]
#[serde(rename_all = "lowercase")]
#[value(rename_all = "lower")]
pub enum Backend {
    #[value(alias = "heap", alias = "filesystem", alias = "jobmanager")]
    HashMap,
    RocksDb,
    ForSt,
}

/// Flink's own names, in small letters and with only the last part of a class's name. A feature
/// tells the releases that have the name.
const NAMES: [(&str, Backend, Option<Feature>); 11] = [
    ("hashmap", Backend::HashMap, Some(Feature::HashMapBackend)),
    ("hashmapstatebackendfactory", Backend::HashMap, Some(Feature::HashMapBackend)),
    ("filesystem", Backend::HashMap, Some(Feature::OldStateBackends)),
    ("fsstatebackendfactory", Backend::HashMap, Some(Feature::OldStateBackends)),
    ("jobmanager", Backend::HashMap, Some(Feature::OldStateBackends)),
    ("memorystatebackendfactory", Backend::HashMap, Some(Feature::OldStateBackends)),
    ("rocksdb", Backend::RocksDb, None),
    ("embeddedrocksdbstatebackendfactory", Backend::RocksDb, None),
    ("rocksdbstatebackendfactory", Backend::RocksDb, Some(Feature::OldStateBackends)),
    ("forst", Backend::ForSt, Some(Feature::ForStBackend)),
    ("forststatebackendfactory", Backend::ForSt, None),
];

impl Backend {
    pub fn setting(config: &Config) -> Option<&Entry> {
        config.get(keys::state_backend(config.release))
    }

    /// None for a factory of the user's own, of which nothing is known.
    pub fn configured(config: &Config) -> Option<Backend> {
        match Backend::setting(config) {
            Some(entry) => named_by(entry).map(|(backend, _)| backend),
            None => Some(Backend::HashMap),
        }
    }

    /// The short names that this release has.
    pub fn names(release: Release) -> Vec<&'static str> {
        let has = |feature: &Option<Feature>| feature.is_none_or(|feature| release.has(feature));
        let short =
            NAMES.iter().filter(|(name, _, since)| !name.ends_with("factory") && has(since));
        short.map(|(name, ..)| *name).collect()
    }

    pub fn title(self) -> &'static str {
        match self {
            Backend::HashMap => "the heap",
            Backend::RocksDb => "RocksDB",
            Backend::ForSt => "ForSt",
        }
    }

    /// The name that selects it in this release, or that of its nearest kin.
    pub fn name_in(self, config: &Config) -> &'static str {
        match self {
            Backend::HashMap if config.release.has(Feature::HashMapBackend) => "hashmap",
            Backend::HashMap if config.get(keys::CHECKPOINTS_DIR).is_some() => "filesystem",
            Backend::HashMap => "jobmanager",
            Backend::ForSt if config.release.has(Feature::ForStBackend) => "forst",
            Backend::ForSt | Backend::RocksDb => "rocksdb",
        }
    }

    /// The fault of a setting that names a backend which only other releases have.
    pub fn check_exists(config: &Config) -> Option<Diagnostic> {
        let entry = Backend::setting(config)?;
        let (backend, feature) = named_by(entry)?;
        if config.release.has(feature?) {
            return None;
        }
        let expected = format!("a state backend that Flink {} has", config.release);
        Some(entry.invalid(&expected, Some(backend.name_in(config).into())))
    }
}

fn named_by(entry: &Entry) -> Option<(Backend, Option<Feature>)> {
    let text = unquote(&entry.text()).to_ascii_lowercase();
    let is_flinks_class = text.starts_with("org.apache.flink.");
    let name = if is_flinks_class { text.rsplit('.').next()? } else { &text };
    NAMES.iter().find(|(known, ..)| *known == name).map(|(_, backend, since)| (*backend, *since))
}
