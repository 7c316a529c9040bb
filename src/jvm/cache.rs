//! The start-up cache: the JVM's own archive of parsed and verified classes.
//!
//! An archive's name stands for the JDK's path, the jars' folder and the options that shape it.
//! Its seal holds fingerprints of the JDK, of the jars and of the archive as it was built.

use std::{
    ffi::OsString,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};

use super::{EffectiveOptions, SizeFlag, collector};
use crate::{
    base::{
        concat,
        shell::words,
        units::{GIB, MIB},
    },
    flink::Role,
};

/// Each has an archive, which its kin share.
pub const TRAINED: [Role; 3] = [Role::JobManager, Role::TaskManager, Role::Client];

/// Above this the JVM's pointers grow, and no archive made with small ones fits.
const MAX_COMPRESSED_HEAP: u64 = 32 * GIB - 32 * MIB;

/// How the options start that the JVM checks against an archive, or that Flink cannot run without.
const SHAPING: &[&str] = &[
    "--add-",
    "--enable-",
    "--illegal-",
    "--sun-",
    "-Djava.security.manager=allow",
    "IgnoreUnrecognizedVMOptions",
    "UnlockExperimentalVMOptions",
    "UseCompressed",
    "UseCompact",
    "CompactStrings",
    "ObjectAlignmentInBytes",
    "ZGenerational",
];

/// With one of these, the user manages class sharing, or the JVM would not share.
const EXCLUDING: &[&str] = &[
    "-Xshare",
    "SharedSpaces",
    "SharedArchive",
    "ArchiveClassesAtExit",
    "DumpLoadedClassList",
    "-XX:AOT",
    "-XX:+AOT",
    "--patch-module",
    "--upgrade-module-path",
    "--limit-modules",
    "-Xbootclasspath",
    "java.system.class.loader",
    "-XXaltjvm",
    "-XX:Flags=",
    "-XX:VMOptionsFile=",
];

/// These pick another of the JDK's JVMs than the one that `warm` runs.
const OTHER_JVMS: [&str; 3] = ["-zero", "-minimal", "-dcevm"];

/// An AOT cache would hold call adapters and stubs, in the instructions of the CPU that built it.
const NO_MACHINE_CODE: [&str; 3] =
    ["-XX:+UnlockDiagnosticVMOptions", "-XX:-AOTAdapterCaching", "-XX:-AOTStubCaching"];

/// Ten times the JVM's defaults. Start-up code crosses those once and never runs again, yet
/// optimising it takes a quarter of a start's CPU time. A job's code crosses these just as surely.
const LATER_OPTIMISATION: [&str; 4] = [
    "-XX:Tier4InvocationThreshold=50000",
    "-XX:Tier4MinInvocationThreshold=6000",
    "-XX:Tier4CompileThreshold=150000",
    "-XX:Tier4BackEdgeThreshold=400000",
];
const ARCHIVE_FLAGS: [&str; 2] = ["-XX:SharedArchiveFile=", "-XX:AOTCache="];

/// Whether it is one that a launch adds where it has a cache.
pub fn is_own_option(option: &str) -> bool {
    ARCHIVE_FLAGS.iter().any(|flag| option.starts_with(flag))
        || LATER_OPTIMISATION.contains(&option)
        || option.starts_with("-Xlog:") && option.ends_with("cds*=off")
}

/// The role whose archive serves `role`.
pub fn trained_as(role: Role) -> Option<Role> {
    role.manager().map(|manager| manager.role()).or(role.is_client().then_some(Role::Client))
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// Built from a list of classes. It leaves out those of Flink's RPC jar.
    Static,
    /// Written as the JVM exits, on top of the JDK's own archive.
    Dynamic,
    /// Holds the classes linked, too.
    Aot,
}

impl Kind {
    pub fn best(java_major: Option<u32>, jdk_has_archive: bool) -> Option<Kind> {
        match java_major? {
            25.. => Some(Kind::Aot),
            13.. if jdk_has_archive => Some(Kind::Dynamic),
            11.. => Some(Kind::Static),
            _ => None,
        }
    }

    /// For the training run. A dynamic archive is the record itself.
    pub fn record_options(self, record: &Path) -> Vec<OsString> {
        match self {
            Kind::Static => vec![concat(&[&"-XX:DumpLoadedClassList=", &record])],
            Kind::Dynamic => vec![concat(&[&"-XX:ArchiveClassesAtExit=", &record])],
            Kind::Aot => {
                vec!["-XX:AOTMode=record".into(), concat(&[&"-XX:AOTConfiguration=", &record])]
            }
        }
    }

    /// For the JVM that turns the record into an archive, where one is needed.
    pub fn assemble_options(self, record: &Path, archive: &Path) -> Option<Vec<OsString>> {
        let (mode, input) = match self {
            Kind::Static => ("-Xshare:dump", "-XX:SharedClassListFile="),
            Kind::Dynamic => return None,
            Kind::Aot => ("-XX:AOTMode=create", "-XX:AOTConfiguration="),
        };
        let mut options =
            vec![mode.into(), concat(&[&input, &record]), self.archive_option(archive)];
        if self == Kind::Aot {
            options.extend(NO_MACHINE_CODE.map(OsString::from));
        }
        Some(options)
    }

    /// For a JVM that must fail unless the archive is whole and fits.
    pub fn verify_options(self, archive: &Path) -> Vec<OsString> {
        let required = if self == Kind::Aot { "-XX:AOTMode=on" } else { "-Xshare:on" };
        vec![
            required.into(),
            self.archive_option(archive),
            "-XX:+VerifySharedSpaces".into(),
            "-version".into(),
        ]
    }

