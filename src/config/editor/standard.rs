//! Edits `config.yaml`. A key stays under the parents that its name still has.

use std::{
    cmp::Reverse,
    collections::{HashMap, HashSet},
    ops::Range,
};

use super::{
    Change, Removed, Splice,
    fields::{self, Field, Shape},
    line_end, line_spans,
    quoting::{self, scalar, scalar_like},
};
use crate::config::{Entry, Format};

struct Editor<'a> {
    text: &'a str,
    lines: Vec<Range<usize>>,
    fields: Vec<Field>,
    /// The fields of each parent, and under None those at the top.
    children: HashMap<Option<usize>, Vec<usize>>,
    splices: Vec<Splice>,
    insertions: Vec<Insertion>,
    gone: HashMap<usize, Departure>,
}

struct Insertion {
    parent: Option<usize>,
    at: usize,
    column: usize,
    line: String,
}

#[derive(Clone, Copy, PartialEq)]
enum Departure {
    Removed(Removed),
    /// Its comments have gone with it.
    Moved,
}

pub(super) fn splices(text: &str, changes: &[Change], removed: Removed) -> Option<Vec<Splice>> {
    let mut editor = Editor::new(text);
    let mut on_line: HashMap<usize, Vec<usize>> = HashMap::new();
    for (index, field) in editor.fields.iter().enumerate() {
        on_line.entry(editor.line_at(field.name.end) + 1).or_default().push(index);
    }
    let find = |editor: &Editor, old: &Entry| {
        on_line
            .get(&old.origin.line()?)?
            .iter()
            .copied()
            .find(|at| editor.fields[*at].key == old.key)
    };
    for change in changes {
        match *change {
            Change::Replace { old, key, value } => editor.replace(find(&editor, old)?, key, value),
            Change::Mend { line, key, value } => {
                editor.replace(*on_line.get(&line)?.last()?, key, Some(value))
            }
            Change::Remove(old) => {
                _ = editor.gone.insert(find(&editor, old)?, Departure::Removed(removed))
            }
            Change::Add { key, value, beside } => {
                editor.add(key, value, beside.and_then(|old| find(&editor, old)))
            }
        }
    }
    Some(editor.finish())
}

