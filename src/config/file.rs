//! A configuration file as it stands on the disk, or as it is about to.

use std::{collections::HashSet, path::PathBuf};

use super::{Config, Format, split_loosely};
use crate::{
    base::secret,
    flink::Release,
    report::{Origin, Result},
};

#[derive(Clone, Debug, PartialEq)]
pub struct ConfigFile {
    pub path: PathBuf,
    pub format: Format,
    pub bytes: Vec<u8>,
}

impl ConfigFile {
    pub fn parse(&self, release: Release) -> Result<Config> {
        Config::parse(release, self.format, &self.path.to_string_lossy(), &self.bytes)
    }

    /// Its lines with their ends, as they may be shown. A bare mask is no valid YAML, so that
    /// nobody runs on it by mistake.
    pub fn masked_lines(&self, release: Release) -> Result<Vec<String>> {
        let config = self.parse(release)?;
        let meant = config.dropped.iter().filter_map(|line| line.meant.as_ref());
        let (mut first_lines, mut further_lines) = (HashSet::new(), HashSet::new());
        for entry in config.entries().iter().chain(meant).filter(|entry| entry.holds_secret()) {
            first_lines.extend(entry.origin.line());
            further_lines.extend(entry.block.iter().flat_map(|block| block.lines.clone().skip(1)));
        }
        let unread = config.dropped.iter().filter(|line| line.meant.is_none());
        further_lines.extend(unread.map(|line| &line.origin).filter_map(Origin::line));
        let text = String::from_utf8_lossy(&self.bytes);
        let lines = super::editor::line_spans(text.as_bytes(), self.format).into_iter().zip(1..);
        let masked = lines.map(|(span, number)| {
            let line = &text[span];
            let content = line.trim_end_matches(['\r', '\n']);
            let bare = content.trim_start_matches([' ', '\t', '#']);
            let is_secret =
                split_loosely(bare).is_some_and(|(key, value)| secret::is_in_setting(key, value));
            let start = content.len() - bare.len();
            let shown = match bare.find([':', '=', ' ', '\t']) {
                _ if further_lines.contains(&number) => {
                    format!("{}{}", &content[..start], secret::MASK)
                }
                Some(end) if is_secret || first_lines.contains(&number) => {
                    format!("{}: {}", &content[..start + end], secret::MASK)
                }
                _ => secret::mask_text(content),
            };
            shown + &line[content.len()..]
        });
        Ok(masked.collect())
    }
}
