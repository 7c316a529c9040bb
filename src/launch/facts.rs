//! What a launch has to know about the machine, as plain values.

use std::{ffi::OsString, path::PathBuf};

use super::runtime_folder::RuntimeFolder;
use crate::{base::Environment, flink::Install, jvm::Java};

/// The Hadoop and HBase configuration folders in effect.
#[derive(Clone, Debug, Default)]
pub struct Hadoop {
    pub hadoop_conf: Option<PathBuf>,
    pub yarn_conf: Option<PathBuf>,
    pub hbase_conf: Option<PathBuf>,
}

/// Everything about the machine that bears on one launch.
#[derive(Clone, Debug)]
pub struct Facts {
    pub env: Environment,
    pub hostname: OsString,
    pub install: Install,
    pub conf_dir: PathBuf,
    pub java: Java,
    pub hadoop: Hadoop,
    /// The jars in `opt`; read only for the SQL roles.
    pub opt_jars: Vec<PathBuf>,
    /// Takes the place of the folder that Flink would download jars to.
    pub artifacts_dir: Option<PathBuf>,
    /// Holds `conf_dir` in a container, and is written just before the launch.
    pub runtime_folder: Option<RuntimeFolder>,
    /// What container mode adds to the JVM's environment. `env` has them too.
    pub container_variables: Environment,
}
