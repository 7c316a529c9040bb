//! Keeps the manual true. `check` and `explain` test their own pages' examples.

use std::{collections::BTreeSet, fs, path::PathBuf};

use clap::Parser;
use flink_launcher::{app::cli::Cli, flink::keys, launch::stock::cause::Cause};

use crate::support::{Sandbox, project};

fn pages() -> Vec<(PathBuf, String)> {
    let docs = fs::read_dir(project().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let paths =
        docs.chain([project().join("README.md")]).filter(|path| path.extension().unwrap() == "md");
    paths.map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect()
}

#[test]
fn every_launcher_key_is_listed_and_no_other_is_named() {
    let known = BTreeSet::from_iter(
        keys::OF_LAUNCH.iter().map(|key| key.name).filter(|name| name.starts_with("launcher.")),
    );
    for (path, page) in pages() {
        let words = page.split(|c: char| !c.is_ascii_alphabetic() && !".-*".contains(c));
        let named = BTreeSet::from_iter(
            words.filter(|word| word.starts_with("launcher.") && !word.ends_with(['*', '.'])),
        );
        let named =
            BTreeSet::from_iter(named.into_iter().filter(|name| name.matches('.').count() > 1));
        assert!(named.is_subset(&known), "{path:?}: {named:?}");
        assert!(!path.ends_with("reference.md") || named == known);
    }
}

#[test]
fn every_command_in_an_example_is_accepted() {
    let mut count = 0;
    for (path, page) in pages() {
        for line in page.split("```").skip(1).step_by(2).flat_map(str::lines) {
            let calls = line
                .split(['|', '(', ')', '>', '#'])
                .map(|part| part.trim_start_matches(['$', ' ']));
            for call in calls.filter(|call| call.starts_with("flink-launcher ")) {
                let parsed = Cli::try_parse_from(shlex::split(call).unwrap());
                assert!(parsed.is_ok(), "{path:?}: {call}\n{}", parsed.unwrap_err());
                count += 1;
            }
        }
    }
    assert!(count > 25);
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let anchor =
        |heading: &str| heading.to_lowercase().replace(['`', ',', '\'', ':'], "").replace(' ', "-");
    for (path, page) in pages() {
        for link in page.split("](").skip(1).map(|rest| rest.split(')').next().unwrap()) {
            let (file, wanted) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
            let text = fs::read_to_string(target).unwrap_or_else(|_| panic!("{path:?}: {link}"));
            let mut headings =
                text.lines().filter_map(|line| line.strip_prefix('#')?.split_once(' '));
            assert!(
                wanted.is_empty() || headings.any(|(_, heading)| anchor(heading) == wanted),
                "{path:?}: {link}"
            );
        }
    }
}

#[test]
fn the_readme_shows_real_output() {
    let readme = fs::read_to_string(project().join("README.md")).unwrap();
    let (call, shown) =
        readme.split_once("$ flink-launcher explain").unwrap().1.split_once('\n').unwrap();
    let sandbox = Sandbox::fake("2.3.0");
    let mut command = sandbox.launcher(&["explain"]);
    let real = sandbox.succeed(command.args(call.split_whitespace()).env_remove("FLINK_HOME"));
    assert!(real.starts_with(shown.split("…\n```").next().unwrap()), "{real}");
}

#[test]
fn every_cause_that_compare_names_is_listed() {
    let page = fs::read_to_string(project().join("docs/differences.md")).unwrap();
    for cause in Cause::ALL {
        let name = serde_json::to_value(cause).unwrap();
        assert!(page.contains(&format!("| `{}` |", name.as_str().unwrap())), "{name}");
    }
}
