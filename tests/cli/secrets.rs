//! No command shows a secret, offers a mask for one, or moves one out of the file.

use flink_launcher::{
    base::secret::MASK,
    config::Entry,
    report::{Code, Diagnostic, Origin},
};
use serde_json::Value;

use crate::{
    secret_forms::{SECRET, SECRET_KEYS, SECRET_VALUES},
    support::{Sandbox, snapshot},
};

const SIZES: &str =
    "jobmanager.memory.process.size: 1600m\ntaskmanager.memory.process.size: 1728m\n";

/// Runs `line` with `word` in place of each `@`.
#[track_caller]
fn run_without_leak(sandbox: &Sandbox, line: &str, word: &str) -> String {
    let words: Vec<_> = line.split(' ').map(|part| part.replace('@', word)).collect();
    let shown = sandbox.run(&Vec::from_iter(words.iter().map(String::as_str)));
    assert!(!shown.contains(SECRET), "{words:?}\n{shown}");
    shown
}

#[test]
fn no_form_is_printed_or_written_into_a_unit() {
    let sandbox = Sandbox::fake("2.3.0");
    let by_key = SECRET_KEYS.iter().map(|key| format!("{key}={SECRET}"));
    for setting in by_key.chain(SECRET_VALUES.iter().map(|value| format!("my.setting={value}"))) {
        assert!(run_without_leak(&sandbox, "taskmanager print -D @", &setting).contains(MASK));
        for line in ["systemd unit taskmanager -D @", "yarn args -D@"] {
            let shown = run_without_leak(&sandbox, line, &setting);
            assert!(shown.contains("holds a secret"), "{setting}\n{shown}");
        }
    }
}

#[test]
fn a_unit_names_the_settings_that_nobody_can_vouch_for() {
    let sandbox = Sandbox::fake("2.3.0");
    let line = ["systemd", "unit", "taskmanager", "-Drest.port=1", "-Dmy.word=a"];
    let shown = sandbox.run(&line);
    assert!(shown.starts_with("exit 0") && shown.contains("the value of my.word\n"), "{shown}");
    assert!(!sandbox.run(&line[..4]).contains("every user"));
}

#[test]
fn no_error_repeats_a_secret() {
    let sandbox = Sandbox::fake("2.3.0");
    let lines = [
        "@",
        "check @",
        "check --json=@",
        "check --allow @",
        "check --json --config @",
        "check --mode @",
        "check --flink-home @",
        "explain --flink-version=@",
        "size -p @ -s 1",
        "size -p 1 -s 1 --plan @",
        "warm -- @",
        "cluster @",
        "taskmanager @",
        "taskmanager stop @",
        "taskmanager start --timeout @",
        "taskmanager print -Denv.java.opts=-Xmx1g,@",
        "taskmanager print -Denv.java.home=@",
        "systemd unit @",
        "systemd unit --user @ taskmanager",
        "yarn @",
        "yarn args --format @",
        "yarn args -ys 1 --mode @",
        "yarn args --target @",
        "yarn args -m @",
        "yarn args -ytm @",
        "yarn args -ynm a -ynm @ -p 0",
    ];
    for line in lines {
        for word in ["db.password=hunter2", "mysql://u:hunter2@h"] {
            let shown = run_without_leak(&sandbox, line, word);
            assert!(!shown.starts_with("exit 0"), "{line}\n{shown}");
        }
    }
    let slips = [
        "check -Ddb.password= hunter2",
        "check -D db.password hunter2",
        "check -D db.password=my hunter2",
        "-D db.password=my hunter2 check",
        "check --password hunter2",
        "check --password=hunter2",
        "check -Ddb.password:hunter2",
        "yarn args -yD db.password hunter2",
        "taskmanager stop -Ddb.password= hunter2",
        "-D db.password=hunter2 check --jsno",
    ];
    let shown = slips.map(|line| format!("$ {line}\n{}", run_without_leak(&sandbox, line, "")));
    snapshot!("secrets-in-usage", shown.join("\n"));
}

