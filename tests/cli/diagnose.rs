//! `diagnose` on the logs that `tests/real/diagnose.rs` has recorded, and on pasted lines.

use std::{
    collections::BTreeSet,
    fs,
    io::{Read, Write},
    path::{Path, PathBuf},
};

use flate2::{Compression, read::GzDecoder, write::GzEncoder};
use flink_launcher::report::Code;
use serde_json::{Value, json};

use crate::support::{Sandbox, project, snapshot};

const HEAP: &str = "java.lang.OutOfMemoryError: Java heap space\n";

fn inside(folder: &Path) -> Vec<PathBuf> {
    let mut all = Vec::from_iter(fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()));
    all.sort();
    all
}

fn recorded(case: &str, role: &str) -> String {
    let is_its_log =
        |path: &PathBuf| path.to_str().unwrap().ends_with(&format!("{role}-0-host.log.gz"));
    let path = inside(&project().join("tests/failures").join(case)).into_iter().find(is_its_log);
    let mut text = String::new();
    GzDecoder::new(fs::File::open(path.unwrap()).unwrap()).read_to_string(&mut text).unwrap();
    text
}

/// With no Flink at hand.
fn findings(sandbox: &Sandbox, path: &Path) -> Value {
    let mut command = sandbox.launcher(&["--json", "diagnose"]);
    let report = sandbox.succeed(command.arg(path).env_remove("FLINK_HOME"));
    serde_json::from_str::<Value>(&report).unwrap()["findings"].take()
}

fn of_text(text: impl AsRef<[u8]>) -> Value {
    let sandbox = Sandbox::fake("2.3.0");
    findings(&sandbox, &sandbox.write("pasted", text))
}

fn first_code(findings: &Value) -> &str {
    findings[0]["code"].as_str().unwrap_or("none")
}

#[test]
fn every_code_comes_first_for_its_recordings_and_excerpts_and_is_in_the_manual() {
    let (sandbox, folder, mut seen) =
        (Sandbox::fake("2.3.0"), project().join("tests/failures"), BTreeSet::new());
    for recording in
        inside(&folder).iter().filter(|path| path.is_dir()).flat_map(|code| inside(code))
    {
        let code = recording.parent().unwrap().file_name().unwrap().to_str().unwrap();
        assert_eq!(first_code(&findings(&sandbox, &recording)), code, "{recording:?}");
        seen.insert(code.to_string());
    }
    for excerpt in fs::read_to_string(folder.join("excerpts")).unwrap().split("\n== ").skip(1) {
        let (title, text) = excerpt.split_once('\n').unwrap();
        let code = title.split(':').next().unwrap();
        assert_eq!(first_code(&of_text(text)), code, "{title}");
        seen.insert(code.to_string());
    }
    let page = fs::read_to_string(project().join("docs/diagnose.md")).unwrap();
    for code in Code::FAILURES.iter().map(Code::to_string) {
        assert!(seen.contains(&code) && page.contains(&format!("| `{code}` |")), "{code}");
    }
}

#[test]
fn a_jobmanagers_log_alone_tells_of_the_loss_and_no_more() {
    assert_eq!(
        first_code(&of_text(recorded("killed/1.20", "standalonesession"))),
        "taskmanager-lost"
    );
}

#[test]
fn a_log_gives_the_same_finding_however_it_was_kept() {
    let log = recorded("direct-memory-exhausted/2.3", "taskexecutor");
    let each_line =
        |prefix: &str| String::from_iter(log.lines().map(|line| format!("{prefix}{line}\n")));
    let as_json = |entry: &str| {
        format!(
            "{}\n",
            json!({ "time": entry.get(..23), "level": entry.split(' ').nth(2), "message": entry })
        )
    };
    let marked = log.replace("\n20", "\x0020");
    let forms = [
        log.replace('\n', "\r\n").into_bytes(),
        [0xfeff].into_iter().chain(log.encode_utf16()).flat_map(u16::to_le_bytes).collect(),
        each_line("Mar 01 10:00:00 host flink-launcher[7]: ").into(),
        each_line("2026-03-01T10:00:00.000000001Z ").into(),
        String::from_iter(marked.split('\0').map(as_json)).into(),
        format!("Container: container_1_1_01_2 on host\nLogType:taskmanager.log\n{log}").into(),
        // The failure lies across the edge of a block.
        format!("{}\n{log}", "x".repeat((512 << 10) - log.find("OutOfMemoryError: ").unwrap() - 9))
            .into(),
    ];
    let essence = |findings: Value| {
        let edits = findings[0]["fix"]["edits"]
            .as_array()
            .map(|all| Vec::from_iter(all.iter().map(|edit| edit["value"].clone())));
        (findings[0]["code"].clone(), findings[0]["count"].clone(), edits)
    };
    let expected = essence(of_text(&log));
    assert!(expected.2.is_some());
    for (number, form) in forms.into_iter().enumerate() {
        assert_eq!(essence(of_text(form)), expected, "form {number}");
    }
}

#[test]
fn an_earlier_runs_failure_is_told_apart_and_a_leak_is_named_first() {
    let (failed, healthy) = (
        recorded("metaspace-exhausted/2.3", "taskexecutor"),
        recorded("none/2.3.0", "taskexecutor"),
    );
    let later = healthy.replace("\n20", "\n21");
    assert_eq!(of_text(format!("{failed}{later}"))[0]["earlier_run"], true);
    let jobs = "Add job 1 for job leader monitoring.\n".repeat(9);
    let leak = of_text(format!("{jobs}java.lang.OutOfMemoryError: Metaspace\n"));
    assert!(
        leak[0]["message"].as_str().unwrap().contains("after 9 jobs, so more of it may only delay")
    );
}

#[test]
fn a_fix_keeps_within_the_ceiling_and_is_written_only_if_it_fits() {
    let sandbox = Sandbox::fake("2.3.0");
    sandbox.write(
        "flink/log/flink-a-taskexecutor-0-b.out",
        format!("{HEAP}Dumping heap to /dumps/7.hprof ...\n"),
    );
    sandbox.write("kill", "Reason: OOMKilled\n");
    let limited = ["--mode=container", "--memory-limit=1728m", "diagnose"];
    let mut said = sandbox.run(&[&limited[..], &["--write"]].concat());
    said += &sandbox.run(&[&limited[..], &["kill"]].concat());
    said += &sandbox.run(&["diagnose", "--write"]);
    snapshot!("diagnose", said + &sandbox.read("flink/conf/config.yaml"));
}

#[test]
fn logs_are_untrusted() {
    let sandbox = Sandbox::fake("2.3.0");
    let line = "Caused by: a.BadException: \x1b[2Jjdbc:pg://h/db?password=hunter2";
    sandbox.write("logs/long.log", format!("{line}{}", "z".repeat(8 << 20)));
    let mut archive = GzEncoder::new(Vec::new(), Compression::fast());
    archive.write_all(HEAP.repeat(1000).as_bytes()).unwrap();
    let archive = archive.finish().unwrap();
    sandbox.write("cut.log.gz", &archive[..archive.len() - 9]);
    for format in [&["diagnose", "logs"][..], &["--json", "diagnose", "logs"]] {
        let said = sandbox.run(format);
        assert!(said.contains("BadException") && said.len() < 4000, "{said}");
        assert!(!said.contains("hunter2") && !said.contains('\x1b'), "{said}");
    }
    assert!(sandbox.run(&["diagnose", "-"]).contains("there is nothing to read in stdin"));
    let said = sandbox.run(&["diagnose", "cut.log.gz"]);
    assert!(said.starts_with("exit 1") && said.contains("was not read to its end"), "{said}");
}
