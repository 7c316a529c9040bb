//! `FLINK_PROPERTIES` as people write it.

use flink_launcher::{
    base::Environment,
    config::{
        Config, Entry, Format, Value,
        properties::{self, Properties},
    },
    flink::Release,
    launch, render,
    report::{Origin, Result},
};
use proptest::{prelude::*, test_runner::RngSeed};

use crate::support::snapshot;

fn parse(text: &str) -> Result<Properties> {
    let variables = [("POD_IP", "10.0.0.7"), ("ODD", "a$POD_IP #b: c"), ("EMPTY", "")];
    properties::parse(text, &Environment::from_iter(variables), launch::is_set_by_scripts)
}

#[track_caller]
fn assert_reads(text: &str, expected: &[(&str, &str)]) {
    for text in [text.to_owned(), format!("\u{feff}{}", text.replace('\n', "\r\n"))] {
        let entries = parse(&text).unwrap().entries;
        let read: Vec<_> = entries.iter().map(|e| (&*e.key, e.text())).collect();
        let read: Vec<_> = read.iter().map(|(key, value)| (*key, &**value)).collect();
        assert_eq!(read, expected, "{text:?}");
    }
}

#[test]
fn lines_are_read_however_they_are_spaced() {
    for text in [
        "a.b: 1\nc.d: x y",
        "\n  a.b:   1  \n\n      c.d :\tx y\n",
        "a.b:1\nc.d=x y",
        "# why: this\na.b: 1 # one\n   # c.d: z\nc.d: 'x y' # it's two",
        "|\n a.b: 1\n c.d: \"x y\"",
        "\"a.b: 1\nc.d: x y\"",
        "a:\n  b: 1\nc:\n  # comment\n  d: x\n    y",
        "a.b: 1\nc.d: >-\n  x\n  y\n",
    ] {
        assert_reads(text, &[("a.b", "1"), ("c.d", "x y")]);
    }
}

#[test]
fn values_arrive_whole() {
    for value in [
        "-Da=1 -Db=2",
        "ab$cd#e$$f$",
        "s3://bucket/path?a=b:c",
        "[::1]",
        "007",
        "{a.b: 1, c.d: 2}",
        "app.example/name: x, team.name: y",
        "a.Login required user=\"x\" word=\"y #z\";",
        "'a;b';'c'",
    ] {
        assert_reads(&format!("some.key: {value}"), &[("some.key", value)]);
    }
    assert_reads("a.b: \"\\d+\"\nc.d: ''", &[("a.b", "\\d+"), ("c.d", "")]);
    let parent_and_child = [("state.backend", "rocksdb"), ("state.backend.incremental", "true")];
    assert_reads("state.backend: rocksdb\nstate.backend.incremental: true", &parent_and_child);
}

#[test]
fn options_and_lists_may_take_several_lines() {
    let options = [("env.java.opts", "-Da=1 -Db=$POD_IP"), ("a.b", "1")];
    assert_reads("env.java.opts: -Da=1\n-Db=$POD_IP\na.b: 1", &options);
    assert_reads("env.java.opts:\n  -Da=1\n  -Db=$POD_IP\na.b: 1", &options);
    for text in ["a.b: [x, 'y']", "a.b:\n- x\n- y", "a:\n  b:\n    - x # first\n    - y"] {
        let entries = parse(text).unwrap().entries;
        assert_eq!(entries[0].value, Value::List(vec!["x".into(), "y".into()]), "{text}");
    }
}

#[test]
fn a_value_under_its_key_may_look_like_a_setting() {
    let quorum = "high-availability.zookeeper.quorum";
    for (key, lines) in [
        ("state.checkpoints.dir", "\n  hdfs://nn:8020/cp"),
        ("s3.endpoint", "\n  http://m:9000"),
        (quorum, " zk1.example.com:2181,\n  zk2.example.com:2181,\n  state.example.com:2181"),
        ("env.java.opts", " --add-opens\n  java.base/java.lang=ALL-UNNAMED"),
    ] {
        let value = Vec::from_iter(lines.split_whitespace()).join(" ");
        assert_reads(&format!("{key}:{lines}\na.b: 1"), &[(key, &value), ("a.b", "1")]);
    }
}

#[test]
fn a_block_holds_any_value() {
    let text = "my.login: >-\n  a.Login required\n  name=\"x\"\n  oauth.id: y;\na.b: 1";
    assert_reads(text, &[("my.login", "a.Login required name=\"x\" oauth.id: y;"), ("a.b", "1")]);
}

#[test]
fn keys_may_be_nested_in_parts() {
    for (parent, child) in [
        ("taskmanager", "numberOfTaskSlots"),
        ("taskmanager.memory", "process.size"),
        ("kubernetes", "jobmanager.cpu"),
        ("metrics.reporter.prom", "factory.class"),
        ("fs.azure.account.key", "me.blob.example"),
        ("flink.hadoop", "fs.s3a.endpoint"),
        ("security.delegation.tokens", "enabled"),
    ] {
        assert_reads(&format!("{parent}:\n  {child}: 1"), &[(&format!("{parent}.{child}"), "1")]);
    }
    assert_reads("a.b=1\n  rest.port=2", &[("a.b", "1"), ("rest.port", "2")]);
}

