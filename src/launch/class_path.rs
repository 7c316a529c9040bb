//! The class path: Flink's jars, then Hadoop's.

use std::{ffi::OsString, os::unix::ffi::OsStrExt, path::PathBuf};

use super::Facts;
use crate::{
    flink::{Feature, Role},
    report::{Code, Diagnostic, Result},
};

#[derive(Clone, Debug, Default)]
pub struct ClassPath {
    /// The jars of `lib`, which every role starts with.
    pub lib: Vec<PathBuf>,
    /// Jars from `opt`, and Hadoop's entries.
    pub rest: Vec<PathBuf>,
    /// The SQL client's jar, where it was taken from `opt`.
    pub sql_client_jar: Option<PathBuf>,
}

fn named<'a>(jars: &'a [PathBuf], prefix: &'a str) -> impl Iterator<Item = PathBuf> + 'a {
    let has_prefix = move |name: &std::ffi::OsStr| name.as_bytes().starts_with(prefix.as_bytes());
    jars.iter().filter(move |jar| jar.file_name().is_some_and(has_prefix)).cloned()
}

impl ClassPath {
    pub fn new(role: Role, facts: &Facts) -> Result<ClassPath> {
        let install = &facts.install;
        let has = |feature| install.release.has(feature);
        let in_opt = |prefix| named(&facts.opt_jars, prefix).next();
        let in_lib = |prefix| named(&install.jars, prefix).next().is_some();
        let unless_in_lib = |prefix| if in_lib(prefix) { None } else { in_opt(prefix) };
        let required = |prefix| match in_opt(prefix) {
            None if !in_lib(prefix) => {
                let message = format!("there is no {prefix}*.jar in {}", install.opt.display());
                Err(Diagnostic::failed(Code::NoJar, message)
                    .help("copy it there from the opt/ folder of Flink's binary release"))
            }
            jar => Ok(jar),
        };
        let mut rest = Vec::new();
        let mut sql_client_jar = None;
        if role == Role::SqlGateway {
            rest.extend(required("flink-sql-gateway")?);
            if has(Feature::SqlGatewayPythonJar) {
                rest.extend(in_opt("flink-python"));
            }
        }
        if role == Role::SqlClient {
            rest.extend(unless_in_lib("flink-python"));
            if has(Feature::SqlClientGatewayJar) {
                rest.extend(unless_in_lib("flink-sql-gateway"));
            }
            required("flink-sql-client")?;
            sql_client_jar = unless_in_lib("flink-sql-client");
        }
        if has(Feature::SqlClientJarBeforeHadoop) {
            rest.extend(sql_client_jar.clone().into_iter().chain(hadoop_entries(facts)));
        } else {
            rest.extend(hadoop_entries(facts).chain(sql_client_jar.clone()));
        }
        let lib = install.jars.iter().chain([&install.dist_jar]).cloned().collect();
        Ok(ClassPath { lib, rest, sql_client_jar })
    }

    pub fn joined(&self) -> OsString {
        let entries: Vec<_> = self.lib.iter().chain(&self.rest).map(|e| e.as_os_str()).collect();
        entries.join(":".as_ref())
    }
}

/// An empty entry would put the working directory on the class path.
fn hadoop_entries(facts: &Facts) -> impl Iterator<Item = PathBuf> {
    let listed = std::env::split_paths(facts.env.get("HADOOP_CLASSPATH").unwrap_or_default());
    let hadoop = &facts.hadoop;
    let folders = [&hadoop.hadoop_conf, &hadoop.yarn_conf, &hadoop.hbase_conf];
    listed.chain(folders.into_iter().flatten().cloned()).filter(|e| !e.as_os_str().is_empty())
}
