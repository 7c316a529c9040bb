//! Flink 2.3 must read from a migrated file what Flink 1.20 read from the old one.

use fastrand::Rng;
use flink_launcher::{
    advice::migrate::{Migration, migrate},
    config::{Config, ConfigFile, Format},
    flink::{Mode, Release, ValueType},
    report::Code,
};

use crate::{flink::Flink, values};

/// YAML would read most of these as something else.
#[rustfmt::skip]
const TEXTS: &[&str] = &[
    "plain", "010", "1.10", "1e3", "0x1F", "True", "null", "~", "*", "*.b", "&a", "!b", "%c", "@d", "`e`", "|", ">", "- a",
    "? a", "a: b", "a:", "[a]", "{a}", "'a'", "\"a\"", "it's", "a\\b", "é ü", "a\tb", "${X}", "---", "=", "<<", "2027-01-01",
];
#[rustfmt::skip]
const TEXT_KEYS: &[&str] = &[
    "pipeline.name", "my.key", "my.key.below", "s3.secret-key", "env.java.opts", "env.java.opts.all", "1", "true",
    "state.checkpoints.dir", "state.backend.fs.checkpointdir", "state.savepoints.dir", "high-availability",
    "recovery.mode", "restart-strategy", "taskmanager.tmp.dirs",
];
const OTHER_LINES: &[&str] = &[
    "",
    "# a comment",
    "\t# after a tab",
    "  ",
    "a.b:c",
    "empty.key:",
    "---",
    "prose without a colon",
];

fn file(random: &mut Rng, keys: &[(&str, ValueType)], release: Release) -> String {
    let mut lines = Vec::new();
    for _ in 0..random.usize(..25) {
        let setting = if random.bool() {
            let (key, text) = (random.choice(TEXT_KEYS).unwrap(), random.choice(TEXTS).unwrap());
            // The launcher reads JVM options in YAML's blocks and lists, which Flink garbles.
            if key.starts_with("env.") && text.starts_with(['|', '>', '[']) {
                continue;
            }
            format!("{key}: {text}")
        } else {
            let (key, value_type) = random.choice(keys).unwrap();
            let line = format!("{key}: {}", values::value(random, value_type.kind));
            let config = Config::parse(release, Format::Legacy, "", line.as_bytes()).unwrap();
            // What only looks like YAML in a list or a map is read as YAML from then on.
            let is_yaml = value_type.is_list && line.contains(['[', '{']) || line.contains(": {");
            if is_yaml || config.check_type(&config.entries()[0], *value_type).is_err() {
                continue;
            }
            line
        };
        let [indent, end] = [&["", "", "", " ", "\t"], &["", "", "  ", " # why", "#cut"]]
            .map(|forms| random.choice(forms).unwrap());
        lines.push(format!("{indent}{setting}{end}"));
        lines.extend(
            (random.u32(..3) == 0).then(|| random.choice(OTHER_LINES).unwrap().to_string()),
        );
    }
    lines.join(random.choice(["\n", "\n", "\r\n"]).unwrap())
}

#[test]
fn flink_reads_from_a_migrated_file_what_it_read_before() {
    let (old, new, mut random) = (Flink::fetch("1.20"), Flink::fetch("2.3"), Rng::with_seed(15));
    let keys = values::typed_keys(old.release);
    let files =
        Vec::from_iter((0..1000).map(|_| (Format::Legacy, file(&mut random, &keys, old.release))));
    let migrations = Vec::from_iter(files.iter().map(|(format, text)| {
        let file = ConfigFile {
            path: "flink-conf.yaml".into(),
            format: *format,
            bytes: text.clone().into(),
        };
        migrate(&file, old.release, new.release, Mode::Standalone)
            .unwrap_or_else(|error| panic!("{text}\n{error:#?}"))
    }));
    let text_of = |migration: &Migration| String::from_utf8(migration.file.bytes.clone()).unwrap();
    let before = old.read(&files);
    let after =
        new.read(&Vec::from_iter(migrations.iter().map(|one| (Format::Standard, text_of(one)))));

    let (mut same, mut reported) = (0, 0);
    for (at, migration) in migrations.iter().enumerate() {
        let (was, is) = (&files[at].1, text_of(migration));
        let story = format!("{was}\n=== became\n{is}\n");
        for comment in was.lines().filter_map(|line| line.find('#').map(|at| &line[at..])) {
            assert!(is.contains(comment), "{comment} is gone from\n{story}");
        }
        // A key may have another type by now, which `check` then reports.
        let Some(now) = &after.files[at] else {
            let config = migration.file.parse(new.release).unwrap();
            let typed = values::typed_keys(new.release);
            let is_bad = |(key, value_type): &(&str, _)| {
                config
                    .by_name(key)
                    .is_some_and(|entry| config.check_type(entry, *value_type).is_err())
            };
            assert!(typed.iter().any(is_bad), "Flink refuses\n{story}");
            continue;
        };
        for (key, value) in before.files[at].as_ref().unwrap_or_else(|| panic!("{story}")) {
            let is_same = |now: &String| now == value;
            if now.get(after.new_names.get(key).unwrap_or(key)).is_some_and(is_same) {
                same += 1;
                continue;
            }
            let names_it = |text: &str| {
                let written = text.split(':').next().unwrap();
                before.new_names.get(written).map_or(written, String::as_str) == key
            };
            let is_gone = !after.keys.contains(key) && !after.new_names.contains_key(key);
            let mut told =
                migration.findings.iter().filter(|finding| finding.code != Code::SizeChanges);
            assert!(
                is_gone && told.any(|finding| names_it(&finding.places[0].text)),
                "{key} was {value}, in\n{story}\n{now:?}"
            );
            reported += 1;
        }
    }
    println!("{same} settings are the same, and {reported} were reported");
    assert!(same > 5000 && reported > 100);
}
