//! Reads what a container has: its limits, jemalloc, its host name and its plugins.

use std::{
    fs::File,
    io::Read,
    path::{Path, PathBuf},
};

use nix::{
    sys::statvfs::{FsFlags, statvfs},
    unistd::{AccessFlags, access},
};

use crate::{
    base::{Environment, spelling},
    config::{Config, Format},
    deploy::{
        cgroup::{self, Limits, MemoryLimit},
        malloc::{Jemalloc, Malloc},
    },
    flink::{Install, keys},
    launch::{
        Files, entrypoint,
        runtime_folder::{CONF, Contents, LOG, PLUGINS, SOURCE},
    },
    report::{Code, Diagnostic, Origin, Place, Result},
};

/// The kernel's files claim to be empty, and would otherwise be read in tiny steps.
fn read_text(path: &Path) -> Option<String> {
    let mut bytes = Vec::with_capacity(16 << 10);
    File::open(path).ok()?.read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8_lossy(&bytes).into())
}

/// `memory_limit` takes the place of the cgroup's.
pub fn limits(memory_limit: Option<u64>) -> Limits {
    let found = cgroup::limits(read_text);
    Limits { memory: memory_limit.map(given_limit).or(found.memory), ..found }
}

pub fn given_limit(bytes: u64) -> MemoryLimit {
    MemoryLimit { bytes, source: "--memory-limit".into() }
}

pub fn malloc(env: &Environment, limits: &Limits) -> Malloc {
    Malloc::choose(env, find_jemalloc(env).as_ref(), limits.cpus)
}

fn find_jemalloc(env: &Environment) -> Option<Jemalloc> {
    let architecture = std::env::consts::ARCH.replace("powerpc64", "powerpc64le");
    let multiarch = format!("/usr/lib/{architecture}-linux-gnu");
    let system = [&multiarch, "/usr/lib64", "/usr/lib", "/usr/local/lib"].map(PathBuf::from);
    let own = env.get("LD_LIBRARY_PATH").into_iter().flat_map(std::env::split_paths);
    // LD_PRELOAD is split at blanks.
    let own = own.filter(|path| path.is_absolute() && !path.to_string_lossy().contains(' '));
    let launcher = elf_target(Path::new("/proc/self/exe"))?;
    let library = own
        .chain(system)
        .flat_map(|folder| ["libjemalloc.so.2", "libjemalloc.so"].map(|name| folder.join(name)))
        .find(|library| elf_target(library) == Some(launcher))?;
    let system_options = std::fs::read_link("/etc/malloc.conf").unwrap_or_default().into();
    Some(Jemalloc { library, system_options })
}

/// The magic number, word size, byte order and machine in an ELF file's header.
fn elf_target(path: &Path) -> Option<[u8; 8]> {
    let mut header = [0; 20];
    File::open(path).ok()?.read_exact(&mut header).ok()?;
    Some([0, 1, 2, 3, 4, 5, 18, 19].map(|offset| header[offset]))
}

pub fn full_host_name(env: &Environment) -> String {
    let hosts = read_text(Path::new("/etc/hosts")).unwrap_or_default();
    entrypoint::full_host_name(&super::hostname(env).to_string_lossy(), &hosts).into()
}

/// Links to all of the configuration folder but the file that the merged one replaces.
pub fn conf_contents(conf_dir: &Path) -> Result<Contents> {
    let source = std::path::absolute(conf_dir)?;
    let replaced = [Format::Legacy, Format::Standard].map(Format::file_name);
    let mut links = links_to(&source, CONF)?;
    links.retain(|(link, _)| !replaced.iter().any(|name| link.ends_with(name)));
    links.push((SOURCE.into(), source));
    Ok(Contents { folders: vec![CONF.into()], links, ..Contents::default() })
}

