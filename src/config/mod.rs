//! Flink's configuration: both file formats and their overrides. Every value knows its origin.

mod byte_order_mark;
mod dropped;
mod edit;
pub mod editor;
mod entry;
mod file;
mod legacy;
pub mod properties;
mod setting;
mod standard;
mod typed_value;
pub mod variables;
mod write;
mod yaml;
mod yaml_bounds;
mod yaml_events;
mod yaml_marks;

use std::{collections::HashMap, ffi::OsString, sync::Arc};

pub use dropped::{Dropped, split_loosely};
pub use edit::NEW_LINE;
pub use entry::{Entry, Typed, Value, unquote};
pub use file::ConfigFile;
pub use setting::Setting;
pub use write::list_item;

use crate::{
    base::{Environment, units},
    flink::{
        Feature, Release,
        keys::{self, Key},
    },
    report::{Code, Diagnostic, Origin, Place, Result},
};

pub const MAX_FILE_BYTES: u64 = 4 * units::MIB;
pub const MAX_VALUES: usize = 100_000;
pub const MAX_DEPTH: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// `flink-conf.yaml`: one `key: value` a line, and not YAML at all.
    Legacy,
    /// `config.yaml`: YAML 1.2.
    Standard,
}

impl Format {
    pub fn file_name(self) -> &'static str {
        match self {
            Format::Legacy => "flink-conf.yaml",
            Format::Standard => "config.yaml",
        }
    }

    /// The formats a release reads, the one that wins first.
    pub fn read_by(release: Release) -> impl DoubleEndedIterator<Item = Format> {
        [
            (Format::Legacy, Feature::LegacyConfigFile),
            (Format::Standard, Feature::StandardConfigFile),
        ]
        .into_iter()
        .filter_map(move |(format, feature)| release.has(feature).then_some(format))
    }

    /// The format of the file that a release ships.
    pub fn shipped_with(release: Release) -> Format {
        Format::read_by(release).next_back().unwrap_or(Format::Standard)
    }
}

#[derive(Clone, Debug)]
pub struct Config {
    pub release: Release,
    pub format: Format,
    /// Lines that Flink would pass over.
    pub dropped: Vec<Dropped>,
    /// A setting that the JVM would miss because a byte order mark is glued to its key.
    pub behind_bom: Option<Entry>,
    /// Values in `flink-conf.yaml` that seem to go on after a `#`.
    pub cut_short: Vec<Place>,
    /// In order of arrival, overridden ones included.
    entries: Vec<Entry>,
    latest: HashMap<String, usize>,
}

impl Config {
    pub fn empty(release: Release, format: Format) -> Config {
        let (dropped, cut_short, entries, latest) = Default::default();
        Config { release, format, dropped, behind_bom: None, cut_short, entries, latest }
    }

    /// Reads a file's content; `file` names it in messages.
    pub fn parse(release: Release, format: Format, file: &str, bytes: &[u8]) -> Result<Config> {
        if bytes.len() as u64 > MAX_FILE_BYTES {
            return Err(too_large(
                file,
                format!("is larger than {}", units::human_size(MAX_FILE_BYTES)),
            ));
        }
        let (text, encoding, malformed) = encoding_rs::UTF_8.decode(bytes);
        let file: Arc<str> = file.into();
        let unreadable = match format {
            // Flink decodes this format leniently, so Latin-1 or GBK comments do no harm.
            Format::Legacy if encoding == encoding_rs::UTF_8 => text.find('\0'),
            Format::Legacy => Some(0),
            Format::Standard if malformed => text.find(['\0', '\u{fffd}']),
            Format::Standard => text.find('\0'),
        };
        if let Some(offset) = unreadable {
            let origin = Origin::Line { file, line: text[..offset].matches('\n').count() + 1 };
            return Err(Diagnostic::config(
                Code::BadEncoding,
                "the configuration is not UTF-8 text",
            )
            .at(origin)
            .help("save the file as UTF-8"));
        }
        let mut config = Config::empty(release, format);
        match format {
            Format::Legacy => legacy::read(&mut config, &file, &text)?,
            Format::Standard => standard::read(&mut config, &file, &text)?,
        }
        let has_bom = bytes.starts_with("\u{feff}".as_bytes());
        if format == Format::Legacy && has_bom {
            let first_line = Origin::Line { file, line: 1 };
            let first = config.effective().next().filter(|e| e.origin == first_line).cloned();
            config.behind_bom = first;
        }
        Ok(config)
    }

