//! The folder that `warm` writes to.

use std::{
    fs::{DirBuilder, Permissions},
    io,
    os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt, chown},
    path::{Path, PathBuf},
};

use nix::unistd::{AccessFlags, access};

use crate::{
    jvm::cache::{ArchiveSources, Kind, Seal, TRAINED},
    report::{Code, Diagnostic, Result},
    sys::host::{
        cache::{Archive, Readers, SEAL_EXTENSION, SYSTEM_FOLDER, open_to_others, readers},
        fingerprint,
    },
};

/// For each role. Several JDKs or configurations may share a folder, and old ones must not pile up.
const ARCHIVES_KEPT: usize = 3;

pub struct CacheFolder {
    pub path: PathBuf,
    /// Emptied when this is dropped. Its name is fixed, so a run that was killed is cleared too.
    pub scratch: PathBuf,
    _lock: fs_err::File,
}

impl CacheFolder {
    /// The first candidate that this user can write to and no other can.
    pub fn open(candidates: &[PathBuf]) -> Result<CacheFolder> {
        let mut error = Diagnostic::failed(Code::CacheFolder, "there is no safe place for the start-up cache")
            .help("set XDG_CACHE_HOME to a folder that only this user can write to, here and where Flink starts");
        for candidate in candidates {
            match create(candidate) {
                Ok(path) => return Ok(CacheFolder::lock(path)?),
                Err(reason) => error = error.note(format!("{}: {reason}", candidate.display())),
            }
        }
        Err(error)
    }

    fn lock(path: PathBuf) -> io::Result<CacheFolder> {
        let lock = fs_err::File::open(&path)?;
        lock.file().lock()?;
        let scratch = path.join("flink-launcher-warm");
        fs_err::remove_dir_all(&scratch).or_else(super::ignore_missing)?;
        DirBuilder::new().mode(0o700).create(&scratch)?;
        Ok(CacheFolder { path, scratch, _lock: lock })
    }

    /// Until the seal follows the archive, a launch finds that they disagree and uses neither.
    pub fn store(
        &self,
        archive: &Archive,
        kind: Kind,
        sources: &ArchiveSources,
        built: &Path,
    ) -> io::Result<()> {
        share(built, &readers(&archive.jars(&sources.referenced)))?;
        self.move_in(built)?;
        self.seal(archive, kind, sources)?;
        keep_newest(&self.path, archive.role.service(), ARCHIVES_KEPT)
    }

    /// Vouches for an archive that is in its place, since moving it would change its stamp.
    pub fn seal(&self, archive: &Archive, kind: Kind, sources: &ArchiveSources) -> io::Result<()> {
        let (file, readers) =
            (self.path.join(&archive.name), readers(&archive.jars(&sources.referenced)));
        share(&file, &readers)?;
        let seal = Seal { kind, sources: sources.clone(), archive: fingerprint::take(&[&file]) };
        let draft = self.scratch.join(&archive.name).with_extension(SEAL_EXTENSION);
        fs_err::write(&draft, serde_json::to_vec(&seal)?)?;
        share(&draft, &readers)?;
        self.move_in(&draft)
    }

    fn move_in(&self, file: &Path) -> io::Result<()> {
        fs_err::File::open(file)?.sync_all()?;
        fs_err::rename(file, self.path.join(file.file_name().unwrap_or_default()))
    }
}

/// Changes only what differs: in an image, any change copies the whole file into a new layer.
fn share(file: &Path, readers: &Readers) -> io::Result<()> {
    let found = fs_err::metadata(file)?;
    let mode = match *readers {
        Readers::Everyone => 0o644,
        Readers::Group(id) if found.gid() == id || chown(file, None, Some(id)).is_ok() => 0o640,
        Readers::Group(_) | Readers::NoOne => 0o600,
    };
    if found.mode() & 0o777 == mode {
        return Ok(());
    }
    fs_err::set_permissions(file, Permissions::from_mode(mode))
}

impl Drop for CacheFolder {
    fn drop(&mut self) {
        let _ = std::fs::remove_dir_all(&self.scratch);
        // It goes only if it is empty.
        let _ = std::fs::remove_dir(&self.path);
    }
}

fn create(folder: &Path) -> io::Result<PathBuf> {
    let nearest = folder.ancestors().find(|part| part.exists()).unwrap_or(folder).canonicalize()?;
    if let Some(path) = open_to_others(&nearest) {
        return Err(io::Error::other(format!("another user can write to {}", path.display())));
    }
    if !folder.exists() {
        // A missing ~/.cache is private: other programs will keep their files in it.
        let above = if folder == Path::new(SYSTEM_FOLDER) { 0o755 } else { 0o700 };
        DirBuilder::new().recursive(true).mode(above).create(folder)?;
        // Whatever the umask, the user who runs Flink must be able to read what root has built.
        fs_err::set_permissions(folder, Permissions::from_mode(0o755))?;
    }
    access(folder, AccessFlags::W_OK)?;
    folder.canonicalize()
}

fn keep_newest(folder: &Path, service: &str, kept: usize) -> io::Result<()> {
    let is_archive = |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        name.starts_with(&format!("{service}-")) && name.ends_with(".jsa")
    };
    let mut archives: Vec<_> =
        fs_err::read_dir(folder)?.flatten().map(|entry| entry.path()).filter(is_archive).collect();
    archives.sort_by_key(|path| {
        std::cmp::Reverse(path.metadata().and_then(|found| found.modified()).ok())
    });
    let files = archives
        .iter()
        .skip(kept)
        .flat_map(|archive| [archive.with_extension(SEAL_EXTENSION), archive.clone()]);
    files.into_iter().try_for_each(|file| fs_err::remove_file(file).or_else(super::ignore_missing))
}

/// Removes the archives, and the folder if that empties it.
pub fn clear(folder: &Path) -> io::Result<()> {
    if folder.is_dir() && !folder.is_symlink() {
        let _removed_on_drop = CacheFolder::lock(folder.into())?;
        TRAINED.iter().try_for_each(|role| keep_newest(folder, role.service(), 0))?;
    }
    Ok(())
}
