//! Real Flink's answers, from the oracles in `tests/java`.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    fs,
};

use flink_launcher::{
    config::Format,
    flink::{Manager, Release},
};
use serde_json::json;

use crate::case::{Case, Layer};

/// The JVM flags and `-D` pairs as one line, or the reason for a refusal.
pub type Answer = Result<String, String>;

pub struct Readings {
    /// Those of the release's options.
    pub keys: BTreeSet<String>,
    pub new_names: HashMap<String, String>,
    /// The settings of each file, or None where Flink refuses one.
    pub files: Vec<Option<BTreeMap<String, String>>>,
}

pub struct Flink {
    pub release: Release,
    version: String,
    home: String,
    jars: String,
}

pub fn script(name: &str, arguments: &[&str]) -> String {
    let script = format!("{}/scripts/{name}", env!("CARGO_MANIFEST_DIR"));
    duct::cmd(script, arguments).read().unwrap()
}

impl Flink {
    pub fn fetch(version: &str) -> Flink {
        let home = script("fetch-flink", &[version]);
        let lib = fs::read_dir(format!("{home}/lib")).unwrap();
        let (release, dist_jar) = lib
            .map(Result::unwrap)
            .find_map(|jar| Some((Release::from_jar_name(jar.file_name().to_str()?)?, jar.path())))
            .unwrap();
        let jars = format!("{home}/bin/bash-java-utils.jar:{}", dist_jar.display());
        Flink { release, version: version.into(), home, jars }
    }

    pub fn answer(&self, cases: &[Case]) -> Vec<Answer> {
        let folder = tempfile::tempdir().unwrap();
        let mut questions = String::new();
        for (index, case) in cases.iter().enumerate() {
            let conf_dir = folder.path().join(index.to_string());
            fs::create_dir(&conf_dir).unwrap();
            fs::write(conf_dir.join(case.format.file_name()), case.file()).unwrap();
            let command = match case.manager {
                Manager::TaskManager => "GET_TM_RESOURCE_PARAMS",
                Manager::JobManager => "GET_JM_RESOURCE_PARAMS",
            };
            let [tm_heap, jm_heap] = Manager::BOTH.map(|manager| case.variable(manager));
            questions +=
                &format!("{tm_heap}\t{jm_heap}\t{command}\t--configDir\t{}", conf_dir.display());
            for setting in case.layer(Layer::CommandLine) {
                questions += &format!("\t-D\t{}={}", setting.key, setting.value);
            }
            questions.push('\n');
        }
        let read = |line: String| match line.strip_prefix("refused ") {
            Some(reason) => Err(reason.into()),
            None => Ok(line.trim_end().into()),
        };
        let oracle = script("build-java", &[&self.version, "MemoryOracle"]);
        self.ask("MemoryOracle", &oracle, &[], questions, cases.len())
            .into_iter()
            .map(read)
            .collect()
    }

    /// Asks `tests/java/ValueOracle.java`.
    pub fn read(&self, files: &[(Format, String)]) -> Readings {
        let question =
            |(format, text): &(Format, String)| format!("{}\n", json!([format.file_name(), text]));
        let opt =
            fs::read_dir(format!("{}/opt", self.home)).unwrap().map(|jar| jar.unwrap().path());
        let python = opt.filter(|jar| jar.to_string_lossy().contains("flink-python"));
        let mut class_path = vec![
            script("build-java", &[&self.version, "ValueOracle"]),
            format!("{}/lib/*", self.home),
        ];
        class_path.extend(python.map(|jar| jar.display().to_string()));
        let questions = files.iter().map(question).collect();
        let answers =
            self.ask("ValueOracle", &class_path.join(":"), &[], questions, 1 + files.len());
        let (keys, new_names) = serde_json::from_str(&answers[0]).unwrap();
        let files =
            answers[1..].iter().map(|answer| serde_json::from_str(answer).unwrap()).collect();
        Readings { keys, new_names, files }
    }

    /// The `count` lines that the class `oracle` answers with.
    pub fn ask(
        &self,
        oracle: &str,
        class_path: &str,
        options: &[String],
        questions: String,
        count: usize,
    ) -> Vec<String> {
        let mut arguments = vec![
            "-Xmx256m",
            "-XX:+UseSerialGC",
            "-XX:TieredStopAtLevel=1",
            "--add-opens=java.base/java.util=ALL-UNNAMED",
            "-Dfile.encoding=UTF-8",
            // Without its configuration, log4j spends no time on Flink's reports.
            "-Dlog4j.configurationFile=absent.properties",
        ];
        let class_path = format!("{class_path}:{}", self.jars);
        arguments.extend(options.iter().map(String::as_str));
        arguments.extend(["-classpath", &class_path, oracle]);
        let java = duct::cmd(format!("{}/bin/java", script("fetch-jdk", &["17"])), arguments);
        let java = java.full_env(HashMap::<String, String>::new()).stdin_bytes(questions);
        let output = java.stdout_capture().stderr_capture().unchecked().run().unwrap();
        let answers =
            Vec::from_iter(String::from_utf8_lossy(&output.stdout).lines().map(String::from));
        assert_eq!(answers.len(), count, "{}", String::from_utf8_lossy(&output.stderr));
        answers
    }
}
