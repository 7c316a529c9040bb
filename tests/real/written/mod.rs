//! The shims against the stock scripts, on generated configurations.

mod generate;

use std::{collections::BTreeMap, fs, ops::Range, path::PathBuf};

use flink_launcher::config::Format;
use generate::Case;

use crate::support::{Sandbox, fetched, project};

const RELEASES: [&str; 4] = ["1.13", "1.17", "1.20", "2.3"];

/// The scripts ask their helper JVM the same thing several times, and `compare` asks again.
const REMEMBERING_JAVA: &str = r#"#!/bin/sh
answer=$TMPDIR/answer-$({ echo "$*"; cat "$HOME"/flink/conf/*.yaml; } | cksum | tr ' ' -)
[ "$1" = -classpath ] || answer=$TMPDIR/answer$1
[ -f "$answer" ] || JDK/bin/java -XX:TieredStopAtLevel=1 -XX:+UseSerialGC "$@" >"$answer" 2>&1
cat "$answer"
"#;

struct Judge {
    sandbox: Sandbox,
    release: &'static str,
    jdk: PathBuf,
}

impl Judge {
    fn new(release: &'static str) -> Judge {
        let sandbox = Sandbox::real(release, 17).with_recording_java();
        let jdk = fetched("fetch-jdk", &["17"]);
        sandbox.program("helper-java", &REMEMBERING_JAVA.replace("JDK", jdk.to_str().unwrap()));
        sandbox.stdout(&["install", "--force", "--no-warm"]);
        Judge { sandbox, release, jdk }
    }

    fn output(&self, command: &mut std::process::Command) -> std::process::Output {
        let _ = fs::remove_dir_all(self.sandbox.root.join("pid"));
        // A script that overlooks env.java.home takes the `java` on PATH.
        let path = format!("{}/bin:/usr/bin:/bin", self.sandbox.java_home.display());
        command.env("REAL_JAVA", self.sandbox.root.join("helper-java")).env("PATH", path);
        command.env("EXTRA", "-Dextra=1 -Dextra=2").output().unwrap()
    }

    /// The JVM's arguments, or else what the script said.
    fn arguments(&self, script: &str, arguments: &[&str]) -> Result<Vec<String>, String> {
        let said =
            self.sandbox.transcript(&self.output(&mut self.sandbox.script(script, arguments)));
        // A daemon whose output has no place to go is not started, whatever the script says.
        let is_started = said.starts_with("exit 0") || said.contains("Error starting");
        if !is_started || said.contains(".out: No such file") {
            return Err(said);
        }
        let mut arguments = self.sandbox.recorded().args;
        let at = arguments.iter().position(|word| word == "-classpath").unwrap() + 1;
        arguments[at] =
            Vec::from_iter(arguments[at].split(':').filter(|entry| !entry.is_empty())).join(":");
        Ok(arguments)
    }

    fn jvm_accepts(&self, arguments: &[String]) -> bool {
        let options = arguments.iter().take_while(|word| !word.starts_with("-Dlog.file="));
        let mut java = self.sandbox.command(self.jdk.join("bin/java"));
        java.args(options).arg("-version").output().unwrap().status.success()
    }

    /// The outcome to count, or else what is wrong.
    fn judge(&self, case: &Case) -> Result<String, String> {
        for format in [Format::Legacy, Format::Standard] {
            let _ = fs::remove_file(self.sandbox.home.join("conf").join(format.file_name()));
        }
        let text = case.text.replace("[ROOT]", self.sandbox.root.to_str().unwrap());
        self.sandbox.write(&format!("flink/conf/{}", case.format.file_name()), text);
        let is_daemon = case.arguments == ["start"];
        let stock = self.arguments(&format!("{}.stock", case.script), case.arguments);
        let ours = self.arguments(
            case.script,
            if is_daemon { &["start", "--no-wait"] } else { case.arguments },
        );
        let is_evaluated = case.script != "flink" && (is_daemon || self.release != "1.13");
        if let Ok(ours) = &ours
            && is_evaluated
            && !case.rows.contains(&"unclosed-quote")
            && let Some(lacked) =
                case.meant.iter().find(|meant| !ours.iter().any(|word| word == *meant))
        {
            return Err(format!("the launcher does not pass {lacked}: {ours:?}"));
        }
        let Ok(stock) = stock else { return Ok("the script starts nothing".into()) };
        if ours.as_ref() == Ok(&stock) {
            return Ok("the same".into());
        }
        if !self.jvm_accepts(&stock) {
            return Ok("the JVM refuses the script's command".into());
        }
        let rows = match &ours {
            Err(said) if said.contains("is never closed") => vec!["unclosed-quote".into()],
            Err(said) if said.contains("would not see this setting") => vec!["dropped-line".into()],
            Err(said) => return Err(said.clone()),
            // Before 1.14 only a daemon's options pass through the shell, and `compare` starts none.
            Ok(_) if is_daemon && self.release == "1.13" => {
                let is_about_shell = |row: &&&str| !["unexpanded-text", "expansion"].contains(row);
                Vec::from_iter(case.rows.iter().find(is_about_shell).map(|row| row.to_string()))
            }
            Ok(_) => self.rows_by_compare(case)?,
        };
        match rows.first() {
            Some(row) if rows.iter().all(|row| case.rows.contains(&row.as_str())) => {
                Ok(format!("differs by {row}"))
            }
            _ => {
                let ours = ours.unwrap_or_default();
                let only = |one: &[String], other: &[String]| {
                    Vec::from_iter(one.iter().filter(|word| !other.contains(word)).cloned())
                };
                Err(format!(
                    "differs by {rows:?}: stock {:?}, ours {:?}",
                    only(&stock, &ours),
                    only(&ours, &stock)
                ))
            }
        }
    }

    fn rows_by_compare(&self, case: &Case) -> Result<Vec<String>, String> {
        let output = self.output(&mut self.sandbox.launcher(&["--json", "compare", case.script]));
        let report: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap_or_default();
        if !output.status.success() {
            return Err(format!("compare: {report} {}", String::from_utf8_lossy(&output.stderr)));
        }
        let differences = report[0]["differences"].as_array().unwrap();
        let rows = differences.iter().map(|difference| difference["cause"].as_str().unwrap());
        Ok(rows.filter(|row| *row != "empty-class-path-entry").map(String::from).collect())
    }
}

fn assert_agreement(seeds: Range<u64>) {
    let listed = fs::read_to_string(project().join("docs/differences.md")).unwrap();
    let (mut counts, mut faults) = (BTreeMap::<String, usize>::new(), 0);
    let judges = RELEASES.map(Judge::new);
    for seed in seeds {
        let judge = &judges[seed as usize % judges.len()];
        let case = Case::new(seed, judge.release);
        match judge.judge(&case) {
            Ok(outcome) => *counts.entry(outcome).or_default() += 1,
            Err(fault) => {
                let (release, script, arguments) = (judge.release, case.script, case.arguments);
                eprintln!(
                    "seed {seed}, {release} {script} {arguments:?}, {:?}\n{fault}\n",
                    case.text
                );
                faults += 1;
            }
        }
    }
    println!("{counts:#?}");
    assert_eq!(faults, 0);
    assert!(counts["the same"] > 0);
    for row in counts.keys().filter_map(|outcome| outcome.strip_prefix("differs by ")) {
        assert!(listed.contains(&format!("| `{row}` |")), "{row} is not listed");
    }
}

#[test]
fn a_few_dozen_configurations_give_the_stock_command_or_a_listed_difference() {
    assert_agreement(0..36);
}

#[test]
#[ignore = "runs 1,000 stock scripts"]
fn a_thousand_configurations_give_the_stock_command_or_a_listed_difference() {
    assert_agreement(0..1000);
}