#[test]
fn settings_that_ran_together_are_refused_but_pairs_in_a_value_are_not() {
    for (line, text) in [
        (1, "jobmanager.rpc.address=jm s3.endpoint=http://m:9000 s3.path.style.access=true"),
        (1, "jobmanager.rpc.address: jm;taskmanager.numberOfTaskSlots: 4"),
        (1, "jobmanager.rpc.address: jm, taskmanager.numberOfTaskSlots: 4"),
        (1, "jobmanager.rpc.address=jm,blob.server.port=4"),
        (1, "jobmanager.rpc.address:jm blob.server.port:4"),
        (1, "my.own: 1 my.other=2"),
        (2, "taskmanager:\n  numberOfTaskSlots:4"),
        (2, "my.quorum:\n  zk1:2181,zk2:2181"),
        (2, "a.b: 1\n  rest.port=2"),
        (2, "s3.secret-key:\n  hunter2="),
        (2, "state.backend: rocksdb\n  incremental:true"),
        (2, "state.backend: rocksdb\n  incremental=true"),
        (2, "state.backend:\n  state.checkpoints.dir: file:///x\n  parallelism.default: 4"),
        (2, "state.backend:\n  parallelism.default=4"),
        (2, "my.hosts:\n  hunter2:1"),
        (2, "s3.secret-key:\n  hunter2:"),
        (2, "s3.secret-key:\nhunter2="),
        (2, "s3.secret-key: a\n  hunter2.b="),
    ] {
        let error = parse(text).unwrap_err();
        assert!(error.message.starts_with(&format!("line {line} ")), "{text}: {error:?}");
        assert!(!format!("{error:?}").contains("hunter2"), "{error:?}");
    }
    for (key, value) in [
        ("env.java.opts", "-Da.b=c -Dd=e,rest.port=1 -Df=\"g s3.h=i\""),
        ("properties.sasl.jaas.config", "a.Login required oauth.id=\"x\" a.b=c;"),
        ("kubernetes.jobmanager.annotations", "a.b: c,state.owner:d, rest.port: 1"),
        ("some.url", "jdbc:x://h:1;a.b=c?d.e=f&rest.port=1"),
        ("some.hosts", "a.example:1,jobmanager.example:2, s3.example:3"),
    ] {
        assert_reads(&format!("{key}: {value}"), &[(key, value)]);
    }
}

#[test]
fn variables_are_expanded_once() {
    assert_reads(
        "a.b: $POD_IP:${POD_IP}\nc.d: $ODD\ne.f: ${NONE:-x}${EMPTY}$${POD_IP}",
        &[("a.b", "10.0.0.7:10.0.0.7"), ("c.d", "a$POD_IP #b: c"), ("e.f", "x${POD_IP}")],
    );
}

#[test]
fn what_is_ambiguous_names_its_line_and_shows_no_value() {
    let texts = [
        "a.b: 1\nhunter2",
        "a.b: 1 c.d: hunter2",
        "a.b: 1\\ntaskmanager.host=hunter2",
        "state.backend: rocksdb\n  incremental: hunter2",
        "a.b: 1\n  'é': hunter2",
        "\nJOB_MANAGER_RPC_ADDRESS=hunter2",
        "a.b: ${MISSING}",
        "s3.secret-key: x${hunter2}",
        "a.b: |\nc.d: hunter2",
        "a.b:\n  - [hunter2",
        "a.b:\nc.d: $MISSING",
    ];
    let shown = texts.map(|text| {
        let found = parse(text).map_or_else(|e| vec![e], |read| read.warnings);
        let messages: String = found.iter().map(render::diagnostic::plain).collect();
        assert!(!messages.is_empty() && !messages.contains("hunter2"), "{messages}");
        format!("=== {text:?}\n{}", anstream::adapter::strip_str(&messages))
    });
    snapshot!("container-properties-errors", shown.join("\n"));
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn no_text_panics(text in "([ab.:=#'\"$|>{}\\[\\] \n\t：é-]|: |\n  |- ){0,40}") {
        let _ = parse(&text);
        let _ = parse(&format!("env.java.opts: {text}"));
    }

    #[test]
    fn the_merged_file_reads_back_the_same(text in any::<String>(), items in any::<[String; 2]>()) {
        let mut config = Config::empty(Release::NEWEST, Format::Standard);
        config.push(Entry::new("a.b", text, Origin::CommandLine));
        config.push(Entry::with_value("a.b.c", Value::List(items.into()), Origin::CommandLine));
        let file = config.to_file_text().unwrap();
        let read = Config::parse(Release::NEWEST, Format::Standard, "", file.as_bytes()).unwrap();
        let values = |config: &Config| Vec::from_iter(config.effective().map(|e| e.value.clone()));
        prop_assert_eq!(values(&read), values(&config));
    }
}
