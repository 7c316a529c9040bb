//! Where an expansion such as `$NAME`, `${NAME:-default}` or `$(date)` ends, and what it names.

/// The sign that opened something which is never closed.
#[derive(Debug, PartialEq)]
pub struct Unclosed(pub &'static str);

#[derive(Clone, Copy)]
pub struct Expansion<'a> {
    /// From the `$` or the backquote on. A `$` that starts nothing stands alone.
    pub written: &'a [u8],
    /// Empty for a command. `$` and a digit are names too.
    pub name: &'a str,
    /// What follows the name, such as `:-default`. For a command, all of it.
    pub operation: &'a [u8],
}

impl<'a> Expansion<'a> {
    /// `text` starts with `$` or a backquote.
    pub fn at_start_of(text: &'a [u8]) -> Result<Self, Unclosed> {
        let written = &text[..length(text)?];
        let inner = match written {
            [b'$', b'{', inner @ .., b'}'] | [b'$', inner @ ..] => inner,
            _ => written,
        };
        let (name, operation) = inner.split_at(name_length(inner));
        Ok(Expansion { written, name: str::from_utf8(name).unwrap_or_default(), operation })
    }

    pub fn is_lone_dollar(&self) -> bool {
        self.written.len() == 1
    }

    pub fn has_braces(&self) -> bool {
        self.written.starts_with(b"${")
    }

    /// Whether it names a variable that an environment can hold, unlike `$1` and `$$`.
    pub fn names_variable(&self) -> bool {
        self.name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
    }

    /// The text after `:-`.
    pub fn default(&self) -> Option<&'a [u8]> {
        self.operation.strip_prefix(b":-")
    }
}

fn name_length(text: &[u8]) -> usize {
    match text {
        [b'$' | b'0'..=b'9', ..] => 1,
        _ => text.iter().take_while(|byte| byte.is_ascii_alphanumeric() || **byte == b'_').count(),
    }
}

fn length(text: &[u8]) -> Result<usize, Unclosed> {
    let (open, close, opening) = match text {
        [b'`', tail @ ..] => {
            return Ok(tail.iter().position(|byte| *byte == b'`').ok_or(Unclosed("`"))? + 2);
        }
        [_, b'(', ..] => (b'(', b')', "$("),
        [_, b'{', ..] => (b'{', b'}', "${"),
        _ => return Ok(1 + name_length(&text[1..])),
    };
    let (mut depth, mut quote) = (0, None);
    for (at, &byte) in text.iter().enumerate().skip(1) {
        match (quote, byte) {
            (None, b'"' | b'\'') => quote = Some(byte),
            (Some(opened), _) if opened == byte => quote = None,
            (None, _) if byte == open => depth += 1,
            (None, _) if byte == close && depth == 1 => return Ok(at + 1),
            (None, _) if byte == close => depth -= 1,
            _ => {}
        }
    }
    Err(Unclosed(opening))
}
