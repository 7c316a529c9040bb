//! The variables that JVM options may use, beside the environment's. The scripts expand the options
//! in their own shell, so every variable of theirs is within reach.

use std::ffi::{OsStr, OsString};

use super::{
    Plan, concat,
    options::{self, Source},
};
use crate::{
    config::{Config, keys},
    facts::{Environment, Facts},
    release::Feature,
    role::{Role, Style},
};

const KEY_NAMES: [(&str, &keys::Key); 19] = [
    ("KEY_TASKM_COMPUTE_NUMA", keys::TM_NUMA),
    ("KEY_ENV_PID_DIR", keys::PID_DIR),
    ("KEY_ENV_LOG_DIR", keys::LOG_DIR),
    ("KEY_ENV_LOG_MAX", keys::LOG_MAX),
    ("KEY_ENV_LOG_LEVEL", keys::LOG_LEVEL),
    ("KEY_ENV_STD_REDIRECT_TO_FILE", keys::REDIRECT_OUTPUT),
    ("KEY_ENV_YARN_CONF_DIR", keys::YARN_CONF_DIR),
    ("KEY_ENV_HADOOP_CONF_DIR", keys::HADOOP_CONF_DIR),
    ("KEY_ENV_HBASE_CONF_DIR", keys::HBASE_CONF_DIR),
    ("KEY_ENV_JAVA_HOME", keys::JAVA_HOME),
    ("KEY_ENV_JAVA_OPTS_JM", keys::OPTS_JM),
    ("KEY_ENV_JAVA_OPTS_TM", keys::OPTS_TM),
    ("KEY_ENV_JAVA_OPTS_HS", keys::OPTS_HISTORY_SERVER),
    ("KEY_ENV_JAVA_OPTS_CLI", keys::OPTS_CLIENT),
    ("KEY_ENV_JAVA_OPTS_SQL_GATEWAY", keys::OPTS_SQL_GATEWAY),
    ("KEY_ENV_JAVA_DEFAULT_OPTS", keys::DEFAULT_OPTS_ALL),
    ("KEY_ENV_JAVA_DEFAULT_OPTS_JM", keys::DEFAULT_OPTS_JM),
    ("KEY_ENV_JAVA_DEFAULT_OPTS_TM", keys::DEFAULT_OPTS_TM),
    ("KEY_ENV_SSH_OPTS", keys::SSH_OPTS),
];

/// Those of `config.sh`, which depend on neither the role nor the slot.
pub fn of_config(config: &Config, facts: &Facts) -> Environment {
    let has = |feature| config.release.has(feature);
    let (home, env) = (&facts.install.home, &facts.env);
    let setting = |variable, key, default: &str| {
        config.script_value(env, variable, key).unwrap_or(default.into())
    };
    let mut variables = Environment::default();
    variables.set("bin", home.join("bin"));
    variables.set("SYMLINK_RESOLVED_BIN", home.join("bin"));
    variables.set("FLINK_HOME_DIR_MANGLED", home);
    variables.set("DEFAULT_FLINK_LOG_DIR", home.join("log"));
    variables.set("DEFAULT_ENV_PID_DIR", "/tmp");
    variables.set("DEFAULT_ENV_LOG_MAX", if has(Feature::ScriptRotatesLogs) { "5" } else { "10" });
    variables.set("MY_JAVA_HOME", facts.java.home.clone().unwrap_or_default());
    variables.set("UNAME", "Linux");
    variables.set("FLINK_SSH_OPTS", setting("FLINK_SSH_OPTS", keys::SSH_OPTS, ""));
    variables.set("ZK_HEAP", setting("ZK_HEAP", keys::ZOOKEEPER_HEAP, "0"));
    variables
        .set("FLINK_TM_COMPUTE_NUMA", setting("FLINK_TM_COMPUTE_NUMA", keys::TM_NUMA, "false"));
    let high_availability = keys::high_availability(config.release);
    variables.set("HIGH_AVAILABILITY", setting("HIGH_AVAILABILITY", high_availability, "none"));
    variables.set("INTERNAL_HADOOP_CLASSPATHS", hadoop_class_path(facts));
    if has(Feature::OutputRedirect) {
        let redirects = setting("STD_REDIRECT_TO_FILE", keys::REDIRECT_OUTPUT, "false");
        variables.set("STD_REDIRECT_TO_FILE", redirects);
    }
    let config_file = concat(&[&facts.conf_dir, &"/", &config.format.file_name()]);
    if has(Feature::StandardConfigFile) {
        variables.set("CONF_FILE", config_file);
        variables.set("DEFAULT_ENV_LOG_LEVEL", "INFO");
    } else {
        variables.set("YAML_CONF", config_file);
        variables.set("FLINK_CONF_FILE", config.format.file_name());
    }
    for (name, key) in KEY_NAMES {
        variables.set(name, key.name);
    }
    for role in
        [Role::TaskManager, Role::JobManager, Role::HistoryServer, Role::SqlGateway, Role::Client]
    {
        let (name, sources) = options::of_role(config, env, role);
        variables.set(name, Vec::from_iter(sources.iter().map(Source::text)).join(OsStr::new(" ")));
    }
    variables
}

