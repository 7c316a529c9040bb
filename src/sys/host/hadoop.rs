//! Finds Hadoop's and HBase's configuration folders where the scripts look for them.

use std::path::PathBuf;

use crate::{
    base::Environment,
    config::Config,
    flink::{Feature, keys},
    launch::Hadoop,
};

pub fn find(config: &Config, env: &Environment) -> Hadoop {
    let set = |variable, key| config.script_value(env, variable, key).map(PathBuf::from);
    let existing = |folder: PathBuf| folder.is_dir().then_some(folder);
    let under =
        |variable, folder| existing(crate::base::concat(&[&env.get(variable)?, &folder]).into());
    let system_hadoop =
        || env.get("HADOOP_CLASSPATH").is_none().then(|| existing("/etc/hadoop/conf".into()))?;
    Hadoop {
        hadoop_conf: set("HADOOP_CONF_DIR", keys::HADOOP_CONF_DIR)
            .or_else(|| under("HADOOP_HOME", "/etc/hadoop"))
            .or_else(|| under("HADOOP_HOME", "/conf"))
            .or_else(system_hadoop),
        yarn_conf: set("YARN_CONF_DIR", keys::YARN_CONF_DIR),
        hbase_conf: if config.release.has(Feature::HBaseConfLookup) {
            set("HBASE_CONF_DIR", keys::HBASE_CONF_DIR)
                .or_else(|| under("HBASE_HOME", "/conf"))
                .or_else(|| existing("/etc/hbase/conf".into()))
        } else {
            env.path("HBASE_CONF_DIR")
        },
    }
}
