//! The private folder that holds a container's merged configuration, as a value.
//!
//! ```text
//! $TMPDIR/flink-launcher-UID/
//!     PROCESS -> NAME    one link for each running entry point, by which later commands find it
//!     NAME/source -> the configuration folder
//!     NAME/inputs        what the entry point was given beside the file
//!     NAME/conf/         the merged file, and links to the other files
//!     NAME/plugins/      links to the installed plugins and the enabled ones
//!     NAME/log/          where Flink's own log folder is read-only
//! ```

use std::{
    collections::HashSet,
    ffi::OsString,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};

use crate::{
    base::{Environment, digest, secret},
    config::{Config, Entry, Setting, variables},
    flink::Role,
    report::{Origin, PROPERTIES_VARIABLE, Result},
};

pub const SOURCE: &str = "source";
pub const INPUTS: &str = "inputs";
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
    pub inputs: Inputs,
}

/// What an entry point was given, and a later command may not be: a script may have set variables
/// before it called the entry point.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Inputs {
    variables: Vec<(String, String)>,
    settings: Vec<(String, String)>,
    pub memory_limit: Option<u64>,
}

impl Inputs {
    /// It keeps only the variables whose values are in the merged file anyway.
    pub fn new(config: &Config, env: &Environment, memory_limit: Option<u64>) -> Inputs {
        let properties = env.get(PROPERTIES_VARIABLE).unwrap_or_default().to_string_lossy();
        let named = HashSet::<_>::from_iter(properties.split('$').skip(1).filter_map(|rest| {
            rest.trim_start_matches('{').split(|c: char| c != '_' && !c.is_alphanumeric()).next()
        }));
        let used = env.only(|name| variables::is_of_image(name) || named.contains(name));
        let text = |word: &OsString| word.to_string_lossy().into_owned();
        let given = config.effective().filter(|entry| entry.origin == Origin::CommandLine);
        Inputs {
            variables: used.iter().map(|(name, value)| (text(name), text(value))).collect(),
            settings: given.map(|entry| (entry.key.clone(), entry.text().into())).collect(),
            memory_limit,
        }
    }

    /// `env`, with these variables where it has none of its own.
    pub fn below(&self, env: &Environment) -> Environment {
        let mut all = Environment::from_iter(self.variables.iter().cloned());
        all.extend(env);
        all
    }

    pub fn settings(&self) -> impl Iterator<Item = Entry> {
        self.settings.iter().map(|(key, value)| Setting::new(key, value).entry())
    }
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
        identity.extend(contents.inputs.memory_limit.map(|bytes| bytes.to_string().into()));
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