fn hadoop_class_path(facts: &Facts) -> OsString {
    let hadoop = &facts.hadoop;
    let mut entries = vec![facts.env.get("HADOOP_CLASSPATH").unwrap_or_default()];
    for folder in [&hadoop.hadoop_conf, &hadoop.yarn_conf] {
        entries.push(folder.as_deref().map(OsStr::new).unwrap_or_default());
    }
    entries.extend(hadoop.hbase_conf.as_deref().map(OsStr::new));
    entries.join(OsStr::new(":"))
}

impl Plan {
    /// All that the JVM options may use.
    pub fn variables(&self, slot: usize) -> Environment {
        if !self.options.expand_anything() {
            return Environment::default();
        }
        let mut variables = self.inherited.clone();
        variables.extend(&self.assigned);
        variables.extend(&self.exported);
        variables.extend(&self.of_server_script(slot));
        variables
    }

    /// Those of `flink-daemon.sh` or `flink-console.sh`.
    fn of_server_script(&self, slot: usize) -> Environment {
        let (files, service) = (&self.files, self.role.service());
        let mut variables = Environment::default();
        variables.set("FLINK_LOG_PREFIX", files.log_prefix(slot));
        variables.set("log", files.log_file(slot, "log"));
        variables.set("out", files.log_file(slot, "out"));
        variables.set("id", slot.to_string());
        variables.set("pid", files.pid_file());
        variables.set("CLASS_TO_RUN", self.role.main_class());
        let lib = self.class_path.lib.iter().map(|jar| jar.as_os_str());
        variables.set("FLINK_TM_CLASSPATH", Vec::from_iter(lib).join(OsStr::new(":")));
        variables.set("$", "$$");
        let (script, verb) = match self.style {
            Style::Daemon => {
                variables.set("DAEMON", service);
                variables.set("STARTSTOP", "start");
                ("/flink-daemon.sh", Some("start"))
            }
            Style::Foreground => {
                variables.set("SERVICE", service);
                variables.set("err", files.log_file(slot, "err"));
                ("/flink-console.sh", None)
            }
        };
        let script = concat(&[&self.exported.get("FLINK_BIN_DIR").unwrap_or_default(), &script]);
        variables.set("target", &script);
        // A client's script expands nothing, and `Outer$1` is a class's name.
        if !self.role.is_client() {
            let own = verb.into_iter().chain([service]).map(OsString::from);
            let words = [script].into_iter().chain(own).chain(self.arguments.iter().cloned());
            for (position, word) in (0..10).zip(words) {
                variables.set(&position.to_string(), word);
            }
        }
        variables
    }
}
