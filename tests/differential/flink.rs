//! Real Flink's answers, from the oracles in `tests/java`.

use std::{collections::HashMap, fs};

use flink_launcher::flink::{Manager, Release};

use crate::case::{Case, Layer};

/// The JVM flags and `-D` pairs as one line, or the reason for a refusal.
pub type Answer = Result<String, String>;

pub struct Flink {
    pub release: Release,
    version: String,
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
        Flink { release, version: version.into(), jars }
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
