//! `explain` and `check` against what real Flink ships and reports.

use serde_json::Value;

use crate::support::{Cluster, RELEASES, Sandbox, fetched, project, wait_for};

fn agrees_with_a_running_taskmanager(version: &str, jdk: u32, settings: &str) {
    let sandbox = Sandbox::real(version, jdk);
    let shipped = std::fs::read_to_string(&sandbox.config_file).unwrap();
    // These keys are set below, and config.yaml allows no key twice.
    sandbox.config(
        shipped.replace("1728m", "1301m").replace("numberOfTaskSlots: 1", "numberOfTaskSlots: 3"),
    );
    sandbox.add_config(settings);
    let cluster = Cluster::start(&sandbox, 1);
    let explained = &sandbox.json(&["explain", "taskmanager"])["taskmanager"];
    let id = cluster.rest("/taskmanagers")["taskmanagers"][0]["id"].clone();
    let path = format!("/taskmanagers/{}", id.as_str().unwrap());
    let has_metrics = |report: &Value| {
        let metrics = &report["metrics"];
        metrics["heapMax"] != 0
            && metrics["nettyShuffleMemorySegmentsTotal"] != 0
            && metrics["garbageCollectors"][0].is_object()
    };
    let reported =
        wait_for("the TaskManager's metrics", || cluster.try_rest(&path).filter(has_metrics));

    let same = [
        ("/memory/process/bytes", "/memoryConfiguration/totalProcessMemory"),
        ("/memory/flink/bytes", "/memoryConfiguration/totalFlinkMemory"),
        ("/memory/framework_heap/bytes", "/memoryConfiguration/frameworkHeap"),
        ("/memory/task_heap/bytes", "/memoryConfiguration/taskHeap"),
        ("/memory/framework_off_heap/bytes", "/memoryConfiguration/frameworkOffHeap"),
        ("/memory/task_off_heap/bytes", "/memoryConfiguration/taskOffHeap"),
        ("/memory/network/bytes", "/memoryConfiguration/networkMemory"),
        ("/memory/managed/bytes", "/memoryConfiguration/managedMemory"),
        ("/memory/metaspace/bytes", "/memoryConfiguration/jvmMetaspace"),
        ("/memory/overhead/bytes", "/memoryConfiguration/jvmOverhead"),
        ("/slots/count", "/slotsNumber"),
        ("/network/segments", "/metrics/nettyShuffleMemorySegmentsTotal"),
    ];
    let number = |report: &Value, path| report.pointer(path).and_then(Value::as_u64).expect(path);
    for (ours, theirs) in same {
        assert_eq!(number(explained, ours), number(&reported, theirs), "{ours}");
    }
    // The JVM rounds its heap, and most collectors leave a survivor space out of what they report.
    let heap =
        number(&reported, "/metrics/heapMax") as f64 / number(explained, "/heap_bytes") as f64;
    assert!((0.87..1.02).contains(&heap), "{heap}");
    let collectors = reported["metrics"]["garbageCollectors"].to_string();
    let expected = match explained["collector"]["name"].as_str().unwrap() {
        "Parallel" => "PS",
        "Serial" => "MarkSweepCompact",
        name => name,
    };
    assert!(collectors.contains(expected), "{collectors} is not {expected}");
}

#[test]
fn explain_agrees_with_a_taskmanager_of_flink_1_20() {
    let settings = "taskmanager.memory.segment-size: 16k\ntaskmanager.memory.network.fraction: 0.13\n\
                    env.java.opts.taskmanager: -XX:+UseParallelGC";
    agrees_with_a_running_taskmanager("1.20", 17, settings);
}

#[test]
fn explain_agrees_with_a_taskmanager_of_flink_2_3() {
    let settings =
        "taskmanager.memory.managed.fraction: 0.27\ntaskmanager.memory.task.off-heap.size: 9m";
    agrees_with_a_running_taskmanager("2.3", 21, settings);
}

fn shipped_config_passes(version: &str) {
    let sandbox = Sandbox::real(version, 11);
    let report = sandbox.json(&["check", "--strict", "--allow=size-by,idle-managed-memory"]);
    assert_eq!(report["findings"], Value::Array(vec![]), "{version}");
    // There, every --add-opens counts whatever the Java.
    let on_yarn = sandbox.stdout(&["check", "--mode=yarn", "--strict"]);
    assert!(!on_yarn.contains("missing-opens"), "{on_yarn}");
}

#[test]
fn the_shipped_configurations_pass_a_strict_check() {
    ["1.12", "1.18", "1.20", "2.3"].into_iter().for_each(shipped_config_passes);
}

#[test]
#[ignore = "fetches 14 releases"]
fn the_shipped_configuration_of_every_release_passes_a_strict_check() {
    RELEASES.into_iter().for_each(shipped_config_passes);
}

#[test]
#[ignore = "fetches 14 releases and reads all their classes"]
fn the_table_of_keys_is_that_of_the_releases() {
    let table = std::fs::read_to_string(project().join("src/flink/keys.tsv")).unwrap();
    assert!(fetched("list-keys", &[]).as_os_str() == table.trim(), "run scripts/list-keys");
}
