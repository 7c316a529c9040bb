//! Finds a start-up cache that is current, and that no other user could have written.

use std::{
    ffi::{OsStr, OsString},
    io::ErrorKind,
    os::unix::{ffi::OsStrExt, fs::MetadataExt},
    path::{Path, PathBuf},
};

use nix::unistd::geteuid;

use super::fingerprint::{self, Check};
use crate::{
    base::{Environment, digest},
    flink::{Install, Role},
    jvm::{
        EffectiveOptions, Java, Runtime,
        cache::{self, ArchiveSources, Kind, Seal, Status},
    },
};

pub const SEAL_EXTENSION: &str = "seal";
pub const SYSTEM_FOLDER: &str = "/var/cache/flink-launcher";

/// The first is in Flink's folder. The second is for root, and the third for a user, where that
/// folder is someone else's.
pub fn folders(home: &Path, env: &Environment) -> Vec<PathBuf> {
    let own = env.path("XDG_CACHE_HOME").or_else(|| Some(env.path("HOME")?.join(".cache")));
    let shared = [home.join("launcher-cache"), SYSTEM_FOLDER.into()];
    shared.into_iter().chain(own.map(|own| own.join("flink-launcher"))).collect()
}

/// One role's archive, whether or not it exists.
#[derive(Clone)]
pub struct Archive<'a> {
    pub role: Role,
    pub options: Vec<String>,
    pub name: String,
    install: &'a Install,
    jdk: PathBuf,
}

impl<'a> Archive<'a> {
    /// `role` is one of `cache::TRAINED`. The error says why it can have none.
    pub fn new(
        role: Role,
        install: &'a Install,
        java: &Java,
        options: &EffectiveOptions,
    ) -> Result<Self, Status> {
        let jdk = match &java.runtime {
            Runtime::HotSpot(jdk) => jdk.clone(),
            Runtime::OtherJvm => return Err(Status::NotHotspot),
            Runtime::Wrapper => return Err(Status::Wrapper),
        };
        Kind::best(java.major, false).ok_or(Status::OldJdk)?;
        let options =
            cache::shaping_options(options).map_err(|option| Status::ExcludedBy { option })?;
        let identity = [jdk.as_os_str(), install.lib.as_os_str()]
            .into_iter()
            .chain(options.iter().map(OsStr::new));
        let digest = digest::short(&Vec::from_iter(identity.map(OsStr::as_bytes)).join(&0));
        Ok(Archive {
            role,
            options,
            name: format!("{}-{digest}.jsa", role.service()),
            install,
            jdk,
        })
    }

    pub fn best_kind(&self, java: &Java) -> Kind {
        Kind::best(java.major, self.jdk.join("lib/server/classes.jsa").exists())
            .unwrap_or(Kind::Static)
    }

    /// As they are now.
    pub fn sources(&self) -> ArchiveSources {
        let referenced = super::install::referenced_jars(self.install);
        let referenced = Vec::from_iter(referenced.into_iter().map(OsString::from));
        let (jdk, jars) =
            (fingerprint::take(&self.jdk_files()), fingerprint::take(&self.jars(&referenced)));
        ArchiveSources { jdk, jars, referenced }
    }

    fn jdk_files(&self) -> [PathBuf; 3] {
        ["lib/modules", "lib/server/libjvm.so", "lib/server/classes.jsa"]
            .map(|part| self.jdk.join(part))
    }

    /// All that its classes may come from, the JDK aside.
    pub fn jars<'b>(&'b self, referenced: &'b [OsString]) -> Vec<&'b Path> {
        let in_lib = self.install.jars.iter().chain([&self.install.dist_jar]).map(PathBuf::as_path);
        in_lib.chain(referenced.iter().map(Path::new)).collect()
    }

