//! The Netty options that reach the JVM.

use crate::support::{RELEASES, Sandbox, snapshot};

const NETTY: &str = "org.apache.flink.shaded.netty4.io.netty";
const TIGHT: &str =
    "taskmanager.numberOfTaskSlots: 8\ntaskmanager.memory.framework.off-heap.size: 12m";

fn sandbox(version: &str, java: u32, settings: &str) -> Sandbox {
    let sandbox = Sandbox::fake(version);
    let java = if java == 8 { "1.8.0".into() } else { format!("{java}.0.1") };
    sandbox.write("jdk/release", format!("JAVA_VERSION=\"{java}\"\n"));
    sandbox.add_config(settings);
    sandbox
}

fn netty_options(arguments: &[String]) -> Vec<String> {
    let is_netty = |word: &&String| word.contains("netty") || word.contains("java.nio");
    arguments.iter().filter(is_netty).map(|word| word.replace(NETTY, "NETTY")).collect()
}

fn launched(sandbox: &Sandbox, arguments: &[&str]) -> Vec<String> {
    netty_options(&sandbox.record(&mut sandbox.launcher(arguments)).args)
}

fn taskmanager(version: &str, java: u32, settings: &str) -> Vec<String> {
    launched(&sandbox(version, java, settings), &["taskmanager", "start-foreground"])
}

#[test]
fn ordinary_sizes_add_nothing() {
    for version in RELEASES {
        for slots in [1, 8, 64] {
            let settings =
                format!("taskmanager.numberOfTaskSlots: {slots}\nparallelism.default: 128");
            let sandbox = sandbox(version, 17, &settings);
            for role in ["taskmanager", "jobmanager"] {
                let printed = sandbox.run(&[role, "print"]);
                assert!(!printed.contains("netty") && !printed.contains("stderr"), "{printed}");
            }
        }
    }
}

#[test]
fn auto_stops_pooling_only_where_rpc_has_a_pool_that_does_not_fit() {
    let unpooled = ["-DNETTY.allocator.type=unpooled"];
    for version in ["1.19.2", "1.20.1", "2.0.0", "2.2.1"] {
        assert_eq!(taskmanager(version, 17, TIGHT), unpooled, "{version}");
    }
    for version in ["1.11.4", "1.18.1", "1.19.1", "1.20.0"] {
        assert!(taskmanager(version, 17, TIGHT).is_empty(), "{version}");
    }
    let with = |more| taskmanager("1.20.5", 17, &format!("{TIGHT}\n{more}"));
    assert_eq!(with("taskmanager.memory.task.off-heap.size: 44m"), unpooled);
    assert!(with("taskmanager.memory.task.off-heap.size: 45m").is_empty());
    assert!(with("env.java.opts.taskmanager: -XX:MaxDirectMemorySize=1g").is_empty());
    // On Java 8, and in 2.3 on Java 25, Netty's memory does not count against the JVM's limit.
    assert!(taskmanager("1.20.5", 8, TIGHT).is_empty());
    assert!(taskmanager("2.3.0", 25, TIGHT).is_empty());
    let with_unsafe = format!("{TIGHT}\nenv.java.opts.all: --sun-misc-unsafe-memory-access=allow");
    assert_eq!(taskmanager("2.3.0", 25, &with_unsafe).len(), 2);
    let wide = "taskmanager.numberOfTaskSlots: 28\nparallelism.default: 560";
    assert_eq!(taskmanager("1.20.5", 17, wide), unpooled);
}

#[test]
fn every_way_to_start_a_manager_gets_the_options() {
    let sandbox = sandbox("1.20.5", 17, TIGHT);
    let unpooled = ["-DNETTY.allocator.type=unpooled"];
    assert_eq!(launched(&sandbox, &["kubernetes-taskmanager"]), unpooled);
    assert!(launched(&sandbox, &["jobmanager", "start-foreground"]).is_empty());
    sandbox.add_config("launcher.netty.allocator: unpooled");
    assert_eq!(launched(&sandbox, &["jobmanager", "start-foreground"]), unpooled);
    assert_eq!(launched(&sandbox, &["standalone-job", "start-foreground"]), unpooled);
    assert!(launched(&sandbox, &["flink", "list"]).is_empty());
}

