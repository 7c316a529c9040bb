//! Reads what a jar says of itself.

use std::{
    fs::File,
    io::{self, Read},
    path::{Path, PathBuf},
};

use rawzip::{CompressionMethod, FileReader, ZipArchive, ZipArchiveEntryWayfinder};

/// The values of a manifest's header.
pub fn headers(jar: &Path, names: &[&str]) -> Vec<String> {
    let manifest = manifest(jar).unwrap_or_default().replace("\r\n", "\n").replace("\n ", "");
    let headers = manifest.lines().filter_map(|line| line.split_once(": "));
    let is_named = |name: &str| names.iter().any(|wanted| name.eq_ignore_ascii_case(wanted));
    headers.filter(|(name, _)| is_named(name)).map(|(_, value)| value.into()).collect()
}

/// These are URLs, but the JVM archives classes only from those that are plain relative paths.
pub fn class_path(jar: &Path) -> Vec<PathBuf> {
    let lists = headers(jar, &["Class-Path"]);
    let urls = lists.iter().flat_map(|urls| urls.split_whitespace());
    urls.map(|url| jar.with_file_name(url)).collect()
}

pub fn names_entry_class(jar: &Path) -> bool {
    !headers(jar, &["program-class", "Main-Class"]).is_empty()
}

pub fn has_class(jar: &Path, class: &str) -> bool {
    find(jar, &format!("{}.class", class.replace('.', "/"))).is_some()
}

pub fn has_file_system(jar: &Path) -> bool {
    find(jar, "META-INF/services/org.apache.flink.core.fs.FileSystemFactory").is_some()
}

struct Found {
    archive: ZipArchive<FileReader>,
    location: ZipArchiveEntryWayfinder,
    method: CompressionMethod,
}

fn find(jar: &Path, name: &str) -> Option<Found> {
    let mut buffer = vec![0; rawzip::RECOMMENDED_BUFFER_SIZE];
    let archive = ZipArchive::from_file(File::open(jar).ok()?, &mut buffer).ok()?;
    let mut entries = archive.entries(&mut buffer);
    let (location, method) = loop {
        let entry = entries.next_entry().ok()??;
        if entry.file_path().as_ref() == name.as_bytes() {
            break (entry.wayfinder(), entry.compression_method());
        }
    };
    Some(Found { archive, location, method })
}

fn manifest(jar: &Path) -> Option<String> {
    let Found { archive, location, method } = find(jar, "META-INF/MANIFEST.MF")?;
    let entry = archive.get_entry(location).ok()?;
    let content: Box<dyn Read> = match method {
        CompressionMethod::STORE => Box::new(entry.reader()),
        _ => Box::new(flate2::read::DeflateDecoder::new(entry.reader())),
    };
    io::read_to_string(content.take(1 << 20)).ok()
}
