//! The type of every key, against Flink's own options.

use std::collections::BTreeSet;

use fastrand::Rng;
use flink_launcher::{
    config::{Config, Format},
    flink::{Kind, Release, ValueType, catalogue::Catalogue},
};

use crate::{RELEASES, flink::Flink};

#[rustfmt::skip]
const NUMBERS: &[&str] = &[
    "0", "1", "10", "+7", "-1", "007", "1.5", "2.0", ".5", "1e3", "0x10", "1_000", "1,5", "0.4f", "1e-50", "1e40",
    "2147483647", "2147483648", "9223372036854775807", "9223372036854775808", "NaN", "-Infinity", ".inf", "ten",
];
#[rustfmt::skip]
const UNITS: &[&str] = &[
    "ms", "s", " s", "S", " sec", "secs", "m", " min", "mins", " minutes", " minuts", "h", "hr", " days", "d", "ns",
    "µs", "us", "x", "b", "k", "kb", " MB", "g", "Gi", " gibibytes", "t", "%",
];
#[rustfmt::skip]
const OTHERS: &[&str] = &[
    "true", "FALSE", "True", "yes", "off", "PT10S", "pt1h30m", "P1DT-2H", "-PT1S", "PT0.5S", "P1D", "PT", "P1W", "a;b",
    "'a;b';c", "'a", "\"a\"b", "a:b,c:d", "a:b,a:c", "a:b:c", "'a:b':c", "a:'b:c'", "a:", "a:b;c:d", "[a, b]", "[1, 2]",
    "{a: b}", "[]", "'10'", "\"true\"", "'a: b'",
];

pub fn typed_keys(release: Release) -> Vec<(&'static str, ValueType)> {
    let table = include_str!("../../src/flink/keys.tsv");
    let keys = BTreeSet::from_iter(table.lines().filter_map(|row| row.split('\t').next()));
    let typed = keys.into_iter().map(|key| (key, Catalogue::of(release).value_type(key)));
    typed.filter(|(_, value_type)| *value_type != ValueType::TEXT).collect()
}

pub fn value(random: &mut Rng, kind: Kind) -> String {
    let pick = |random: &mut Rng, items: &[&str]| random.choice(items).unwrap().to_string();
    match (kind, random.u32(..4)) {
        (Kind::OneOf(names), 1..) => {
            let name = pick(random, &Vec::from_iter(names.split('|')));
            let forms = [
                name.to_lowercase(),
                name.to_uppercase(),
                name.replace('_', "-"),
                name[1..].into(),
                name,
            ];
            random.choice(forms).unwrap()
        }
        (Kind::Duration | Kind::Size, 1..) => {
            let numbers = if random.bool() { &NUMBERS[..3] } else { NUMBERS };
            pick(random, numbers) + &pick(random, UNITS)
        }
        (Kind::Int | Kind::Long | Kind::Float | Kind::Double, 1..) => pick(random, NUMBERS),
        (Kind::Boolean, 1..) => pick(random, &OTHERS[..5]),
        _ => pick(random, &[NUMBERS, OTHERS, OTHERS].concat()),
    }
}

fn compare(version: &str, values_a_key: usize) {
    let (flink, mut random) = (Flink::fetch(version), Rng::with_seed(15));
    let (release, formats) = (flink.release, Vec::from_iter(Format::read_by(flink.release)));
    let keys = typed_keys(release);
    let cases = keys.iter().flat_map(|key| std::iter::repeat_n(key, values_a_key));
    let files = Vec::from_iter(cases.clone().map(|(key, value_type)| {
        (
            *random.choice(&formats).unwrap(),
            format!("{key}: {}\n", value(&mut random, value_type.kind)),
        )
    }));
    let readings = flink.read(&files);
    let is_known = |key: &str| readings.keys.contains(key) || readings.new_names.contains_key(key);
    let unknown = Vec::from_iter(keys.iter().map(|(key, _)| *key).filter(|key| !is_known(key)));
    assert!(unknown.is_empty(), "the oracle has no option for {unknown:?}");

    let (mut refused, mut differences, mut mended) = (0, Vec::new(), Vec::new());
    for (((format, text), theirs), (key, value_type)) in
        files.iter().zip(&readings.files).zip(cases)
    {
        let ours = Config::parse(release, *format, "file", text.as_bytes()).and_then(|config| {
            config.by_name(key).map_or(Ok(()), |entry| config.check_type(entry, *value_type))
        });
        if ours.is_ok() != theirs.is_some() {
            differences.push(format!("{format:?}, {value_type:?}, ours {}: {text}", ours.is_ok()));
        }
        refused += usize::from(ours.is_err());
        for edit in ours.err().map(|error| error.mend).unwrap_or_default() {
            let edit = serde_json::json!(edit);
            mended.push((*format, format!("{key}: {}\n", edit["value"].as_str().unwrap())));
        }
    }
    random.shuffle(&mut differences);
    let shown = differences[..differences.len().min(20)].concat();
    assert!(
        differences.is_empty(),
        "{} differences on {version}, such as\n{shown}",
        differences.len()
    );
    assert!((files.len() / 4..files.len() * 3 / 4).contains(&refused), "{refused} were refused");
    for (file, reading) in mended.iter().zip(flink.read(&mended).files) {
        assert!(reading.is_some(), "Flink refuses the fix {file:?}");
    }
    let counts = (keys.len(), files.len(), mended.len());
    println!("Flink {release}: {refused} refused; keys, values and fixes: {counts:?}");
}

#[test]
fn values_are_refused_as_flink_refuses_them() {
    for version in ["1.12", "1.18", "1.20", "2.3"] {
        compare(version, 12);
    }
}

#[test]
#[ignore = "fetches 14 releases and takes minutes"]
fn values_are_refused_as_every_release_refuses_them() {
    for version in RELEASES {
        compare(version, 60);
    }
}
