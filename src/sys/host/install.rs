//! Finds a Flink distribution, its jars and its release.

use std::{
    collections::HashSet,
    io::{self, Read},
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

use crate::{
    base::Environment,
    flink::{Feature, Install, Release},
    report::{Code, Diagnostic, Result},
};

pub const DEFAULT_HOME: &str = "/opt/flink";
const HOME_ADVICE: &str = "name Flink's folder with --flink-home or FLINK_HOME";

/// Flink's folder, with links resolved as the scripts resolve them. None if nothing names one.
pub fn find_home(given: Option<&Path>, env: &Environment) -> Result<Option<PathBuf>> {
    if let Some(named) = given.map(PathBuf::from).or_else(|| env.path("FLINK_HOME")) {
        return named.canonicalize().map(Some).map_err(|error| {
            let message = format!("cannot open Flink's folder {}: {error}", named.display());
            Diagnostic::config(Code::NoFlink, message).help(HOME_ADVICE)
        });
    }
    let beside_client = super::find_program(env, "flink")
        .and_then(|client| Some(client.canonicalize().ok()?.parent()?.parent()?.to_owned()));
    let has_scripts = |home: &PathBuf| home.join("bin/config.sh").is_file();
    Ok(beside_client.filter(has_scripts).or_else(|| Path::new(DEFAULT_HOME).canonicalize().ok()))
}

pub fn not_found() -> Diagnostic {
    Diagnostic::config(Code::NoFlink, "cannot find Flink")
        .note(format!(
            "FLINK_HOME is not set, no `flink` is on PATH, and {DEFAULT_HOME} does not exist"
        ))
        .help(HOME_ADVICE)
}

/// `release` takes the place of the one that the jars tell.
pub fn read(home: &Path, env: &Environment, release: Option<Release>) -> Result<Install> {
    let moved = read_with(home, env, release, |variable| env.path(variable));
    if moved.as_ref().is_ok_and(|install| install.release.has(Feature::MovableLibFolders)) {
        return moved;
    }
    match read_with(home, env, release, |_| None) {
        Ok(install) if !install.release.has(Feature::MovableLibFolders) => Ok(install),
        _ => moved,
    }
}

fn read_with(
    home: &Path,
    env: &Environment,
    release: Option<Release>,
    moved: impl Fn(&str) -> Option<PathBuf>,
) -> Result<Install> {
    let folder = |variable, name| moved(variable).unwrap_or_else(|| home.join(name));
    let lib = folder("FLINK_LIB_DIR", "lib");
    let no_flink = |message| Diagnostic::config(Code::NoFlink, message).help(HOME_ADVICE);
    let mut jars = jars_in(&lib, env).map_err(|error| no_flink(error.to_string()))?;
    let is_dist = |jar: &mut PathBuf| file_name(jar).starts_with(b"flink-dist");
    let dist_jar = match &jars.extract_if(.., is_dist).collect::<Vec<_>>()[..] {
        [jar] => jar.clone(),
        [] => return Err(no_flink(format!("there is no flink-dist*.jar in {}", lib.display()))),
        [one, other, ..] => {
            return Err(Diagnostic::config(
                Code::TwoFlinks,
                "there is more than one flink-dist jar",
            )
            .note(format!("{} and {}", one.display(), other.display()))
            .help("move all but one out of lib/"));
        }
    };
    let release = release.or_else(|| release_of(&dist_jar)).ok_or_else(|| {
        let message = format!("cannot tell which release {} is", dist_jar.display());
        Diagnostic::config(Code::UnknownRelease, message)
            .help("name it, as in --flink-version 1.20")
    })?;
    let (opt, plugins) = (folder("FLINK_OPT_DIR", "opt"), folder("FLINK_PLUGINS_DIR", "plugins"));
    Ok(Install { home: home.into(), lib, opt, plugins, jars, dist_jar, release })
}

fn file_name(path: &Path) -> &[u8] {
    path.file_name().unwrap_or_default().as_bytes()
}

/// Every jar under `folder`, in the order that `find | sort` gives.
pub fn jars_in(folder: &Path, env: &Environment) -> io::Result<Vec<PathBuf>> {
    let (mut jars, mut folders) = (Vec::new(), vec![folder.to_owned()]);
    while let Some(folder) = folders.pop() {
        for entry in fs_err::read_dir(folder)? {
            let entry = entry?;
            let path = entry.path();
            if entry.file_type()?.is_dir() {
                folders.push(path);
            } else if path.as_os_str().as_bytes().ends_with(b".jar") {
                jars.push(path);
            }
        }
    }
    jars.sort_unstable_by(|one, other| one.as_os_str().cmp(other.as_os_str()));
    if locale_may_reorder(&jars, env) { sorted_by_locale(&jars) } else { Ok(jars) }
}

/// The order decides which of two copies of a class is loaded, so it must be the scripts' own.
/// Locales agree with byte order on names that first differ in a digit or a small letter.
fn locale_may_reorder(jars: &[PathBuf], env: &Environment) -> bool {
    let locale = ["LC_ALL", "LC_COLLATE", "LANG"].into_iter().find_map(|name| env.get(name));
    let collates = locale.is_some_and(|name| name.as_bytes().contains(&b'_'));
    let is_plain = |byte: &u8| byte.is_ascii_digit() || byte.is_ascii_lowercase();
    let differ_plainly = |pair: &[PathBuf]| {
        let mut bytes = pair[0].as_os_str().as_bytes().iter().zip(pair[1].as_os_str().as_bytes());
        bytes.find(|(one, other)| one != other).is_some_and(|(a, b)| is_plain(a) && is_plain(b))
    };
    collates && !jars.windows(2).all(differ_plainly)
}

/// A static binary has no locales of its own.
fn sorted_by_locale(jars: &[PathBuf]) -> io::Result<Vec<PathBuf>> {
    let names: Vec<_> = jars.iter().map(|jar| jar.as_os_str().as_bytes()).collect();
    let sorted =
        duct::cmd!("sort", "-z").stdin_bytes(names.join(&0)).stdout_capture().run()?.stdout;
    Ok(crate::base::nul_terminated(&sorted).into_iter().map(PathBuf::from).collect())
}

/// Vendors link a bare `flink-dist.jar` to the real one, or only rename it.
fn release_of(jar: &Path) -> Option<Release> {
    let from_name = |path: &Path| Release::from_jar_name(path.file_name()?.to_str()?);
    from_name(jar).or_else(|| from_name(&jar.canonicalize().ok()?)).or_else(|| {
        let manifest = manifest(jar)?;
        let version =
            manifest.lines().find_map(|line| line.strip_prefix("Implementation-Version:"));
        Release::parse(version?.trim())
    })
}

/// The files that manifests add to the class path with `Class-Path`, whether or not they exist.
pub fn referenced_jars(install: &Install) -> Vec<PathBuf> {
    let mut unread = [&install.jars[..], std::slice::from_ref(&install.dist_jar)].concat();
    let (mut read, mut referenced) = (HashSet::new(), Vec::new());
    while let Some(jar) = unread.pop() {
        // The JVM follows links before it resolves a name, and jars may name each other.
        let Ok(real) = jar.canonicalize() else { continue };
        if read.insert(real.clone()) {
            let named = class_path_of(&real);
            referenced.extend(named.clone());
            unread.extend(named);
        }
    }
    referenced
}

/// These are URLs, but the JVM archives classes only from those that are plain relative paths.
fn class_path_of(jar: &Path) -> Vec<PathBuf> {
    let manifest = manifest(jar).unwrap_or_default().replace("\r\n", "\n").replace("\n ", "");
    let headers = manifest.lines().filter_map(|line| line.split_once(": "));
    let lists = headers.filter(|(name, _)| name.eq_ignore_ascii_case("Class-Path"));
    lists.flat_map(|(_, urls)| urls.split_whitespace()).map(|url| jar.with_file_name(url)).collect()
}

fn manifest(jar: &Path) -> Option<String> {
    let mut buffer = vec![0; rawzip::RECOMMENDED_BUFFER_SIZE];
    let archive =
        rawzip::ZipArchive::from_file(std::fs::File::open(jar).ok()?, &mut buffer).ok()?;
    let mut entries = archive.entries(&mut buffer);
    let (location, method) = loop {
        let entry = entries.next_entry().ok()??;
        if entry.file_path().as_ref() == b"META-INF/MANIFEST.MF" {
            break (entry.wayfinder(), entry.compression_method());
        }
    };
    let entry = archive.get_entry(location).ok()?;
    let content: Box<dyn Read> = match method {
        rawzip::CompressionMethod::STORE => Box::new(entry.reader()),
        _ => Box::new(flate2::read::DeflateDecoder::new(entry.reader())),
    };
    io::read_to_string(content.take(1 << 20)).ok()
}
