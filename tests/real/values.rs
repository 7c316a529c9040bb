//! Flink reads from the entry point's merged file what it would have read from the original.

use flink_launcher::{
    config::{Config, Format},
    flink::Release,
};

use crate::support::{Sandbox, fetched};

#[rustfmt::skip]
const VALUES: &[&str] = &[
    "0b11", "0o17", "-0o17", "0x1F", "-0x1F", "0X1F", "0123", "-0123", "+12", "-0", "00", "1_000",
    "11111111111111111111111111111111111111111111111111", "0xffffffffffffffffffffffffffffffffffffffff",
    "1e3", "1e999", "1.50", "1.", ".5", "-.5e-3", "1.2.3", "1e", ".inf", "-.Inf", ".NaN", "inf", "True",
    "tRue", "yes", "2001-01-01", "1:30", "'0123'", "\"0x1F\"", "!!str 0123", "!!int 5", "!!float 5",
    "|-\n  0123", "a 010 b", "[0b11, c]", "&x 010\nb: *x", "b\u{2028}c", "\"b\u{2029} c\"", "b\u{85}c",
    "\u{f8ff}1 \u{f8ff}\u{2026}", "b # c\u{2028}d: e", "b # c\u{85}d", "b\t# c", "\n  1: b", "\n  true: b",
    "b\nc\t: d", "b\nc \t : d", "b\n\"c\"\t: d", "b\nc:\td",
];

#[test]
fn the_merged_file_means_to_flink_what_the_original_does() {
    let sandbox = Sandbox::real("2.3", 17);
    let read =
        |text: &str| Config::parse(Release::NEWEST, Format::Standard, "file", text.as_bytes());
    let mut folders = Vec::new();
    for (number, value) in VALUES.iter().enumerate() {
        let original = format!("a: {value}\n");
        let merged = read(&original).and_then(|config| config.to_file_text());
        for (name, text) in [("original", original), ("merged", merged.unwrap_or("[".into()))] {
            let file = sandbox.write(&format!("{name}{number}/config.yaml"), text);
            folders.push(file.parent().unwrap().to_owned());
        }
    }
    let oracle = fetched("build-java", &["2.3", "ConfigOracle"]);
    let class_path = format!("{}:flink/lib/*", oracle.display());
    let mut java = sandbox.command(sandbox.java_home.join("bin/java"));
    let answers = sandbox.succeed(java.args(["-cp", &class_path, "ConfigOracle"]).args(folders));
    let answers: Vec<_> = answers.lines().filter_map(|line| line.strip_prefix("read: ")).collect();
    assert_eq!(answers.len(), 2 * VALUES.len());
    for (value, pair) in VALUES.iter().zip(answers.chunks(2)) {
        assert_eq!(pair[0], pair[1], "{value:?}");
    }
    // Flink takes any key in a list's map.
    assert_eq!(
        read("a:\n- 1: b\n  true: c").unwrap().entries()[0].list(),
        [r#"{"1":"b","true":"c"}"#]
    );
}
