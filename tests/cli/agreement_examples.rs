//! Cases in which one command is easily led to say something else than another.

use serde_json::Value;

use crate::support::{Sandbox, site_xml, snapshot};

const QUIET: &str =
    "--allow=size-by,idle-managed-memory,missing-opens,container-limit,yarn-rounding,new-java";

fn transcript(sandbox: &Sandbox, variables: &[(&str, &str)], arguments: &[&str]) -> String {
    sandbox.transcript(&sandbox.launcher(arguments).envs(variables.to_vec()).output().unwrap())
}

fn on_yarn(lines: &str) -> Sandbox {
    let sandbox = Sandbox::fake("2.3.0");
    sandbox.write(
        "hadoop/yarn-site.xml",
        site_xml(&[("yarn.scheduler.maximum-allocation-mb", "4096")]),
    );
    sandbox.config(format!("env.hadoop.conf.dir: hadoop\n{lines}\n"));
    sandbox
}

#[test]
fn a_fix_that_cannot_fit_names_the_ceiling_to_raise() {
    let yarn = on_yarn(
        "taskmanager.memory.process.size: 4096m\nparallelism.default: 1000\ntaskmanager.numberOfTaskSlots: 4",
    );
    let container = Sandbox::fake("2.3.0");
    container.add_config(
        "launcher.container.memory: fit\ntaskmanager.memory.framework.off-heap.size: 8m\n\
         taskmanager.numberOfTaskSlots: 32\nparallelism.default: 640",
    );
    let limit = ["--mode=container", "--memory-limit=1400m", "explain", "taskmanager"];
    let explained = container.run(&limit);
    let advice = &explained[explained.find("--- stderr").unwrap()..];
    snapshot!(
        "fixes-and-ceilings",
        yarn.run(&["check", "taskmanager", "--mode=yarn", QUIET]) + advice
    );
}

#[test]
fn a_fix_that_drops_a_key_names_each_line_that_sets_it() {
    let sandbox = Sandbox::fake("1.18.1");
    sandbox.add_config(&"taskmanager.memory.flink.size: 9g\n".repeat(3));
    let said = sandbox.run(&["--mode=container", "--memory-limit=2g", "taskmanager", "print"]);
    assert!(
        said.contains("delete taskmanager.memory.flink.size from ") && said.contains(":3-5 "),
        "{said}"
    );
}

#[test]
fn one_process_is_judged_by_yarns_rules_without_the_other() {
    let sandbox = on_yarn("taskmanager.memory.process.size: 5g");
    let said = sandbox.run(&["check", "taskmanager", "--mode=yarn"]);
    assert!(said.contains("error[yarn-memory-limit]"), "{said}");
}

#[test]
fn an_old_heap_size_on_the_command_line_wins_in_check_as_in_a_submit() {
    let sandbox = Sandbox::fake("1.17.2");
    let verdicts = |size: &str| {
        let setting = format!("-Dtaskmanager.heap.size={size}");
        let maximum = "-Dflink.yarn.scheduler.maximum-allocation-mb=4096";
        [&["check", "--mode=yarn"], &["yarn", "args"]]
            .map(|verb| sandbox.run(&[&verb[..], &[&setting, maximum]].concat()))
    };
    for said in verdicts("5g") {
        assert!(said.contains("the TaskManager asks for 5120 MiB"), "{said}");
        assert!(said.contains("help: -D taskmanager.memory.process.size=4g "), "{said}");
    }
    for said in verdicts("3g") {
        assert!(said.starts_with("exit 0") && !said.contains("has no effect"), "{said}");
    }
}

#[test]
fn a_submit_gives_the_warnings_of_check() {
    let sandbox = on_yarn(
        "taskmanager.memory.process.size: 2g\njobmanager.memory.process.size: 1g\n\
         state.backend.type: rocksdb\ntaskmanager.memory.managed.size: 0",
    );
    let said = sandbox.run(&["yarn", "args", "-p", "4000"]);
    assert!(
        said.contains("RocksDB needs managed memory") && said.contains("network segments"),
        "{said}"
    );
}

