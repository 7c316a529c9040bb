//! Real JVMs started in the foreground.

use crate::support::{Cluster, Sandbox, fetched};

fn runs_a_job(version: &str, jdk: u32) {
    let sandbox = Sandbox::real(version, jdk);
    Cluster::start(&sandbox, 1).run_job(&fetched("build-java", &[version, "SmallJob"]));
}

#[test]
fn flink_1_12_runs_a_job_on_jdk_8() {
    runs_a_job("1.12", 8);
}

#[test]
fn flink_2_3_runs_a_job_on_jdk_21() {
    runs_a_job("2.3", 21);
}

#[test]
fn a_taskmanager_registers_on_jdk_11_17_and_25() {
    for jdk in [11, 17, 25] {
        let sandbox = Sandbox::real("2.3", jdk);
        assert_eq!(Cluster::start(&sandbox, 1).rest("/overview")["slots-total"], 1);
    }
}
