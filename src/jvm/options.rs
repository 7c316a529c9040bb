//! The options that a JVM will obey, from its command and from the variables that it reads itself.

use std::path::{Path, PathBuf};

use super::sources::Source;
use crate::{
    base::{
        Environment, secret,
        shell::words::{Scope, Syntax},
        units,
    },
    report::{Origin, Place},
};

/// The first two come before the command's options, and the last comes after them.
pub const VARIABLES: [&str; 3] = ["JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"];

/// One option, as it may be judged and shown. No command was run for it.
#[derive(Clone, Debug, PartialEq)]
pub struct JvmOption {
    pub text: String,
    /// None for an option that the scripts or the memory model add.
    pub origin: Option<Origin>,
}

impl JvmOption {
    pub fn place(&self) -> Option<Place> {
        Some(Place { origin: self.origin.clone()?, text: secret::mask_text(&self.text) })
    }

    /// The folder of the log, dump or temporary files that it has the JVM write.
    pub fn written_folder(&self) -> Option<PathBuf> {
        let after = |flag| self.text.strip_prefix(flag).map(Path::new);
        // This one takes a folder or a file.
        let dumps = after("-XX:HeapDumpPath=").filter(|path| path.extension().is_none());
        let of_log = || {
            let output = self.text.strip_prefix("-Xlog:")?.split(':').nth(1)?;
            Some(Path::new(output.trim_start_matches("file=").trim_matches('"')))
        };
        let flags = ["-Xloggc:", "-XX:HeapDumpPath=", "-XX:ErrorFile=", "-XX:LogFile="];
        let file = flags.into_iter().find_map(after).or_else(of_log);
        after("-Djava.io.tmpdir=").or(dumps).or(file.and_then(Path::parent)).map(PathBuf::from)
    }

    /// The file of the agent that it loads.
    pub fn agent(&self) -> Option<&Path> {
        let named =
            self.text.strip_prefix("-javaagent:").or(self.text.strip_prefix("-agentpath:"))?;
        named.split('=').next().map(Path::new)
    }

    pub fn is_in_command(&self) -> bool {
        !matches!(self.origin, Some(Origin::Variable(name)) if VARIABLES.contains(&name))
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SizeFlag {
    MaxHeap,
    InitialHeap,
    Direct,
    Metaspace,
}

impl SizeFlag {
    pub const ALL: [SizeFlag; 4] =
        [SizeFlag::MaxHeap, SizeFlag::InitialHeap, SizeFlag::Direct, SizeFlag::Metaspace];

    /// The usual one first.
    pub fn spellings(self) -> &'static [&'static str] {
        match self {
            SizeFlag::MaxHeap => &["-Xmx", "-XX:MaxHeapSize="],
            SizeFlag::InitialHeap => &["-Xms", "-XX:InitialHeapSize="],
            SizeFlag::Direct => &["-XX:MaxDirectMemorySize="],
            SizeFlag::Metaspace => &["-XX:MaxMetaspaceSize="],
        }
    }

    pub fn with_size(self, bytes: u64) -> String {
        format!("{}{bytes}", self.spellings()[0])
    }
}

/// In the order in which the JVM reads them. Of two that clash, it obeys the later.
#[derive(Clone, Debug)]
pub struct EffectiveOptions {
    pub all: Vec<JvmOption>,
    /// None where the Java is not known, as on YARN.
    pub java_major: Option<u32>,
}

impl EffectiveOptions {
    /// `env` is the JVM's own.
    pub fn new(command: Vec<JvmOption>, env: &Environment, java_major: Option<u32>) -> Self {
        let [tool, mut launcher, last] = VARIABLES.map(|name| {
            let source = Source::variable(env, name, Syntax::Quotes);
            let scope = Scope { variables: env, shell: None };
            source.and_then(|source| source.options(scope).ok()).unwrap_or_default()
        });
        if java_major == Some(8) {
            launcher.clear();
        }
        EffectiveOptions { all: [tool, launcher, command, last].concat(), java_major }
    }

    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.all.iter().map(|option| option.text.as_str())
    }

    /// The option that decides a size, and its bytes.
    pub fn size(&self, flag: SizeFlag) -> Option<(&JvmOption, u64)> {
        self.all.iter().rev().find_map(|option| {
            let size = flag.spellings().iter().find_map(|flag| option.text.strip_prefix(flag))?;
            Some((option, units::parse_size(size)?))
        })
    }

    /// The limit on direct memory, and the option that sets it. Without one, or with 0, the JVM
    /// takes the size of the heap.
    pub fn direct_limit(&self) -> (u64, Option<&JvmOption>) {
        let heap = self.size(SizeFlag::MaxHeap).map_or(0, |(_, bytes)| bytes);
        match self.size(SizeFlag::Direct) {
            Some((option, 0)) => (heap, Some(option)),
            Some((option, bytes)) => (bytes, Some(option)),
            None => (heap, None),
        }
    }

    /// The option that decides a system property, and its value.
    pub fn property(&self, name: &str) -> Option<(&JvmOption, &str)> {
        self.all.iter().rev().find_map(|option| {
            match option.text.strip_prefix("-D")?.strip_prefix(name)? {
                "" => Some((option, "")),
                rest => Some((option, rest.strip_prefix('=')?)),
            }
        })
    }

    /// Whether `flag=value` is given, in one word or in two.
    pub fn has_pair(&self, flag: &str, value: &str) -> bool {
        let is_joined = |text: &str| text.split_once('=') == Some((flag, value));
        self.texts().any(is_joined)
            || self.all.windows(2).any(|pair| pair[0].text == flag && pair[1].text == value)
    }
}
