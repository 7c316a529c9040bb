//! Writes `flink-conf.yaml` as `config.yaml`, line for line.

use std::collections::{HashMap, HashSet};

use super::{
    BOM, legacy, line_end,
    quoting::{is_printable, key, scalar},
};
use crate::{
    config::{Config, ConfigFile, Format, Value, write},
    report::Origin,
};

pub struct Conversion {
    pub file: ConfigFile,
    /// The lines that gave Flink no setting, or one that a later line overrides. They are comments now.
    pub commented: Vec<Origin>,
    /// The lines with bytes that are not UTF-8, which YAML cannot hold.
    pub garbled: Vec<Origin>,
}

/// `config` is what `file` holds.
pub fn to_standard(file: &ConfigFile, config: &Config) -> Conversion {
    let text = file.bytes.strip_prefix(BOM).unwrap_or(&file.bytes);
    let line_end = if line_end(text) == "\r\n" { "\r\n" } else { "\n" };
    let in_effect: HashMap<_, _> =
        config.effective().map(|entry| (entry.origin.line(), entry)).collect();
    let blocks = config.effective().filter_map(|entry| entry.block.as_ref());
    let continued: HashSet<_> = blocks.flat_map(|block| block.lines.clone().skip(1)).collect();
    let (mut result, mut commented, mut garbled) = (String::new(), Vec::new(), Vec::new());
    for (line, number) in legacy::lines(text).into_iter().zip(1..) {
        let origin = Origin::Line { file: file.path.to_string_lossy().into(), line: number };
        let as_comment = |start: usize| {
            let written = String::from_utf8_lossy(&text[start..line.comment.end]);
            // To YAML a tab is no indentation.
            let bare = written.trim_start_matches([' ', '\t']);
            " ".repeat(written.len() - bare.len())
                + &bare.replace(|c| c != '\t' && !is_printable(c), " ")
        };
        let setting = &text[line.setting.clone()];
        result += &if let Some(entry) = in_effect.get(&Some(number)) {
            let value = match &entry.value {
                Value::Text(text) => scalar(&text.replace('\n', " ")),
                list => write::standard_value(list),
            };
            let remark =
                if line.comment.is_empty() { String::new() } else { as_comment(line.setting.end) };
            let blank = if remark.starts_with('#') { " " } else { "" };
            format!("{}: {value}{blank}{remark}", key(&entry.key))
        } else if setting.is_empty() || continued.contains(&number) {
            as_comment(if setting.is_empty() { line.whole.start } else { line.comment.start })
        } else {
            commented.extend((setting != b"---" && setting != b"...").then(|| origin.clone()));
            format!("# {}", as_comment(line.whole.start))
        };
        result += line_end;
        garbled.extend(str::from_utf8(&text[line.whole]).is_err().then_some(origin));
    }
    let (path, format) = (file.path.with_file_name(Format::Standard.file_name()), Format::Standard);
    Conversion { file: ConfigFile { path, format, bytes: result.into() }, commented, garbled }
}