#[test]
fn a_line_with_a_secret_is_mended_in_words() {
    let lines = "env.java.opts.taskmanager=-Djavax.net.ssl.keyStorePassword=hunter2 -Dzone=UTC\n";
    let shown = ["1.18.1", "2.3.0"].map(|version| {
        let sandbox = Sandbox::fake(version);
        sandbox.config(format!("{SIZES}{lines}"));
        run_without_leak(&sandbox, "taskmanager print", "")
    });
    assert!(!shown.concat().contains(MASK), "{shown:#?}");
    snapshot!("secrets-in-fixes", shown.join("\n"));
}

#[test]
fn a_secret_on_a_line_of_its_own_is_not_shown_as_a_key() {
    let sandbox = Sandbox::fake("1.18.1");
    for below in ["hunter2==", "  hunter2==", "  hunter2:a"] {
        sandbox.config(format!("{SIZES}s3.secret-key:\n{below}\n"));
        assert!(run_without_leak(&sandbox, "check", "").contains("dropped-line"));
    }
}

#[test]
fn a_fix_with_a_secret_or_a_mask_keeps_no_edit() {
    let old = Entry::new("old.key", "a", Origin::CommandLine);
    for (key, value) in [("a.password", SECRET), ("a", "-Dtoken=hunter2"), ("a", MASK)] {
        let edits = vec![old.removal(), Entry::new(key, "", Origin::CommandLine).set_to(value)];
        let finding = Diagnostic::warning(Code::DeadKey, "").fix(edits, "");
        assert_eq!(finding.fix, None);
        let words = format!("delete old.key; set {key} by hand, as its value holds a secret");
        assert_eq!(finding.help, Some(words));
    }
}

/// A line with a secret, written rightly or with one of the usual slips.
fn planted_line(random: &mut fastrand::Rng) -> String {
    let hosts = [
        "state.checkpoints.dir",
        "state.checkpoint.dirr",
        "high-availability.storageDir",
        "taskmanager.memory.managed.size",
        "taskmanager.memory.fraction",
        "taskmanager.numberOfTaskSlots",
        "external-resources",
        "launcher.netty.allocator",
        "env.java.home",
        "my.url",
    ];
    let options = ["env.java.opts", "env.java.opts.all", "env.java.opts.taskmanager"];
    let secret_key = random.choice(SECRET_KEYS).unwrap();
    let secret_value = random.choice(SECRET_VALUES).unwrap();
    let (key, value) = match random.u8(..4) {
        0 => (*secret_key, SECRET.into()),
        1 => (random.choice(hosts).unwrap(), secret_value.to_string()),
        2 => (random.choice(options).unwrap(), format!("-D{secret_key}={SECRET} -Dzone=UTC")),
        _ => (random.choice(options).unwrap(), format!("-Xmx1g -Da='{secret_value}'")),
    };
    match random.u8(..9) {
        0 => format!("{key}={value}\n"),
        1 => format!("{key}:{value}\n"),
        2 => format!("{key}\t{value}\n"),
        3 => format!("{key}: {value}\n{key}: {value} \n"),
        4 => format!("{key}: '{}'\n", value.replace('\'', "''")),
        _ => format!("{key}: {value}\n"),
    }
}

