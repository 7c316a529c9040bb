//! The commands agree with each other: on what can start, and on what a fix leads to.

mod case;

use std::{collections::BTreeSet, ops::Range, process::Output};

use case::Case;
use flink_launcher::base::units::{grouped, human_size};
use serde_json::Value;

use crate::support::Sandbox;

const MANAGERS: [&str; 2] = ["taskmanager", "jobmanager"];

fn errors(report: &Value) -> Vec<&Value> {
    let findings = report["findings"].as_array().unwrap();
    findings.iter().filter(|finding| finding["severity"] == "error").collect()
}

/// What `explain` shows must stand in the effect, wherever that speaks of it.
fn assert_keeps_promise(effect: &str, process: &Value, story: &str) {
    let size = |region: &str| human_size(process["memory"][region]["bytes"].as_u64().unwrap_or(0));
    let segments = grouped(process["network"]["segments"].as_u64().unwrap_or(0));
    let promises = [
        ("B task heap", format!("a {} task heap", size("task_heap"))),
        ("B heap", format!("a {} heap", size("heap"))),
        (" managed and", format!("{} managed and", size("managed"))),
        (" segments", format!("{segments} segments")),
    ];
    for (topic, truth) in promises {
        assert!(!effect.contains(topic) || effect.contains(&truth), "not {truth}: {story}");
    }
}

/// Returns the codes whose advice was followed, with a `+` where that raised a ceiling.
fn follow_every_fix(seeds: Range<u64>) -> BTreeSet<String> {
    let mut followed = BTreeSet::new();
    for seed in seeds {
        let case = Case::generate(seed);
        let sandbox = Sandbox::fake(case.version);
        for manager in MANAGERS {
            let report = case.json(&sandbox, &["check", manager]);
            let findings = report["findings"].as_array().unwrap();
            // The first error's fix has to mend the others too.
            for finding in &findings[..if report["passed"] == true { findings.len() } else { 1 }] {
                let story = format!("seed {seed}, {manager}: {case:#?}\n{finding:#}");
                if finding["fix"].is_null() && finding["raise"].is_null() {
                    assert!(
                        finding["severity"] != "error" || finding["help"].is_string(),
                        "{story}"
                    );
                    continue;
                }
                let fixed = case.with_advice_of(finding);
                let after = fixed.json(&sandbox, &["check", manager]);
                assert!(after["passed"] == true, "{story}\nthen {:#}", errors(&after)[0]);
                let is_same = |other: &Value| {
                    other["message"] == finding["message"] && other["places"] == finding["places"]
                };
                assert!(!after["findings"].as_array().unwrap().iter().any(is_same), "{story}");
                if let Some(effect) = finding["fix"]["effect"].as_str().filter(|e| !e.is_empty()) {
                    let explained = fixed.json(&sandbox, &["explain", manager]);
                    assert_keeps_promise(effect, &explained[manager], &story);
                }
                let raises = if finding["raise"].is_null() { "" } else { "+" };
                followed.insert(format!("{}{raises}", finding["code"].as_str().unwrap()));
            }
        }
        followed.extend(follow_size(seed, &case, &sandbox));
    }
    followed
}

fn follow_size(seed: u64, case: &Case, sandbox: &Sandbox) -> Option<String> {
    let mut rng = fastrand::Rng::with_seed(seed);
    let mut arguments =
        vec!["size", "-p", rng.choice(["4", "64", "300"])?, "-s", rng.choice(["2", "8"])?];
    arguments.extend(rng.choice([&[][..], &[], &["--state-backend=hashmap"], &["--total=3g"]])?);
    let answer = case.json(sandbox, &arguments);
    let warnings = answer["warnings"].as_array()?;
    let raise = warnings.iter().find(|warning| !warning["raise"].is_null());
    let fixed = case.with_settings(&answer["settings"]).with_advice_of(raise.unwrap_or_default());
    let story = format!("seed {seed}, {arguments:?}: {case:#?}\n{answer:#}");
    let after = fixed.json(sandbox, &["check", "taskmanager"]);
    assert!(after["passed"] == true, "{story}\nthen {:#}", errors(&after)[0]);
    let memory = &fixed.json(sandbox, &["explain", "taskmanager"])["taskmanager"]["memory"];
    for (region, bytes) in answer["after"].as_object().unwrap() {
        assert_eq!(memory[region]["bytes"], *bytes, "{region}: {story}");
    }
    Some(if raise.is_some() { "size+" } else { "size" }.into())
}

