//! Reads YARN's configuration, and the note that Flink leaves about a running session.

use std::path::Path;

use nix::unistd::getuid;

use super::{config_file, hadoop, java};
use crate::{
    base::Environment,
    config::Config,
    deploy::yarn::{SITE_FILE, Scheduler, SiteFiles},
    launch::yarn::LastSession,
    report::Result,
};

/// What Java calls a user who has no entry.
const NAMELESS_USER: &str = "?";

/// Hadoop loads the first file of each name on its class path.
pub fn scheduler(config: &Config, env: &Environment) -> Result<Scheduler> {
    let hadoop = hadoop::find(config, env);
    let class_path = env.get("HADOOP_CLASSPATH").into_iter().flat_map(std::env::split_paths);
    let folders = class_path.chain(hadoop.hadoop_conf).chain(hadoop.yarn_conf);
    let folders = Vec::from_iter(folders.filter(|folder| !folder.as_os_str().is_empty()));
    let first = |name| folders.iter().map(|folder| folder.join(name)).find(|file| file.is_file());
    let names = ["core-site.xml", SITE_FILE, "resource-types.xml"];
    let files = Vec::from_iter(names.into_iter().filter_map(first));
    let files = SiteFiles::read(&files, env, &config_file::read_bytes)?;
    let mut scheduler = Scheduler::read(&files, config)?;
    scheduler
        .virtual_check
        .take_if(|check| check.is_left_to_cgroups && hadoop::release(env) >= Some((3, 3)));
    if let Some(check) = &mut scheduler.virtual_check {
        let java = java::find(config, env, &mut Vec::new());
        check.is_java_8 = java.is_ok_and(|java| java.major == Some(8));
    }
    Ok(scheduler)
}

/// The session that this user started last. Flink takes the folder from its `file` alone.
pub fn last_session(file: &Config) -> Option<LastSession> {
    let folder = file.by_name("yarn.properties-file.location").map(|entry| entry.text());
    let name = format!(".yarn-properties-{}", user_name());
    let path = Path::new(folder.as_deref().unwrap_or("/tmp")).join(name);
    LastSession::parse(path.to_string_lossy().into(), &config_file::read_bytes(&path).ok()?)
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
