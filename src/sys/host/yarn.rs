//! Reads YARN's configuration, and the note that Flink leaves about a running session.

use std::path::{Path, PathBuf};

use nix::unistd::getuid;

use super::{config_file, hadoop};
use crate::{
    base::Environment,
    config::Config,
    deploy::yarn::{SITE_FILE, Scheduler, SiteFile},
    report::Result,
};

/// What Java calls a user who has no entry.
const NAMELESS_USER: &str = "?";

/// Flink's client loads the first `yarn-site.xml` on its class path.
pub fn scheduler(config: &Config, env: &Environment) -> Result<Scheduler> {
    let hadoop = hadoop::find(config, env);
    let class_path = env.get("HADOOP_CLASSPATH").into_iter().flat_map(std::env::split_paths);
    let folders = class_path.chain(hadoop.hadoop_conf).chain(hadoop.yarn_conf);
    let folders = folders.filter(|folder| !folder.as_os_str().is_empty());
    let file = folders.map(|folder| folder.join(SITE_FILE)).find(|file| file.is_file());
    let read =
        |file: PathBuf| SiteFile::parse(&file.to_string_lossy(), &config_file::read_bytes(&file)?);
    Scheduler::read(file.map(read).transpose()?.as_ref(), config)
}

/// The session that this user started last, and the file that says so.
pub fn last_session(config: &Config) -> Option<(String, PathBuf)> {
    let folder = config.by_name("yarn.properties-file.location").map(|entry| entry.text());
    let user = user_name();
    let file =
        Path::new(folder.as_deref().unwrap_or("/tmp")).join(format!(".yarn-properties-{user}"));
    let text = fs_err::read_to_string(&file).ok()?;
    let id = text.lines().find_map(|line| line.strip_prefix("applicationID="))?;
    Some((id.trim().into(), file))
}

/// Java's `user.name`. A static program cannot load the name service's modules, so a child asks.
fn user_name() -> String {
    let uid = getuid().to_string();
    let getent = duct::cmd!("getent", "passwd", &uid).stdin_null().stderr_null().unchecked();
    let entries = match getent.stdout_capture().run() {
        Ok(answer) => answer.stdout,
        Err(_) => fs_err::read("/etc/passwd").unwrap_or_default(),
    };
    let entries = String::from_utf8_lossy(&entries);
    let own = entries.lines().find(|line| line.split(':').nth(2) == Some(&uid));
    own.and_then(|line| line.split(':').next()).unwrap_or(NAMELESS_USER).into()
}
