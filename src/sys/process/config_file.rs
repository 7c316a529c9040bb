//! Puts a new configuration file in the place of the old one.

use std::{
    fs::Metadata,
    io::{self, ErrorKind, Write},
    os::unix::fs::{MetadataExt, fchown},
    path::{Path, PathBuf},
};

use nix::unistd::{AccessFlags, access};
use tempfile::NamedTempFile;
use xattr::FileExt;

use crate::{
    base::concat,
    config::ConfigFile,
    report::{Code, Diagnostic, Result},
};

/// `old` is what `new` was made from, and gives it its owner and mode. Returns where the file that
/// stood at its path is now. Readers see the one or the other, and never a part.
pub fn store(new: &ConfigFile, old: &ConfigFile) -> Result<Option<PathBuf>> {
    replace(new, old).map_err(|error| {
        Diagnostic::failed(
            Code::CannotEdit,
            format!("cannot write {}: {error}", new.path.display()),
        )
        .note("nothing has been changed")
        .help("run this as the file's owner, where its folder can be written")
    })
}

fn replace(new: &ConfigFile, old: &ConfigFile) -> io::Result<Option<PathBuf>> {
    let (target, previous) = match new.path.canonicalize() {
        Ok(target) => (target.clone(), Some(std::fs::read(target)?)),
        Err(error) if error.kind() == ErrorKind::NotFound => {
            (std::path::absolute(&new.path)?, None)
        }
        Err(error) => return Err(error),
    };
    if new.path == old.path && previous.as_ref() != Some(&old.bytes) {
        return Err(io::Error::other("something else has changed it meanwhile"));
    }
    let draft = written_like(&old.path, &target, &new.bytes)?;
    let mut backup = None;
    if let Some(previous) = previous {
        access(&target, AccessFlags::W_OK)?;
        backup = Some(keep(written_like(&target, &target, &previous)?, &target)?);
    }
    if let Err(error) = draft.persist(&target) {
        backup.iter().try_for_each(std::fs::remove_file)?;
        return Err(error.error);
    }
    Ok(backup)
}

/// A temporary file beside `target`, which those can read who can read `model`.
fn written_like(model: &Path, target: &Path, bytes: &[u8]) -> io::Result<NamedTempFile> {
    let mut file = NamedTempFile::new_in(target.parent().unwrap_or(target))?;
    let (wanted, own) = (model.metadata()?, file.as_file().metadata()?);
    let owner = |metadata: &Metadata| (metadata.uid(), metadata.gid());
    if owner(&wanted) != owner(&own) {
        fchown(file.as_file(), Some(wanted.uid()), Some(wanted.gid()))?;
    }
    // These hold access control lists and security labels.
    for name in xattr::list_deref(model).into_iter().flatten() {
        let value = xattr::get_deref(model, &name)?.unwrap_or_default();
        if file.as_file().get_xattr(&name)?.as_ref() != Some(&value) {
            file.as_file().set_xattr(&name, &value)?;
        }
    }
    file.as_file().set_permissions(wanted.permissions())?;
    file.write_all(bytes)?;
    file.as_file().sync_all()?;
    Ok(file)
}

/// As `NAME.bak`, or else as the first of `NAME.bak.1` and so on that is free.
fn keep(mut copy: NamedTempFile, target: &Path) -> io::Result<PathBuf> {
    for count in 0.. {
        let suffix = if count == 0 { ".bak".into() } else { format!(".bak.{count}") };
        let path = PathBuf::from(concat(&[&target, &suffix]));
        match copy.persist_noclobber(&path) {
            Ok(_) => return Ok(path),
            Err(taken) if taken.error.kind() == ErrorKind::AlreadyExists => copy = taken.file,
            Err(other) => return Err(other.error),
        }
    }
    unreachable!("a folder holds fewer files")
}