impl<'a> Editor<'a> {
    fn new(text: &'a str) -> Editor<'a> {
        let (fields, lines) = (fields::read(text), line_spans(text.as_bytes(), Format::Standard));
        let mut children: HashMap<_, Vec<_>> = HashMap::new();
        for (index, field) in fields.iter().enumerate() {
            children.entry(field.parent).or_default().push(index);
        }
        let (splices, insertions, gone) = Default::default();
        Editor { text, lines, fields, children, splices, insertions, gone }
    }

    fn line_at(&self, offset: usize) -> usize {
        self.lines.partition_point(|line| line.end <= offset)
    }

    /// The line on which the value ends, with its end.
    fn last_line(&self, field: &Field) -> Range<usize> {
        self.lines[self.line_at(field.value.end)].clone()
    }

    /// What `key` is called under `parent`, if it can stand there.
    fn name_under<'k>(&self, parent: Option<usize>, key: &'k str) -> Option<&'k str> {
        parent.map_or(Some(key), |parent| {
            key.strip_prefix(&self.fields[parent].key)?.strip_prefix('.')
        })
    }

    fn replace(&mut self, index: usize, key: &str, value: Option<&str>) {
        let (field, text) = (&self.fields[index], self.text);
        let (old_name, old_value) = (&text[field.name.clone()], &text[field.value.clone()]);
        let value = value.map(|value| scalar_like(value, old_value, field.in_braces));
        let stands_below = self.line_at(field.value.start) != self.line_at(field.name.end);
        let (span, value) = match value {
            Some(value) if stands_below => (field.name.end..field.value.end, format!(": {value}")),
            Some(value) => (field.value.clone(), value),
            None => (field.value.clone(), old_value.into()),
        };
        if let Some(name) = self.name_under(field.parent, key) {
            let name =
                if key == field.key { old_name.into() } else { scalar_like(name, old_name, false) };
            return self.splices.extend([(field.name.clone(), name.into()), (span, value.into())]);
        }
        let line_end = self.last_line(field).end;
        let remark = if field.in_braces {
            ""
        } else {
            text[span.end..line_end].trim_end_matches(['\r', '\n'])
        };
        let rest = format!("{}{value}{remark}", &text[field.name.end..span.start]);
        self.insert(self.place_near(index, key), key, &rest);
        self.gone.insert(index, Departure::Moved);
    }

    /// The field, or else its nearest parent, that `key` can follow as a sibling.
    fn place_near(&self, index: usize, key: &str) -> Option<usize> {
        let can_follow = |at: &usize| {
            !self.fields[*at].in_braces && self.name_under(self.fields[*at].parent, key).is_some()
        };
        std::iter::successors(Some(index), |at| self.fields[*at].parent).find(can_follow)
    }

    /// Near the field `beside`, or else at the end of the deepest block that its name begins with.
    fn add(&mut self, key: &str, value: &str, beside: Option<usize>) {
        let holds = |at: &usize| {
            self.fields[*at].shape == Shape::Block && self.name_under(Some(*at), key).is_some()
        };
        let parent =
            (0..self.fields.len()).filter(holds).max_by_key(|at| self.fields[*at].key.len());
        let last = self.children.get(&parent).and_then(|children| children.last().copied());
        let before = beside.and_then(|index| self.place_near(index, key)).or(last);
        self.insert(before, key, &format!(": {}", scalar(value)));
    }

    /// As a sibling of the field `before`. `rest` is all that follows the name.
    fn insert(&mut self, before: Option<usize>, key: &str, rest: &str) {
        let before = before.map(|at| &self.fields[at]);
        let parent = before.and_then(|field| field.parent);
        let column = before
            .map_or(0, |field| field.name.start - self.lines[self.line_at(field.name.start)].start);
        let at = before.map_or(self.text.len(), |field| self.last_line(field).end);
        let name = quoting::key(self.name_under(parent, key).unwrap_or(key));
        let line = format!("{:column$}{name}{rest}{}", "", line_end(self.text.as_bytes()));
        self.insertions.push(Insertion { parent, at, column, line });
    }

    fn finish(mut self) -> Vec<Splice> {
        // Flink refuses a key with nothing under it.
        let refilled =
            HashSet::<_>::from_iter(self.insertions.iter().map(|insertion| insertion.parent));
        for index in (0..self.fields.len()).rev().filter(|index| !refilled.contains(&Some(*index)))
        {
            let Some(children) = self.children.get(&Some(index)) else { continue };
            let departures: Option<Vec<_>> =
                children.iter().map(|child| self.gone.get(child)).collect();
            if let Some(departures) = departures {
                let commented = Departure::Removed(Removed::Commented);
                let own = if departures.contains(&&commented) {
                    commented
                } else {
                    Departure::Removed(Removed::Deleted)
                };
                self.gone.insert(index, own);
            }
        }
        let mut splices = std::mem::take(&mut self.splices);
        for (&index, &departure) in &self.gone {
            let field = &self.fields[index];
            if !field.in_braces {
                splices.extend(self.take_out(field, departure));
            } else if field.parent.is_none_or(|parent| !self.gone.contains_key(&parent)) {
                splices.push((self.with_its_comma(index), Vec::new()));
            }
        }
        self.insertions.sort_by_key(|insertion| Reverse(insertion.column));
        splices.extend(self.insertions.into_iter().map(|new| (new.at..new.at, new.line.into())));
        splices
    }

    /// The fields of a block take out their own lines.
    fn take_out(&self, field: &Field, departure: Departure) -> Vec<Splice> {
        let end = if field.shape == Shape::Block { field.name.end } else { field.value.end };
        let (first, last) = (self.line_at(field.name.start), self.line_at(end));
        let splice = |number: usize| {
            let line = self.lines[number].clone();
            let content = self.text[line.clone()].trim_start();
            let start = line.end - content.len();
            let is_comment = field.shape != Shape::Scalar && content.starts_with('#');
            let remark = self.text[end.min(line.end)..line.end].find('#').map(|at| end + at);
            match (departure, remark) {
                (Departure::Moved, _) => Some((line, Vec::new())),
                _ if is_comment => None,
                (Departure::Removed(Removed::Commented), _) => {
                    (!content.is_empty()).then(|| (start..start, "# ".into()))
                }
                (_, Some(remark)) => Some((start..remark, Vec::new())),
                (_, None) => Some((line, Vec::new())),
            }
        };
        (first..=last).filter_map(splice).collect()
    }

    /// The comma after it, or the one before it where no field follows that stays.
    fn with_its_comma(&self, index: usize) -> Range<usize> {
        let field = &self.fields[index];
        let siblings = &self.children[&field.parent];
        let (earlier, later) = siblings.split_at(siblings.partition_point(|other| *other < index));
        match earlier.last() {
            _ if later.iter().any(|other| !self.gone.contains_key(other)) => {
                field.name.start..self.fields[later[1]].name.start
            }
            Some(before) => self.fields[*before].value.end..field.value.end,
            None => field.name.start..field.value.end,
        }
    }
}
