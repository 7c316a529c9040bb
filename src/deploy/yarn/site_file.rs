//! Reads `yarn-site.xml`.

use std::{collections::HashMap, sync::Arc};

use roxmltree::{Document, Node, ParsingOptions};

use crate::{
    base::units,
    config::{Entry, MAX_FILE_BYTES},
    report::{Code, Diagnostic, Origin, Result},
};

pub const SITE_FILE: &str = "yarn-site.xml";
/// Hadoop's own limit on the `${name}` references behind one value.
const MAX_REFERENCES: usize = 20;

#[derive(Clone, Debug)]
pub struct SiteFile {
    pub file: Arc<str>,
    /// Whether it pulls in other files. Those are not read.
    pub has_includes: bool,
    properties: HashMap<String, Entry>,
}

impl SiteFile {
    /// Reads a file's content; `file` names it in messages.
    pub fn parse(file: &str, bytes: &[u8]) -> Result<SiteFile> {
        let file: Arc<str> = file.into();
        let origin = |line| Origin::Line { file: file.clone(), line };
        let unreadable = |line, why: String| {
            Diagnostic::config(Code::YarnSite, format!("{SITE_FILE} cannot be read: {why}"))
                .at(origin(line))
                .help("correct the file, or set HADOOP_CONF_DIR to the folder with the right one")
        };
        if bytes.len() as u64 > MAX_FILE_BYTES {
            let limit = units::human_size(MAX_FILE_BYTES);
            return Err(unreadable(1, format!("it is larger than {limit}")));
        }
        let (text, ..) = encoding_rs::UTF_8.decode(bytes);
        let options = ParsingOptions { allow_dtd: true, ..Default::default() };
        let document = Document::parse_with_options(&text, options)
            .map_err(|error| unreadable(error.pos().row as usize, error.to_string()))?;

        let mut properties = HashMap::new();
        let mut is_final = std::collections::HashSet::new();
        let (mut line, mut counted) = (1, 0);
        for property in document.descendants().filter(|node| node.has_tag_name("property")) {
            let start = property.range().start.max(counted);
            line += text[counted..start].matches('\n').count();
            counted = start;
            let (Some(name), Some(value)) = (field(property, "name"), field(property, "value"))
            else {
                continue;
            };
            if !is_final.contains(&name) {
                properties.insert(name.clone(), Entry::new(&name, value, origin(line)));
            }
            if field(property, "final").is_some_and(|flag| flag == "true") {
                is_final.insert(name);
            }
        }
        let has_includes = document.descendants().any(|node| node.has_tag_name("include"));
        Ok(SiteFile { file, has_includes, properties })
    }

    /// A property. One whose value is `${other}` gives the other's value.
    pub fn get(&self, name: &str) -> Option<Entry> {
        let referred = |entry: &&Entry| {
            self.properties.get(entry.text().strip_prefix("${")?.strip_suffix('}')?)
        };
        let entry = self.properties.get(name)?;
        let last = std::iter::successors(Some(entry), referred).take(MAX_REFERENCES).last()?;
        Some(Entry { value: last.value.clone(), ..entry.clone() })
    }
}

/// Hadoop takes a field from a child element or an attribute, and an empty one as absent.
fn field(property: Node, name: &str) -> Option<String> {
    let text: String = match property.children().find(|child| child.has_tag_name(name)) {
        Some(child) => child.children().filter(Node::is_text).filter_map(|n| n.text()).collect(),
        None => property.attribute(name)?.into(),
    };
    Some(text.trim().to_string()).filter(|text| !text.is_empty())
}
