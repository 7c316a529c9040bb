//! A deployment as a user has it: settings in every layer, variables, and a ceiling.

use std::process::{Command, Output};

use fastrand::Rng;
use serde_json::Value;

use crate::support::{Sandbox, site_xml};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Layer {
    File,
    /// In `flink-conf.yaml`, without the blank after its colon.
    Cramped,
    Properties,
    Variable(&'static str),
    CommandLine,
}

#[derive(Clone, Debug)]
struct Setting {
    key: String,
    value: String,
    layer: Layer,
}

#[derive(Clone, Debug)]
pub struct Case {
    pub version: &'static str,
    pub mode: &'static str,
    /// The container's limit, or YARN's maximum.
    ceiling_mib: u64,
    settings: Vec<Setting>,
    variables: Vec<(&'static str, &'static str)>,
}

/// Each with the percentage of cases that set it.
#[rustfmt::skip]
const KEYS: &[(&str, u8, &[&str])] = &[
    ("taskmanager.memory.process.size", 65, &["700m", "1400m", "1728m", "2g", "2g", "4g", "4g", "1.5g", "2048"]),
    ("taskmanager.memory.flink.size", 20, &["500m", "1280m", "3g"]),
    ("taskmanager.memory.task.heap.size", 15, &["200m", "384m", "2g"]),
    ("taskmanager.memory.managed.size", 20, &["0", "256m", "1g", "0.3"]),
    ("taskmanager.memory.managed.fraction", 15, &["0", "0.6", "40%"]),
    ("taskmanager.memory.framework.off-heap.size", 30, &["8m", "16m", "64"]),
    ("taskmanager.memory.network.min", 10, &["32m", "512m"]),
    ("taskmanager.memory.network.max", 10, &["32m", "1g"]),
    ("taskmanager.memory.jvm-metaspace.size", 10, &["128m", "1g"]),
    ("taskmanager.memory.jvm-overhead.min", 8, &["64m", "2g"]),
    ("taskmanager.memory.jvm-overhead.size", 5, &["300m", "2g"]),
    ("taskmanager.memory.proces.size", 5, &["1g", "6g"]),
    ("taskmanager.heap.size", 6, &["1280m", "5g"]),
    ("taskmanager.numberOfTaskSlots", 60, &["2", "4", "4", "32", "32", "many"]),
    ("parallelism.default", 55, &["4", "640", "1000", "0"]),
    ("jobmanager.memory.process.size", 75, &["500m", "1g", "1600m", "1600m", "5g"]),
    ("jobmanager.memory.heap.size", 15, &["512m", "3g"]),
    ("jobmanager.memory.jvm-metaspace.size", 10, &["128m", "2g"]),
    ("state.backend", 25, &["rocksdb", "hashmap", "com.example.Factory"]),
    ("execution.runtime-mode", 8, &["BATCH"]),
    ("launcher.container.memory", 35, &["fit", "fit", "fit", "ignore", "fitt"]),
    ("launcher.container.headroom", 15, &["10%", "256m"]),
    ("launcher.netty.allocator", 8, &["pooled", "adaptive", "unpoled"]),
    ("env.java.opts", 15, &["-Da=O'Brien", "-Xmx64m", "-Xmx8g", "-XX:+UseG1GC", "-Xmx1'g'", "-Ds=${SERVICE}"]),
    ("env.pid.dir", 4, &["pids"]),
];

const VARIABLES: &[(&str, &str)] = &[
    ("JAVA_TOOL_OPTIONS", "-XX:+UseParallelGC"),
    ("_JAVA_OPTIONS", "-Xmx8g"),
    ("_JAVA_OPTIONS", "-Xmx64m"),
];

impl Case {
    pub fn generate(seed: u64) -> Case {
        let mut rng = Rng::with_seed(seed);
        let version = rng.choice(["1.13.6", "1.17.2", "1.20.5", "2.3.0"]).unwrap();
        let mode = rng.choice(["standalone", "container", "container", "yarn"]).unwrap();
        let mut settings = Vec::new();
        for (key, percent, values) in KEYS {
            // Some keys are set in two layers.
            for percent in [*percent, percent / 6] {
                let layer = match (rng.u8(..20), *key) {
                    (0..4, _) => Layer::CommandLine,
                    (4..8, "taskmanager.numberOfTaskSlots") if mode == "container" => {
                        Layer::Variable("TASK_MANAGER_NUMBER_OF_TASK_SLOTS")
                    }
                    (4..9, _) if mode == "container" => Layer::Properties,
                    (9, _) if version < "1.19" => Layer::Cramped,
                    _ => Layer::File,
                };
                let is_new = |other: &Setting| other.key != *key || other.layer != layer;
                if rng.u8(..100) < percent && settings.iter().all(is_new) {
                    let value = rng.choice(*values).unwrap().to_string();
                    settings.push(Setting { key: key.to_string(), value, layer });
                }
            }
        }
        let variables = VARIABLES.iter().copied().filter(|_| rng.u8(..25) == 0).collect();
        let ceiling_mib = rng.choice([900, 1400, 2048, 4096, 4096, 8192]).unwrap();
        Case { version, mode, ceiling_mib, settings, variables }
    }

    /// The indices of the settings that stand, a line each, in the file or in `FLINK_PROPERTIES`.
    fn lines(&self, in_properties: bool) -> Vec<usize> {
        let layers: &[_] =
            if in_properties { &[Layer::Properties] } else { &[Layer::File, Layer::Cramped] };
        (0..self.settings.len()).filter(|at| layers.contains(&self.settings[*at].layer)).collect()
    }

    fn text(&self, in_properties: bool) -> String {
        let line = |at: usize| {
            let Setting { key, value, layer } = &self.settings[at];
            format!("{key}:{}{value}\n", if *layer == Layer::Cramped { "" } else { " " })
        };
        self.lines(in_properties).into_iter().map(line).collect()
    }

    fn command(&self, sandbox: &Sandbox) -> Command {
        sandbox.config(self.text(false) + "rest.port: 0\n");
        let mut command = sandbox.launcher(&["--mode", self.mode]);
        command.envs(self.variables.clone());
        if self.mode == "container" {
            command.arg(format!("--memory-limit={}m", self.ceiling_mib));
            command.env("FLINK_PROPERTIES", self.text(true));
        }
        let maximum = ("yarn.scheduler.maximum-allocation-mb", self.ceiling_mib.to_string());
        sandbox.write("hadoop/yarn-site.xml", site_xml(&[maximum]));
        command.env("HADOOP_CONF_DIR", "hadoop");
        for Setting { key, value, layer } in &self.settings {
            match layer {
                Layer::CommandLine => command.arg(format!("-D{key}={value}")),
                Layer::Variable(name) => command.env(name, value),
                _ => continue,
            };
        }
        command
    }

    pub fn run(&self, sandbox: &Sandbox, arguments: &[&str]) -> Output {
        self.command(sandbox).args(arguments).output().unwrap()
    }

    /// Null where the command printed nothing.
    pub fn json(&self, sandbox: &Sandbox, arguments: &[&str]) -> Value {
        let output = self.run(sandbox, &[&["--json"], arguments].concat());
        serde_json::from_slice(&output.stdout).unwrap_or_default()
    }

    fn at(&self, key: &str, origin: &Value) -> Option<usize> {
        let in_layer = |is_it: fn(Layer) -> bool| {
            self.settings.iter().position(|setting| setting.key == key && is_it(setting.layer))
        };
        match origin["line"]["line"].as_u64() {
            Some(line) => {
                let lines = self.lines(origin["line"]["file"] == "FLINK_PROPERTIES");
                Some(lines[line as usize - 1]).filter(|at| self.settings[*at].key == key)
            }
            None if origin == "command_line" => in_layer(|layer| layer == Layer::CommandLine),
            None => in_layer(|layer| matches!(layer, Layer::Variable(_))),
        }
    }

    /// After a user has made a finding's edits where they say, and raised the ceiling if told to.
    pub fn with_advice_of(&self, finding: &Value) -> Case {
        let mut settings: Vec<_> = self.settings.iter().cloned().map(Some).collect();
        for edit in finding["fix"]["edits"].as_array().into_iter().flatten() {
            let key = edit["key"].as_str().unwrap();
            let not_there = |origin| panic!("{key} is not set at {origin}: {self:#?}");
            for origin in edit["origins"].as_array().into_iter().flatten() {
                settings[self.at(key, origin).unwrap_or_else(|| not_there(origin))] = None;
            }
            let Some(value) = edit["value"].as_str() else { continue };
            let setting = |layer| Some(Setting { key: key.into(), value: value.into(), layer });
            match &edit["replaces"] {
                Value::Null => settings.push(setting(Layer::File)),
                origin => match self.at(key, origin) {
                    Some(at) if self.settings[at].layer == Layer::Cramped => {
                        settings[at] = setting(Layer::File);
                    }
                    Some(at) => settings[at] = setting(self.settings[at].layer),
                    None if origin == "command_line" => settings.push(setting(Layer::CommandLine)),
                    None => drop(not_there(origin)),
                },
            }
        }
        let raised = finding["raise"]["to_bytes"].as_u64().map(|bytes| bytes >> 20);
        let settings = settings.into_iter().flatten().collect();
        Case { settings, ceiling_mib: raised.unwrap_or(self.ceiling_mib), ..self.clone() }
    }

    /// On a line for YARN, the old heap key stands for the process size.
    fn key_in_effect<'a>(&self, setting: &'a Setting) -> &'a str {
        match (self.mode, setting.layer, setting.key.as_str()) {
            ("yarn", Layer::CommandLine, "taskmanager.heap.size") => {
                "taskmanager.memory.process.size"
            }
            (.., key) => key,
        }
    }

    /// With these settings in the place of every other of their keys.
    pub fn with_settings(&self, new: &Value) -> Case {
        let mut case = self.clone();
        for (key, value) in new.as_object().unwrap() {
            case.settings.retain(|setting| self.key_in_effect(setting) != key);
            let value = value.as_str().unwrap().into();
            case.settings.push(Setting { key: key.clone(), value, layer: Layer::File });
        }
        case
    }
}
