//! Measures a large YAML text before it is loaded.
//!
//! The library holds every event of a document before it shows any, and takes quadratic time over
//! nested brackets. Its own streaming parser lets us stop at the first excess.

use std::mem::MaybeUninit;

use libyaml_rs as libyaml;

use super::{MAX_DEPTH, MAX_VALUES, yaml::Error};

/// Below both, the worst text loads in milliseconds.
const HARMLESS_BYTES: usize = 256 << 10;
const HARMLESS_BRACKETS: usize = 256;

/// A syntax error is left for the load to report.
pub fn check(text: &str) -> Result<(), Error> {
    let brackets = text.bytes().filter(|byte| matches!(byte, b'[' | b'{')).count();
    if text.len() < HARMLESS_BYTES && brackets < HARMLESS_BRACKETS {
        return Ok(());
    }
    let (mut depth, mut events) = (0, 0);
    each_event(text, |event| {
        events += 1;
        match event {
            libyaml::YAML_SEQUENCE_START_EVENT | libyaml::YAML_MAPPING_START_EVENT => depth += 1,
            libyaml::YAML_SEQUENCE_END_EVENT | libyaml::YAML_MAPPING_END_EVENT => depth -= 1,
            _ => {}
        }
        if depth > MAX_DEPTH + 1 {
            return Err(Error::TooDeep);
        }
        // A value takes at most a key, a start and an end.
        if events > 4 * MAX_VALUES { Err(Error::TooManyValues) } else { Ok(()) }
    })
}

fn each_event(
    text: &str,
    mut visit: impl FnMut(libyaml::yaml_event_type_t) -> Result<(), Error>,
) -> Result<(), Error> {
    let (mut parser, mut event) = (MaybeUninit::uninit(), MaybeUninit::uninit());
    let (parser, event) = (parser.as_mut_ptr(), event.as_mut_ptr());
    let mut result = Ok(());
    // SAFETY: the parser is initialised first, stays in place, and is deleted while `text` lives.
    // An event is read and deleted only after a parse has filled it.
    unsafe {
        assert!(libyaml::yaml_parser_initialize(parser).ok);
        libyaml::yaml_parser_set_input_string(parser, text.as_ptr(), text.len() as u64);
        while result.is_ok() && libyaml::yaml_parser_parse(parser, event).ok {
            let kind = (*event).type_;
            libyaml::yaml_event_delete(event);
            if kind == libyaml::YAML_STREAM_END_EVENT {
                break;
            }
            result = visit(kind);
        }
        libyaml::yaml_parser_delete(parser);
    }
    result
}
