//! Container mode: sizing from the limit.

use crate::support::{Sandbox, snapshot};

/// The heap that a role gets, with `settings` as its whole configuration.
fn heap(role: &str, options: &[&str], settings: &str) -> String {
    let sandbox = Sandbox::fake("1.20.5");
    sandbox.config(settings);
    let printed = sandbox.stdout(&[options, &[role, "print"]].concat());
    printed.split(' ').find(|word| word.starts_with("-Xmx")).unwrap().into()
}

#[test]
fn the_size_follows_the_limit_unless_it_is_configured() {
    for role in ["taskmanager", "jobmanager"] {
        let of_size = |size| heap(role, &[], &format!("{role}.memory.process.size: {size}"));
        let cases = [
            ("", "4g"),
            ("ROLE.memory.process.size: 2g", "2g"),
            ("ROLE.memory.process.size: 4g", "4g"),
            ("launcher.container.headroom: 512m", "3584m"),
            ("launcher.container.headroom: 25%", "3g"),
            ("launcher.container.memory: fit\nROLE.memory.process.size: 2g", "4g"),
            (
                "launcher.container.memory: fit\nROLE.memory.flink.size: 8g\nROLE.heap.size: 1g",
                "4g",
            ),
            ("launcher.container.memory: ignore\nROLE.memory.process.size: 8g", "8g"),
        ];
        for (settings, size) in cases {
            let options = ["--mode", "container", "--memory-limit", "4Gi"];
            assert_eq!(
                heap(role, &options, &settings.replace("ROLE", role)),
                of_size(size),
                "{settings}"
            );
        }
    }
}

#[test]
fn a_limit_that_has_no_effect_is_named() {
    let sandbox = Sandbox::fake("2.3.0");
    let warns = |words: &str| {
        let shown = sandbox.run(&Vec::from_iter(format!("--memory-limit 4g {words}").split(' ')));
        shown.contains("--memory-limit has no effect") && shown.contains("--mode container")
    };
    for words in ["check", "explain", "taskmanager start-foreground"] {
        assert!(warns(words) && !warns(&format!("--mode container {words}")), "{words}");
    }
    assert!(!warns("size --parallelism 2") && !warns("entrypoint taskmanager"));
}

#[test]
fn what_does_not_fit_is_refused_with_a_fix() {
    let cases = [
        ("container", "2g", "taskmanager.memory.process.size: 4g"),
        ("container", "2g", "taskmanager.memory.flink.size: 1900m"),
        (
            "container",
            "2g",
            "taskmanager.memory.process.size: 2g\nlauncher.container.headroom: 10%",
        ),
        ("container", "512m", ""),
        ("container", "2g", "launcher.container.memory: auto"),
        ("container", "2g", "launcher.container.headroom: 0.1"),
        ("standalone", "2g", ""),
    ];
    let shown = cases.map(|(mode, limit, settings)| {
        let sandbox = Sandbox::fake("2.3.0");
        sandbox.config(settings);
        let output =
            sandbox.run(&["--mode", mode, "--memory-limit", limit, "taskmanager", "print"]);
        assert!(output.starts_with("exit 78"), "{output}");
        format!("=== {mode}, {limit}\n{output}")
    });
    snapshot!("container-refusals", shown.join("\n"));
}

#[test]
fn only_a_jemalloc_for_this_architecture_is_preloaded() {
    let sandbox = Sandbox::fake("2.3.0");
    let mut header = std::fs::read("/bin/sh").unwrap()[..64].to_vec();
    let native = sandbox.write("native/libjemalloc.so", &header);
    header[18] ^= 0xff;
    sandbox.write("foreign/libjemalloc.so.2", &header);
    let exported = |mode, disable| {
        let mut command = sandbox.launcher(&["--json", "--mode", mode, "--memory-limit", "2g"]);
        command.args(["taskmanager", "print"]).env("DISABLE_JEMALLOC", disable);
        command.env("LD_LIBRARY_PATH", format!("{0}/foreign:{0}/native", sandbox.root.display()));
        let printed: serde_json::Value =
            serde_json::from_str(&sandbox.succeed(&mut command)).unwrap();
        ["LD_PRELOAD", "MALLOC_ARENA_MAX"]
            .map(|name| printed["env"][name].as_str().map(String::from))
    };
    assert_eq!(exported("container", "false"), [native.to_str().map(String::from), None]);
    assert_eq!(exported("container", "true"), [None, Some("4".into())]);
    assert_eq!(exported("standalone", "false"), [None, None]);
}

#[test]
fn explain_and_check_show_the_limit_and_what_is_unused() {
    let sandbox = Sandbox::fake("2.3.0");
    let report = |verb| {
        let mut command = sandbox.launcher(&["--mode=container", "--memory-limit=4g", verb]);
        command.env("FLINK_PROPERTIES", "taskmanager.memory.process.size: 3g");
        sandbox.succeed(command.arg("taskmanager").env("DISABLE_JEMALLOC", "true"))
    };
    let (explained, checked) = (report("explain"), report("check"));
    for shown in [&explained, &checked] {
        assert!(
            shown.contains("3072 MiB of a 4096 MiB limit, and leaves 1024 MiB unused"),
            "{shown}"
        );
    }
    assert!(explained.contains("FLINK_PROPERTIES:1"), "{explained}");
    assert!(explained.contains("glibc (DISABLE_JEMALLOC is set)"), "{explained}");
}
