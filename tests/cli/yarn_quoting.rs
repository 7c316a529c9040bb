//! JVM options through the two shells that start a YARN container.

use std::process::Command;

use flink_launcher::{
    config::{Entry, Format, Value},
    deploy::yarn::container_shell::rewritten,
    report::Origin,
};

fn safe(text: &str) -> String {
    rewritten(&Entry::new("key", text, Origin::CommandLine), Format::Legacy).unwrap()
}

/// The arguments that a JVM gets, by the steps of Flink and of YARN's `launch_container.sh`.
fn arriving(options: &str) -> Vec<String> {
    let from_file = options.split(['#', '\n']).next().unwrap();
    let command = from_file.replace("  ", " ").replace("<LOG_DIR>", "/logs");
    let script = format!("exec /bin/bash -c \"printf '%s\\0' {command}\"");
    let output = Command::new("bash").args(["-c", &script]).env("HERE", "/here").output().unwrap();
    String::from_utf8(output.stdout).unwrap().split_terminator('\0').map(String::from).collect()
}

#[test]
fn what_works_on_yarn_is_left_alone() {
    let cases = [
        "-Xlog:gc*:file=<LOG_DIR>/gc.log  -Da={{HERE}}/x --add-opens a/b=c",
        "-Da=$HERE/x -Db=${HERE}x -Dc=$(date +%s)",
        "-XX:OnOutOfMemoryError='kill -9 %p'",
        r#"-XX:OnOutOfMemoryError=\"kill -9 %p\" -Da=\$HERE"#,
    ];
    for text in cases {
        assert_eq!(safe(text), text);
    }
}

#[test]
fn what_would_break_arrives_as_meant() {
    let cases: [(&str, &[&str]); 6] = [
        (r#"-XX:OnError="kill -9 %p" -ea"#, &["-XX:OnError=kill -9 %p", "-ea"]),
        (r#""-Da=1 -Db=2""#, &["-Da=1", "-Db=2"]),
        (
            "-Da=x|*.y -Db=(x) -Dc=x;y -Dd={a,b} *",
            &["-Da=x|*.y", "-Db=(x)", "-Dc=x;y", "-Dd={a,b}", "*"],
        ),
        ("-Da=1\n# off\n-Db=1#2\n", &["-Da=1", "-Db=1#2"]),
        (
            r#"-Da='$HERE' -Db="$HERE"x -Dc="$HERE  y""#,
            &["-Da=$HERE", "-Db=/herex", "-Dc=/here  y"],
        ),
        (r#"-Da="<LOG_DIR>/it's""#, &["-Da=/logs/it's"]),
    ];
    for (text, meant) in cases {
        assert_ne!(arriving(text), meant, "{text} needs no care");
        assert_eq!(arriving(&safe(text)), meant, "{text}");
    }
    let items = Value::List(vec!["-Da=x y".into(), "-ea".into()]);
    let list = Entry { value: items, ..Entry::new("key", "", Origin::CommandLine) };
    assert_eq!(arriving(&rewritten(&list, Format::Standard).unwrap()), ["-Da=x y", "-ea"]);
}

#[test]
fn any_quoted_value_arrives_unchanged_and_a_second_rewrite_changes_nothing() {
    let mut random = fastrand::Rng::with_seed(5);
    let alphabet: Vec<char> = "ab=,  \"'\\$`#|&;()<>*?{}[]!~\n\té".chars().collect();
    for _ in 0..40 {
        let mut value = || {
            let length = random.usize(0..12);
            String::from_iter((0..length).map(|_| random.choice(&alphabet).unwrap()))
        };
        let values: Vec<String> = (0..20).map(|_| value()).collect();
        let quoted = values.iter().map(|value| format!("-Dk='{}'", value.replace('\'', r"'\''")));
        let once = safe(&format!("-Dfirst=\"x\" {}", Vec::from_iter(quoted).join(" ")));
        let meant: Vec<_> = values.iter().map(|value| format!("-Dk={value}")).collect();
        assert_eq!(arriving(&once)[1..], meant, "{once}");
        assert_eq!(safe(&once), once);
    }
}
