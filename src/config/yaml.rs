//! YAML text to a tree whose keys know their position, within limits.
//!
//! The library's own tree would drop positions, merge duplicates and expand aliases without bound.

use std::{borrow::Cow, fmt};

use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};

use super::{MAX_DEPTH, MAX_FILE_BYTES, MAX_VALUES};
use crate::units::java_double;

/// Aliases and long parent keys both multiply the text that a file stands for.
const MAX_EXPANDED_BYTES: usize = 8 * MAX_FILE_BYTES as usize;

pub enum Node<'a> {
    Null,
    /// A scalar, spelled as Flink would spell it after loading it.
    Text(String),
    List(Vec<Node<'a>>),
    Map(Vec<Field<'a>>),
}

pub struct Field<'a> {
    pub name: Cow<'a, str>,
    /// The offset just past the name.
    pub end: usize,
    pub value: Node<'a>,
}

pub enum Error {
    TooManyValues,
    TooDeep,
    TooMuchText,
    Syntax { offset: usize, problem: String },
}

impl Node<'_> {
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

pub fn parse(text: &str) -> Result<Node<'_>, Error> {
    super::yaml_bounds::check(text)?;
    let mut state = State { text, last_key_end: 0, values: 0, bytes: 0, exceeded: None };
    let root = Seed { state: &mut state, depth: 0, path_bytes: 0 };
    let parsed = root.deserialize(serde_yaml::Deserializer::from_str(text));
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
            Error::Syntax {
                offset: error.location().map_or(state.last_key_end, |at| at.index()),
                problem,
            }
        })
    })
}

struct State<'a> {
    text: &'a str,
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

    fn scalar<E>(self, text: impl ToString) -> Result<Node<'a>, E> {
        let text = text.to_string();
        self.state.bytes += text.len();
        Ok(Node::Text(text))
    }
}

impl<'a> DeserializeSeed<'a> for Seed<'_, 'a> {
    type Value = Node<'a>;

    fn deserialize<D: Deserializer<'a>>(self, yaml: D) -> Result<Node<'a>, D::Error> {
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
        $(fn $method<E>(self, value: $type) -> Result<Node<'a>, E> { self.scalar(value) })*
    };
}

impl<'a> Visitor<'a> for Seed<'_, 'a> {
    type Value = Node<'a>;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("a value without a `!` tag")
    }

    visit_scalars!(visit_str: &str, visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_i128: i128, visit_u128: u128);

    fn visit_f64<E>(self, value: f64) -> Result<Node<'a>, E> {
        self.scalar(java_double(value))
    }

    fn visit_unit<E>(self) -> Result<Node<'a>, E> {
        Ok(Node::Null)
    }

    fn visit_none<E>(self) -> Result<Node<'a>, E> {
        Ok(Node::Null)
    }

    fn visit_seq<A: SeqAccess<'a>>(mut self, mut list: A) -> Result<Node<'a>, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = list.next_element_seed(self.child(0))? {
            items.push(item);
        }
        Ok(Node::List(items))
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut map: A) -> Result<Node<'a>, A::Error> {
        let mut fields = Vec::new();
        while let Some(name) = map.next_key_seed(Name)? {
            // A borrowed name points into the text. One with escapes takes its neighbour's place.
            if let Cow::Borrowed(name) = name {
                let start =
                    (name.as_ptr() as usize).wrapping_sub(self.state.text.as_ptr() as usize);
                self.state.last_key_end =
                    start.saturating_add(name.len()).min(self.state.text.len());
            }
            let end = self.state.last_key_end;
            let value = map.next_value_seed(self.child(name.len()))?;
            fields.push(Field { name, end, value });
        }
        Ok(Node::Map(fields))
    }
}

struct Name;

impl<'a> DeserializeSeed<'a> for Name {
    type Value = Cow<'a, str>;

    fn deserialize<D: Deserializer<'a>>(self, yaml: D) -> Result<Self::Value, D::Error> {
        yaml.deserialize_any(self)
    }
}

impl<'a> Visitor<'a> for Name {
    type Value = Cow<'a, str>;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("a key that is text")
    }

    fn visit_borrowed_str<E>(self, name: &'a str) -> Result<Self::Value, E> {
        Ok(name.into())
    }

    fn visit_str<E>(self, name: &str) -> Result<Self::Value, E> {
        Ok(name.to_owned().into())
    }
}
