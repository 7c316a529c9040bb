//! Finds a start-up cache that is current, and that no other user could have written.

use std::{
    ffi::OsStr,
    os::unix::{ffi::OsStrExt, fs::MetadataExt},
    path::{Path, PathBuf},
};

use nix::unistd::geteuid;

use crate::{
    cache::{self, Kind, Seal, Status},
    digest,
    facts::{Environment, Install, Java},
    plan::options::JvmOption,
    role::Role,
};

pub const SEAL_EXTENSION: &str = "seal";

/// The first is in Flink's folder. The second is for root, and the third for a user, where that
/// folder is someone else's.
pub fn folders(home: &Path, env: &Environment) -> Vec<PathBuf> {
    let own = env.path("XDG_CACHE_HOME").or_else(|| Some(env.path("HOME")?.join(".cache")));
    let shared = [home.join("launcher-cache"), "/var/cache/flink-launcher".into()];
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
        options: &[JvmOption],
        env: &Environment,
    ) -> Result<Self, Status> {
        Kind::best(java.major, false).ok_or(Status::OldJdk)?;
        let options =
            cache::shaping_options(options, env).map_err(|option| Status::ExcludedBy { option })?;
        let real_java = java.path.canonicalize().map_err(|_| Status::Missing)?;
        let jdk = real_java.ancestors().nth(2).unwrap_or(&real_java).to_owned();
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

    /// As things are now.
    pub fn seal(&self, kind: Kind, file: &Path) -> Seal {
        let parts = ["bin/java", "lib/modules", "lib/server/libjvm.so", "lib/server/classes.jsa"];
        Seal {
            kind,
            jdk: state_of(&parts.map(|part| self.jdk.join(part))),
            jars: state_of(self.install.jars.iter().chain([&self.install.dist_jar])),
            archive: state_of([&file.to_owned()]),
        }
    }

    /// Of the first folder that has it in order, or else of the first that has it at all.
    pub fn status(&self, folders: &[PathBuf]) -> Status {
        let mut first_fault = None;
        for status in folders.iter().filter_map(|folder| self.status_in(folder)) {
            if let Status::InUse { .. } = status {
                return status;
            }
            first_fault.get_or_insert(status);
        }
        first_fault.unwrap_or(Status::Missing)
    }

    fn status_in(&self, folder: &Path) -> Option<Status> {
        let file = folder.join(&self.name);
        file.symlink_metadata().ok()?;
        let file = file.canonicalize().ok()?;
        let seal = file.with_extension(SEAL_EXTENSION);
        if let Some(path) =
            open_to_others(&file).or_else(|| is_open_to_others(&seal).then(|| seal.clone()))
        {
            return Some(Status::Untrusted { path });
        }
        let sealed =
            std::fs::read(seal).ok().and_then(|bytes| serde_json::from_slice::<Seal>(&bytes).ok());
        let Some(sealed) = sealed else { return Some(Status::Damaged { file }) };
        Some(match self.seal(sealed.kind, &file) {
            now if now.archive != sealed.archive => Status::Damaged { file },
            now if now.jdk != sealed.jdk => Status::JdkChanged,
            now if now.jars != sealed.jars => Status::JarsChanged,
            _ => Status::InUse { kind: sealed.kind, file },
        })
    }
}

/// What a launch of `role` would find.
pub fn status(
    role: Role,
    install: &Install,
    java: &Java,
    options: &[JvmOption],
    env: &Environment,
) -> Status {
    let archive = cache::trained_as(role)
        .ok_or(Status::Missing)
        .and_then(|role| Archive::new(role, install, java, options, env));
    archive.map_or_else(|status| status, |archive| archive.status(&folders(&install.home, env)))
}

/// Like the JVM, take whole seconds: an image's layers keep no finer time.
fn state_of<'a>(files: impl IntoIterator<Item = &'a PathBuf>) -> String {
    let mut state = Vec::new();
    for file in files {
        let (size, time) = file.metadata().map_or((0, 0), |found| (found.len(), found.mtime()));
        state.extend(
            [
                file.file_name().unwrap_or_default().as_bytes(),
                &size.to_le_bytes(),
                &time.to_le_bytes(),
            ]
            .concat(),
        );
    }
    digest::short(&state)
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