#[test]
fn a_property_in_a_variable_wins_too() {
    let sandbox = sandbox("1.20.5", 17, TIGHT);
    for (variable, seen) in [("JVM_ARGS", 1), ("JAVA_TOOL_OPTIONS", 0), ("JDK_JAVA_OPTIONS", 0)] {
        let mut command = sandbox.launcher(&["taskmanager", "start-foreground"]);
        command.env(variable, format!("-ea -D{NETTY}.allocator.type=pooled"));
        let options = netty_options(&sandbox.record(&mut command).args);
        assert_eq!(options, ["-DNETTY.allocator.type=pooled"][..seen], "{variable}");
    }
}

#[test]
fn options_and_messages() {
    let cases = [
        ("2.3.0", 17, TIGHT),
        ("2.3.0", 17, "launcher.netty.allocator: adaptive"),
        ("1.16.3", 11, "launcher.netty.allocator: \"Pooled\""),
        ("2.2.1", 17, "launcher.netty.allocator: adaptive"),
        ("2.3.0", 17, "launcher.netty.allocator: unpoled"),
        ("2.3.0", 17, "launcher.netty.reflection: maybe"),
        ("1.20.5", 8, "launcher.netty.reflection: true"),
        ("1.20.5", 8, "launcher.netty.reflection: false"),
        ("1.20.5", 17, "launcher.netty.reflection: true"),
        ("1.20.5", 21, "launcher.netty.reflection: true"),
        (
            "2.3.0",
            21,
            "launcher.netty.reflection: true\nenv.java.opts.all: --add-opens java.base/java.nio=ALL-UNNAMED",
        ),
        (
            "2.3.0",
            17,
            "launcher.netty.allocator: unpooled\nenv.java.opts.all: -DNETTY.allocator.type=pooled",
        ),
        (
            "2.3.0",
            17,
            "launcher.netty.allocator: unpooled\nenv.java.opts.all: -DNETTY.allocator.type=unpooled",
        ),
        (
            "2.3.0",
            17,
            "launcher.netty.allocator: unpooled\nenv.java.opts.all: -Dpekko.remote.classic.netty.tcp.bytebuf-allocator-type=pooled",
        ),
        (
            "2.3.0",
            17,
            "launcher.netty.reflection: true\nenv.java.opts.all: -DNETTY.tryReflectionSetAccessible=false",
        ),
        ("1.20.5", 17, &format!("{TIGHT}\nlauncher.netty.allocator: pooled")),
        ("1.20.5", 17, &TIGHT.replace("12m", "7m")),
        ("1.20.5", 17, "taskmanager.numberOfTaskSlots: 64\nparallelism.default: 2048"),
        (
            "1.20.5",
            17,
            "taskmanager.numberOfTaskSlots: 8\nenv.java.opts.taskmanager: -XX:MaxDirectMemorySize=132m",
        ),
    ];
    let show = |(version, java, settings): (&str, u32, &str)| {
        let sandbox = sandbox(version, java, &settings.replace("NETTY", NETTY));
        let mut output = sandbox.launcher(&["taskmanager", "print"]).output().unwrap();
        let words = String::from_utf8_lossy(&output.stdout);
        let words: Vec<_> = words.split_whitespace().map(String::from).collect();
        output.stdout =
            netty_options(&words).iter().flat_map(|o| format!("{o}\n").into_bytes()).collect();
        let transcript = sandbox.transcript(&output).replace(NETTY, "NETTY");
        format!("=== Flink {version}, Java {java}\n{settings}\n{transcript}\n")
    };
    snapshot!("netty", cases.map(show).concat());
}
