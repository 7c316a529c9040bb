//! `config.yaml`: a YAML tree flattened to dotted keys, refusing what Flink's loader refuses.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use super::{
    Config, Dropped, Entry, Value,
    dropped::{ODD_SPACE, has_odd_space},
    split_loosely,
    yaml::{self, Field, Node},
};
use crate::{
    base::secret,
    flink::keys,
    report::{Block, Code, Diagnostic, Origin, Place, Result},
};

pub fn read(config: &mut Config, file: &Arc<str>, text: &str) -> Result<()> {
    let source = Source::new(file, text);
    read_tree(config, &source).map_err(|error| {
        match text.lines().position(|line| !is_blank(line) && has_odd_space(line)) {
            Some(at) => error.note(format!("line {}: {ODD_SPACE}", at + 1)),
            None => error,
        }
    })
}

fn read_tree(config: &mut Config, source: &Source) -> Result<()> {
    let text = source.text;
    match yaml::parse(text).map_err(|error| source.syntax_error(error))? {
        Node::Null => Ok(()),
        Node::Map(fields) => source.flatten(config, "", fields, None, usize::MAX),
        _ => {
            let first = text.lines().position(|line| !is_blank(line)).unwrap_or(0) + 1;
            Err(source.invalid_yaml(first, "it must hold `key: value` lines"))
        }
    }
}

/// The items of `[a, b]`.
pub fn flow_list(text: &str) -> Option<Vec<String>> {
    match yaml::parse(text) {
        Ok(Node::List(items)) => Some(items.into_iter().map(Node::into_text).collect()),
        _ => None,
    }
}

/// Whether it is a YAML map with a value for each key, and no key twice.
pub fn is_flow_map(text: &str) -> bool {
    let Ok(Node::Map(fields)) = yaml::parse(text) else { return false };
    let mut seen = HashSet::new();
    fields.iter().all(|field| !matches!(field.value, Node::Null) && seen.insert(&field.name))
}

fn is_blank(line: &str) -> bool {
    line.trim().is_empty() || line.trim_start().starts_with('#')
}

struct Source<'a> {
    file: &'a Arc<str>,
    text: &'a str,
    line_ends: Vec<usize>,
    /// The numbers of the lines that hold a key or part of a value.
    filled: Vec<usize>,
}

impl<'a> Source<'a> {
    fn new(file: &'a Arc<str>, text: &'a str) -> Self {
        let line_ends = text.match_indices('\n').map(|(offset, _)| offset).collect();
        let filled = (1..).zip(text.lines()).filter(|(_, line)| !is_blank(line) && *line != "...");
        Source { file, text, line_ends, filled: filled.map(|(number, _)| number).collect() }
    }

    fn line_at(&self, offset: usize) -> usize {
        self.line_ends.partition_point(|end| *end < offset) + 1
    }

    fn origin(&self, line: usize) -> Origin {
        Origin::Line { file: self.file.clone(), line }
    }

