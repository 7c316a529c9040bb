//! The types that Flink's options have.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Text,
    Int,
    Long,
    Boolean,
    Float,
    Double,
    Duration,
    Size,
    Map,
    /// The names, parted by `|`.
    OneOf(&'static str),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ValueType {
    pub kind: Kind,
    pub is_list: bool,
}

impl ValueType {
    pub const TEXT: ValueType = ValueType::of(Kind::Text);

    pub const fn of(kind: Kind) -> ValueType {
        ValueType { kind, is_list: false }
    }

    /// As `keys.tsv` spells it.
    pub(super) fn parse(text: &'static str) -> Option<ValueType> {
        let item = text.strip_prefix("list of ");
        let kind = match item.unwrap_or(text) {
            "text" => Kind::Text,
            "int" => Kind::Int,
            "long" => Kind::Long,
            "boolean" => Kind::Boolean,
            "float" => Kind::Float,
            "double" => Kind::Double,
            "duration" => Kind::Duration,
            "size" => Kind::Size,
            "map" => Kind::Map,
            other => Kind::OneOf(other.strip_prefix("one of ")?),
        };
        Some(ValueType { kind, is_list: item.is_some() })
    }
}
