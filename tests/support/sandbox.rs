//! A Flink folder of a test's own, and the launcher pointed at it.

use std::{
    collections::BTreeMap,
    ffi::OsStr,
    fs,
    os::unix::fs::{PermissionsExt, symlink},
    path::{Path, PathBuf},
    process::{Command, Output},
};

use flink_launcher::{
    config::Format,
    flink::{Release, Role},
};
use tempfile::TempDir;

use super::fetched;

pub struct Sandbox {
    _folder: TempDir,
    pub root: PathBuf,
    pub home: PathBuf,
    pub java_home: PathBuf,
    /// The file that the release ships: `config.yaml` or `flink-conf.yaml`.
    pub config_file: PathBuf,
}

/// What the recording `java` was last called with.
#[derive(Debug, PartialEq)]
pub struct Recorded {
    pub args: Vec<String>,
    pub env: BTreeMap<String, String>,
}

/// A test that fails must leave no daemon behind.
impl Drop for Sandbox {
    fn drop(&mut self) {
        if std::thread::panicking() {
            for role in Role::DAEMONS {
                let _ = self.launcher(&[role.command(), "stop-all"]).output();
            }
        }
    }
}

impl Sandbox {
    fn empty(version: &str) -> Sandbox {
        let folder = tempfile::Builder::new().prefix("flink-launcher-test").tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        // Some tests run the launcher as another user.
        fs::set_permissions(&root, PermissionsExt::from_mode(0o755)).unwrap();
        for name in ["flink/bin", "flink/lib", "flink/opt", "flink/conf", "flink/log", "pid", "tmp"]
        {
            fs::create_dir_all(root.join(name)).unwrap();
        }
        let home = root.join("flink");
        let format = Format::shipped_with(Release::parse(version).unwrap());
        let config_file = home.join("conf").join(format.file_name());
        Sandbox { _folder: folder, java_home: root.join("jdk"), root, home, config_file }
    }

    /// Empty jars, the shipped memory sizes, and a recording `java` that claims to be 17.
    pub fn fake(version: &str) -> Sandbox {
        let sandbox = Sandbox::empty(version);
        sandbox.write(&format!("flink/lib/flink-dist-{version}.jar"), "");
        sandbox.write("flink/lib/log4j-core.jar", "");
        sandbox.config(
            "jobmanager.memory.process.size: 1600m\ntaskmanager.memory.process.size: 1728m\n",
        );
        sandbox.with_recording_java()
    }

    /// A real release with its shipped configuration, on a real JDK.
    pub fn real(version: &str, jdk: u32) -> Sandbox {
        let (mut sandbox, flink) = (Sandbox::empty(version), fetched("fetch-flink", &[version]));
        for (folder, link) in [("bin", false), ("conf", false), ("lib", true), ("opt", true)] {
            for entry in fs::read_dir(flink.join(folder)).unwrap().map(Result::unwrap) {
                let target = sandbox.home.join(folder).join(entry.file_name());
                if link {
                    symlink(entry.path(), target).unwrap();
                } else if entry.path().is_file() {
                    // A child forked by another test must not inherit a script open for writing.
                    assert!(
                        Command::new("cp")
                            .arg(entry.path())
                            .arg(target)
                            .status()
                            .unwrap()
                            .success()
                    );
                }
            }
        }
        fs::create_dir(sandbox.home.join("plugins")).unwrap();
        sandbox.java_home = fetched("fetch-jdk", &[&jdk.to_string()]);
        sandbox
    }

    pub fn with_recording_java(self) -> Sandbox {
        self.with_java_script(include_str!("recording-java"))
    }

    pub fn with_listening_java(self) -> Sandbox {
        self.with_java_script(include_str!("listening-java"))
    }

    /// A copy, since another user may not reach the project's folder.
    fn with_java_script(self, script: &str) -> Sandbox {
        let program = self.program("stand-in-java", script);
        self.with_java(&program)
    }

    /// A JDK 17 in `jdk/` whose `java` is this program.
    pub fn with_java(mut self, program: &Path) -> Sandbox {
        self.write("jdk/release", "JAVA_VERSION=\"17.0.9\"\n");
        self.java_home = self.root.join("jdk");
        fs::create_dir_all(self.java_home.join("bin")).unwrap();
        let _ = fs::remove_file(self.java_home.join("bin/java"));
        symlink(program, self.java_home.join("bin/java")).unwrap();
        self
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    /// Writes an executable. `install` does it, as a child forked by another test would inherit
    /// a file that this process has open for writing, and it then could not be run.
    pub fn program(&self, path: &str, content: &str) -> PathBuf {
        let draft = self.write(&format!("{path}.draft"), content);
        assert!(
            Command::new("install")
                .arg(&draft)
                .arg(self.root.join(path))
                .status()
                .unwrap()
                .success()
        );
        fs::remove_file(draft).unwrap();
        self.root.join(path)
    }

    /// The lines of a service's pid file.
    pub fn pids(&self, service: &str) -> Vec<i32> {
        let text = fs::read_to_string(self.root.join(format!("pid/flink-tester-{service}.pid")));
        text.unwrap_or_default().lines().map(|line| line.parse().unwrap()).collect()
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.root.join(path)).unwrap()
    }

