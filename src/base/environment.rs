//! Environment variables, as a value.

use std::{
    collections::BTreeMap,
    ffi::{OsStr, OsString},
    path::PathBuf,
};

use super::secret;

#[derive(Clone, Debug, Default)]
pub struct Environment(BTreeMap<OsString, OsString>);

impl Environment {
    /// As in the scripts, an empty variable counts as unset.
    pub fn get(&self, name: &str) -> Option<&OsStr> {
        self.get_even_if_empty(name).filter(|value| !value.is_empty())
    }

    pub fn get_even_if_empty(&self, name: &str) -> Option<&OsStr> {
        self.0.get(OsStr::new(name)).map(OsString::as_os_str)
    }

    pub fn path(&self, name: &str) -> Option<PathBuf> {
        self.get(name).map(PathBuf::from)
    }

    pub fn set(&mut self, name: &str, value: impl Into<OsString>) {
        self.0.insert(name.into(), value.into());
    }

    pub fn extend(&mut self, other: &Environment) {
        self.0.extend(other.0.clone());
    }

    pub fn only(&self, keep: impl Fn(&str) -> bool) -> Environment {
        self.iter().filter(|(name, _)| keep(&name.to_string_lossy())).collect()
    }

    /// A copy that may be shown: a variable named like a secret holds the mask.
    pub fn masked(&self) -> Environment {
        let is_secret = |name: &OsStr| secret::is_sensitive(&name.to_string_lossy());
        let mask = OsString::from(secret::MASK);
        self.iter()
            .map(|(name, value)| (name, if is_secret(name) { &mask } else { value }))
            .collect()
    }

    pub fn iter(&self) -> impl Iterator<Item = (&OsString, &OsString)> {
        self.0.iter()
    }
}

impl<K: Into<OsString>, V: Into<OsString>> FromIterator<(K, V)> for Environment {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(pairs: I) -> Self {
        Environment(pairs.into_iter().map(|(name, value)| (name.into(), value.into())).collect())
    }
}
