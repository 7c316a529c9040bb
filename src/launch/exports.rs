//! The variables that the scripts hand to the JVM.

use std::ffi::{OsStr, OsString};

use super::{Facts, Files, Jvm, arguments};
use crate::{
    base::{Environment, concat},
    config::Config,
    flink::{
        Feature, Manager, Role,
        keys::{self, Key},
    },
    jvm::sources::Source,
};

/// What a script knows by the time that it builds its command.
pub struct ScriptState<'a> {
    pub config: &'a Config,
    pub facts: &'a Facts,
    pub files: &'a Files,
    pub jvm: &'a Jvm,
}

/// A variable's name, and its value where the script sets it.
pub type Variable = (&'static str, fn(&ScriptState) -> Option<OsString>);

/// All that the scripts export, but for `FLINK_ENV_JAVA_OPTS`, which needs a slot.
pub const EXPORTED: &[Variable] = &[
    ("FLINK_CONF_DIR", |s| set(&s.facts.conf_dir)),
    ("FLINK_BIN_DIR", |s| set(s.facts.install.home.join("bin"))),
    ("FLINK_PLUGINS_DIR", |s| set(&s.facts.install.plugins)),
    ("FLINK_LIB_DIR", |s| set(&s.facts.install.lib)),
    ("FLINK_OPT_DIR", |s| set(&s.facts.install.opt)),
    ("MAX_LOG_FILE_NUMBER", |s| (!s.has(Feature::ScriptRotatesLogs)).then(|| s.kept_logs())),
    ("ROOT_LOG_LEVEL", |s| {
        s.has(Feature::LogLevelKey).then(|| s.setting("ROOT_LOG_LEVEL", keys::LOG_LEVEL, "INFO"))
    }),
    ("JAVA_HOME", |s| s.has(Feature::ExportsJava).then(|| s.java_home())),
    ("JAVA_RUN", |s| s.has(Feature::ExportsJava).then(|| s.facts.java.command().into())),
    ("JVM_ARGS", |s| s.files.role.manager().map(|_| s.jvm_args())),
    ("FLINK_INHERITED_LOGS", |s| s.inherited_logs()),
    ("DYNAMIC_PARAMETERS", |s| s.exported_pairs()),
];

/// The scripts set these without exporting them. JVM options may use them, and the JVM sees the
/// new value of any that was in the environment already.
pub const ASSIGNED: &[Variable] = &[
    ("FLINK_HOME", |s| set(&s.facts.install.home)),
    ("FLINK_LOG_DIR", |s| set(&s.files.log_dir)),
    ("FLINK_PID_DIR", |s| set(&s.files.pid_dir)),
    ("FLINK_IDENT_STRING", |s| set(&s.files.ident)),
    ("HOSTNAME", |s| set(&s.files.hostname)),
    ("JAVA_RUN", |s| set(s.facts.java.command())),
    ("MAX_LOG_FILE_NUMBER", |s| set(s.kept_logs())),
    ("JVM_ARGS", |s| (s.files.role == Role::YarnSession).then(|| s.jvm_args())),
    ("JAVA_HOME", |s| set(s.facts.java.home.as_ref()?)),
    ("HADOOP_CONF_DIR", |s| set(s.facts.hadoop.hadoop_conf.as_ref()?)),
    ("YARN_CONF_DIR", |s| set(s.facts.hadoop.yarn_conf.as_ref()?)),
    ("HBASE_CONF_DIR", |s| set(s.facts.hadoop.hbase_conf.as_ref()?)),
];

pub fn set(value: impl Into<OsString>) -> Option<OsString> {
    Some(value.into())
}

impl ScriptState<'_> {
    pub fn variables(&self, table: &[Variable]) -> Environment {
        table.iter().filter_map(|(name, value)| Some((name, value(self)?))).collect()
    }

    pub fn has(&self, feature: Feature) -> bool {
        self.config.release.has(feature)
    }

    pub fn setting(&self, variable: &str, key: &Key, default: &str) -> OsString {
        self.config.script_value(&self.facts.env, variable, key).unwrap_or(default.into())
    }

    pub fn java_home(&self) -> OsString {
        self.facts.java.home.clone().unwrap_or_default().into()
    }

    pub fn default_kept_logs(&self) -> &'static str {
        if self.has(Feature::ScriptRotatesLogs) { "5" } else { "10" }
    }

    pub fn kept_logs(&self) -> OsString {
        self.setting("MAX_LOG_FILE_NUMBER", keys::LOG_MAX, self.default_kept_logs())
    }

    fn jvm_args(&self) -> OsString {
        let appended = |source: &Source| match source {
            Source::Variable("JVM_ARGS", text, _) => text.clone(),
            _ => concat(&[&" ", &source.text()]),
        };
        self.jvm.sources.args.iter().map(appended).collect()
    }

    fn pairs(&self) -> OsString {
        arguments::memory_pairs(self.jvm.memory.as_ref(), self.config).join(OsStr::new(" "))
    }

    fn exported_pairs(&self) -> Option<OsString> {
        let is_jobmanager = self.jvm.memory.as_ref()?.manager() == Manager::JobManager;
        let is_exported = self.has(Feature::SharedResourceParser)
            || is_jobmanager && self.has(Feature::JobManagerPairs);
        is_exported.then(|| self.pairs())
    }

    /// Flink logs this when it starts.
    fn inherited_logs(&self) -> Option<OsString> {
        let memory = self.jvm.memory.as_ref()?;
        let blank = if self.has(Feature::BlankAfterLastPair) { " " } else { "" };
        let pairs = format!("dynamic_configs: {}{blank}\n", self.pairs().display());
        let (prefix, pairs) = match memory.manager() {
            _ if self.has(Feature::SharedResourceParser) => ("", pairs),
            Manager::TaskManager => ("TM_", pairs),
            Manager::JobManager => ("JM_", String::new()),
        };
        let flags = memory.jvm_flags().join(" ");
        let own = format!(
            "\n\n{prefix}RESOURCE_PARAMS extraction logs:\njvm_params: {flags}\n{pairs}logs: \n"
        );
        let inherited = self.facts.env.get("FLINK_INHERITED_LOGS").unwrap_or_default();
        set(concat(&[&"\n", &inherited, &own]))
    }
}