    /// Replaces the configuration.
    pub fn config(&self, text: impl AsRef<[u8]>) -> &Self {
        fs::write(&self.config_file, text).unwrap();
        self
    }

    /// Appends `whole.key: value` lines, which override the shipped ones.
    pub fn add_config(&self, lines: &str) -> &Self {
        self.config(format!("{}{lines}\n", fs::read_to_string(&self.config_file).unwrap()))
    }

    /// A program with a fixed environment that names this Flink.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().current_dir(&self.root);
        command.envs([("PATH", "/usr/bin:/bin"), ("USER", "tester"), ("HOSTNAME", "host")]);
        command.envs([("FLINK_HOME", &self.home), ("JAVA_HOME", &self.java_home)]);
        command.env("HOME", &self.root).env("TMPDIR", self.root.join("tmp"));
        command.env("FLINK_PID_DIR", self.root.join("pid"));
        command
    }

    pub fn launcher(&self, arguments: &[&str]) -> Command {
        let mut command = self.command(assert_cmd::cargo::cargo_bin!("flink-launcher"));
        command.args(arguments);
        command
    }

    /// `start-foreground` as one of our units runs it, with `state/` and `logs/` for its folders.
    pub fn service(&self, role: &str, arguments: &[&str]) -> Command {
        let mut command = self.launcher(&[&[role, "start-foreground"], arguments].concat());
        command.env("FLINK_LAUNCHER_UNIT", format!("flink-{role}.service"));
        for (variable, name) in [("STATE_DIRECTORY", "state"), ("LOGS_DIRECTORY", "logs")] {
            fs::create_dir_all(self.root.join(name)).unwrap();
            command.env(variable, self.root.join(name));
        }
        command
    }

    /// For a test that removes the launcher, or runs it as a user who cannot reach the build.
    pub fn copy_of_launcher(&self) -> PathBuf {
        self.succeed(
            self.command("cp").args([env!("CARGO_BIN_EXE_flink-launcher"), "flink-launcher"]),
        );
        self.root.join("flink-launcher")
    }

    /// A script in `bin/`.
    pub fn script(&self, name: &str, arguments: &[&str]) -> Command {
        let mut command = self.command(self.home.join("bin").join(name));
        command.args(arguments);
        command
    }

    /// The launcher's stdout. It must succeed.
    #[track_caller]
    pub fn stdout(&self, arguments: &[&str]) -> String {
        self.succeed(&mut self.launcher(arguments))
    }

    #[track_caller]
    pub fn succeed(&self, command: &mut Command) -> String {
        let output = command.output().unwrap();
        assert!(output.status.success(), "{command:?}\n{}", self.transcript(&output));
        String::from_utf8_lossy(&output.stdout).into()
    }

    #[track_caller]
    pub fn json(&self, arguments: &[&str]) -> serde_json::Value {
        serde_json::from_str(&self.stdout(&[&["--json"], arguments].concat())).unwrap()
    }

    /// The launcher's exit code and whole output, for a snapshot.
    pub fn run(&self, arguments: &[&str]) -> String {
        self.transcript(&self.launcher(arguments).output().unwrap())
    }

    pub fn transcript(&self, output: &Output) -> String {
        let section = |name, bytes: &[u8]| match bytes {
            [] => String::new(),
            _ => format!("--- {name}\n{}", String::from_utf8_lossy(bytes)),
        };
        let (stdout, stderr) =
            (section("stdout", &output.stdout), section("stderr", &output.stderr));
        self.filtered(&format!("exit {}\n{stdout}{stderr}", output.status.code().unwrap_or(-1)))
    }

    pub fn filtered(&self, text: &str) -> String {
        text.replace(self.root.to_str().unwrap(), "[ROOT]")
    }

    /// Runs a command that must reach the recording `java`.
    #[track_caller]
    pub fn record(&self, command: &mut Command) -> Recorded {
        self.succeed(command);
        self.recorded()
    }

    pub fn recorded(&self) -> Recorded {
        let take = |name| {
            let path = self.root.join("jdk/bin").join(name);
            let bytes = super::wait_for("the recording java", || fs::read(&path).ok());
            fs::remove_file(path).unwrap();
            let text = self.filtered(&String::from_utf8_lossy(&bytes));
            text.split_terminator('\0').map(String::from).collect::<Vec<_>>()
        };
        let (args, env) = (take("java.args"), take("java.env"));
        let env = env.iter().filter_map(|pair| pair.split_once('='));
        Recorded { args, env: env.map(|(name, value)| (name.into(), value.into())).collect() }
    }
}
