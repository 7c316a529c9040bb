//! Finds a Flink distribution, its jars and its release.

use std::{
    collections::HashSet,
    io,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

use crate::{
    base::Environment,
    flink::{Feature, Install, Release},
    report::{Code, Diagnostic, Result},
};

const DEFAULT_HOME: &str = "/opt/flink";
const HOME_ADVICE: &str = "name Flink's folder with --flink-home or FLINK_HOME";

/// Flink's folder, with links resolved as the scripts resolve them. None if nothing names one.
pub fn find_home(given: Option<&Path>, env: &Environment) -> Result<Option<PathBuf>> {
    let home = home_as_named(given, env);
    match home.canonicalize() {
        Err(error) if given.is_some() || env.get("FLINK_HOME").is_some() => {
            let message = format!("cannot open Flink's folder {}: {error}", home.display());
            Err(Diagnostic::config(Code::NoFlink, message).help(HOME_ADVICE))
        }
        resolved => Ok(resolved.ok()),
    }
}

/// The same with its links kept, and whether or not it exists.
pub fn home_as_named(given: Option<&Path>, env: &Environment) -> PathBuf {
    let named = given.map(PathBuf::from).or_else(|| env.path("FLINK_HOME"));
    named.or_else(|| home_of_client(env)).unwrap_or(DEFAULT_HOME.into())
}

/// The `flink` on `PATH` may be a link into Flink's `bin/`, or that folder may be behind one.
fn home_of_client(env: &Environment) -> Option<PathBuf> {
    let found = super::find_program(env, "flink")?;
    let follow = |link: &PathBuf| Some(link.with_file_name(link.read_link().ok()?));
    let client = std::iter::successors(Some(found), follow).last()?;
    let real_home = client.canonicalize().ok()?.parent()?.parent()?.to_owned();
    let is_same = |home: &&Path| home.canonicalize().is_ok_and(|real| real == real_home);
    let home = client.ancestors().nth(2).filter(is_same).unwrap_or(&real_home);
    home.join("bin/config.sh").is_file().then(|| home.into())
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
    let from_manifest =
        || Release::parse(super::jar::headers(jar, &["Implementation-Version"]).first()?.trim());
    from_name(jar).or_else(|| from_name(&jar.canonicalize().ok()?)).or_else(from_manifest)
}

/// The files that manifests add to the class path with `Class-Path`, whether or not they exist.
pub fn referenced_jars(install: &Install) -> Vec<PathBuf> {
    let mut unread = [&install.jars[..], std::slice::from_ref(&install.dist_jar)].concat();
    let (mut read, mut referenced) = (HashSet::new(), Vec::new());
    while let Some(jar) = unread.pop() {
        // The JVM follows links before it resolves a name, and jars may name each other.
        let Ok(real) = jar.canonicalize() else { continue };
        if read.insert(real.clone()) {
            let named = super::jar::class_path(&real);
            referenced.extend(named.clone());
            unread.extend(named);
        }
    }
    referenced
}
