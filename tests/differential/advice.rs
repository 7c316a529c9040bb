//! The fixes that `check` gives for configurations that Flink accepts.

use std::collections::BTreeSet;

use fastrand::Rng;
use flink_launcher::{
    advice::rules::{self, Subject},
    base::units::GIB,
    deploy::{Site, evaluate},
    flink::Mode,
    jvm::Machine,
    report::{Code, Diagnostic},
};

use crate::{
    case::{Case, Layer, Setting},
    flink::Flink,
    generate,
};

const WORKLOADS: [(&str, &[&str]); 8] = [
    ("parallelism.default", &["4", "64", "2000"]),
    ("state.backend", &["rocksdb", "hashmap"]),
    ("state.backend.rocksdb.memory.managed", &["false"]),
    ("execution.runtime-mode", &["BATCH"]),
    ("taskmanager.memory.managed.fraction", &["0"]),
    ("taskmanager.memory.jvm-overhead.size", &["300m", "5g"]),
    ("taskmanager.memory.proces.size", &["1g", "8g"]),
    ("taskmanager.memory.task.off-heap.size", &["64"]),
];

fn findings(case: &Case, mode: Mode) -> Option<Vec<Diagnostic>> {
    let config = case.config().ok()?;
    let machine = Some(Machine { memory: 32 * GIB, cpus: 8 });
    let site = Site { machine, ..crate::site::open_site(mode) };
    let processes = [evaluate(&config, case.manager, &site).ok()?];
    Some(rules::run(&Subject::new(&config, &site, &processes, true)))
}

/// Every fix must leave a configuration that works, and that no longer has its finding.
fn fixed_cases(flink: &Flink, mode: Mode, codes: &mut BTreeSet<Code>) -> Vec<Case> {
    let (mut rng, mut all) = (Rng::with_seed(7), Vec::new());
    for mut case in generate::cases(flink.release, 3, 100) {
        for (key, values) in WORKLOADS {
            if rng.u8(..4) == 0 && case.settings.iter().all(|setting| setting.key != key) {
                let value = rng.choice(values).unwrap().to_string();
                case.settings.push(Setting { key: key.into(), value, layer: Layer::File });
            }
        }
        for finding in findings(&case, mode).unwrap_or_default() {
            let Some(fix) = &finding.fix else {
                assert!(finding.help.is_some(), "{case}has no advice: {finding:#?}");
                continue;
            };
            let fixed = case.edited(&fix.edits);
            let after = findings(&fixed, mode);
            let is_same = |other: &Diagnostic| other.message == finding.message;
            assert!(after.is_some_and(|after| !after.iter().any(is_same)), "{case}{finding:#?}");
            codes.insert(finding.code);
            all.push(fixed);
        }
    }
    all
}

#[test]
fn every_fix_of_check_cures_its_finding_and_is_accepted_by_flink() {
    let mut codes = BTreeSet::new();
    for version in ["1.20", "2.3"] {
        let flink = Flink::fetch(version);
        fixed_cases(&flink, Mode::Yarn, &mut codes);
        let fixed = fixed_cases(&flink, Mode::Standalone, &mut codes);
        for (case, answer) in fixed.iter().zip(flink.answer(&fixed)) {
            assert!(answer.is_ok(), "{case}{answer:?}");
        }
    }
    assert!(codes.len() >= 12, "only {codes:?} came up");
}
