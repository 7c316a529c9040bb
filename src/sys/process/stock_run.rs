//! Learns which command a stock script would run, without letting it run.

use std::{
    ffi::{OsStr, OsString},
    os::unix::{ffi::OsStrExt, fs::PermissionsExt},
    path::{Path, PathBuf},
    process::Command,
};

use tempfile::TempDir;

use super::interrupts;
use crate::{
    base::{Environment, secret},
    launch::JvmCommand,
    report::{Code, Diagnostic, Result},
};

const HOOK: &str = include_str!("../../../templates/compare-hook.bash");
/// Should a modified script get past the hook, its JVM stops at this missing agent.
const TRIPWIRE: &str = "-agentlib:flink-launcher-compare-starts-no-jvm";

/// Its folder comes to hold the configuration and the environment, so only its user can open it.
pub struct Recorder(TempDir);

impl Recorder {
    pub fn new() -> Result<Recorder> {
        let folder = tempfile::Builder::new()
            .prefix("flink-launcher-compare")
            .permissions(PermissionsExt::from_mode(0o700))
            .tempdir()?;
        fs_err::write(folder.path().join("hook"), HOOK)?;
        Ok(Recorder(folder))
    }

    /// Keeps the script away from the pid files of what is running.
    pub fn pid_dir(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// The command, with the whole environment; or else the script's last words.
    pub fn run(
        &self,
        script: &Path,
        arguments: &[OsString],
        env: &Environment,
        pid_dir: &Path,
    ) -> Result<std::result::Result<JvmCommand, String>> {
        check_not_interrupted()?;
        fs_err::create_dir(pid_dir)?;
        // Unlike duct, this reads the output without a thread.
        let output = Command::new("bash")
            .arg(script)
            .args(arguments)
            .env_clear()
            .envs(env.iter())
            .env("BASH_ENV", self.0.path().join("hook"))
            .env("COMPARE_DIR", pid_dir)
            .env("JAVA_TOOL_OPTIONS", TRIPWIRE)
            .output()?;
        check_not_interrupted()?;
        let Ok(argv) = read_list(&pid_dir.join("argv")) else {
            let said = [output.stdout, output.stderr].concat();
            let said = String::from_utf8_lossy(&said);
            let telling = said.lines().find(|line| line.contains("ERROR")).or(said.lines().last());
            return Ok(Err(secret::mask_text(telling.unwrap_or("it started no JVM"))));
        };
        let pair = |line: &OsString| {
            let (name, value) =
                line.as_bytes().split_at(line.as_bytes().iter().position(|byte| *byte == b'=')?);
            Some((OsStr::from_bytes(name).to_owned(), OsStr::from_bytes(&value[1..]).to_owned()))
        };
        let env = read_list(&pid_dir.join("env"))?.iter().filter_map(pair).collect();
        Ok(Ok(JvmCommand { program: argv[0].clone().into(), argv, env }))
    }
}

fn check_not_interrupted() -> Result<()> {
    if interrupts::is_interrupted() {
        return Err(Diagnostic::failed(Code::Interrupted, "interrupted; nothing was changed"));
    }
    Ok(())
}

fn read_list(path: &Path) -> std::io::Result<Vec<OsString>> {
    fs_err::read(path).map(|bytes| crate::base::nul_terminated(&bytes))
}
