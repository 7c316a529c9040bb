//! `size`, with and without a plan.

use serde_json::{Value, json};

use crate::support::{Sandbox, snapshot};

/// As `flink info` prints it: a source and a map in one chain, a keyed step, and a single sink.
const CLIENT_PLAN: &str = r#"----------------------- Execution Plan -----------------------
{
  "nodes" : [
    { "id" : 1, "type" : "Source", "pact" : "Data Source", "parallelism" : 8 },
    { "id" : 2, "type" : "Map", "pact" : "Operator", "parallelism" : 8,
      "predecessors" : [ { "id" : 1, "ship_strategy" : "FORWARD", "side" : "second" } ] },
    { "id" : 4, "type" : "Sum", "pact" : "Operator", "parallelism" : 8,
      "predecessors" : [ { "id" : 2, "ship_strategy" : "HASH", "side" : "second" } ] },
    { "id" : 5, "type" : "Sink", "pact" : "Data Sink", "parallelism" : 1,
      "predecessors" : [ { "id" : 4, "ship_strategy" : "REBALANCE", "side" : "second" } ] }
  ]
}
--------------------------------------------------------------

No description provided.
"#;

fn rest_plan(exchange: &str, parallelism: i32) -> String {
    let input =
        |id, ship| json!([{ "num": 0, "id": id, "ship_strategy": ship, "exchange": exchange }]);
    let nodes = json!([
        { "id": "c", "parallelism": 1, "inputs": input("b", "REBALANCE") },
        { "id": "b", "parallelism": parallelism, "inputs": input("a", "HASH") },
        { "id": "a", "parallelism": parallelism },
    ]);
    json!({ "plan": { "jid": "0", "name": "job", "nodes": nodes } }).to_string()
}

fn words(line: &str) -> Vec<&str> {
    line.split(' ').collect()
}

fn transcripts(sandbox: &Sandbox, lines: &[&str]) -> String {
    lines.iter().map(|line| format!("$ {line}\n{}\n", sandbox.run(&words(line)))).collect()
}

fn segments(sandbox: &Sandbox, line: &str) -> Value {
    sandbox.json(&words(line))["segments"].take()
}

#[test]
fn the_estimate_follows_the_usual_formula_with_neither_flink_nor_java() {
    let sandbox = Sandbox::fake("2.3.0");
    let size = |line| -> Value {
        let mut command = sandbox.launcher(&words(line));
        command.env_remove("JAVA_HOME").env("FLINK_HOME", "absent").env("PATH", "");
        serde_json::from_str(&sandbox.succeed(&mut command)).unwrap()
    };
    let small = size("size --parallelism 16 --slots 4 --json");
    assert_eq!(
        small["segments"],
        json!({"floor": 336, "estimate": 456, "comfortable": [1824, 3648]})
    );
    assert_eq!(small["settings"]["taskmanager.memory.flink.size"], "1280m");
    let large = size("size --parallelism 64 --slots 8 --stages 6 --json --mode container");
    assert_eq!(large["segments"]["estimate"], 19_296);
    assert_eq!(large["settings"]["taskmanager.memory.process.size"], "4256m");
    assert_eq!(size("size -p 17 -s 4 --json")["taskmanagers"], 5);
}

#[test]
fn answers() {
    let sandbox = Sandbox::fake("2.3.0");
    sandbox.write("plan.txt", CLIENT_PLAN);
    let lines = [
        "size -p 16 -s 4",
        "size -p 64 -s 8 --stages 6",
        "size -p 64 -s 8 --stages 6 --total 3g --state-backend rocksdb",
        "size -p 8 -s 4 --state-backend hashmap",
        "size -p 8 -s 8 --batch -D taskmanager.memory.managed.fraction=0",
        "size -p 640 -s 32 -D taskmanager.memory.process.size=8g",
        "size -s 4 --plan plan.txt",
        "size -p 64 -s 8 --stages 6 --json",
    ];
    snapshot!("size", transcripts(&sandbox, &lines));
}

#[test]
fn an_old_release_gets_its_own_file_and_keys() {
    let sandbox = Sandbox::fake("1.12.5");
    sandbox.config("taskmanager.heap.size: 2g\ntaskmanager.network.numberOfBuffers: 2048\n");
    snapshot!("size-1.12", transcripts(&sandbox, &["size -p 100 -s 4 --state-backend rocksdb"]));
}