#[test]
fn the_variables_that_the_jvm_reads_count_as_options() {
    let sandbox = Sandbox::fake("1.17.2");
    let print = |variable| transcript(&sandbox, &[variable], &["taskmanager", "print"]);
    assert!(print(("OTHER", "")).contains("-XX:+UseG1GC"));
    for name in ["JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"] {
        let said = print((name, "-XX:+UseParallelGC"));
        assert!(said.starts_with("exit 0") && !said.contains("G1"), "{said}");
    }
    assert!(print(("_JAVA_OPTIONS", "-Xmx8g")).contains("-Xmx8g replaces the derived"));
    assert!(!print(("JAVA_TOOL_OPTIONS", "-Xmx8g")).contains("replaces"));
    sandbox.add_config("env.java.opts: -XX:+UseZGC");
    assert!(print(("JAVA_TOOL_OPTIONS", "-XX:+UseParallelGC")).contains("two collectors"));
}

#[test]
fn check_refuses_the_flink_that_a_launch_refuses() {
    let sandbox = Sandbox::fake("2.3.0");
    sandbox.write("flink/lib/flink-dist-1.20.5.jar", "");
    let said = sandbox.run(&["check"]);
    assert!(said.starts_with("exit 78") && said.contains("error[two-flinks]"), "{said}");
}

#[test]
fn a_lone_quote_that_an_old_script_passes_on_starts_in_every_way() {
    let sandbox = Sandbox::fake("1.13.6");
    sandbox.add_config("env.java.opts: -Da=O'Brien");
    sandbox.stdout(&["check"]);
    for verb in [&["start-foreground"][..], &["start", "--no-wait"]] {
        let recorded = sandbox.record(sandbox.launcher(&["taskmanager"]).args(verb));
        assert!(recorded.args.contains(&"-Da=O'Brien".into()), "{recorded:?}");
    }
}

#[test]
fn a_job_fills_no_more_slots_than_its_parallelism() {
    let sandbox = Sandbox::fake("2.3.0");
    sandbox.add_config("parallelism.default: 4\ntaskmanager.numberOfTaskSlots: 32");
    assert_eq!(sandbox.json(&["explain"])["taskmanager"]["network"]["estimate_per_stage"], 168);
    assert_eq!(sandbox.json(&["size", "-p4", "-s32"])["segments"]["estimate"], 168);
}

#[test]
fn a_backend_of_the_users_own_is_not_taken_for_heap_state() {
    let sandbox = Sandbox::fake("2.3.0");
    sandbox.add_config("state.backend.type: com.example.Factory");
    let settings =
        |more: &[&str]| sandbox.json(&[&["size", "-p4", "-s2"], more].concat())["settings"].take();
    assert_eq!(settings(&["--state-backend=hashmap"])["state.backend.type"], "hashmap");
    assert_eq!(settings(&[])["taskmanager.memory.managed.size"], Value::Null);
}

#[test]
fn options_in_a_variable_may_use_what_the_scripts_set() {
    let properties = [("FLINK_PROPERTIES", "env.java.opts.taskmanager: -Da=${SERVICE} -Db=$pid")];
    let said = transcript(
        &Sandbox::fake("2.3.0"),
        &properties,
        &["--mode=container", "taskmanager", "print"],
    );
    assert!(said.contains(" -Da=taskexecutor -Db=[ROOT]/pid/"), "{said}");
}

#[test]
fn a_fix_is_spelled_for_the_variable_that_holds_the_fault() {
    let sandbox = Sandbox::fake("2.3.0");
    let said =
        |variable| transcript(&sandbox, &[variable], &["--mode=container", "taskmanager", "print"]);
    let slots = "TASK_MANAGER_NUMBER_OF_TASK_SLOTS";
    assert!(said((slots, "4.0")).contains(&format!("help: {slots}=4 ")));
    assert!(said((slots, "many")).contains(&format!("help: unset the variable {slots} ")));
    let in_properties = said(("FLINK_PROPERTIES", "taskmanager.numberOfTaskSlots: '4.0'"));
    assert!(in_properties.contains("help: in FLINK_PROPERTIES, taskmanager.numberOfTaskSlots: 4 "));
}
