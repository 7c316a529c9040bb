//! `check --fix`, `--diff`, and the editor that every command writes with.

use std::{
    fs,
    os::unix::fs::{MetadataExt, PermissionsExt, chown, symlink},
};

use fastrand::Rng;
use flink_launcher::{
    config::{
        ConfigFile, Format,
        editor::{self, Removed},
    },
    flink::Release,
};

use crate::{
    check::{USUAL, findings, sandbox_with},
    support::{Sandbox, snapshot, unprivileged},
};

const NESTED: &str = "\
# Production
jobmanager:
  memory:
    process:
      size: \"1.5g\"   # agreed with ops
taskmanager:
  memory: {process: {size: 2048}, fraction: 0.3}
  numberOfTaskSlot: 4
state:
  # Large state
  backend: rocksdb
  checkpoints:
    dir: 'file:///data/check points'  # shared
    num-retained: 3

cluster:
  evenly-spread-out-slots: true # since the outage
akka.ssl.enabled: yes
taskmanager.network.netty.num-arenas: 4 # tuned
security.ssl.enabled: true
recovery.zookeeper.storageDir: s3://key:hunter2@bucket/ha
fs.allowed-fallback-filesystems: s3
execution.checkpointing.timeout: 10x
";

#[test]
fn what_has_one_answer_is_fixed_and_the_rest_is_named() {
    let sandbox = Sandbox::fake("2.3.0");
    sandbox.config(NESTED);
    let diff = sandbox.run(&["check", USUAL, "--diff"]);
    assert_eq!(sandbox.read("flink/conf/config.yaml"), NESTED);
    let fixed = sandbox.run(&["check", USUAL, "--fix"]);
    assert!(!(diff.clone() + &fixed).contains("hunter2"));
    snapshot!("fix", [diff, fixed, sandbox.read("flink/conf/config.yaml")].join("\n"));
    assert_eq!(sandbox.read("flink/conf/config.yaml.bak"), NESTED);
    let again = sandbox.run(&["check", "--json", USUAL, "--fix"]);
    assert!(again.contains("\"changed\": false"), "{again}");
}

#[test]
fn lines_that_flink_drops_are_mended_together_and_other_bytes_stay() {
    let sandbox = Sandbox::fake("1.18.1");
    let file = |middle: &str| {
        let end = "jobmanager.memory.process.size: 1600m";
        [b"# caf\xe9\r\n", middle.replace('\n', "\r\n").as_bytes(), end.as_bytes()].concat()
    };
    sandbox
        .config(file("taskmanager.memory.process.size=2g # why\nrest:\n  port: 1\n  address: a\n"));
    sandbox.stdout(&["check", USUAL, "--fix"]);
    let expected =
        file("taskmanager.memory.process.size: 2g # why\nrest:\nrest.port: 1\nrest.address: a\n");
    assert_eq!(fs::read(&sandbox.config_file).unwrap(), expected);
}

#[test]
fn a_write_keeps_owner_and_mode_follows_a_link_and_loses_no_earlier_file() {
    let sandbox = sandbox_with("2.3.0", "state.backend: rocksdb");
    let target = sandbox.root.join("tmp/real.yaml");
    fs::rename(&sandbox.config_file, &target).unwrap();
    symlink(&target, &sandbox.config_file).unwrap();
    fs::set_permissions(&target, PermissionsExt::from_mode(0o640)).unwrap();
    if nix::unistd::geteuid().is_root() {
        chown(&target, Some(4711), Some(4712)).unwrap();
    }
    let identity = |name: &str| {
        let metadata = sandbox.root.join("tmp").join(name).metadata().unwrap();
        (metadata.uid(), metadata.gid(), metadata.mode())
    };
    let (before, original) = (identity("real.yaml"), sandbox.read("tmp/real.yaml"));
    sandbox.stdout(&["check", USUAL, "--fix"]);
    let written = sandbox.json(&["size", "-p", "64", "-s", "4", "--write"]);
    assert!(written["previous_file"].as_str().unwrap().ends_with("real.yaml.bak.1"));
    assert!(sandbox.config_file.is_symlink());
    assert_eq!(["real.yaml", "real.yaml.bak", "real.yaml.bak.1"].map(identity), [before; 3]);
    assert_eq!(sandbox.read("tmp/real.yaml.bak"), original);
    let memory = &sandbox.json(&["explain", "taskmanager"])["taskmanager"]["memory"];
    assert_eq!(memory["network"]["bytes"], written["after"]["network"]);
    assert_eq!(sandbox.json(&["size", "-p", "64", "-s", "4", "--write"])["changed"], false);
}

