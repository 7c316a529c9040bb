//! A `-D KEY=VALUE` option.

use std::ffi::OsString;

use super::Entry;
use crate::report::Origin;

#[derive(Clone, Debug, PartialEq)]
pub struct Setting {
    pub key: String,
    pub value: String,
}

impl Setting {
    pub fn new(key: impl Into<String>, value: impl Into<String>) -> Setting {
        Setting { key: key.into(), value: value.into() }
    }

    pub fn parse(text: &str) -> Option<Setting> {
        let (key, value) = text.split_once('=').filter(|(key, _)| !key.is_empty())?;
        Some(Setting::new(key, value))
    }

    pub fn entry(&self) -> Entry {
        Entry::new(&self.key, &self.value, Origin::CommandLine)
    }

    pub fn arguments(&self) -> [OsString; 2] {
        ["-D".into(), format!("{}={}", self.key, self.value).into()]
    }
}
