//! The variables that JVM options may use, beside the environment's. The scripts expand the options
//! in their own shell, so every variable of theirs is within reach.

use std::ffi::{OsStr, OsString};

use super::{
    Facts, Plan,
    exports::{self, ScriptState, Variable, set},
};
use crate::{
    base::{Environment, concat},
    flink::{Feature, Role, Style, keys},
    jvm::sources::{self, Source},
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

/// The rest of those of `config.sh`, which depend on neither the role nor the slot.
const OF_CONFIG_SH: &[Variable] = &[
    ("bin", |s| set(s.facts.install.home.join("bin"))),
    ("SYMLINK_RESOLVED_BIN", |s| set(s.facts.install.home.join("bin"))),
    ("FLINK_HOME_DIR_MANGLED", |s| set(&s.facts.install.home)),
    ("DEFAULT_FLINK_LOG_DIR", |s| set(s.facts.install.home.join("log"))),
    ("DEFAULT_ENV_PID_DIR", |_| set("/tmp")),
    ("DEFAULT_ENV_LOG_MAX", |s| set(s.default_kept_logs())),
    ("DEFAULT_ENV_LOG_LEVEL", |s| s.has(Feature::LogLevelKey).then(|| "INFO".into())),
    ("MY_JAVA_HOME", |s| set(s.java_home())),
    ("UNAME", |_| set("Linux")),
    ("FLINK_SSH_OPTS", |s| set(s.setting("FLINK_SSH_OPTS", keys::SSH_OPTS, ""))),
    ("ZK_HEAP", |s| set(s.setting("ZK_HEAP", keys::ZOOKEEPER_HEAP, "0"))),
    ("FLINK_TM_COMPUTE_NUMA", |s| set(s.setting("FLINK_TM_COMPUTE_NUMA", keys::TM_NUMA, "false"))),
    ("HIGH_AVAILABILITY", |s| {
        set(s.setting("HIGH_AVAILABILITY", keys::high_availability(s.config.release), "none"))
    }),
    ("STD_REDIRECT_TO_FILE", |s| {
        let redirects = || s.setting("STD_REDIRECT_TO_FILE", keys::REDIRECT_OUTPUT, "false");
        s.has(Feature::OutputRedirect).then(redirects)
    }),
    ("INTERNAL_HADOOP_CLASSPATHS", |s| set(hadoop_class_path(s.facts))),
    ("CONF_FILE", |s| s.has(Feature::StandardConfigFile).then(|| config_file(s))),
    ("YAML_CONF", |s| (!s.has(Feature::StandardConfigFile)).then(|| config_file(s))),
    ("FLINK_CONF_FILE", |s| {
        (!s.has(Feature::StandardConfigFile)).then(|| s.config.format.file_name().into())
    }),
    ("FLINK_ENV_JAVA_OPTS_TM", |s| options_of(s, Role::TaskManager)),
    ("FLINK_ENV_JAVA_OPTS_JM", |s| options_of(s, Role::JobManager)),
    ("FLINK_ENV_JAVA_OPTS_HS", |s| options_of(s, Role::HistoryServer)),
    ("FLINK_ENV_JAVA_OPTS_SQL_GATEWAY", |s| options_of(s, Role::SqlGateway)),
    ("FLINK_ENV_JAVA_OPTS_CLI", |s| options_of(s, Role::Client)),
];

/// A variable's name, and its value for a launch in a slot.
type SlotVariable = (&'static str, fn(&Plan, usize) -> Option<OsString>);

/// Those of `flink-daemon.sh` and `flink-console.sh`.
const OF_SERVER_SCRIPT: &[SlotVariable] = &[
    ("FLINK_LOG_PREFIX", |plan, slot| set(plan.files.log_prefix(slot))),
    ("log", |plan, slot| set(plan.files.log_file(slot, "log"))),
    ("out", |plan, slot| set(plan.files.log_file(slot, "out"))),
    ("err", |plan, slot| (!plan.is_daemon()).then(|| plan.files.log_file(slot, "err").into())),
    ("id", |_, slot| set(slot.to_string())),
    ("pid", |plan, _| set(plan.files.pid_file())),
    ("target", |plan, _| set(plan.server_script())),
    ("CLASS_TO_RUN", |plan, _| set(plan.role.main_class())),
    ("FLINK_TM_CLASSPATH", |plan, _| std::env::join_paths(&plan.class_path.lib).ok()),
    ("DAEMON", |plan, _| plan.is_daemon().then(|| plan.role.service().into())),
    ("STARTSTOP", |plan, _| plan.is_daemon().then(|| "start".into())),
    ("SERVICE", |plan, _| (!plan.is_daemon()).then(|| plan.role.service().into())),
];

/// Whether some script sets a variable of this name.
pub fn is_set_by_scripts(name: &str) -> bool {
    let tables = [exports::EXPORTED, exports::ASSIGNED, OF_CONFIG_SH];
    tables.into_iter().flatten().any(|(known, _)| *known == name)
        || KEY_NAMES.iter().any(|(known, _)| *known == name)
        || OF_SERVER_SCRIPT.iter().any(|(known, _)| *known == name)
}

pub(super) fn of_config_sh(script: &ScriptState) -> Environment {
    let mut variables = script.variables(OF_CONFIG_SH);
    variables.extend(&KEY_NAMES.into_iter().map(|(name, key)| (name, key.name)).collect());
    variables
}

fn config_file(script: &ScriptState) -> OsString {
    concat(&[&script.facts.conf_dir, &"/", &script.config.format.file_name()])
}

fn options_of(script: &ScriptState, role: Role) -> Option<OsString> {
    let sources = sources::of_role(script.config, &script.facts.env, role);
    set(Vec::from_iter(sources.iter().map(Source::text)).join(OsStr::new(" ")))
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
        if !self.jvm.sources.expand_anything() {
            return Environment::default();
        }
        let mut variables = self.inherited.clone();
        variables.extend(&self.assigned);
        variables.extend(&self.exported);
        let of_server =
            OF_SERVER_SCRIPT.iter().filter_map(|(name, value)| Some((name, value(self, slot)?)));
        variables.extend(&of_server.collect());
        variables.set("$", "$$");
        // A client's script expands nothing, and `Outer$1` is a class's name.
        if !self.role.is_client() {
            let verb = self.is_daemon().then_some("start");
            let own = verb.into_iter().chain([self.role.service()]).map(OsString::from);
            let words = [self.server_script()].into_iter().chain(own).chain(self.arguments.clone());
            variables.extend(&(0..10).map(|position| position.to_string()).zip(words).collect());
        }
        variables
    }

    fn is_daemon(&self) -> bool {
        self.style == Style::Daemon
    }

    fn server_script(&self) -> OsString {
        let name = if self.is_daemon() { "/flink-daemon.sh" } else { "/flink-console.sh" };
        concat(&[&self.exported.get("FLINK_BIN_DIR").unwrap_or_default(), &name])
    }
}