    /// Adds a setting that overrides any earlier one of its key.
    pub fn push(&mut self, entry: Entry) {
        self.latest.insert(entry.key.clone(), self.entries.len());
        self.entries.push(entry);
    }

    pub fn extend(&mut self, entries: impl IntoIterator<Item = Entry>) {
        entries.into_iter().for_each(|entry| self.push(entry));
    }

    /// A copy with these settings laid over it.
    pub fn with(&self, entries: &[Entry]) -> Config {
        let mut merged = self.clone();
        merged.extend(entries.iter().cloned());
        merged
    }

    /// Changes the values of the file's settings.
    pub fn rewrite_file(&mut self, rewrite: impl FnMut(&mut Entry) -> Result<()>) -> Result<()> {
        self.entries.iter_mut().filter(|entry| entry.origin.is_in_file()).try_for_each(rewrite)
    }

    pub fn by_name(&self, name: &str) -> Option<&Entry> {
        self.latest.get(name).map(|&index| &self.entries[index])
    }

    pub fn get(&self, key: &Key) -> Option<&Entry> {
        key.names().find_map(|name| self.by_name(name))
    }

    pub fn has_high_availability(&self) -> bool {
        let kind = self.get(keys::high_availability(self.release));
        kind.is_some_and(|kind| {
            !["none", "standalone"].contains(&&*kind.text().to_ascii_lowercase())
        })
    }

    /// A key that only the scripts read: an empty value is no value.
    pub fn script_entry(&self, key: &Key) -> Option<&Entry> {
        self.get(key).filter(|entry| !unquote(entry.text().trim()).is_empty())
    }

    /// A setting that the scripts take from a variable, or else from a key.
    pub fn script_value(&self, env: &Environment, variable: &str, key: &Key) -> Option<OsString> {
        let from_key = || self.script_entry(key).map(|entry| unquote(entry.text().trim()).into());
        env.get(variable).map(OsString::from).or_else(from_key)
    }

    /// The `env.java.opts.all` that would hide an `env.java.opts` among `given`, and that setting.
    /// The older key is only a fallback, and the shipped configuration sets the newer one.
    pub fn hidden_options(&self, given: &[Entry]) -> Option<(Entry, Entry)> {
        let last = |key: &Key| given.iter().rfind(|entry| entry.key == key.name);
        if !self.release.has(Feature::OptsAllKey) {
            return None;
        }
        let old = last(keys::OPTS)?;
        Some((last(keys::OPTS_ALL).or(self.get(keys::OPTS_ALL))?.clone(), old.clone()))
    }

    /// Every setting in order of arrival, overridden ones included.
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// The settings that are in effect, in order of arrival.
    pub fn effective(&self) -> impl Iterator<Item = &Entry> {
        let entries = self.entries.iter().enumerate();
        entries.filter(|(index, entry)| self.latest[&entry.key] == *index).map(|(_, entry)| entry)
    }
}

fn too_large(file: &str, excess: String) -> Diagnostic {
    Diagnostic::config(Code::TooLarge, format!("{file} {excess}"))
        .help("check that this is the right file; no Flink configuration needs that much")
}

fn too_many_values(file: &str) -> Diagnostic {
    too_large(file, format!("has more than {} values", units::grouped(MAX_VALUES as u64)))
}

fn too_deep(file: &str) -> Diagnostic {
    too_large(file, format!("nests deeper than {MAX_DEPTH} levels"))
}