/// Returns how many processes were refused, and how many there were.
fn compare_check_with_launches(seeds: Range<u64>) -> (usize, usize) {
    let (mut refused, mut all) = (0, 0);
    for seed in seeds {
        let case = Case::generate(seed);
        let sandbox = Sandbox::fake(case.version);
        let pairs: Vec<(Vec<&str>, Vec<Vec<&str>>)> = match case.mode {
            "yarn" => vec![(vec!["check"], vec![vec!["yarn", "args"]])],
            _ => Vec::from(MANAGERS.map(|manager| {
                let mut launches =
                    vec![vec![manager, "print"], vec![manager, "start", "--no-wait"]];
                launches.extend((case.mode == "container").then(|| vec!["entrypoint", manager]));
                (vec!["check", manager], launches)
            })),
        };
        for (check, launches) in pairs {
            let checked = case.run(&sandbox, &check);
            let launched: Vec<_> =
                launches.iter().map(|launch| case.run(&sandbox, launch)).collect();
            let refusals = Vec::from_iter(launched.iter().filter(|run| !run.status.success()));
            let story =
                format!("seed {seed}, {check:?}: {case:#?}\n{}", sandbox.transcript(&checked));
            // Up to 1.13 the two ways to start differ, and `check` warns of the one that is not its site's.
            let is_one_sided =
                String::from_utf8_lossy(&checked.stdout).contains("and would refuse");
            assert_eq!(
                checked.status.success() && !is_one_sided,
                refusals.is_empty(),
                "{story}\n{launched:#?}"
            );
            // A launch gives the advice that the other property has followed. Up to 1.13, the way
            // to start that is not the site's may meet a fault of its own first.
            let has_own_way = |launch: &[&str]| match case.mode {
                "standalone" => launch.contains(&"start"),
                _ => !launch.contains(&"start"),
            };
            for (launch, run) in launches.iter().zip(&launched) {
                let must_agree =
                    case.version >= "1.14" || has_own_way(launch) || checked.status.success();
                if must_agree && !run.status.success() {
                    assert!(advises_as(run, &checked), "{story}\n{run:#?}");
                }
            }
            assert!(
                refusals.is_empty() || refusals.iter().any(|run| advises_as(run, &checked)),
                "{story}"
            );
            (refused, all) = (refused + usize::from(!refusals.is_empty()), all + 1);
        }
    }
    (refused, all)
}

fn advises_as(refusal: &Output, checked: &Output) -> bool {
    let said = String::from_utf8_lossy(&refusal.stderr);
    let (_, error) = said.rsplit_once("error: ").unwrap();
    let mut advice = error.lines().filter(|line| line.starts_with("help"));
    advice.all(|line| String::from_utf8_lossy(&checked.stdout).contains(line))
}

#[test]
fn every_fix_passes_check_and_keeps_its_promise() {
    let followed = follow_every_fix(0..120);
    for code in ["no-room", "no-room+", "above-limit", "too-few-buffers+", "size", "size+"] {
        assert!(followed.contains(code), "{code} is not among {followed:?}");
    }
}

#[test]
fn check_accepts_a_process_exactly_when_a_launch_does() {
    let (refused, all) = compare_check_with_launches(0..150);
    assert!((all / 5..all * 4 / 5).contains(&refused), "{refused} of {all} were refused");
}

#[test]
#[ignore = "runs the launcher some 100,000 times"]
fn both_hold_on_thousands_of_deployments() {
    println!("followed: {:?}", follow_every_fix(1000..4000));
    println!("refused, of all: {:?}", compare_check_with_launches(1000..4000));
}
