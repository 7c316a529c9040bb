//! Where each key of a `config.yaml` and its value stand.

use std::{convert::Infallible, ops::Range};

use crate::config::{
    unquote,
    yaml_events::{Event, Kind, each_event},
};

pub(super) struct Field {
    /// With the names of its parents.
    pub key: String,
    pub name: Range<usize>,
    pub value: Range<usize>,
    pub shape: Shape,
    /// An index into the fields, which come in the order of the text.
    pub parent: Option<usize>,
    pub in_braces: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Shape {
    Scalar,
    List,
    /// Its keys stand on lines of their own.
    Block,
    Braces,
}

/// A map or a list that has not ended.
struct Open {
    /// The field whose value it is.
    owner: Option<usize>,
    shape: Shape,
    /// Whether its keys are settings, which those in a list are not.
    has_fields: bool,
    awaiting_value: Option<usize>,
}

#[derive(Default)]
struct Reader {
    fields: Vec<Field>,
    open: Vec<Open>,
    last_end: usize,
}

pub(super) fn read(text: &str) -> Vec<Field> {
    let mut reader = Reader::default();
    let Ok(()) = each_event(text, |event| {
        reader.read(text, event);
        Ok::<_, Infallible>(())
    });
    reader.fields
}

impl Reader {
    fn read(&mut self, text: &str, Event { kind, span }: Event) {
        let written = text[span.clone()].trim_end();
        let span = span.start..span.start + written.len();
        match kind {
            Kind::Other => {}
            Kind::End => {
                if !written.is_empty() {
                    self.last_end = span.end;
                }
                if let Some(owner) = self.open.pop().and_then(|open| open.owner) {
                    self.fields[owner].value.end = self.last_end;
                }
            }
            Kind::Scalar => {
                self.last_end = span.end;
                if self.give_value(&span, Shape::Scalar).is_none() {
                    self.add_key(unquote(written), span);
                }
            }
            Kind::Map | Kind::List => {
                let shape = match kind {
                    Kind::List => Shape::List,
                    _ if written.ends_with('{') => Shape::Braces,
                    _ => Shape::Block,
                };
                let owner = self.give_value(&span, shape);
                let has_fields = kind == Kind::Map && (owner.is_some() || self.open.is_empty());
                self.open.push(Open { owner, shape, has_fields, awaiting_value: None });
            }
        }
    }

    fn give_value(&mut self, span: &Range<usize>, shape: Shape) -> Option<usize> {
        let owner = self.open.last_mut()?.awaiting_value.take()?;
        (self.fields[owner].value, self.fields[owner].shape) = (span.clone(), shape);
        Some(owner)
    }

    fn add_key(&mut self, name: &str, span: Range<usize>) {
        let Some(map) = self.open.last_mut().filter(|open| open.has_fields) else { return };
        map.awaiting_value = Some(self.fields.len());
        let key =
            map.owner.map_or(name.into(), |parent| format!("{}.{name}", self.fields[parent].key));
        let (parent, in_braces) = (map.owner, map.shape == Shape::Braces);
        self.fields.push(Field {
            key,
            name: span,
            value: 0..0,
            shape: Shape::Scalar,
            parent,
            in_braces,
        });
    }
}