    /// Of the first folder that has it in order, or else of the first that has it at all.
    pub fn status(&self, folders: &[PathBuf], check: Check) -> Status {
        let mut first_fault = None;
        for status in folders.iter().filter_map(|folder| self.status_in(folder, check)) {
            if let Status::InUse { .. } = status {
                return status;
            }
            first_fault.get_or_insert(status);
        }
        first_fault.unwrap_or(Status::Missing)
    }

    fn status_in(&self, folder: &Path, check: Check) -> Option<Status> {
        let file = folder.join(&self.name);
        file.symlink_metadata().ok()?;
        let file = file.canonicalize().ok()?;
        let seal = file.with_extension(SEAL_EXTENSION);
        if let Some(path) =
            open_to_others(&file).or_else(|| is_open_to_others(&seal).then(|| seal.clone()))
        {
            return Some(Status::Untrusted { path });
        }
        let bytes = match std::fs::read(seal) {
            Ok(bytes) => bytes,
            Err(error) if error.kind() == ErrorKind::PermissionDenied => {
                return Some(Status::Unreadable { file });
            }
            Err(_) => return Some(Status::Damaged { file }),
        };
        Some(match serde_json::from_slice(&bytes) {
            Ok(seal) => self.compare(&seal, file, check),
            Err(error) if error.is_data() => Status::Outdated,
            Err(_) => Status::Damaged { file },
        })
    }

    fn compare(&self, seal: &Seal, file: PathBuf, check: Check) -> Status {
        let ArchiveSources { jdk, jars, referenced } = &seal.sources;
        // The JVM itself knows its build, and reading the JDK would cost a container 13 ms a start.
        let jdk_check = if check == Check::Quick { Check::Listing } else { check };
        if !fingerprint::matches(jdk, &self.jdk_files(), jdk_check) {
            return Status::JdkChanged;
        }
        if !fingerprint::matches(jars, &self.jars(referenced), check) {
            return Status::JarsChanged;
        }
        if !fingerprint::matches(&seal.archive, &[&file], check) {
            return Status::Damaged { file };
        }
        Status::InUse { kind: seal.kind, file }
    }
}

/// What a launch of `role` would find.
pub fn status(
    role: Role,
    install: &Install,
    java: &Java,
    options: &EffectiveOptions,
    env: &Environment,
) -> Status {
    let archive = cache::trained_as(role)
        .ok_or(Status::Missing)
        .and_then(|role| Archive::new(role, install, java, options));
    archive.map_or_else(
        |status| status,
        |archive| archive.status(&folders(&install.home, env), Check::Quick),
    )
}

/// Who besides its owner may read an archive, which holds the constants of the jars' classes.
pub enum Readers {
    Everyone,
    Group(u32),
    NoOne,
}

/// Those who can read every one of the jars.
pub fn readers(jars: &[&Path]) -> Readers {
    let real_jars = Vec::from_iter(jars.iter().filter_map(|jar| jar.canonicalize().ok()));
    let mut readers = Readers::Everyone;
    for part in real_jars.iter().flat_map(|jar| jar.ancestors()) {
        let Ok(found) = part.metadata() else { return Readers::NoOne };
        let (for_others, for_group) = if found.is_dir() { (0o001, 0o010) } else { (0o004, 0o040) };
        if found.mode() & for_others != 0 {
            continue;
        }
        let is_second_group = matches!(readers, Readers::Group(group) if group != found.gid());
        if found.mode() & for_group == 0 || is_second_group {
            return Readers::NoOne;
        }
        readers = Readers::Group(found.gid());
    }
    readers
}

/// The part of a path without links that lets an unprivileged other user change what it names.
pub fn open_to_others(path: &Path) -> Option<PathBuf> {
    path.ancestors().find(|part| is_open_to_others(part)).map(PathBuf::from)
}

fn is_open_to_others(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|found| {
        // In a sticky folder such as /tmp, only its owner can replace an entry.
        let is_sticky = found.is_dir() && found.mode() & 0o1000 != 0;
        ![0, geteuid().as_raw()].contains(&found.uid()) || found.mode() & 0o022 != 0 && !is_sticky
    })
}