#[test]
fn what_cannot_be_written_is_left_whole() {
    let sandbox = sandbox_with("2.3.0", "state.backend: rocksdb");
    let original = sandbox.read("flink/conf/config.yaml");
    let said = sandbox.run(&["size", "-p8", "-s2", "--write", "-Dtaskmanager.numberOfTaskSlots=3"]);
    assert!(said.starts_with("exit 1") && said.contains("would override it"), "{said}");
    fs::set_permissions(&sandbox.config_file, PermissionsExt::from_mode(0o444)).unwrap();
    let mut command = sandbox.command(sandbox.copy_of_launcher());
    let said =
        sandbox.transcript(&unprivileged(command.args(["check", "--fix"])).output().unwrap());
    assert!(said.starts_with("exit 1") && said.contains("nothing has been changed"), "{said}");
    assert_eq!(sandbox.read("flink/conf/config.yaml"), original);
    assert_eq!(fs::read_dir(sandbox.home.join("conf")).unwrap().count(), 1);

    let sandbox = sandbox_with("2.3.0", "heartbeat.timeout: &long 1.5 min\nmy.timeout: *long");
    assert_eq!(findings(&sandbox, &[USUAL, "--fix"]), ["error bad-value"]);
    let mut command = sandbox.launcher(&["check", "--fix", "--config=flink/conf/config.yaml"]);
    let said = sandbox.transcript(&command.env_remove("FLINK_HOME").output().unwrap());
    assert!(said.starts_with("exit 2") && said.contains("--flink-version"), "{said}");
}

/// Whole keys, and whether `--fix` has something to do for them on 1.20.
const SETTINGS: [(&str, &str, bool); 14] = [
    ("state.backend", "rocksdb", true),
    ("state.checkpoints.dir", "/a b", true),
    ("state.savepoints.dir", "/c", true),
    ("state.backend.incremental", "yes", true),
    ("akka.ask.timeout", "1.5 min", true),
    ("heartbeat.timeout", "2 minuts", true),
    ("taskmanager.memory.managed.size", "0.25g", true),
    ("taskmanager.numberOfTaskSlot", "2", true),
    ("state.backend.rocksdb.localdir", "/d", false),
    ("taskmanager.memory.process.size", "2g", false),
    ("jobmanager.memory.process.size", "1g", false),
    ("heartbeat.interval", "10s", false),
    ("s3.secret-key", "hunter2", false),
    ("my.own.list", "[a, b]", false),
];

/// Each line, and whether it has to stay. In `config.yaml`, keys are nested at random.
fn lines(
    random: &mut Rng,
    format: Format,
    settings: &[(&str, &str, bool)],
    indent: usize,
) -> Vec<(String, bool)> {
    let (mut all, mut rest) = (Vec::new(), settings.to_vec());
    random.shuffle(&mut rest);
    while let Some((key, value, is_faulty)) = rest.pop() {
        let remark =
            if random.bool() { format!("  # remark {}", random.u32(..)) } else { String::new() };
        all.extend(
            random.bool().then(|| (format!("{:indent$}# line {}", "", random.u32(..)), true)),
        );
        all.extend((random.u32(..6) == 0).then(|| (String::new(), true)));
        let is_free = |parent: &str| settings.iter().all(|(other, ..)| *other != parent);
        match key
            .split_once('.')
            .filter(|(parent, _)| format == Format::Standard && is_free(parent) && random.bool())
        {
            Some((parent, _)) => {
                rest.push((key, value, is_faulty));
                let below = |key: &'_ str| {
                    key.strip_prefix(parent).is_some_and(|rest| rest.starts_with('.'))
                };
                let children = rest.extract_if(.., |(key, ..)| below(key));
                let children =
                    Vec::from_iter(children.map(|(key, value, is_faulty)| {
                        (&key[parent.len() + 1..], value, is_faulty)
                    }));
                all.push((
                    format!("{:indent$}{parent}:{remark}", ""),
                    children.iter().any(|child| !child.2),
                ));
                let deeper = indent + random.usize(1..5);
                all.extend(lines(random, format, &children, deeper));
            }
            None => {
                let quote = if format == Format::Standard {
                    *random.choice(&["", "", "'", "\""]).unwrap()
                } else {
                    ""
                };
                all.push((
                    format!("{:indent$}{key}: {quote}{value}{quote}{remark}", ""),
                    !is_faulty,
                ));
            }
        }
    }
    all
}

