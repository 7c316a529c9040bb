//! The YAML library's streaming parser, which tells where everything stands.

use std::{mem::MaybeUninit, ops::Range};

use libyaml_rs as libyaml;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// Or an alias.
    Scalar,
    Map,
    List,
    /// Of a map or a list.
    End,
    Other,
}

pub struct Event {
    pub kind: Kind,
    /// In bytes. Only in flow style do a start and an end hold a bracket.
    pub span: Range<usize>,
}

/// Ends at a syntax error as it does at the end of the text.
pub fn each_event<E>(text: &str, mut visit: impl FnMut(Event) -> Result<(), E>) -> Result<(), E> {
    let (mut parser, mut event) = (MaybeUninit::uninit(), MaybeUninit::uninit());
    let (parser, event) = (parser.as_mut_ptr(), event.as_mut_ptr());
    let mut result = Ok(());
    // SAFETY: the parser is initialised first, stays in place, and is deleted while `text` lives.
    // An event is read and deleted only after a parse has filled it.
    unsafe {
        assert!(libyaml::yaml_parser_initialize(parser).ok);
        libyaml::yaml_parser_set_input_string(parser, text.as_ptr(), text.len() as u64);
        while result.is_ok() && libyaml::yaml_parser_parse(parser, event).ok {
            let (own_kind, span) =
                ((*event).type_, (*event).start_mark.index..(*event).end_mark.index);
            libyaml::yaml_event_delete(event);
            let kind = match own_kind {
                libyaml::YAML_STREAM_END_EVENT => break,
                libyaml::YAML_SCALAR_EVENT | libyaml::YAML_ALIAS_EVENT => Kind::Scalar,
                libyaml::YAML_MAPPING_START_EVENT => Kind::Map,
                libyaml::YAML_SEQUENCE_START_EVENT => Kind::List,
                libyaml::YAML_MAPPING_END_EVENT | libyaml::YAML_SEQUENCE_END_EVENT => Kind::End,
                _ => Kind::Other,
            };
            result = visit(Event { kind, span: span.start as usize..span.end as usize });
        }
        libyaml::yaml_parser_delete(parser);
    }
    result
}
