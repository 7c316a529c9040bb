//! Submit lines, read by Flink's own client as they were typed and as the launcher passes them.

mod generate;
mod verdict;

use std::{
    collections::{BTreeMap, HashSet},
    ffi::OsString,
};

use flink_launcher::{
    config::Config,
    flink::{Mode, Release, Role},
    launch::yarn::{LastSession, Lookups, Submission, Submitter, TypedLine},
    report::Diagnostic,
};
use generate::{Line, SESSION_SCRIPT};
use verdict::{Answer, Judge};

use crate::{
    flink::{Flink, script},
    site::assumed_site,
};

const SEED: u64 = 14;

#[test]
fn lines_arrive_on_1_18() {
    compare("1.18", 500);
}

#[test]
fn lines_arrive_on_1_20() {
    compare("1.20", 500);
}

#[test]
fn lines_arrive_on_2_3() {
    compare("2.3", 500);
}

#[test]
#[ignore = "takes minutes"]
fn thousands_of_lines_arrive_on_five_releases() {
    for version in ["1.11", "1.14", "1.18", "1.20", "2.3"] {
        compare(version, 5_000);
    }
}

fn compare(version: &str, count: usize) {
    let (flink, root) = (Flink::fetch(version), tempfile::tempdir().unwrap());
    let jar = script("build-java", &[version, "SubmitOracle"]);
    let lines = generate::lines(flink.release, root.path(), &jar, SEED, count);
    let submissions = Vec::from_iter(lines.iter().map(|line| submit(line, flink.release)));
    let passed = lines.iter().zip(&submissions).filter_map(|(line, submission)| {
        Some(question(line, &words_of(submission.as_ref().ok()?)))
    });
    let questions = lines.iter().map(|line| question(line, &line.words)).chain(passed);

    let class_path = format!("{jar}:{}/client/*", script("fetch-hadoop", &[]));
    let options =
        ["-Duser.name=tester".into(), format!("-Djava.io.tmpdir={}", root.path().display())];
    let expected = 1 + count + submissions.iter().flatten().count();
    let answers = flink.ask("SubmitOracle", &class_path, &options, questions.collect(), expected);
    let judge =
        Judge { release: flink.release, new_names: serde_json::from_str(&answers[0]).unwrap() };
    let mut answers = answers[1..].iter().map(|line| serde_json::from_str::<Answer>(line).unwrap());
    let as_typed = Vec::from_iter(answers.by_ref().take(count));

    let (mut counts, mut faults) = (BTreeMap::new(), Vec::new());
    for ((line, submission), typed) in lines.iter().zip(&submissions).zip(&as_typed) {
        let ours = submission.as_ref().map(|submission| (submission, answers.next().unwrap()));
        match judge.verdict(line, typed, ours) {
            Ok(verdict) => *counts.entry(verdict).or_insert(0) += 1,
            Err(fault) => {
                let passed = submission.as_ref().map(words_of).unwrap_or_default();
                faults.push(format!(
                    "{fault}\n{}: {:?}\nlast session: {}\ntyped:  {:?}\npassed: {passed:?}\n",
                    line.folder.format.file_name(),
                    line.folder.file,
                    line.folder.session_note.is_some(),
                    line.words,
                ));
            }
        }
    }
    println!("Flink {}, {count} lines: {counts:?}", flink.release);
    faults.sort_by_key(String::len);
    let mut kinds = HashSet::new();
    let total = faults.len();
    faults.retain(|fault| kinds.insert(fault.chars().take(30).collect::<String>()));
    let shown = faults[..faults.len().min(8)].join("\n");
    assert!(faults.is_empty(), "{total} faults, such as\n{shown}");
    assert!(counts[&verdict::Verdict::Same] > count / 20, "{counts:?}");
    assert!(counts[&verdict::Verdict::Mended] > count / 10, "{counts:?}");
}

fn submit(line: &Line, release: Release) -> Result<Submission, Diagnostic> {
    let folder = &line.folder;
    let file = &Config::parse(release, folder.format, "file", folder.file.as_bytes())?;
    let last_session = &|| LastSession::parse("note".into(), folder.session_note?.as_bytes());
    let site = &assumed_site(Mode::Yarn);
    let words = Vec::from_iter(line.words.iter().map(OsString::from));
    let typed = TypedLine::parse(&words, Lookups::default())?;
    Submission::new(&typed, &Submitter { file, site, last_session, has_flink: true })
}

fn words_of(submission: &Submission) -> Vec<String> {
    let script = (submission.client == Role::YarnSession).then(|| SESSION_SCRIPT.into());
    let arguments = submission.arguments.iter().map(|word| word.to_str().unwrap().into());
    script.into_iter().chain(arguments).collect()
}

fn question(line: &Line, words: &[String]) -> String {
    let folder = line.folder.path.display().to_string();
    format!("{}\n", serde_json::json!([&[folder], words].concat()))
}
