//! Changes to a configuration, as data.

use std::{
    collections::{HashMap, HashSet},
    ops::RangeInclusive,
    sync::Arc,
};

use serde::Serialize;

use super::Origin;
use crate::base::{secret, units::MIB};

/// The lines that a key of `config.yaml` takes, with all that stands under it.
#[derive(Debug, PartialEq)]
pub struct Block {
    pub file: Arc<str>,
    pub lines: RangeInclusive<usize>,
    pub children: usize,
    pub parent: Option<Arc<Block>>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "action", rename_all = "lowercase")]
pub enum Edit {
    Set {
        key: String,
        value: String,
        /// Where to make the change. None means a new line in the file.
        replaces: Option<Origin>,
        /// The option that sets the key on the command line, where that is not `-D`.
        #[serde(skip)]
        option: Option<Arc<str>>,
    },
    Remove {
        key: String,
        /// In a `Fix`, every line to delete.
        origins: Vec<Origin>,
        #[serde(skip)]
        blocks: Vec<Arc<Block>>,
    },
}

/// Adds a value's further lines, and the parents that lose their last child: Flink refuses those.
pub(super) fn complete_removals(edits: &mut [Edit]) {
    let (mut lost, mut named) = (HashMap::new(), HashSet::new());
    for edit in edits {
        let Edit::Remove { origins, blocks, .. } = edit else { continue };
        for mut block in blocks.iter() {
            let own = Origin::Line { file: block.file.clone(), line: *block.lines.start() };
            while let Some(parent) = &block.parent {
                let count = lost.entry(Arc::as_ptr(parent)).or_insert(0);
                *count += 1;
                if *count < parent.children {
                    break;
                }
                block = parent;
            }
            let lines = block.lines.clone().filter(|line| named.insert(*line));
            let lines: Vec<_> =
                lines.map(|line| Origin::Line { file: block.file.clone(), line }).collect();
            if !lines.is_empty()
                && let Some(at) = origins.iter().position(|origin| *origin == own)
            {
                origins.splice(at..=at, lines);
            }
        }
        let mut seen = HashSet::new();
        origins.retain(|origin| seen.insert(origin.to_string()));
    }
}

impl Edit {
    pub fn new_line(key: impl Into<String>, value: impl Into<String>) -> Edit {
        Edit::Set { key: key.into(), value: value.into(), replaces: None, option: None }
    }

    pub fn key(&self) -> &str {
        match self {
            Edit::Set { key, .. } | Edit::Remove { key, .. } => key,
        }
    }

    /// Whether this takes a setting out of the file, and `next` adds one that can stand in its place.
    pub fn is_replaced_by(&self, next: &Edit) -> bool {
        matches!(self, Edit::Remove { origins, .. } if origins.iter().all(Origin::is_in_file))
            && matches!(next, Edit::Set { replaces: None, .. })
    }

    /// Whether it changes the file, and nothing else.
    pub fn is_in_file(&self) -> bool {
        match self {
            Edit::Set { replaces, .. } => replaces.as_ref().is_none_or(Origin::is_in_file),
            Edit::Remove { origins, .. } => origins.iter().all(Origin::is_in_file),
        }
    }

    pub(super) fn holds_secret(&self) -> bool {
        let Edit::Set { key, value, .. } = self else { return false };
        value.contains(secret::MASK) || secret::is_in_setting(key, value)
    }

    pub(super) fn in_words(&self) -> String {
        match self {
            Edit::Set { key, .. } if self.holds_secret() => {
                format!("set {key} by hand, as its value holds a secret")
            }
            Edit::Set { key, value, .. } => format!("set {key} to {value}"),
            Edit::Remove { key, .. } => format!("delete {key}"),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Fix {
    pub edits: Vec<Edit>,
    /// What the edits lead to, such as "leaves a 448 MiB heap". May be empty.
    pub effect: String,
}

/// A limit outside the configuration that has to be raised.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Raise {
    /// Such as "the container's memory limit".
    pub ceiling: &'static str,
    pub to_bytes: u64,
}

impl std::fmt::Display for Raise {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "raise {} to {} MiB", self.ceiling, self.to_bytes / MIB)
    }
}
