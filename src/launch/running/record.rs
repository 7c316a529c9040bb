//! What a file said when a process was started: its keys, and a checksum in place of each value.

use std::collections::BTreeMap;

use crate::{
    base::secret,
    config::{Config, Entry},
    flink::keys,
};

/// A value is None where it is not known.
#[derive(Debug, PartialEq)]
pub struct Record(pub(super) BTreeMap<String, Option<u32>>);

fn checksum(text: &str) -> u32 {
    crc32fast::hash(text.as_bytes())
}

fn of_file(config: &Config) -> impl Iterator<Item = &Entry> {
    config.entries().iter().filter(|entry| entry.origin.is_in_file())
}

impl Record {
    pub fn of(config: &Config) -> Record {
        Record(
            of_file(config)
                .map(|entry| (entry.key.clone(), Some(checksum(&entry.text()))))
                .collect(),
        )
    }

    /// As `Record::of(config)` would be read back. Every launch makes it, so it builds no map.
    pub fn encoded(config: &Config) -> Vec<u8> {
        let mut bytes = Vec::new();
        for entry in of_file(config) {
            bytes.extend(checksum(&entry.text()).to_le_bytes());
            bytes.extend(entry.key.bytes().chain([0]));
        }
        bytes
    }

    pub fn decode(mut bytes: &[u8]) -> Record {
        let mut settings = BTreeMap::new();
        while let Some((sum, rest)) = bytes.split_first_chunk()
            && let Some(end) = rest.iter().position(|byte| *byte == 0)
        {
            settings.insert(
                String::from_utf8_lossy(&rest[..end]).into(),
                Some(u32::from_le_bytes(*sum)),
            );
            bytes = &rest[end + 1..];
        }
        Record(settings)
    }

    /// For a process that the scripts started. None if the log does not tell.
    pub fn from_log(start_of_log: &str) -> Option<Record> {
        let setting = |line: &str| {
            let (key, value) =
                line.split_once("Loading configuration property: ")?.1.split_once(", ")?;
            // Flink hides secrets, spells lists in its own way, and may garble JVM options.
            let is_known =
                value != secret::MASK && !value.starts_with('[') && !keys::holds_jvm_options(key);
            Some((key.to_string(), is_known.then(|| checksum(value))))
        };
        let settings = BTreeMap::from_iter(start_of_log.lines().filter_map(setting));
        (!settings.is_empty()).then_some(Record(settings))
    }
}
