//! Swaps scripts in `bin/` for shims, and back. At every moment each script is whole and works.

use std::{
    io::{self, ErrorKind, Write},
    os::unix::fs::{MetadataExt, fchown},
    path::{Path, PathBuf},
};

use crate::{
    base::concat,
    launch::stock::{self, shim},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    Absent,
    Stock,
    Modified,
    Shim,
    EditedShim,
}

pub struct Script {
    pub name: &'static str,
    pub state: State,
    path: PathBuf,
}

impl Script {
    pub fn read(bin: &Path, name: &'static str) -> io::Result<Script> {
        let path = bin.join(name);
        let state = match fs_err::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => State::Absent,
            Err(error) => return Err(error),
            Ok(content) if shim::is_as_written(&content) => State::Shim,
            Ok(content) if shim::is_shim(&content) => State::EditedShim,
            Ok(content) if stock::is_unmodified(name, &content) => State::Stock,
            Ok(_) => State::Modified,
        };
        Ok(Script { name, state, path })
    }

    pub fn is_shim(&self) -> bool {
        matches!(self.state, State::Shim | State::EditedShim)
    }

    pub fn original(&self) -> PathBuf {
        concat(&[&self.path, &shim::ORIGINAL_SUFFIX]).into()
    }

    /// The name is fixed, so that a later run clears what a killed one left.
    fn staged(&self) -> PathBuf {
        self.path.with_file_name(format!(".{}.shim", self.name))
    }

    /// Does all that can fail for want of space or rights, and changes nothing that runs.
    pub fn stage(&self, shim: &[u8]) -> io::Result<()> {
        remove_if_there(&self.staged())?;
        let script = fs_err::metadata(&self.path)?;
        let mut staged = fs_err::File::create_new(self.staged())?;
        staged.write_all(shim)?;
        staged.set_permissions(script.permissions())?;
        if nix::unistd::geteuid().is_root() {
            fchown(staged.file(), Some(script.uid()), Some(script.gid()))?;
        }
        staged.sync_all()?;
        if !self.is_shim() {
            // One that is there is from an interrupted run, or from the release before an upgrade.
            remove_if_there(&self.original())?;
            fs_err::hard_link(&self.path, self.original())?;
        }
        Ok(())
    }

    pub fn commit(&self) -> io::Result<()> {
        fs_err::rename(self.staged(), &self.path)
    }

    /// Removes what `stage` wrote, and no `NAME.stock` of the user's own.
    pub fn unstage(&self) -> io::Result<()> {
        let inode = |path: &Path| path.symlink_metadata().ok().map(|file| file.ino());
        if self.staged().exists() && inode(&self.original()) == inode(&self.path) {
            remove_if_there(&self.original())?;
        }
        remove_if_there(&self.staged())
    }

    /// Whether a file that is found nowhere else stands where the original would be kept.
    pub fn has_stray_original(&self) -> bool {
        let is_copy = |original: Vec<u8>| {
            stock::is_unmodified(self.name, &original)
                || fs_err::read(&self.path).is_ok_and(|script| script == original)
        };
        !self.is_shim()
            && self.original().exists()
            && !fs_err::read(self.original()).is_ok_and(is_copy)
    }

    pub fn restore(&self) -> io::Result<()> {
        fs_err::rename(self.original(), &self.path)
    }
}

fn remove_if_there(path: &Path) -> io::Result<()> {
    fs_err::remove_file(path).or_else(super::ignore_missing)
}