#[test]
fn refusals() {
    let sandbox = Sandbox::fake("1.20.5");
    let plans = [
        ("empty", String::new()),
        ("cut", CLIENT_PLAN[..200].into()),
        ("other", r#"{"errors": ["Not found"]}"#.into()),
        ("compiled", r#"{"flinkVersion": "1.20", "nodes": [{"id": 1}], "edges": []}"#.into()),
        ("dangling", CLIENT_PLAN.replace(r#""id" : 4, "ship"#, r#""id" : 9, "ship"#)),
        ("open", rest_plan("blocking", -1)),
        ("deep", r#"{"plan":"#.repeat(10_000)),
    ];
    plans.iter().for_each(|(name, text)| drop(sandbox.write(name, text)));
    let files = plans.iter().map(|(name, _)| *name).chain(["absent", "/dev/zero"]);
    let with_plans: Vec<_> = files.map(|name| format!("size -s 4 --plan {name}")).collect();
    let lines = [
        "size -s 4",
        "size -p 0 -s 4",
        "size -p 8 -s 4 --plan open --stages 2",
        "size -p 8 -s 4 --state-backend forst",
        "size -p 64 -s 8 --stages 6 --total 1g",
        "size -p 8 -s 4 --total 4096",
        "size -p 32768 -s 32768 --stages 1000",
        "size -p 8 -s 4 -D taskmanager.memory.process.size=1.5g",
    ];
    let lines: Vec<_> = lines.into_iter().chain(with_plans.iter().map(String::as_str)).collect();
    snapshot!("size-refusals", transcripts(&sandbox, &lines));
}

#[test]
fn every_form_of_a_plan_gives_the_same_count() {
    let sandbox = Sandbox::fake("2.3.0");
    let utf16 = "\u{feff}".encode_utf16().chain(CLIENT_PLAN.encode_utf16());
    let forms = [
        CLIENT_PLAN.as_bytes().to_vec(),
        format!("\u{feff}{}", CLIENT_PLAN.replace('\n', "\r\n")).into(),
        utf16.flat_map(u16::to_le_bytes).collect(),
        rest_plan("pipelined_bounded", 8).into(),
    ];
    for form in forms {
        let plan = std::fs::File::open(sandbox.write("plan", form)).unwrap();
        let counted = segments(&sandbox, "size -s 4 --plan plan");
        // The hash: 4 × 9 out and 4 × (2 × 4 + 1) in. The sink: 4 × 2 out and 2 × 4 + 1 in.
        assert_eq!(counted["floor"], 72 + 17);
        assert_eq!(counted["estimate"], 4 * (9 + 24) + 4 * 2 + 24);
        let piped =
            sandbox.succeed(sandbox.launcher(&words("size -s 4 --plan - --json")).stdin(plan));
        assert_eq!(serde_json::from_str::<Value>(&piped).unwrap()["segments"], counted);
    }
}

#[test]
fn the_parallelism_given_replaces_the_plans_widest() {
    let sandbox = Sandbox::fake("2.3.0");
    sandbox.write("narrow", CLIENT_PLAN);
    sandbox.write("open", rest_plan("pipelined", -1));
    sandbox.write("wide", rest_plan("pipelined", 100));
    let wide = segments(&sandbox, "size -s 4 --plan wide");
    assert_eq!(segments(&sandbox, "size -s 4 --plan narrow -p 100"), wide);
    assert_eq!(segments(&sandbox, "size -s 4 --plan open -p 100"), wide);
}

#[test]
fn the_floor_follows_the_network_settings_that_the_release_reads() {
    let floor = |version, more: &str| {
        let line = format!("size -p 8 -s 4 {more}");
        segments(&Sandbox::fake(version), line.trim_end())["floor"].take()
    };
    let no_own_buffers = "-D taskmanager.network.memory.buffers-per-channel=0";
    assert_eq!(floor("1.20.5", ""), 144);
    assert_eq!(floor("1.20.5", no_own_buffers), 80);
    assert_eq!(floor("2.3.0", no_own_buffers), 144);
    assert_eq!(floor("1.14.6", "--batch"), 4 * (9 + 17));
    assert_eq!(floor("1.15.4", "--batch"), 4 * (512 + 17));
}

#[test]
fn a_memory_limit_fixes_the_total_less_the_headroom() {
    let line = "size -p 64 -s 8 --stages 3 --memory-limit 4g -D launcher.container.headroom=96m";
    let answer = Sandbox::fake("2.3.0").json(&words(line));
    assert_eq!(answer["settings"]["taskmanager.memory.process.size"], "4000m");
}

#[test]
fn a_value_from_flink_properties_is_said_to_win() {
    let sandbox = Sandbox::fake("2.3.0");
    let mut command = sandbox.launcher(&words("size -p 4 --slots 2 --total 4g --mode container"));
    command.env("FLINK_PROPERTIES", "taskmanager.memory.process.size: 2g");
    let said = sandbox.succeed(&mut command);
    assert!(said.contains("# also set by FLINK_PROPERTIES, which wins"), "{said}");
}

#[test]
fn the_limits_of_the_mode_count() {
    let sandbox = Sandbox::fake("2.3.0");
    let size = |line: &str| sandbox.json(&words(&format!("size -p 4 --slots 2 --mode {line}")));
    let warning = |line: &str| size(line)["warnings"][0]["code"].clone();
    assert_eq!(warning("container --total 8g --memory-limit 2g"), "above-limit");
    assert_eq!(warning("yarn --total 9g"), "yarn-memory-limit");
    assert_eq!(warning("yarn --total 8g"), Value::Null);
    sandbox.add_config("launcher.container.memory: fit");
    assert_eq!(warning("container --total 8g --memory-limit 16g"), "overridden-key");
    for _with_fit_then_with_no_total in 0..2 {
        let report = size("container --memory-limit 16g");
        assert_eq!(report["before"]["process"], 16u64 << 30);
        assert_eq!(report["warnings"], json!([]));
        sandbox.config("rest.port: 1");
    }
}
