//! Whether Flink can read a value as the type of its key.

use std::collections::HashSet;

use super::{
    Config, Entry, Format, Value,
    entry::split_quoted,
    standard::{flow_list, is_flow_map},
    unquote,
};
use crate::{
    base::{spelling, units},
    flink::{Kind, ValueType, duration},
    report::{Origin, Result},
};

impl Config {
    /// The error has a fix only where it is plain what was meant.
    pub fn check_type(&self, entry: &Entry, value_type: ValueType) -> Result<()> {
        let ValueType { kind, is_list } = value_type;
        let reader = Reader { config: self, is_yaml_number: is_yaml_number(self, entry) };
        let text = entry.text();
        let is_read =
            if is_list { reader.reads_list(kind, entry) } else { reader.reads(kind, &text) };
        if is_read {
            return Ok(());
        }
        let expected = match kind {
            Kind::Text => "a list such as a;b, with quotes only around whole items".into(),
            _ if is_list => format!("a list such as a;b, in which each is {}", described(kind)),
            _ => described(kind),
        };
        let meant = meant(kind, unquote(text.trim()).trim());
        Err(entry
            .unreadable(&expected, meant.filter(|meant| !is_list && reader.reads(kind, meant))))
    }
}

fn is_yaml_number(config: &Config, entry: &Entry) -> bool {
    let text = entry.text();
    let is_spelled_so = [".inf", "-.inf", ".nan"].contains(&&*text)
        || text
            .parse()
            .is_ok_and(|number: f64| number.is_finite() && units::java_double(number) == text);
    config.format == Format::Standard
        && matches!(entry.origin, Origin::Line { .. })
        && is_spelled_so
}

struct Reader<'a> {
    config: &'a Config,
    /// Then it is a double before it is a float.
    is_yaml_number: bool,
}

impl Reader<'_> {
    fn reads(&self, kind: Kind, text: &str) -> bool {
        match kind {
            Kind::Text => true,
            Kind::Int => text.parse::<i32>().is_ok(),
            Kind::Long => text.parse::<i64>().is_ok(),
            Kind::Boolean => ["true", "false"].iter().any(|word| text.eq_ignore_ascii_case(word)),
            Kind::Float if self.is_yaml_number => text.parse().is_ok_and(fits_a_float),
            Kind::Double if self.is_yaml_number => true,
            Kind::Float | Kind::Double => is_java_decimal(text),
            Kind::Duration => duration::parse(text, self.config.release).is_some(),
            Kind::Size => units::parse_size(text).is_some(),
            Kind::Map => {
                self.config.format == Format::Standard && is_flow_map(text) || is_pairs(text)
            }
            Kind::OneOf(names) => names.split('|').any(|name| name.eq_ignore_ascii_case(text)),
        }
    }

    fn reads_list(&self, kind: Kind, entry: &Entry) -> bool {
        let in_yaml = match &entry.value {
            Value::List(items) => Some(items.clone()),
            Value::Text(text) => flow_list(text).filter(|_| self.config.format == Format::Standard),
        };
        let is_yaml_item = |item: &String| {
            if kind == Kind::Map { is_flow_map(item) } else { self.reads(kind, item) }
        };
        in_yaml.is_some_and(|items| items.iter().all(is_yaml_item))
            || split_quoted(&entry.text(), ';')
                .is_some_and(|items| items.iter().all(|item| self.reads(kind, item)))
    }
}

fn fits_a_float(number: f64) -> bool {
    number == 0.0 || (f64::from(f32::from_bits(1))..=f64::from(f32::MAX)).contains(&number.abs())
}

fn is_java_decimal(text: &str) -> bool {
    let text = units::trim(text);
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let digits = unsigned.strip_suffix(['f', 'F', 'd', 'D']).unwrap_or(unsigned);
    ["NaN", "Infinity"].contains(&unsigned)
        || digits.starts_with(|c: char| c.is_ascii_digit() || c == '.')
            && digits.parse::<f64>().is_ok()
}

/// `a:b,c:d`, with no key twice.
fn is_pairs(text: &str) -> bool {
    let mut seen = HashSet::new();
    let is_new_pair = |pair: String| match split_quoted(&pair, ':').as_deref() {
        Some([key, _]) => seen.insert(key.clone()),
        _ => false,
    };
    split_quoted(text, ',').is_some_and(|pairs| pairs.into_iter().all(is_new_pair))
}

fn described(kind: Kind) -> String {
    match kind {
        Kind::Text => "text",
        Kind::Int => "a whole number, up to 2147483647",
        Kind::Long => "a whole number",
        Kind::Boolean => "true or false",
        Kind::Float | Kind::Double => "a number such as 0.5",
        Kind::Duration => "a whole number with one of the units ms, s, min, h or d",
        Kind::Size => super::entry::A_SIZE,
        Kind::Map => "a map such as a:b,c:d, with quotes around what holds a : or a ,",
        Kind::OneOf(names) => return format!("one of {}", names.replace('|', ", ")),
    }
    .into()
}

fn meant(kind: Kind, text: &str) -> Option<String> {
    match kind {
        Kind::Int | Kind::Long => Some(text.strip_suffix(".0").unwrap_or(text).into()),
        Kind::Boolean => match text.to_ascii_lowercase().as_str() {
            "yes" | "on" | "1" => Some("true".into()),
            "no" | "off" | "0" => Some("false".into()),
            word => spelling::closest(word, ["true", "false"], |_| 1).map(String::from),
        },
        Kind::Float | Kind::Double => Some(text.into()),
        Kind::Duration => duration::respelled(text),
        Kind::Size => units::parse_size_leniently(text).map(units::config_size),
        Kind::OneOf(names) => spelling::only_name_near(text, names.split('|')).map(String::from),
        Kind::Text | Kind::Map => None,
    }
}
