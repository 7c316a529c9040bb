//! Reads Hadoop's configuration files as Hadoop does.

use std::{
    collections::{HashMap, HashSet},
    path::{Path, PathBuf},
    sync::Arc,
};

use roxmltree::{Document, Node, ParsingOptions};

use crate::{
    base::{Environment, units},
    config::{Entry, MAX_FILE_BYTES, Value},
    report::{Code, Diagnostic, Origin, Result},
};

pub const SITE_FILE: &str = "yarn-site.xml";
/// Hadoop's own limit on the `${name}` references behind one value.
const MAX_REFERENCES: usize = 20;
/// Files may include each other.
const MAX_FILES: usize = 100;

/// Gives a file's content.
pub type ReadFile<'a> = &'a dyn Fn(&Path) -> Result<Vec<u8>>;

#[derive(Clone, Debug, Default)]
pub struct SiteFiles {
    /// The `yarn-site.xml` among them.
    pub yarn_site: Option<String>,
    properties: HashMap<String, Entry>,
    finals: HashSet<String>,
    files_read: usize,
    env: Environment,
}

impl SiteFiles {
    /// A later file overrides an earlier one.
    pub fn read(files: &[PathBuf], env: &Environment, read: ReadFile) -> Result<SiteFiles> {
        let yarn_site = files.iter().find(|file| file.ends_with(SITE_FILE));
        let yarn_site = yarn_site.map(|file| file.to_string_lossy().into());
        let mut all = SiteFiles { yarn_site, env: env.clone(), ..SiteFiles::default() };
        files.iter().try_for_each(|file| all.add(file, &read(file)?, read))?;
        Ok(all)
    }

    fn add(&mut self, path: &Path, bytes: &[u8], read: ReadFile) -> Result<()> {
        let file: Arc<str> = path.to_string_lossy().into();
        let origin = |line| Origin::Line { file: file.clone(), line };
        let unreadable = |line, why: String| {
            let name = path.file_name().unwrap_or_default().display();
            Diagnostic::config(Code::YarnSite, format!("{name} cannot be read: {why}"))
                .at(origin(line))
                .help("correct the file, or set HADOOP_CONF_DIR to the folder with the right one")
        };
        self.files_read += 1;
        if self.files_read > MAX_FILES {
            return Err(unreadable(1, format!("it is one of over {MAX_FILES} included files")));
        }
        if bytes.len() as u64 > MAX_FILE_BYTES {
            let limit = units::human_size(MAX_FILE_BYTES);
            return Err(unreadable(1, format!("it is larger than {limit}")));
        }
        let (text, ..) = encoding_rs::UTF_8.decode(bytes);
        let options = ParsingOptions { allow_dtd: true, ..Default::default() };
        let document = Document::parse_with_options(&text, options)
            .map_err(|error| unreadable(error.pos().row as usize, error.to_string()))?;

        let (mut line, mut counted, mut replaced_until) = (1, 0, 0);
        for node in document.descendants().filter(|node| node.is_element()) {
            let start = node.range().start.max(counted);
            line += text[counted..start].matches('\n').count();
            counted = start;
            if start < replaced_until {
                continue;
            }
            if node.has_tag_name("property") {
                self.add_property(node, origin(line));
            } else if let Some(href) =
                node.attribute("href").filter(|_| node.has_tag_name("include"))
            {
                // What cannot be read is not known, and so refuses nothing.
                let included = path.with_file_name("").join(href.trim_start_matches("file:"));
                if let Ok(bytes) = read(&included) {
                    self.add(&included, &bytes, read)?;
                    replaced_until = node.range().end;
                }
            }
        }
        Ok(())
    }

    fn add_property(&mut self, property: Node, origin: Origin) {
        let (Some(name), Some(value)) = (field(property, "name"), field(property, "value")) else {
            return;
        };
        if !self.finals.contains(&name) {
            self.properties.insert(name.clone(), Entry::new(&name, value, origin));
        }
        if field(property, "final").is_some_and(|flag| flag == "true") {
            self.finals.insert(name);
        }
    }

    /// A property with its `${…}` filled in. None too if one is not known here, though it may be
    /// where YARN runs.
    pub fn get(&self, name: &str) -> Option<Entry> {
        let entry = self.properties.get(name)?;
        let mut text = entry.text().into_owned();
        for _ in 0..MAX_REFERENCES {
            let Some(start) = text.rfind("${") else { break };
            let end = start + text[start..].find('}')?;
            text.replace_range(start..=end, &self.referred(&text[start + 2..end])?);
        }
        let is_whole = !text.contains("${");
        is_whole.then(|| Entry { value: Value::Text(text.trim().into()), ..entry.clone() })
    }

    /// `name`, `env.NAME`, `env.NAME:-default` or `env.NAME-default`.
    fn referred(&self, reference: &str) -> Option<String> {
        let Some(variable) = reference.strip_prefix("env.") else {
            return Some(self.properties.get(reference)?.text().into());
        };
        let (name, default) = variable.split_once('-').unzip();
        let value = match name.unwrap_or(variable) {
            name if name.ends_with(':') => self.env.get(name.trim_end_matches(':')),
            name => self.env.get_even_if_empty(name),
        };
        value.map(|value| value.to_string_lossy().into()).or(default.map(String::from))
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
