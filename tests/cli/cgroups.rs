//! Limits from the layouts in `tests/cgroups/`, where `== PATH` starts each file.

use std::{collections::HashMap, fs, path::Path};

use flink_launcher::{base::units::GIB, deploy::cgroup};

use crate::support::project;

#[test]
fn each_layout_gives_its_tightest_limits() {
    let expected = [
        ("above-the-machine-v2", None, None),
        ("hybrid", Some(1), None),
        ("kubernetes-v1", Some(4), Some(0.5)),
        ("kubernetes-v1-unlimited-pod", None, None),
        ("kubernetes-v2", Some(4), Some(4.0)),
        ("kubernetes-v2-pod-limit", Some(3), Some(2.5)),
        ("kubernetes-v2-unlimited-pod", None, None),
        ("nested-in-namespace-v2", Some(2), Some(1.0)),
        ("outside-the-namespace-v2", None, None),
        ("podman-in-slice-v1", Some(3), None),
        ("podman-in-slice-v2", None, None),
        ("podman-unlimited-v1", None, None),
        ("podman-unlimited-v2", None, None),
        ("podman-v1", Some(2), Some(1.5)),
        ("podman-v2", Some(2), Some(1.5)),
        ("systemd-slice-v1", Some(3), Some(1.0)),
        ("systemd-slice-v2", Some(3), Some(1.0)),
    ];
    for (name, gibibytes, cpus) in expected {
        let tree = fs::read_to_string(project().join(format!("tests/cgroups/{name}.txt"))).unwrap();
        let files = tree.split("== ").filter_map(|file| file.split_once('\n'));
        let files: HashMap<_, _> = files.map(|(path, text)| (Path::new(path), text)).collect();
        let limits = cgroup::limits(|path| files.get(path).map(|text| text.to_string()));
        assert_eq!(limits.memory.map(|limit| limit.bytes), gibibytes.map(|n| n * GIB), "{name}");
        assert_eq!(limits.cpus, cpus, "{name}");
    }
}

#[test]
fn a_machine_without_cgroups_has_no_limits() {
    assert_eq!(cgroup::limits(|_| None), cgroup::Limits::default());
}
