//! Each layer of `src/` imports only those that `lib.rs` lists before it.

use std::{
    fs,
    path::{Path, PathBuf},
};

use crate::support::project;

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files_in(&path) } else { vec![path] }).collect()
}

/// The first name of each path that `text` starts with, be that `a::b` or `{a::b, c::{d, e}}`.
fn first_names(text: &str) -> Vec<&str> {
    fn name(text: &str) -> &str {
        text.trim_start().split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap()
    }
    let (mut names, mut depth) = (vec![name(text)], 0);
    for (at, character) in text.char_indices() {
        depth += i32::from(character == '{') - i32::from(character == '}');
        match (depth, character) {
            (0, _) => break,
            (1, '{' | ',') => names.push(name(&text[at + 1..])),
            _ => {}
        }
    }
    names
}

#[test]
fn imports_run_in_one_direction() {
    let root = fs::read_to_string(project().join("src/lib.rs")).unwrap();
    let layers = root.lines().filter_map(|line| line.strip_prefix("pub mod ")?.strip_suffix(';'));
    let layers: Vec<_> = layers.collect();
    let order = "base report flink config memory workload jvm deploy advice launch render sys app";
    assert_eq!(layers.join(" "), order);
    for (index, layer) in layers.iter().enumerate() {
        let folder = project().join("src").join(layer);
        for file in files_in(&folder) {
            let text = fs::read_to_string(&file).unwrap();
            // Enough `super`s lead to the root too.
            let depth = file.strip_prefix(&folder).unwrap().components().count();
            let root = "super::".repeat(depth + usize::from(!file.ends_with("mod.rs")));
            let paths = text.split("crate::").skip(1).chain(text.split(&root).skip(1));
            for name in paths.flat_map(first_names) {
                assert!(!layers[index + 1..].contains(&name), "{file:?} imports {name}");
            }
        }
    }
}

#[test]
fn every_form_of_import_is_seen() {
    assert_eq!(first_names("app::run;"), ["app"]);
    assert_eq!(first_names("{a::{b, c}, sys::d};\nuse {e};"), ["", "a", "sys"]);
}