    /// The last of `fields` ends before the line `bound`.
    fn flatten(
        &self,
        config: &mut Config,
        prefix: &str,
        fields: Vec<Field>,
        parent: Option<&Arc<Block>>,
        bound: usize,
    ) -> Result<()> {
        let mut seen = HashMap::with_capacity(fields.len());
        let mut fields = fields.into_iter().peekable();
        while let Some(Field { name, has_text_name, end, value }) = fields.next() {
            let key = format!("{prefix}{name}");
            let line = self.line_at(end);
            let place = |line| Place { origin: self.origin(line), text: format!("{key}:") };
            if !has_text_name {
                return Err(self
                    .invalid_yaml(line, "Flink takes only text for a key; put quotes around it"));
            }
            if let Some(first) = seen.insert(name, line) {
                return Err(Diagnostic::config(Code::DuplicateKey, format!("{key} is set twice"))
                    .at(config.by_name(&key).map_or(place(first), Place::from))
                    .at(match value {
                        Node::Map(_) | Node::Null => place(line),
                        other => Place::from(&Entry::new(&key, other.into_text(), self.origin(line))),
                    })
                    .note("Flink refuses a config.yaml that repeats a key, even to open a block again")
                    .help("keep one of the two, with everything that belongs under it"));
            }
            // To Flink's loader a tab ends a key that has no quotes, and is otherwise no blank.
            let after_key = self.text[end..].trim_start_matches([' ', '\t']);
            let after_key = after_key.trim_start_matches(['"', '\'', ':', ' ']);
            if after_key.starts_with('\t') {
                return Err(self.invalid_yaml(line, "Flink does not accept a tab after a key"));
            }
            let origin = self.origin(line);
            let next = fields.peek().map_or(bound, |next| self.line_at(next.end));
            let last = self.filled[..self.filled.partition_point(|filled| *filled < next)].last();
            let block = Arc::new(Block {
                file: self.file.clone(),
                lines: line..=last.map_or(line, |last| line.max(*last)),
                children: if let Node::Map(fields) = &value { fields.len() } else { 0 },
                parent: parent.cloned(),
            });
            match value {
                Node::Map(fields) => {
                    // The keys in braces or behind an alias do not reach to the block's end.
                    let bound = if after_key.starts_with(['{', '*']) { 0 } else { next };
                    self.flatten(config, &format!("{key}."), fields, Some(&block), bound)?
                }
                Node::Null => {
                    return Err(Diagnostic::config(Code::NoValue, format!("{key} has no value"))
                        .at(place(line))
                        .note("Flink refuses a config.yaml with an empty or null value")
                        .help("give it a value, or delete the line"));
                }
                Node::List(items) => {
                    let value = Value::List(items.into_iter().map(Node::into_text).collect());
                    config.push(Entry {
                        block: Some(block),
                        ..Entry::with_value(key, value, origin)
                    });
                }
                Node::Text(text) => {
                    config.dropped.extend(swallowed_child(&key, &text, &origin));
                    config.dropped.extend(has_odd_space(&key).then(|| Dropped {
                        origin: origin.clone(),
                        reason: ODD_SPACE,
                        meant: Some(Entry::new(
                            key.replace(char::is_whitespace, ""),
                            &text,
                            origin.clone(),
                        )),
                    }));
                    config.push(Entry { block: Some(block), ..Entry::new(key, text, origin) });
                }
            }
        }
        Ok(())
    }

    fn syntax_error(&self, error: yaml::Error) -> Diagnostic {
        match error {
            yaml::Error::TooManyValues => super::too_many_values(self.file),
            yaml::Error::TooDeep => super::too_deep(self.file),
            yaml::Error::TooMuchText => {
                super::too_large(self.file, "expands to too much text".into())
            }
            yaml::Error::Syntax { offset, problem } => {
                self.invalid_yaml(self.line_at(offset), &problem)
            }
        }
    }

    /// The parser may notice a bad line only on the next one, so the line before is a suspect too.
    fn invalid_yaml(&self, line: usize, problem: &str) -> Diagnostic {
        let lines: Vec<_> =
            (1..=line).zip(self.text.lines()).filter(|(_, l)| !is_blank(l)).collect();
        let mut suspects = lines.iter().rev().take(2);
        let (line, help) = suspects
            .find_map(|(number, text)| Some((*number, advice(text)?)))
            .unwrap_or((line, "check the indentation here, and put quotes around a value that holds `: ` or starts with a symbol".into()));
        Diagnostic::config(Code::BadYaml, "the configuration is not valid YAML")
            .at(self.origin(line))
            .note(problem)
            .help(help)
    }
}

fn advice(line: &str) -> Option<String> {
    let content = line.trim_start();
    if line[..line.len() - content.len()].contains('\t') {
        return Some("indent with spaces, not tabs".into());
    }
    if content.starts_with("```") {
        return Some("delete the ``` lines, which belong to Markdown".into());
    }
    let (key, value) = split_loosely(content)?;
    let separator = content[key.len()..].trim_start_matches(' ');
    let well_formed =
        separator.starts_with(": ") && !separator[1..].trim_start_matches(' ').starts_with('\t');
    if well_formed {
        return None;
    }
    // A nested key does not tell whether its parents make it a secret.
    if !keys::bears_on_launch(key) || secret::holds_secret(value) {
        return Some("put a colon and one space between the key and its value".into());
    }
    Some(format!("{key}: {value}"))
}

/// A lone nested `size:2g` is valid YAML: it becomes the value of its parent.
fn swallowed_child(parent: &str, text: &str, origin: &Origin) -> Option<Dropped> {
    let (child, value) = split_loosely(text)?;
    let key = format!("{parent}.{child}");
    keys::bears_on_launch(&key).then(|| Dropped {
        origin: origin.clone(),
        reason: "a colon and a space must follow the key on the next line",
        meant: Some(Entry::new(key, value, origin.clone())),
    })
}
