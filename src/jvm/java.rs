//! The Java that is to run Flink.

use std::{ffi::OsStr, path::PathBuf};

use crate::{
    flink::Release,
    report::{Code, Diagnostic, Result},
};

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
    /// One on another machine, of which only the version is known.
    pub fn elsewhere(major: u32) -> Java {
        Java { path: PathBuf::new(), home: None, major: Some(major), runtime: Runtime::Wrapper }
    }

    pub fn whereabouts(&self) -> Option<String> {
        let is_here = !self.path.as_os_str().is_empty();
        is_here.then(|| format!("the launcher would run {}", self.path.display()))
    }

    /// The command as the scripts spell it.
    pub fn command(&self) -> &OsStr {
        if self.home.is_some() { self.path.as_os_str() } else { OsStr::new("java") }
    }

    pub fn check_runs(&self, release: Release) -> Result<()> {
        let oldest = release.oldest_java();
        let Some(major) = self.major.filter(|major| *major < oldest) else { return Ok(()) };
        let message =
            format!("Flink {release} needs Java {oldest} or later, but this is Java {major}");
        let help =
            format!("set env.java.home or JAVA_HOME to the folder of a JDK {oldest} or later");
        Err(Diagnostic::config(Code::OldJava, message).notes(self.whereabouts()).help(help))
    }
}