    /// A JVM that finds the archive unfit starts without it. It must not say so on a client's stdout.
    pub fn quiet_option(self) -> &'static str {
        if self == Kind::Aot { "-Xlog:aot*=off,cds*=off" } else { "-Xlog:cds*=off" }
    }

    fn archive_option(self, archive: &Path) -> OsString {
        concat(&[&ARCHIVE_FLAGS[usize::from(self == Kind::Aot)], &archive])
    }
}

/// The options that an archive must be built with, or the one that rules it out.
pub fn shaping_options(options: &EffectiveOptions) -> Result<Vec<String>, String> {
    let mut shaping: Vec<String> = Vec::new();
    for option in options.texts() {
        let name = option.split('=').next().unwrap_or_default();
        if option.starts_with('@')
            || OTHER_JVMS.contains(&option)
            || EXCLUDING.iter().any(|part| option.contains(part))
        {
            return Err(name.into());
        }
        let is_value = shaping.last().is_some_and(|last| words::takes_next_word(last.as_bytes()));
        let is_collector = collector::switched_by(option).is_some();
        let flag = option.strip_prefix("-XX:").unwrap_or_default().trim_start_matches(['+', '-']);
        let is_listed =
            SHAPING.iter().any(|start| option.starts_with(start) || flag.starts_with(start));
        if is_value || is_collector || is_listed {
            shaping.push(option.into());
        }
    }
    if options.size(SizeFlag::MaxHeap).is_some_and(|(_, bytes)| bytes > MAX_COMPRESSED_HEAP) {
        shaping.push("-XX:-UseCompressedOops".into());
    }
    Ok(shaping)
}

/// Digests of a list of files.
#[derive(Clone, Serialize, Deserialize)]
pub struct Fingerprint {
    /// Names, sizes and times in whole seconds, which the JVM compares too and a copy can keep.
    pub listing: String,
    /// Inodes and their change times, which no copy or write keeps. None where they prove nothing.
    pub stamps: Option<String>,
    pub content: String,
}

/// What an archive is built from.
#[derive(Clone, Serialize, Deserialize)]
pub struct ArchiveSources {
    pub jdk: Fingerprint,
    /// Those in `lib/`, and the `referenced` ones.
    pub jars: Fingerprint,
    /// The jars that manifests add to the class path. A path need not be UTF-8.
    pub referenced: Vec<OsString>,
}

#[derive(Serialize, Deserialize)]
pub struct Seal {
    pub kind: Kind,
    pub sources: ArchiveSources,
    pub archive: Fingerprint,
}

#[derive(Debug, PartialEq, Serialize)]
#[serde(tag = "state", rename_all = "snake_case")]
pub enum Status {
    InUse {
        kind: Kind,
        file: PathBuf,
    },
    /// None was built for this JDK and these options.
    Missing,
    /// Another version of the launcher built it.
    Outdated,
    JdkChanged,
    JarsChanged,
    Damaged {
        file: PathBuf,
    },
    /// Another user could have written to this path.
    Untrusted {
        path: PathBuf,
    },
    /// It was built from jars that not everyone may read.
    Unreadable {
        file: PathBuf,
    },
    OldJdk,
    NotHotspot,
    Wrapper,
    ExcludedBy {
        option: String,
    },
}

impl Status {
    /// What a launch adds to the user's `options`. Without a cache, its command is the script's.
    pub fn options(&self, options: &EffectiveOptions) -> Vec<OsString> {
        let Status::InUse { kind, file } = self else { return Vec::new() };
        let tunes_compiler = |option: &str| {
            option.starts_with("-XX:")
                && ["Tier", "CompileThreshold"].iter().any(|part| option.contains(part))
        };
        let thresholds =
            if options.texts().any(tunes_compiler) { &[][..] } else { &LATER_OPTIMISATION };
        let fixed = [kind.quiet_option()].into_iter().chain(thresholds.iter().copied());
        [kind.archive_option(file)].into_iter().chain(fixed.map(OsString::from)).collect()
    }

    pub fn describe(&self) -> String {
        let rebuild = |why: &str| format!("not in use: {why}; `flink-launcher warm` builds one");
        match self {
            Status::InUse { file, .. } => format!("in use: {}", file.display()),
            Status::Missing => rebuild("there is none for this JDK and these JVM options"),
            Status::Outdated => rebuild("another version of flink-launcher built it"),
            Status::JdkChanged => rebuild("the JDK has changed since it was built"),
            Status::JarsChanged => rebuild("the jars in lib/ have changed since it was built"),
            Status::Damaged { file } => {
                rebuild(&format!("{} is not as it was written", file.display()))
            }
            Status::Untrusted { path } => {
                rebuild(&format!("another user can write to {}", path.display()))
            }
            Status::Unreadable { file } => {
                rebuild(&format!("this user may not read {}", file.display()))
            }
            Status::NotHotspot => "not in use: it takes a HotSpot JVM, and this is another".into(),
            Status::Wrapper => {
                "not in use: java is a wrapper, which may start any JVM; set JAVA_HOME to a JDK"
                    .into()
            }
            Status::OldJdk => "not in use: it takes JDK 11 or later".into(),
            Status::ExcludedBy { option } => {
                format!("not in use: the JVM option {option} rules it out")
            }
        }
    }
}
