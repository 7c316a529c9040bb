//! YAML text to a tree whose keys know their position, within limits.
//!
//! The library's own tree would drop positions, merge duplicates and expand aliases without bound.

use std::fmt;

use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};

use super::{
    MAX_DEPTH, MAX_FILE_BYTES, MAX_VALUES,
    yaml_marks::{self, Marked},
};

/// Aliases and long parent keys both multiply the text that a file stands for.
const MAX_EXPANDED_BYTES: usize = 8 * MAX_FILE_BYTES as usize;

pub enum Node {
    Null,
    /// A scalar, spelled as Flink would spell it after loading it.
    Text(String),
    List(Vec<Node>),
    Map(Vec<Field>),
}

pub struct Field {
    pub name: String,
    /// Whether the name is text, and not a number or the like.
    pub has_text_name: bool,
    /// The offset just past the name.
    pub end: usize,
    pub value: Node,
}

pub enum Error {
    TooManyValues,
    TooDeep,
    TooMuchText,
    Syntax { offset: usize, problem: String },
}

impl Node {
    /// A scalar as it is, and anything else in flow style.
    pub fn into_text(self) -> String {
        match self {
            Node::Text(text) => text,
            other => other.into_json().to_string(),
        }
    }

    fn into_json(self) -> serde_json::Value {
        match self {
            Node::Null => serde_json::Value::Null,
            Node::Text(text) => text.into(),
            Node::List(items) => items.into_iter().map(Node::into_json).collect(),
            Node::Map(fields) => {
                fields.into_iter().map(|f| (f.name, f.value.into_json())).collect()
            }
        }
    }
}

pub fn parse(text: &str) -> Result<Node, Error> {
    let marked = Marked::new(text);
    super::yaml_bounds::check(&marked.text)?;
    let mut state = State {
        marked: &marked,
        last_text: None,
        last_key_end: 0,
        values: 0,
        bytes: 0,
        exceeded: None,
    };
    let root = Seed { state: &mut state, depth: 0, path_bytes: 0 };
    let parsed = root.deserialize(serde_yaml::Deserializer::from_str(&marked.text));
    parsed.map_err(|error| {
        state.exceeded.unwrap_or_else(|| {
            let message = error.to_string();
            // The library has a limit of its own on aliases.
            if message.starts_with("repetition limit") {
                return Error::TooMuchText;
            }
            // The library quotes a value that does not fit its tag, and that may be a secret.
            let problem = message
                .split(" at line ")
                .flat_map(|text| text.split(" \""))
                .next()
                .unwrap_or_default()
                .into();
            let offset = error.location().map(|at| marked.original_offset(at.index()));
            Error::Syntax { offset: offset.unwrap_or(state.last_key_end), problem }
        })
    })
}

struct State<'a> {
    marked: &'a Marked,
    /// The last scalar, if it was text: where it ends, if the library could tell.
    last_text: Option<Option<usize>>,
    last_key_end: usize,
    values: usize,
    bytes: usize,
    exceeded: Option<Error>,
}

struct Seed<'s, 'a> {
    state: &'s mut State<'a>,
    depth: usize,
    path_bytes: usize,
}

impl<'a> Seed<'_, 'a> {
    fn child(&mut self, name_bytes: usize) -> Seed<'_, 'a> {
        Seed { state: self.state, depth: self.depth + 1, path_bytes: self.path_bytes + name_bytes }
    }

    fn scalar<E>(self, text: String) -> Result<Node, E> {
        self.state.bytes += text.len();
        Ok(Node::Text(text))
    }
}

impl<'a> DeserializeSeed<'a> for Seed<'_, 'a> {
    type Value = Node;

    fn deserialize<D: Deserializer<'a>>(self, yaml: D) -> Result<Node, D::Error> {
        self.state.values += 1;
        self.state.bytes += self.path_bytes;
        self.state.exceeded = match self.state {
            _ if self.depth > MAX_DEPTH => Some(Error::TooDeep),
            State { values, .. } if *values > MAX_VALUES => Some(Error::TooManyValues),
            State { bytes, .. } if *bytes > MAX_EXPANDED_BYTES => Some(Error::TooMuchText),
            _ => return yaml.deserialize_any(self),
        };
        Err(de::Error::custom("a limit was exceeded"))
    }
}

macro_rules! visit_scalars {
    ($($method:ident: $type:ty),*) => {
        $(fn $method<E>(self, value: $type) -> Result<Node, E> { self.scalar(value.to_string()) })*
    };
}

impl<'a> Visitor<'a> for Seed<'_, 'a> {
    type Value = Node;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("a value without a `!` tag")
    }

    visit_scalars!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_i128: i128, visit_u128: u128);

    fn visit_str<E>(self, text: &str) -> Result<Node, E> {
        self.state.last_text = Some(None);
        self.scalar(yaml_marks::unmarked(text))
    }

    /// A scalar on one line and without escapes points into the text.
    fn visit_borrowed_str<E>(self, text: &'a str) -> Result<Node, E> {
        if let Some(number) = yaml_marks::number(text) {
            return self.scalar(number);
        }
        let start = (text.as_ptr() as usize).wrapping_sub(self.state.marked.text.as_ptr() as usize);
        let end = start.saturating_add(text.len()).min(self.state.marked.text.len());
        self.state.last_text = Some(Some(self.state.marked.original_offset(end)));
        self.scalar(yaml_marks::unmarked(text))
    }

    fn visit_f64<E>(self, value: f64) -> Result<Node, E> {
        self.scalar(yaml_marks::float(value))
    }

    fn visit_unit<E>(self) -> Result<Node, E> {
        Ok(Node::Null)
    }

    fn visit_none<E>(self) -> Result<Node, E> {
        Ok(Node::Null)
    }

    fn visit_seq<A: SeqAccess<'a>>(mut self, mut list: A) -> Result<Node, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = list.next_element_seed(self.child(0))? {
            items.push(item);
        }
        Ok(Node::List(items))
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut map: A) -> Result<Node, A::Error> {
        let mut fields = Vec::new();
        loop {
            self.state.last_text = None;
            let Some(name) = map.next_key_seed(Name(self.child(0)))? else { break };
            let has_text_name = matches!(name, Node::Text(_)) && self.state.last_text.is_some();
            // A name whose place is not known takes its neighbour's.
            let end = self.state.last_text.flatten().unwrap_or(self.state.last_key_end);
            self.state.last_key_end = end;
            let name = name.into_text();
            let value = map.next_value_seed(self.child(name.len()))?;
            fields.push(Field { name, has_text_name, end, value });
        }
        Ok(Node::Map(fields))
    }
}

/// A key is read as any value is, but does not count as one.
struct Name<'s, 'a>(Seed<'s, 'a>);

impl<'a> DeserializeSeed<'a> for Name<'_, 'a> {
    type Value = Node;

    fn deserialize<D: Deserializer<'a>>(self, yaml: D) -> Result<Node, D::Error> {
        yaml.deserialize_any(self.0)
    }
}
