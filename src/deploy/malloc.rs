//! Chooses the native allocator. Memory that it holds back counts against the container's limit.

use std::{
    ffi::OsString,
    path::{Path, PathBuf},
};

use serde::Serialize;

use crate::base::Environment;

pub const GLIBC_ARENAS: &str = "4";

/// An installed jemalloc that this architecture can load.
#[derive(Clone, Debug)]
pub struct Jemalloc {
    pub library: PathBuf,
    /// What `/etc/malloc.conf` holds; `MALLOC_CONF` would override it.
    pub system_options: OsString,
}

#[derive(Clone, Debug, Serialize)]
pub struct Malloc {
    pub name: &'static str,
    pub why: &'static str,
    /// The variables to set.
    #[serde(skip)]
    pub variables: Vec<(&'static str, OsString)>,
}

impl Malloc {
    pub fn choose(env: &Environment, jemalloc: Option<&Jemalloc>, cpus: Option<f64>) -> Malloc {
        let text = |name| env.get(name).unwrap_or_default().to_string_lossy();
        let extended = |name, separator, item: &Path| {
            let mut list = env.get(name).unwrap_or_default().to_owned();
            list.push(if list.is_empty() { "" } else { separator });
            list.push(item);
            (name, list)
        };
        let system = jemalloc.map(|found| found.system_options.to_string_lossy());
        let options = [text("MALLOC_CONF"), system.unwrap_or_default()];
        let arenas = match cpus {
            // jemalloc's own formula, which it would apply to the host's CPUs.
            Some(cpus) if !options.iter().any(|options| options.contains("narenas")) => {
                let count = if cpus <= 1.0 { 1.0 } else { 4.0 * cpus.ceil().min(256.0) };
                Some(extended("MALLOC_CONF", ",", format!("narenas:{count}").as_ref()))
            }
            _ => None,
        };
        let preloaded = ["jemalloc", "tcmalloc", "mimalloc"]
            .into_iter()
            .find(|name| text("LD_PRELOAD").contains(name));
        let is_disabled =
            !matches!(&*text("DISABLE_JEMALLOC").to_lowercase(), "" | "false" | "no" | "0");
        match (preloaded, jemalloc) {
            (Some(name), _) => {
                let variables =
                    if name == "jemalloc" { Vec::from_iter(arenas) } else { Vec::new() };
                Malloc { name, why: "LD_PRELOAD names it", variables }
            }
            (None, Some(found)) if !is_disabled => {
                let preload = extended("LD_PRELOAD", ":", &found.library);
                let variables = [preload].into_iter().chain(arenas).collect();
                Malloc { name: "jemalloc", why: "it is installed", variables }
            }
            (None, _) => {
                let is_capped = env.get("MALLOC_ARENA_MAX").is_some()
                    || text("GLIBC_TUNABLES").contains("arena_max");
                let cap = (!is_capped).then(|| ("MALLOC_ARENA_MAX", GLIBC_ARENAS.into()));
                let why = if is_disabled {
                    "DISABLE_JEMALLOC is set"
                } else {
                    "no jemalloc for this architecture is installed"
                };
                Malloc { name: "glibc", why, variables: cap.into_iter().collect() }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chosen(env: &[(&str, &str)], system_options: Option<&str>, cpus: Option<f64>) -> String {
        let jemalloc = system_options.map(|options| Jemalloc {
            library: "/libjemalloc.so".into(),
            system_options: options.into(),
        });
        let allocator = Malloc::choose(&env.iter().copied().collect(), jemalloc.as_ref(), cpus);
        let variables = allocator.variables.iter().map(|(n, v)| format!(" {n}={}", v.display()));
        format!("{}{}", allocator.name, variables.collect::<String>())
    }

    #[test]
    fn arenas_follow_the_cpu_quota() {
        let preloaded = "jemalloc LD_PRELOAD=/libjemalloc.so";
        assert_eq!(chosen(&[], Some(""), None), preloaded);
        assert_eq!(chosen(&[], Some(""), Some(0.5)), format!("{preloaded} MALLOC_CONF=narenas:1"));
        assert_eq!(chosen(&[], Some(""), Some(2.5)), format!("{preloaded} MALLOC_CONF=narenas:12"));
        assert_eq!(chosen(&[], None, Some(2.0)), "glibc MALLOC_ARENA_MAX=4");
    }

    #[test]
    fn the_users_settings_win() {
        let with = |env: &[_]| chosen(env, Some(""), Some(2.0));
        assert_eq!(with(&[("LD_PRELOAD", "/libtcmalloc.so")]), "tcmalloc");
        assert_eq!(
            with(&[("LD_PRELOAD", "/my/libjemalloc.so"), ("MALLOC_CONF", "narenas:3")]),
            "jemalloc"
        );
        assert_eq!(
            with(&[("LD_PRELOAD", "/nss.so"), ("MALLOC_CONF", "prof:true")]),
            "jemalloc LD_PRELOAD=/nss.so:/libjemalloc.so MALLOC_CONF=prof:true,narenas:8"
        );
        assert_eq!(with(&[("DISABLE_JEMALLOC", "true"), ("MALLOC_ARENA_MAX", "2")]), "glibc");
        assert_eq!(
            chosen(&[], Some("narenas:2"), Some(2.0)),
            "jemalloc LD_PRELOAD=/libjemalloc.so"
        );
    }
}
