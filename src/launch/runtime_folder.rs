//! The private folder that holds a container's merged configuration, as a value.
//!
//! ```text
//! $TMPDIR/flink-launcher-UID/
//!     PROCESS -> NAME    one link for each running entry point, by which later commands find it
//!     NAME/source -> the configuration folder
//!     NAME/conf/         the merged file, and links to the other files
//!     NAME/plugins/      links to the installed plugins and the enabled ones
//!     NAME/log/          where Flink's own log folder is read-only
//! ```

use std::{
    ffi::OsString,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

use crate::{
    base::{Environment, digest, secret},
    config::Config,
    flink::Role,
    report::Result,
};

pub const SOURCE: &str = "source";
pub const CONF: &str = "conf";
pub const PLUGINS: &str = "plugins";
pub const LOG: &str = "log";
/// The variable that leads Flink to each folder.
pub const VARIABLES: [(&str, &str); 3] =
    [(CONF, "FLINK_CONF_DIR"), (PLUGINS, "FLINK_PLUGINS_DIR"), (LOG, "FLINK_LOG_DIR")];

/// What the folder holds beside the merged file, by paths within it. Parents come first.
#[derive(Clone, Debug, Default)]
pub struct Contents {
    pub folders: Vec<PathBuf>,
    /// Each link, and its target.
    pub links: Vec<(PathBuf, PathBuf)>,
}

#[derive(Clone, Debug)]
pub struct RuntimeFolder {
    pub path: PathBuf,
    pub contents: Contents,
    pub config_file: PathBuf,
    pub config_text: String,
    /// Whether later commands should use it for as long as this process runs.
    pub is_shared: bool,
}

/// The folder around all runtime folders of one user.
pub fn base(env: &Environment, uid: u32) -> PathBuf {
    let temporary = env.path("TMPDIR").filter(|path| path.is_absolute());
    temporary.unwrap_or("/tmp".into()).join(format!("flink-launcher-{uid}"))
}

impl RuntimeFolder {
    /// It is named after what it holds: a second start gets the same one, and a process with other
    /// settings cannot replace the file before a JVM has read it.
    pub fn new(
        base: &Path,
        role: Option<Role>,
        config: &Config,
        contents: Contents,
        is_shared: bool,
    ) -> Result<RuntimeFolder> {
        let links = contents.links.iter().flat_map(|(link, target)| [link, target]);
        let mut identity = vec![OsString::from(role.map_or("", Role::service))];
        identity.extend(contents.folders.iter().chain(links).map(OsString::from));
        // Other users can see the name, and could test guesses at a secret against it.
        for entry in config.effective() {
            let value = secret::mask_value(&entry.key, &entry.text());
            identity.extend([entry.key.as_str().into(), value.into()]);
        }
        let path = base.join(digest::short(identity.join("\0".as_ref()).as_bytes()));
        let config_file = path.join(CONF).join(config.format.file_name());
        let config_text = config.to_file_text()?;
        Ok(RuntimeFolder { path, contents, config_file, config_text, is_shared })
    }

    pub fn variables(&self) -> Environment {
        let is_held = |name: &str| self.contents.folders.iter().any(|folder| folder == name);
        let held = VARIABLES.into_iter().filter(|(name, _)| is_held(name));
        held.map(|(name, variable)| (variable, self.path.join(name))).collect()
    }
}
