//! Feeds the parser that `FUZZ_PARSER` names, and checks what can be known of any result.
#![no_main]

use std::{
    ffi::{OsStr, OsString},
    os::unix::ffi::OsStrExt,
    path::Path,
    sync::LazyLock,
};

use flink_launcher::{
    advice::{
        self,
        diagnose::{self, Patient, Run, Scanner},
    },
    base::{
        Environment,
        shell::{
            self,
            words::{self, Scope, Syntax},
        },
        units,
    },
    config::{Config, Format, Value, properties},
    deploy::{Deployment, Site, cgroup, yarn::Scheduler},
    flink::{Manager, Release, keys},
    launch::yarn,
    render,
};

static PARSER: LazyLock<String> = LazyLock::new(|| std::env::var("FUZZ_PARSER").unwrap());

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = String::from_utf8_lossy(bytes);
    match PARSER.as_str() {
        "flink-conf" => config_file(Format::Legacy, bytes),
        "config-yaml" => config_file(Format::Standard, bytes),
        "properties" => flink_properties(&text),
        "sizes" => size(&text),
        "jvm-options" => jvm_options(bytes),
        "submit-lines" => submit_line(bytes),
        "cgroups" => cgroup_files(&text),
        "logs" => log(bytes),
        other => panic!("no parser is named {other}"),
    }
});

fn release() -> Release {
    Release::parse("1.20").unwrap()
}

fn variables() -> Environment {
    [("A", "-Da=1 -Db=2"), ("P", "/a b"), ("E", "")].into_iter().collect()
}

/// What is written back reads the same, and the fix for a refusal is accepted.
fn config_file(format: Format, bytes: &[u8]) {
    let config = match Config::parse(release(), format, "file", bytes) {
        Ok(config) => config,
        Err(error) => return drop(render::diagnostic::plain(&error)),
    };
    let _ = config.check_dropped_lines(&[]);
    assert_round_trip(&config);
    for manager in Manager::BOTH {
        let site = Site::new(Deployment::Standalone);
        let Err(error) = advice::assess(&config, manager, &site) else { continue };
        match error.fix {
            Some(fix) => drop(advice::assess(&config.edited(&fix.edits), manager, &site).unwrap()),
            None => assert!(error.help.is_some()),
        }
    }
}

fn assert_round_trip(config: &Config) {
    let settings = |config: &Config| {
        let pairs = config.effective().map(|entry| (entry.key.clone(), entry.value.clone()));
        Vec::from_iter(pairs)
    };
    // flink-conf.yaml has no lists or empty values, and holds JVM options on one line.
    let is_respelled = |(key, value): &(String, Value)| {
        keys::holds_jvm_options(key) || !matches!(value, Value::Text(text) if !text.is_empty())
    };
    if config.format == Format::Legacy && settings(config).iter().any(is_respelled) {
        return;
    }
    if let Ok(text) = config.to_file_text() {
        let reread = Config::parse(config.release, config.format, "file", text.as_bytes());
        assert_eq!(settings(&reread.unwrap()), settings(config), "{text}");
    }
}

fn flink_properties(text: &str) {
    // A variable cannot hold a NUL.
    let Ok(parsed) = properties::parse(&text.replace('\0', ""), &variables(), |_| false) else {
        return;
    };
    for format in [Format::Standard, Format::Legacy] {
        let mut config = Config::empty(release(), format);
        parsed.entries.iter().for_each(|entry| config.push(entry.clone()));
        assert_round_trip(&config);
    }
}

fn size(text: &str) {
    for bytes in [units::parse_size(text), units::parse_size_leniently(text)].into_iter().flatten()
    {
        assert_eq!(units::parse_size(&units::config_size(bytes)), Some(bytes));
    }
    if let Some(fraction) = units::parse_decimal::<f32>(text).filter(|f| (0.0..1.0).contains(f)) {
        assert!(units::scale(units::TIB, fraction).unwrap() < units::TIB);
    }
}

/// Text without shell syntax is split on blanks, and a quoted value stays whole.
fn jvm_options(bytes: &[u8]) {
    let scope = Scope { variables: &variables(), shell: Some(&|_, _| Some("-Dx y".into())) };
    let text = OsStr::from_bytes(bytes);
    for syntax in [Syntax::Shell, Syntax::Variables, Syntax::Quotes] {
        let _ = words::split_item(text, syntax, scope);
        let split = words::split(text, syntax, scope);
        if !bytes.iter().any(|byte| b"\"'`$\\#".contains(byte)) {
            let plain = bytes.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty());
            assert_eq!(split.unwrap(), Vec::from_iter(plain.map(OsStr::from_bytes)));
        }
    }
    let option = |value: &OsStr| OsString::from_iter(["-Da=".as_ref(), value]);
    let quoted = option(&shell::quote_os(text));
    assert_eq!(words::split(&quoted, Syntax::Shell, scope).unwrap(), [option(text)]);
}

fn submit_line(bytes: &[u8]) {
    let words: Vec<_> =
        bytes.split(|byte| *byte == b' ').map(|word| OsStr::from_bytes(word).into()).collect();
    let Ok(line) = yarn::TypedLine::parse(&words, Default::default()) else { return };
    // After `-a`, the client's options may stand among the job's, and its value may be attached.
    let mut typed = words.iter();
    assert!(line.job.iter().all(|kept| {
        let unquoted = |word: &OsString| word.as_bytes().strip_suffix(b"\"").map(<[u8]>::to_vec);
        let ends = |word: &[u8]| word.ends_with(kept.as_bytes());
        typed.any(|word| ends(word.as_bytes()) || unquoted(word).is_some_and(|word| ends(&word)))
    }));
    let sizes = b"jobmanager.memory.process.size: 1g\ntaskmanager.memory.process.size: 2g";
    let config = Config::parse(release(), Format::Standard, "file", sizes).unwrap();
    let scheduler = Scheduler::read(&Default::default(), &config).unwrap();
    let site = &Site::new(Deployment::Yarn(scheduler.into()));
    let submitter =
        yarn::Submitter { file: &config, site, last_session: &|| None, has_flink: true };
    let _ = yarn::Submission::new(&line, &submitter);
}

fn cgroup_files(text: &str) {
    let parts: Vec<_> = text.split('~').collect();
    let read = |path: &Path| {
        let index = match path.file_name()?.to_str()? {
            "cgroup" => 0,
            "mountinfo" => 1,
            _ => 2 + path.as_os_str().len() % 3,
        };
        parts.get(index).map(|part| part.to_string())
    };
    assert!(cgroup::limits(read).cpus.is_none_or(|cpus| cpus.is_finite() && cpus > 0.0));
}

/// Every finding names a line that the log has.
fn log(bytes: &[u8]) {
    static SCANNER: LazyLock<Scanner> = LazyLock::new(Scanner::default);
    let (runs, _) = SCANNER.scan(Run::new("a.log".into(), "a".into()), bytes);
    let lines = 1..=bytes.split(|byte| *byte == b'\n').count();
    for finding in diagnose::findings(runs, |_| true) {
        assert!(finding.evidence.iter().all(|evidence| lines.contains(&evidence.line)));
        let site = Site::new(Deployment::Standalone);
        let patient = finding.logged.clone().map(|(config, _)| Patient { config, site });
        render::diagnose::text(&[finding.with_advice(patient.as_ref())], 1);
    }
}
