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

/// The major and minor release, by the name of a jar in `HADOOP_CLASSPATH`.
pub fn release(env: &Environment) -> Option<(u32, u32)> {
    let jars_of = |entry: PathBuf| match entry.parent().filter(|_| entry.ends_with("*")) {
        Some(folder) => {
            Vec::from_iter(folder.read_dir().into_iter().flatten().flatten().map(|jar| jar.path()))
        }
        None => vec![entry],
    };
    std::env::split_paths(env.get("HADOOP_CLASSPATH")?).flat_map(jars_of).find_map(|jar| {
        let name = jar.file_name()?.to_str()?;
        let version =
            name.strip_prefix("hadoop-common-").or(name.strip_prefix("hadoop-client-api-"))?;
        let mut numbers = version.split('.').map(|number| number.parse().ok());
        Some((numbers.next()??, numbers.next()??))
    })
}
