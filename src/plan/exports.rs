//! The variables that the scripts hand to the JVM.

use std::ffi::{OsStr, OsString};

use super::{
    Files, Request, arguments,
    files::concat,
    options::{JvmOptions, Source},
};
use crate::{
    config::{Config, keys},
    facts::{Environment, Facts},
    memory::Memory,
    release::Feature,
    role::{Manager, Role},
};

/// The variables that the scripts export, but for `FLINK_ENV_JAVA_OPTS`, which needs a slot.
pub fn exported(
    request: &Request,
    config: &Config,
    facts: &Facts,
    memory: Option<&Memory>,
    options: &JvmOptions,
) -> Environment {
    let has = |feature| config.release.has(feature);
    let install = &facts.install;
    let mut env = Environment::default();
    env.set("FLINK_CONF_DIR", &facts.conf_dir);
    env.set("FLINK_BIN_DIR", install.home.join("bin"));
    env.set("FLINK_PLUGINS_DIR", &install.plugins);
    env.set("FLINK_LIB_DIR", &install.lib);
    env.set("FLINK_OPT_DIR", &install.opt);
    if !has(Feature::ScriptRotatesLogs) {
        env.set("MAX_LOG_FILE_NUMBER", kept_logs(config, &facts.env));
    }
    if has(Feature::LogLevelKey) {
        let level = config.script_value(&facts.env, "ROOT_LOG_LEVEL", keys::LOG_LEVEL);
        env.set("ROOT_LOG_LEVEL", level.unwrap_or("INFO".into()));
    }
    if has(Feature::ExportsJava) {
        env.set("JAVA_HOME", facts.java.home.clone().unwrap_or_default());
        env.set("JAVA_RUN", facts.java.command());
    }
    if request.role.manager().is_some() {
        env.set("JVM_ARGS", jvm_args(options));
    }
    if let Some(memory) = memory {
        export_memory(&mut env, memory, config, facts);
    }
    env
}

pub fn kept_logs(config: &Config, env: &Environment) -> OsString {
    let default = if config.release.has(Feature::ScriptRotatesLogs) { "5" } else { "10" };
    config.script_value(env, "MAX_LOG_FILE_NUMBER", keys::LOG_MAX).unwrap_or(default.into())
}

fn jvm_args(options: &JvmOptions) -> OsString {
    let appended = |source: &Source| match source {
        Source::Variable("JVM_ARGS", text, _) => text.clone(),
        _ => concat(&[&" ", &source.text()]),
    };
    options.args.iter().map(appended).collect()
}

/// Flink logs `FLINK_INHERITED_LOGS` when it starts.
fn export_memory(env: &mut Environment, memory: &Memory, config: &Config, facts: &Facts) {
    let has = |feature| config.release.has(feature);
    let pairs = arguments::memory_pairs(Some(memory), config).join(OsStr::new(" "));
    let (prefix, exports_pairs) = match memory.manager() {
        _ if has(Feature::SharedResourceParser) => ("", true),
        Manager::TaskManager => ("TM_", false),
        Manager::JobManager => ("JM_", has(Feature::JobManagerPairs)),
    };
    let flags = memory.jvm_flags().join(" ");
    let pairs_line = match prefix {
        "JM_" => String::new(),
        _ if has(Feature::BlankAfterLastPair) => format!("dynamic_configs: {} \n", pairs.display()),
        _ => format!("dynamic_configs: {}\n", pairs.display()),
    };
    let own = format!(
        "\n\n{prefix}RESOURCE_PARAMS extraction logs:\njvm_params: {flags}\n{pairs_line}logs: \n"
    );
    let inherited = facts.env.get("FLINK_INHERITED_LOGS").unwrap_or_default();
    env.set("FLINK_INHERITED_LOGS", concat(&[&"\n", &inherited, &own]));
    if exports_pairs {
        env.set("DYNAMIC_PARAMETERS", pairs);
    }
}

/// The variables that the scripts set without exporting them. JVM options may use them, and the
/// JVM sees the new value of any that was in the environment already.
pub fn assigned(
    config: &Config,
    facts: &Facts,
    files: &Files,
    options: &JvmOptions,
) -> Environment {
    let mut env = Environment::default();
    env.set("FLINK_HOME", &facts.install.home);
    env.set("FLINK_LOG_DIR", &files.log_dir);
    env.set("FLINK_PID_DIR", &files.pid_dir);
    env.set("FLINK_IDENT_STRING", &files.ident);
    env.set("HOSTNAME", &files.hostname);
    env.set("JAVA_RUN", facts.java.command());
    env.set("MAX_LOG_FILE_NUMBER", kept_logs(config, &facts.env));
    if files.role == Role::YarnSession {
        env.set("JVM_ARGS", jvm_args(options));
    }
    let folders = [
        ("JAVA_HOME", &facts.java.home),
        ("HADOOP_CONF_DIR", &facts.hadoop.hadoop_conf),
        ("YARN_CONF_DIR", &facts.hadoop.yarn_conf),
        ("HBASE_CONF_DIR", &facts.hadoop.hbase_conf),
    ];
    for (name, folder) in folders {
        folder.iter().for_each(|folder| env.set(name, folder));
    }
    env
}
