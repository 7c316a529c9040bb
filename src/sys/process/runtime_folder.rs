//! Writes a runtime folder. Each step can be repeated, so an interrupted start leaves no harm.

use std::{
    fs::DirBuilder,
    io::{self, ErrorKind, Write},
    os::unix::fs::DirBuilderExt,
    path::Path,
};

use fs_err::os::unix::fs::symlink;
use nix::{
    sys::{stat::futimens, time::TimeSpec},
    unistd::geteuid,
};

use crate::{
    launch::runtime_folder::{INPUTS, RuntimeFolder},
    report::{Code, Diagnostic, Result},
    sys::host::runtime_folder::{check_private, claims, own_link},
};

pub fn create(folder: &RuntimeFolder) -> Result<()> {
    let base = folder.path.parent().unwrap_or(&folder.path);
    let unusable = |error: io::Error| {
        let message = format!("cannot keep the merged configuration in {}", base.display());
        Diagnostic::failed(Code::RuntimeFolder, message).note(error.to_string())
    };
    let unwritable =
        |error| unusable(error).help("mount a writable volume at /tmp, or name one with TMPDIR");
    unless_there(DirBuilder::new().mode(0o700).create(base)).map_err(unwritable)?;
    check_private(base, geteuid().as_raw()).map_err(|error| {
        unusable(error)
            .help("remove it, or set TMPDIR to a folder that only this user can write to")
    })?;
    fill(folder).map_err(unwritable)?;
    if folder.is_shared {
        claim(base, &folder.path).map_err(unwritable)?;
    }
    Ok(())
}

fn unless_there(result: io::Result<()>) -> io::Result<()> {
    result
        .or_else(|error| if error.kind() == ErrorKind::AlreadyExists { Ok(()) } else { Err(error) })
}

fn fill(folder: &RuntimeFolder) -> io::Result<()> {
    unless_there(fs_err::create_dir(&folder.path))?;
    for name in &folder.contents.folders {
        unless_there(fs_err::create_dir(folder.path.join(name)))?;
    }
    for (link, target) in &folder.contents.links {
        unless_there(symlink(target, folder.path.join(link)))?;
    }
    let inputs = serde_json::to_vec(&folder.contents.inputs)?;
    write(&folder.path, &folder.path.join(INPUTS), &inputs)?;
    write(&folder.path, &folder.config_file, folder.config_text.as_bytes())
}

fn write(scratch: &Path, path: &Path, content: &[u8]) -> io::Result<()> {
    // Replacing a file makes ext4 flush it. Its time still has to tell when it was merged.
    if std::fs::read(path).is_ok_and(|old| old == content) {
        let now = TimeSpec::UTIME_NOW;
        return Ok(futimens(fs_err::File::open(path)?, &now, &now)?);
    }
    let mut file = tempfile::NamedTempFile::new_in(scratch)?;
    file.write_all(content)?;
    file.persist(path)?;
    Ok(())
}

fn claim(base: &Path, folder: &Path) -> io::Result<()> {
    let own = own_link(base)?;
    for claim in claims(base)?.iter().filter(|claim| claim.started.is_none() || claim.link == own) {
        // Another entry point may be clearing up too.
        let _ = std::fs::remove_file(&claim.link);
    }
    symlink(folder, own)
}
