//! One line of `FLINK_PROPERTIES`, and the shapes that it can have.

use crate::{
    config::unquote,
    report::{Code, Diagnostic, Origin, PROPERTIES_VARIABLE, Place},
};

#[derive(Clone, Copy)]
pub struct Line<'a> {
    number: usize,
    pub indent: usize,
    /// Without the blanks around it.
    pub text: &'a str,
}

/// A way to write a setting other than `whole.key: value`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    /// `key:value`.
    BareColon,
    /// `key=value`, or a full-width colon.
    OtherSign,
    Nested,
}

/// The lines, less what the file around the variable left in it: quotes, or YAML's `|`.
pub fn split(text: &str) -> Vec<Line<'_>> {
    let text = text.trim_start_matches('\u{feff}');
    let inside = unquote(text.trim_end());
    let is_wrapped = inside.len() < text.trim_end().len() && !inside.contains(&text[..1]);
    let lines = if is_wrapped { inside } else { text }.lines().flat_map(|line| line.split('\r'));
    let lines = lines.zip(1..).map(|(line, number)| {
        let indent = line.chars().take_while(|c| c.is_whitespace()).count();
        Line { number, indent, text: line.trim() }
    });
    lines.filter(|line| line.number > 1 || !matches!(line.text, "|" | "|-")).collect()
}

impl<'a> Line<'a> {
    pub fn is_blank(&self) -> bool {
        self.text.is_empty() || self.text.starts_with('#') || self.text == "---"
    }

    pub fn is_list_item(&self) -> bool {
        self.text.starts_with("- ")
    }

    /// The key and the value of `key: value`, `key:value` or `key=value`.
    pub fn setting(&self) -> Option<(&'a str, &'a str)> {
        let (key, value) = self.text.split_once([':', '=', '：'])?;
        let key = unquote(key.trim_end());
        let in_key = |c: char| c.is_alphanumeric() || "._-/$@+*".contains(c);
        let is_key = !key.is_empty() && !key.starts_with('-') && key.chars().all(in_key);
        let is_url = value.starts_with("//") && !key.contains('.');
        (is_key && !is_url).then_some((key, value.trim_start()))
    }

    /// Whether YAML too would see a key here. To YAML, `a:b` and `a=b` are plain text.
    pub fn has_yaml_key(&self) -> bool {
        self.setting().is_some_and(|(_, value)| {
            let head = &self.text[..self.text.len() - value.len()];
            head.trim_end().ends_with([':', '：']) && (value.is_empty() || !head.ends_with(':'))
        })
    }

    pub fn odd_form(&self) -> Option<Form> {
        let from_sign = &self.text[self.text.find([':', '=', '：'])?..];
        match from_sign.strip_prefix(':') {
            Some(value) if value.starts_with(' ') => None,
            Some(_) => Some(Form::BareColon),
            None => Some(Form::OtherSign),
        }
    }

    pub fn origin(&self) -> Origin {
        Origin::Line { file: PROPERTIES_VARIABLE.into(), line: self.number }
    }

    /// Only a key is shown: a line that was not understood may hold anything.
    pub fn place(&self, key: Option<&str>) -> Place {
        Place { origin: self.origin(), text: key.map_or(String::new(), |key| format!("{key} …")) }
    }

    pub fn unclear(&self, above: &str) -> Diagnostic {
        let help = "write a setting as `whole.key: value`, indented like the key above; \
                    put a value on the line of its key, or under `key: >-`";
        self.error(None, &format!("may be a setting, or part of the value of {above}"), help)
    }

    pub fn error(&self, key: Option<&str>, problem: &str, help: impl Into<String>) -> Diagnostic {
        let message = format!("line {} of {PROPERTIES_VARIABLE} {problem}", self.number);
        Diagnostic::config(Code::BadProperties, message).at(self.place(key)).help(help)
    }
}
