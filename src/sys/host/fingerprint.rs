//! Tells whether files still have the content that they had, mostly without reading them.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Seek, SeekFrom},
    os::unix::{ffi::OsStrExt, fs::MetadataExt},
    path::Path,
};

use nix::sys::statvfs::{FsFlags, statvfs};

use crate::{base::digest, jvm::cache::Fingerprint};

#[derive(Clone, Copy, PartialEq)]
pub enum Check {
    /// Goes by names, sizes and times alone.
    Listing,
    /// Reads the files only if they were written to, copied or replaced.
    Quick,
    /// Always reads them, and so finds what a failing disk has changed.
    Thorough,
}

pub fn take(files: &[impl AsRef<Path>]) -> Fingerprint {
    // The stamps come first, so that a write during the reading outdates them.
    let (listing, stamps) = listing_and_stamps(files);
    let stamps = if files.iter().any(has_made_up_stamp) { None } else { Some(stamps) };
    Fingerprint { listing, stamps, content: content(files) }
}

pub fn matches(sealed: &Fingerprint, files: &[impl AsRef<Path>], check: Check) -> bool {
    let (listing, stamps) = listing_and_stamps(files);
    if listing != sealed.listing {
        return false;
    }
    match check {
        Check::Listing => true,
        Check::Quick if sealed.stamps == Some(stamps) => true,
        Check::Quick | Check::Thorough => content(files) == sealed.content,
    }
}

fn listing_and_stamps(files: &[impl AsRef<Path>]) -> (String, String) {
    let (mut listing, mut stamps) = (Vec::new(), Vec::new());
    for file in files.iter().map(AsRef::as_ref) {
        listing.extend(file.file_name().unwrap_or_default().as_bytes());
        let Ok(found) = file.metadata() else { continue };
        listing.extend(found.len().to_le_bytes());
        listing.extend(found.mtime().to_le_bytes());
        stamps.extend(found.ino().to_le_bytes());
        stamps.extend(found.ctime().to_le_bytes());
        stamps.extend(found.ctime_nsec().to_le_bytes());
    }
    (digest::short(&listing), digest::short(&stamps))
}

/// The builder of an image such as a SquashFS picks inodes and times, and may pick the same again.
fn has_made_up_stamp(file: &impl AsRef<Path>) -> bool {
    file.as_ref().metadata().is_ok_and(|found| found.ctime_nsec() == 0)
        && statvfs(file.as_ref()).is_ok_and(|system| system.flags().contains(FsFlags::ST_RDONLY))
}

fn content(files: &[impl AsRef<Path>]) -> String {
    let checksums =
        files.iter().flat_map(|file| checksum(file.as_ref()).unwrap_or(0).to_le_bytes());
    digest::short(&Vec::from_iter(checksums))
}

/// A container pays for this at every start. CRC-32 runs at the speed of memory, and is enough:
/// whoever could forge a file could as well replace the code in it.
fn checksum(path: &Path) -> io::Result<u32> {
    let mut file = File::open(path)?;
    file.seek(SeekFrom::Start(central_directory(path).unwrap_or(0)))?;
    let (mut reader, mut crc) =
        (BufReader::with_capacity(128 << 10, file), crc32fast::Hasher::new());
    loop {
        let length = reader.fill_buf()?.len();
        if length == 0 {
            return Ok(crc.finalize());
        }
        crc.update(reader.buffer());
        reader.consume(length);
    }
}

/// Where a jar's list of entries starts. It holds a checksum of each.
fn central_directory(path: &Path) -> Option<u64> {
    if path.extension()? != "jar" {
        return None;
    }
    let mut buffer = vec![0; rawzip::RECOMMENDED_BUFFER_SIZE];
    Some(
        rawzip::ZipArchive::from_file(File::open(path).ok()?, &mut buffer).ok()?.directory_offset(),
    )
}
