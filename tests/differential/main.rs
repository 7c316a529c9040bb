//! The memory model against real Flink's own classes, on generated configurations. `submit`,
//! `values` and `migration` do the same for lines to YARN, for types and for `migrate`.

mod advice;
mod case;
mod flink;
mod generate;
mod migration;
#[path = "../support/site.rs"]
mod site;
mod submit;
mod values;

use case::Case;
use flink::{Answer, Flink};
use flink_launcher::{
    flink::{Mode, Release},
    report::Diagnostic,
};

const RELEASES: [&str; 14] = [
    "1.11", "1.12", "1.13", "1.14", "1.15", "1.16", "1.17", "1.18", "1.19", "1.20", "2.0", "2.1",
    "2.2", "2.3",
];
const SEED: u64 = 1;

#[test]
fn agrees_with_flink_1_12() {
    compare("1.12", 2_000);
}

#[test]
fn agrees_with_flink_1_18() {
    compare("1.18", 2_000);
}

#[test]
fn agrees_with_flink_1_20() {
    compare("1.20", 2_000);
}

#[test]
fn agrees_with_flink_2_3() {
    compare("2.3", 2_000);
}

#[test]
#[ignore = "fetches 14 releases and takes minutes"]
fn agrees_with_every_release() {
    for version in RELEASES {
        compare(version, 10_000);
    }
}

#[test]
fn every_refusal_has_a_fix_that_the_model_accepts() {
    for (version, mode) in
        [("1.11", Mode::Standalone), ("1.20", Mode::Yarn), ("2.3", Mode::Container)]
    {
        let mut fixes = 0;
        for case in generate::cases(Release::parse(version).unwrap(), SEED + 1, 2_000) {
            let Err(refusal) = case.derive(mode) else { continue };
            let fixed = with_fix(&case, &refusal);
            if let Err(again) = fixed.derive(mode) {
                panic!("{case}was fixed to\n{fixed}but {again:#?}");
            }
            fixes += 1;
        }
        assert!(fixes > 300, "only {fixes} refusals");
    }
}

fn with_fix(case: &Case, refusal: &Diagnostic) -> Case {
    let fix = refusal.fix.as_ref().unwrap_or_else(|| panic!("{case}has no fix: {refusal:#?}"));
    case.edited(&fix.edits)
}

/// Compares `count` cases, and then has Flink judge the fix for each one that was refused.
fn compare(version: &str, count: usize) {
    let flink = Flink::fetch(version);
    let mut cases = generate::cases(flink.release, SEED, count);
    let (mut ours, mut fixed) = (Vec::new(), Vec::new());
    for case in &cases {
        let answer = our_answer(case);
        fixed.extend(answer.as_ref().err().map(|refusal| with_fix(case, refusal)));
        ours.push(answer);
    }
    let refusals = fixed.len();
    ours.extend(fixed.iter().map(our_answer));
    cases.extend(fixed);

    let theirs = flink.answer(&cases);
    let agree = |ours: &Result<String, Diagnostic>, theirs: &Answer| {
        ours.as_ref().ok() == theirs.as_ref().ok()
    };
    let differences: Vec<_> = (0..cases.len())
        .filter(|&i| !agree(&ours[i], &theirs[i]) || i >= count && theirs[i].is_err())
        .map(|i| {
            let ours = ours[i].as_ref().map_err(|refusal| &refusal.message);
            format!("{}ours:  {ours:?}\nFlink: {:?}\n", cases[i], theirs[i])
        })
        .collect();
    let shown = differences[..differences.len().min(5)].join("\n");
    assert!(differences.is_empty(), "{} differences, such as\n{shown}", differences.len());
    assert!((count / 10..count / 2).contains(&refusals), "{refusals} of {count} were refused");
    println!("Flink {}: {count} cases agree; {refusals} were refused, then fixed", flink.release);
}

fn our_answer(case: &Case) -> Result<String, Diagnostic> {
    let memory = case.derive(Mode::Standalone)?;
    let pairs = memory.pairs(case.release).into_iter().map(|(k, v)| format!("-D {k}={v}"));
    Ok(memory.jvm_flags().into_iter().chain(pairs).collect::<Vec<_>>().join(" "))
}