#[test]
fn no_report_shows_a_planted_secret_and_no_edit_holds_a_mask() {
    let sandboxes = ["1.13.6", "1.18.1", "1.20.5", "2.3.0"].map(Sandbox::fake);
    let others = ["explain", "size -p 4 -s 2", "taskmanager print", "yarn args"];
    let mut mended_in_words = 0;
    for seed in 0..200 {
        let mut random = fastrand::Rng::with_seed(seed);
        let sandbox = random.choice(&sandboxes).unwrap();
        let planted: String = (0..random.u8(1..3)).map(|_| planted_line(&mut random)).collect();
        sandbox.config(format!("{SIZES}{planted}"));
        let mode = random.choice(["standalone", "yarn"]).unwrap();
        let json = sandbox.launcher(&["check", "--json", "--mode", mode]).output().unwrap().stdout;
        let report: Value = serde_json::from_slice(&json).unwrap();
        assert!(!report.to_string().contains(SECRET), "{planted}{report:#}");
        for finding in report["findings"].as_array().unwrap() {
            let advice = format!("{} {}", finding["fix"], finding["help"]);
            assert!(!advice.contains(MASK), "{planted}{finding:#}");
            mended_in_words += usize::from(advice.contains("a colon and one space"));
        }
        let format = random.choice(["", "--json "]).unwrap();
        for line in ["check".into(), format!("{format}{}", random.choice(others).unwrap())] {
            let shown = sandbox.run(&Vec::from_iter(line.split(' ')));
            let offers_mask = shown.lines().any(|l| l.starts_with("help") && l.contains(MASK));
            assert!(!shown.contains(SECRET) && !offers_mask, "{line}\n{planted}{shown}");
        }
    }
    assert!(mended_in_words > 20, "{mended_in_words}");
}

fn arguments(sandbox: &Sandbox, line: &str) -> String {
    sandbox.record(&mut sandbox.launcher(&Vec::from_iter(line.split(' ')))).args.join(" ")
}

#[test]
fn only_a_harmless_line_moves_from_behind_a_byte_order_mark() {
    let sandbox = Sandbox::fake("1.18.1");
    let launches = ["taskmanager start-foreground", "yarn submit job.jar"];
    let warns = |line| run_without_leak(&sandbox, line, "").contains("byte order mark");
    for first in [
        "my.word: hunter2",
        "security.ssl.key-password: hunter2",
        "pipeline.global-job-parameters: word:hunter2",
        "high-availability.storageDir: s3://bucket/a?word=hunter2",
    ] {
        sandbox.config(format!("\u{feff}{first}\n{SIZES}"));
        for launch in launches {
            assert!(!arguments(&sandbox, launch).contains(SECRET), "{launch}: {first}");
        }
        for line in ["check", "yarn args", launches[0], launches[1]] {
            let shown = run_without_leak(&sandbox, line, "");
            assert_eq!(shown.matches("byte order mark").count(), 1, "{line}\n{shown}");
        }
        sandbox.config(format!("\u{feff}\n{first}\n{SIZES}"));
        assert!(!warns("check"), "{first}");
    }
    sandbox.config(format!("\u{feff}jobmanager.rpc.address: master-1\n{SIZES}"));
    for launch in launches {
        assert!(arguments(&sandbox, launch).contains("jobmanager.rpc.address=master-1"));
    }
    assert!(!warns("check") && !warns("yarn args"));
}

#[test]
fn netty_options_take_no_unknown_property_into_the_arguments() {
    let sandbox = Sandbox::fake("1.20.5");
    let base = format!("{SIZES}launcher.netty.allocator: unpooled\nenv.java.opts.taskmanager:");
    let variable = "containerized.taskmanager.env.JAVA_TOOL_OPTIONS";
    let submitted = |rest: &str| {
        sandbox.config(format!("{base} {rest}"));
        let submitted = arguments(&sandbox, "yarn submit job.jar");
        assert!(!submitted.contains(SECRET), "{submitted}");
        submitted
    };
    assert!(submitted("-Xss1m").contains("env.java.opts.taskmanager=-Xss1m -D"));
    assert!(submitted("-Dword=hunter2").contains(&format!("{variable}=-D")));
    let beside_flags = submitted(&format!("-Dword=hunter2\n{variable}: -Xss1m"));
    assert!(beside_flags.contains(&format!("{variable}=-Xss1m -D")));
    assert!(!submitted(&format!("-Dword=hunter2\n{variable}: -Dother=hunter2")).contains(variable));
    assert!(sandbox.run(&["yarn", "args"]).contains("warning: Netty's options cannot be added"));
}
