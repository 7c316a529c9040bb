//! One configuration, as files, arguments and variables that both Flink and the model can read.

use std::fmt;

use flink_launcher::{
    advice,
    base::Environment,
    config::{Config, Entry, Format, variables::add_old_heap_sizes},
    flink::{Manager, Mode, Release, keys},
    memory::Memory,
    report::{Edit, Origin, Result},
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Layer {
    File,
    CommandLine,
    /// `FLINK_TM_HEAP` or `FLINK_JM_HEAP`, whichever belongs to the key.
    Variable,
}

#[derive(Clone, Debug)]
pub struct Setting {
    pub key: String,
    pub value: String,
    pub layer: Layer,
}

#[derive(Clone, Debug)]
pub struct Case {
    pub release: Release,
    pub manager: Manager,
    pub format: Format,
    /// Whether `config.yaml` puts the manager's keys in a block.
    pub nested: bool,
    pub settings: Vec<Setting>,
}

impl Case {
    pub fn layer(&self, layer: Layer) -> impl Iterator<Item = &Setting> {
        self.settings.iter().filter(move |setting| setting.layer == layer)
    }

    /// The file's lines, each with the index of the setting that it holds.
    fn lines(&self) -> Vec<(Option<usize>, String)> {
        let parent = self.manager.role().command();
        let (mut flat, mut block) = (Vec::new(), Vec::new());
        for (index, Setting { key, value, layer }) in self.settings.iter().enumerate() {
            let child = key.strip_prefix(parent).and_then(|rest| rest.strip_prefix('.'));
            match child.filter(|_| self.nested) {
                _ if *layer != Layer::File => {}
                Some(child) => block.push((Some(index), format!("  {child}: {value}\n"))),
                None => flat.push((Some(index), format!("{key}: {value}\n"))),
            }
        }
        let heading = (!block.is_empty()).then(|| (None, format!("{parent}:\n")));
        flat.into_iter().chain(heading).chain(block).collect()
    }

    pub fn file(&self) -> String {
        self.lines().into_iter().map(|(_, line)| line).collect()
    }

    pub fn variable(&self, manager: Manager) -> &str {
        let key = keys::of(manager).old_heap.name;
        self.layer(Layer::Variable).find(|s| s.key == key).map_or("", |setting| &setting.value)
    }

    pub fn derive(&self, mode: Mode) -> Result<Memory> {
        Ok(advice::assess(&self.config()?, self.manager, &crate::site::open_site(mode))?.memory)
    }

    pub fn config(&self) -> Result<Config> {
        let file = self.file();
        let mut config = Config::parse(self.release, self.format, "file", file.as_bytes())?;
        for Setting { key, value, .. } in self.layer(Layer::CommandLine) {
            config.push(Entry::new(key, value, Origin::CommandLine));
        }
        let variables = Manager::BOTH.map(|m| (keys::of(m).old_heap_variable, self.variable(m)));
        add_old_heap_sizes(&mut config, &Environment::from_iter(variables));
        Ok(config)
    }

    /// The case after a user has made the edits, touching only the places that they name.
    pub fn edited(&self, edits: &[Edit]) -> Case {
        let lines = self.lines();
        let index_of = |key: &str, origin: &Origin| {
            let in_layer =
                |layer| self.settings.iter().position(|s| s.key == key && s.layer == layer);
            let index = match origin {
                Origin::Line { line, .. } => lines[line - 1].0,
                Origin::CommandLine => in_layer(Layer::CommandLine),
                Origin::Variable(_) => in_layer(Layer::Variable),
                Origin::Launcher(_) => None,
            };
            let index = index.filter(|index| self.settings[*index].key == key);
            index.unwrap_or_else(|| panic!("{key} is not set at {origin}:\n{self}"))
        };
        let mut settings: Vec<_> = self.settings.iter().cloned().map(Some).collect();
        for edit in edits {
            match edit.clone() {
                Edit::Set { key, value, replaces: Some(Origin::CommandLine), .. }
                    if self.layer(Layer::CommandLine).all(|setting| setting.key != key) =>
                {
                    settings.push(Some(Setting { key, value, layer: Layer::CommandLine }));
                }
                Edit::Set { key, value, replaces: Some(origin), .. } => {
                    let index = index_of(&key, &origin);
                    settings[index] = Some(Setting { value, ..self.settings[index].clone() });
                }
                Edit::Set { key, value, replaces: None, .. } => {
                    settings.push(Some(Setting { key, value, layer: Layer::File }));
                }
                Edit::Remove { key, origins, .. } => {
                    // `lines` writes the heading only while something stands under it.
                    let is_heading = |origin: &Origin| matches!(origin, Origin::Line { line, .. } if lines[line - 1].0.is_none());
                    origins
                        .iter()
                        .filter(|origin| !is_heading(origin))
                        .for_each(|origin| settings[index_of(&key, origin)] = None);
                }
            }
        }
        Case { settings: settings.into_iter().flatten().collect(), ..self.clone() }
    }
}

impl fmt::Display for Case {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (title, name) = (self.manager.title(), self.format.file_name());
        write!(out, "# {title} of Flink {}, {name}\n{}", self.release, self.file())?;
        for setting in self.settings.iter().filter(|setting| setting.layer != Layer::File) {
            writeln!(out, "# {:?}: {}={}", setting.layer, setting.key, setting.value)?;
        }
        Ok(())
    }
}
