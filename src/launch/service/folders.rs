//! The folders that a configuration has Flink write to, where a unit's sandbox would close them.

use std::path::{Path, PathBuf};

use crate::{
    config::{Config, Entry, unquote},
    flink::keys,
    jvm::EffectiveOptions,
    report::Place,
};

/// What `ProtectSystem=full` and `ProtectHome=read-only` make read-only.
const PROTECTED: [&str; 7] = ["/usr", "/etc", "/boot", "/efi", "/home", "/root", "/run/user"];

pub fn is_protected(folder: &Path) -> bool {
    PROTECTED.iter().any(|tree| folder.starts_with(tree))
}

/// Each with the setting or option that names it. What jobs write to, nobody can tell.
pub fn written(config: &Config, options: &EffectiveOptions) -> Vec<(Place, PathBuf)> {
    let entries = keys::OF_WRITTEN_FOLDERS.iter().filter_map(|name| config.by_name(name));
    let of_settings = entries
        .flat_map(|entry| local_folders(entry).into_iter().map(move |at| (entry.into(), at)));
    let of_options =
        options.all.iter().filter_map(|option| option.place().zip(option.written_folder()));
    of_settings.chain(of_options).filter(|(_, folder)| folder.is_absolute()).collect()
}

fn local_folders(entry: &Entry) -> Vec<PathBuf> {
    let text = entry.list().join(",");
    let is_remote = |item: &&str| item.contains("://") && !item.starts_with("file:");
    let items = unquote(&text).split(',').map(str::trim).filter(|item| !is_remote(item));
    // Flink also takes the path separator between folders.
    let paths = items.flat_map(|item| item.trim_start_matches("file:").split(':'));
    paths.map(|path| Path::new(path).components().collect()).collect()
}
