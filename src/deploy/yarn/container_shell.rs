//! Writes JVM options so that they arrive whole in a container.
//!
//! Flink pastes the options into a command, and YARN pastes that into `bash -c "…"`. Two shells
//! read them in turn, the first inside double quotes, so a plain `-Da="x y"` ends the command.

use crate::{
    base::shell::words::split_deferring,
    config::{Entry, Format, Value},
    jvm::sources::unreadable,
    report::Result,
};

/// YARN replaces these before any shell sees them.
const PLACEHOLDERS: [&str; 3] = ["<LOG_DIR>", "<CPS>", "<ADD_OPENS>"];

/// The options of `entry` as a container needs them. What is safe already comes back unchanged.
pub fn rewritten(entry: &Entry, format: Format) -> Result<String> {
    let text = entry.text();
    let split = match &entry.value {
        Value::Text(text) if is_escaped_for_yarn(text) => return Ok(text.into()),
        Value::Text(text) => vec![split_deferring(text, false)],
        Value::List(items) => items.iter().map(|item| split_deferring(item, true)).collect(),
    };
    let mut words = Vec::new();
    for part in split {
        let part = part.map_err(|error| unreadable(error).at(entry))?;
        words.extend(part.iter().map(|word| quote_word(&word.to_string_lossy(), format)));
    }
    let safe = words.join(" ");
    let only_blanks_differ =
        !safe.contains('\'') && text.split(' ').filter(|word| !word.is_empty()).eq(&words);
    Ok(if only_blanks_differ { text.into() } else { safe })
}

/// `entry` as one shell would read it, which is how the rest of the launcher reads options.
pub fn as_meant(entry: &Entry) -> Entry {
    match &entry.value {
        Value::Text(text) if is_escaped_for_yarn(text) => {
            let unescape =
                |part: &str| part.replace("\\\"", "\"").replace("\\$", "$").replace("\\`", "`");
            let parts: Vec<_> = text.split("\\\\").map(unescape).collect();
            Entry::new(&entry.key, parts.join("\\"), entry.origin.clone())
        }
        _ => entry.clone(),
    }
}

/// Whether the author has written for both shells, as in `-Da=\"x y\"`.
fn is_escaped_for_yarn(text: &str) -> bool {
    let mut characters = text.chars();
    let mut has_escape = false;
    while let Some(character) = characters.next() {
        match character {
            '\\' => has_escape |= matches!(characters.next(), Some('"' | '$' | '\\' | '`')),
            '"' | '\n' => return false,
            _ => {}
        }
    }
    has_escape
}

/// One argument. What stands between two NULs is an expansion, left for the container to make.
fn quote_word(word: &str, format: Format) -> String {
    let mut quoted = String::new();
    for (index, piece) in word.split('\0').enumerate() {
        let lengthens_name =
            quoted.ends_with(is_name_character) && piece.starts_with(is_name_character);
        let is_plain = |text: &str| is_plain(text, word.starts_with('-'), format);
        if index % 2 == 1 || (is_plain(piece) && !lengthens_name) {
            quoted += piece;
            continue;
        }
        let value_start = piece.find('=').map(|at| at + 1);
        let value_start = value_start.filter(|&at| index == 0 && is_plain(&piece[..at]));
        let (name, value) = piece.split_at(value_start.unwrap_or(0));
        quoted += name;
        for character in single_quoted(value, format).chars() {
            if "\\\"$`".contains(character) {
                quoted.push('\\');
            }
            quoted.push(character);
        }
    }
    quoted
}

fn is_name_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

/// No file begins with a dash, so a pattern in an option matches none and stays as it is.
fn is_plain(text: &str, in_option: bool, format: Format) -> bool {
    let text = PLACEHOLDERS.iter().fold(text.to_string(), |text, known| text.replace(known, ""));
    let is_special = |character: char| {
        needs_code(character, format)
            || " |&;()<>'\"\\$`".contains(character)
            || (!in_option && "*?[#~".contains(character))
    };
    let has_braces = text.contains('{') && (text.contains(',') || text.contains(".."));
    !text.contains(is_special) && !has_braces
}

/// The JobManager reads the options back from a file, where `flink-conf.yaml` ends a line at `#`.
fn needs_code(character: char, format: Format) -> bool {
    character.is_ascii_control() || (character == '#' && format == Format::Legacy)
}

fn single_quoted(text: &str, format: Format) -> String {
    let mut quoted = String::from("'");
    for character in text.chars() {
        match character {
            '\'' => quoted += r"'\''",
            // Flink squeezes two blanks in the command into one.
            ' ' if quoted.ends_with(' ') => quoted += "'' ",
            _ if needs_code(character, format) => {
                quoted += &format!(r"'$'\{:03o}''", character as u32)
            }
            _ => quoted.push(character),
        }
    }
    quoted + "'"
}
