//! What a server cannot start without. Flink exits with 1 for these, as it does for faults that
//! pass, so systemd would try for ever.

use std::path::{Path, PathBuf};

use crate::{
    config::Config,
    flink::{Role, keys},
    launch::RoleArguments,
    report::{Code, Diagnostic, Result},
};

pub fn check_settings(role: Role, config: &Config) -> Result<()> {
    let serves_rest = config.get(keys::GATEWAY_ENDPOINTS).is_none_or(|e| e.text().contains("rest"));
    let (key, meaning) = match role {
        Role::HistoryServer => (keys::HISTORY_SERVER_ARCHIVES, "the folder of archived jobs"),
        Role::SqlGateway if serves_rest => (keys::GATEWAY_ADDRESS, "the name that clients use"),
        _ => return Ok(()),
    };
    if config.get(key).is_some() {
        return Ok(());
    }
    let message = format!("the {} cannot start without {}", role.title(), key.name);
    Err(Diagnostic::config(Code::MissingSetting, message)
        .help(format!("set it to {meaning}, in {}", config.format.file_name())))
}

/// How `standalone-job` is to find its job.
pub enum Job {
    /// In a jar that it fetches, or in Python.
    Elsewhere,
    Class(String),
    /// In the one jar whose manifest names an entry class.
    ByManifest,
}

impl Job {
    pub fn of(arguments: &RoleArguments, config: &Config) -> Job {
        let is_python = ["-py", "-pym", "--python", "--pyModule"]
            .iter()
            .any(|option| arguments.forwarded.iter().any(|word| word == option));
        if is_python || arguments.fetches_jars() || config.get(keys::CLASSPATHS).is_some() {
            return Job::Elsewhere;
        }
        match arguments.value_of("job-classname", "j") {
            Some(class) if class.starts_with("org.apache.flink.client.python.") => Job::Elsewhere,
            Some(class) => Job::Class(class),
            None => Job::ByManifest,
        }
    }
}

/// `runnable` are the jars, among those that Flink searches, that name an entry class.
pub fn check_one_job(runnable: &[PathBuf], user_lib: &Path) -> Result<()> {
    let naming = "write the unit with `systemd unit standalone-job --job-classname CLASS`";
    match runnable {
        [_] => Ok(()),
        [] => Err(Diagnostic::config(Code::NoJob, "standalone-job has no job to run")
            .help(format!("put a jar with a Main-Class into {}, or {naming}", user_lib.display()))),
        [one, other, ..] => {
            Err(Diagnostic::config(Code::NoJob, "several jars name an entry class")
                .note(format!("{} and {}", one.display(), other.display()))
                .help(naming))
        }
    }
}

pub fn no_such_class(class: &str, user_lib: &Path) -> Diagnostic {
    Diagnostic::config(Code::NoJob, format!("no jar holds the job's class {class}"))
        .help(format!("put its jar into {}, or correct --job-classname", user_lib.display()))
}