fn links_to(folder: &Path, within: &str) -> Result<Vec<(PathBuf, PathBuf)>> {
    let mut links = Vec::new();
    for entry in fs_err::read_dir(folder)? {
        let name = entry?.file_name();
        // A mounted ConfigMap keeps its versions under such names.
        if !name.as_encoded_bytes().starts_with(b"..") {
            links.push((Path::new(within).join(&name), folder.join(name)));
        }
    }
    links.sort();
    Ok(links)
}

/// Adds the plugins that `ENABLE_BUILT_IN_PLUGINS` names to those that are installed.
pub fn add_plugins(contents: &mut Contents, install: &Install, env: &Environment) -> Result<()> {
    let enabled = entrypoint::built_in_plugins(env)?;
    if enabled.is_empty() {
        return Ok(());
    }
    contents.folders.push(PLUGINS.into());
    let mut installed = Vec::new();
    if install.plugins.is_dir() {
        installed = links_to(&std::path::absolute(&install.plugins)?, PLUGINS)?;
    }
    for name in enabled {
        let jar = std::path::absolute(install.opt.join(name))?;
        if name.contains('/') || !name.ends_with(".jar") || !jar.is_file() {
            return Err(no_such_plugin(name, install, env));
        }
        let folder = Path::new(PLUGINS).join(name.trim_end_matches(".jar"));
        // The user may have put the plugin's own dependencies into a folder of that name.
        for (_, own) in installed.extract_if(.., |(link, _)| *link == folder) {
            contents.links.extend(links_to(&own, &folder.to_string_lossy())?);
        }
        contents.links.push((folder.join(name), jar));
        contents.folders.push(folder);
    }
    contents.links.extend(installed);
    Ok(())
}

fn no_such_plugin(name: &str, install: &Install, env: &Environment) -> Diagnostic {
    let jars = super::install::jars_in(&install.opt, env).unwrap_or_default();
    let names = jars.iter().filter_map(|jar| jar.file_name()?.to_str());
    let help = match spelling::closest(name, names, |_| usize::MAX) {
        Some(closest) => format!("name a jar that is there; the closest is {closest}"),
        None => "add the jar to the image".into(),
    };
    let place = Place { origin: Origin::Variable(entrypoint::PLUGINS_VARIABLE), text: name.into() };
    let message = format!("there is no plugin {name} in {}", install.opt.display());
    Diagnostic::config(Code::NoPlugin, message).at(place).help(help)
}

/// Adds a log folder if none is configured and Flink's own cannot be written.
pub fn add_log_folder(contents: &mut Contents, home: &Path, config: &Config, env: &Environment) {
    let is_configured = config.script_value(env, Files::LOG_DIR_VARIABLE, keys::LOG_DIR).is_some();
    if !is_configured && access(&home.join("log"), AccessFlags::W_OK).is_err() {
        contents.folders.push(LOG.into());
    }
}

/// Whether the official image, which runs as root and knows only Flink's own `conf/`, could put
/// another file in the place of this one.
pub fn is_rewritable(file: &Path, home: &Path) -> bool {
    let Some(folder) = file.parent().and_then(|folder| folder.canonicalize().ok()) else {
        return false;
    };
    let is_locked = |path: &Path| path.metadata().is_ok_and(|found| found.permissions().readonly());
    let mounts = read_text(Path::new("/proc/self/mountinfo")).unwrap_or_default();
    let path = folder.join(file.file_name().unwrap_or_default());
    home.join("conf").canonicalize().is_ok_and(|own| own == folder)
        && statvfs(&folder).is_ok_and(|mount| !mount.flags().contains(FsFlags::ST_RDONLY))
        && !is_locked(&folder)
        && !is_locked(file)
        && !mounts.contains(&format!(" {} ", path.display()))
}

/// As the official image counts them, whatever the container's quota.
pub fn host_cpus() -> usize {
    let cpus = read_text(Path::new("/proc/cpuinfo")).unwrap_or_default();
    cpus.lines().filter(|line| line.starts_with("processor")).count().max(1)
}
