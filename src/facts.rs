//! What is known about the machine, as plain values. `host` reads them and `plan` uses them.

use std::{
    collections::BTreeMap,
    ffi::{OsStr, OsString},
    path::PathBuf,
};

use crate::{release::Release, secret};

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

/// An unpacked Flink distribution.
#[derive(Clone, Debug)]
pub struct Install {
    pub home: PathBuf,
    pub lib: PathBuf,
    pub opt: PathBuf,
    pub plugins: PathBuf,
    /// The jars in `lib`, in class path order, without flink-dist.
    pub jars: Vec<PathBuf>,
    pub dist_jar: PathBuf,
    pub release: Release,
}

#[derive(Clone, Debug)]
pub struct Java {
    /// The file to execute.
    pub path: PathBuf,
    /// The chosen `JAVA_HOME`; none for a `java` found on `PATH`.
    pub home: Option<PathBuf>,
    /// Such as 8 or 21; none for a wrapper that does not tell.
    pub major: Option<u32>,
    pub runtime: Runtime,
}

/// What a `java` starts.
#[derive(Clone, Debug)]
pub enum Runtime {
    /// The JVM of the JDK in this folder.
    HotSpot(PathBuf),
    /// Such as OpenJ9.
    OtherJvm,
    /// A script or a version manager's shim, which may pick another JVM at every call.
    Wrapper,
}

impl Java {
    /// The command as the scripts spell it.
    pub fn command(&self) -> &OsStr {
        if self.home.is_some() { self.path.as_os_str() } else { OsStr::new("java") }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Machine {
    pub memory: u64,
    pub cpus: usize,
}

/// The Hadoop and HBase configuration folders in effect.
#[derive(Clone, Debug, Default)]
pub struct Hadoop {
    pub hadoop_conf: Option<PathBuf>,
    pub yarn_conf: Option<PathBuf>,
    pub hbase_conf: Option<PathBuf>,
}

/// Everything about the machine that bears on one launch.
#[derive(Clone, Debug)]
pub struct Facts {
    pub env: Environment,
    pub hostname: OsString,
    pub install: Install,
    pub conf_dir: PathBuf,
    pub java: Java,
    pub hadoop: Hadoop,
    /// The jars in `opt`; read only for the SQL roles.
    pub opt_jars: Vec<PathBuf>,
}