#[test]
fn a_fix_changes_no_other_byte_and_a_second_changes_nothing() {
    for seed in 0..150 {
        let (mut random, sandbox) = (Rng::with_seed(seed), Sandbox::fake("1.20.5"));
        let format = *random.choice(&[Format::Legacy, Format::Standard, Format::Standard]).unwrap();
        let settings =
            Vec::from_iter(SETTINGS.into_iter().filter(|setting| !setting.2 || random.bool()));
        let lines = lines(&mut random, format, &settings, 0);
        let [start, end] =
            [["", "", "\u{feff}"], ["\n", "\n", "\r\n"]].map(|forms| random.choice(forms).unwrap());
        let last = if random.bool() { end } else { "" };
        let body = Vec::from_iter(lines.iter().map(|(line, _)| line.as_str())).join(end);
        let before = format!("{start}# top{end}{body}{last}");
        let name = format!("flink/conf/{}", format.file_name());
        fs::remove_file(&sandbox.config_file).unwrap();
        sandbox.write(&name, &before);

        let left = findings(&sandbox, &[USUAL, "--fix"]);
        let after = sandbox.read(&name);
        let story = format!("seed {seed}:\n{before}\n=== became\n{after}");
        assert!(left.is_empty(), "{left:?}, {story}");
        let mut new_lines = after.split(end);
        for (line, _) in lines.iter().filter(|(_, stays)| *stays) {
            // The file's last line has no end to keep it, if the line after it went.
            assert!(
                new_lines.any(|new| new == line) || line.is_empty(),
                "`{line}` is gone, {story}"
            );
        }
        for (line, _) in &lines {
            assert!(after.contains(line.find('#').map_or("", |at| &line[at..])), "{story}");
        }
        assert!(
            after.starts_with(start) && after.matches('\n').count() == after.matches(end).count(),
            "{story}"
        );
        let read = |text: &str| {
            ConfigFile { path: name.clone().into(), format, bytes: text.into() }
                .parse(Release::NEWEST)
                .unwrap()
        };
        assert_eq!(read(&after).entries().len(), settings.len(), "{story}");
        findings(&sandbox, &[USUAL, "--fix"]);
        assert_eq!(sandbox.read(&name), after);
    }
}

#[test]
fn the_editor_keeps_every_shape_of_yaml_valid() {
    let cases = [
        ("a: {b: 1, c: 2, d: 3}\n", "a.b a.d", "a: {c: 2}\n"),
        ("a: {b: 1, c: 2, d: 3}\n", "a.c a.d", "a: {b: 1}\n"),
        ("a: {b: {c: 1}} # why\nd: 2\n", "a.b.c", "# why\nd: 2\n"),
        ("a:\n  b:\n  - 1\n  # why\n  - 2\nc: 3", "a.b", "  # why\nc: 3"),
        ("a: >-\n  one\n  # two\n\n# next\nb: 1\n", "a", "\n# next\nb: 1\n"),
        ("---\n\"é\": 1\n'a.b': 2\n...\n", "+c.d a.b", "---\n\"é\": 1\nc.d: 'x: y'\n...\n"),
        ("a:\n    b: 1\nc: 2\n", "+a.d.e +f", "a:\n    b: 1\n    d.e: 'x: y'\nc: 2\nf: 'x: y'\n"),
        ("# nothing", "+a", "# nothing\na: 'x: y'"),
    ];
    for (before, steps, expected) in cases {
        let file =
            ConfigFile { path: "file".into(), format: Format::Standard, bytes: before.into() };
        let config = file.parse(Release::NEWEST).unwrap();
        let edit = |step: &str| {
            step.strip_prefix('+')
                .map_or_else(|| config.removal(step), |key| config.setting(key, "x: y"))
        };
        let edits = Vec::from_iter(steps.split(' ').map(edit));
        let after = editor::apply(&file, Release::NEWEST, &edits, Removed::Deleted);
        assert_eq!(
            after.map(|file| String::from_utf8(file.bytes).unwrap()),
            Ok(expected.into()),
            "{before}"
        );
    }
}
