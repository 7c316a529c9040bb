//! A real sshd that needs nothing of the machine's: no account and no `/run/sshd`.

use std::{net::TcpStream, path::PathBuf, process::Command};

use nix::unistd::{getegid, geteuid};

use super::{Running, Sandbox, fetched, free_port, wait_for};

/// Keys and configurations by which the sandbox's ssh logs in to the sandbox's sshd.
pub struct Login<'a> {
    sandbox: &'a Sandbox,
    ssh: PathBuf,
    /// Random, since any local user can reach the port.
    pub password: String,
}

/// On loopback. Every host name leads to it, unless `add_client_config` says otherwise.
pub struct Sshd<'a> {
    pub login: Login<'a>,
    server: Running,
    pub port: u16,
}

impl<'a> Login<'a> {
    pub fn configure(sandbox: &'a Sandbox, server_config: &str, client_config: &str) -> Self {
        let (root, keygen) = (sandbox.root.display(), fetched("fetch-tool", &["ssh-keygen"]));
        for key in ["host_key", "user_key"] {
            let arguments = ["-q", "-t", "ed25519", "-N", "", "-f", key];
            sandbox.succeed(sandbox.command(&keygen).args(arguments));
        }
        let server_config = format!(
            "{server_config}\nHostKey {root}/host_key\nPidFile none\nStrictModes no\n\
             AuthorizedKeysFile {root}/user_key.pub\nKbdInteractiveAuthentication no\n\
             SetEnv FLINK_PID_DIR={root}/pid\n"
        );
        sandbox.write("sshd_config", server_config);
        let client_config = format!(
            "Host *\n{client_config}\nUser tester\nIdentityFile {root}/user_key\n\
             KexAlgorithms curve25519-sha256\nStrictHostKeyChecking no\nUserKnownHostsFile /dev/null\n\
             LogLevel error\n"
        );
        let client_config = sandbox.write("ssh_config", client_config);
        sandbox.add_config(&format!("env.ssh.opts: -F {}", client_config.display()));
        let profile = format!("echo Welcome\nexport JAVA_HOME={}\n", sandbox.java_home.display());
        sandbox.write(".profile", profile);
        let password = std::iter::repeat_with(fastrand::alphanumeric).take(24).collect();
        Login { sandbox, ssh: fetched("fetch-tool", &["ssh"]), password }
    }

    /// `runner` runs its further arguments, as `env` does.
    pub fn serve(&self, mut runner: Command) -> Running {
        run_as_tester(self.sandbox, &mut runner, &self.password);
        runner.arg(fetched("fetch-tool", &["sshd"])).args(["-D", "-e", "-f"]);
        Running::start(runner.arg(self.sandbox.root.join("sshd_config")))
    }

    /// A command of the sandbox's, with ssh on its `PATH`.
    pub fn with_ssh(&self, mut command: Command) -> Command {
        command.env("PATH", format!("{}:/usr/bin:/bin", self.ssh.parent().unwrap().display()));
        command
    }
}

impl<'a> Sshd<'a> {
    pub fn start(sandbox: &'a Sandbox) -> Self {
        Sshd::with_config(sandbox, "")
    }

    pub fn with_config(sandbox: &'a Sandbox, server_config: &str) -> Self {
        let port = free_port();
        let login = Login::configure(
            sandbox,
            &format!("{server_config}\nListenAddress 127.0.0.1:{port}"),
            &format!("HostName 127.0.0.1\nPort {port}"),
        );
        let mut server = login.serve(sandbox.command("env"));
        wait_for("sshd", || {
            server.assert_alive();
            TcpStream::connect(("127.0.0.1", port)).ok()
        });
        Sshd { login, server, port }
    }

    /// These lines win over the earlier ones.
    pub fn add_client_config(&self, lines: &str) {
        let sandbox = self.login.sandbox;
        sandbox.write("ssh_config", format!("{lines}\n{}", sandbox.read("ssh_config")));
    }

    pub fn cluster(&self, arguments: &[&str]) -> Command {
        self.login.with_ssh(self.login.sandbox.launcher(&[&["cluster"], arguments].concat()))
    }

    /// How often sshd has logged this text.
    pub fn logged(&self, text: &str) -> usize {
        self.server.output().matches(text).count()
    }
}

/// Makes sshd see one account, whose home is the sandbox, and take itself for that user. As root
/// it would ask for an account and a folder that only its package's installation creates.
fn run_as_tester(sandbox: &Sandbox, sshd: &mut Command, password: &str) {
    let (uid, gid) = (if geteuid().is_root() { 1000 } else { geteuid().as_raw() }, getegid());
    let source = format!("int getuid() {{ return {uid}; }} int geteuid() {{ return {uid}; }}");
    let (source, own_uid) = (sandbox.write("uid.c", source), sandbox.root.join("uid.so"));
    // An sshd that runs has it mapped.
    if !own_uid.exists() {
        sandbox.succeed(Command::new("cc").arg("-shared").arg(source).arg("-o").arg(&own_uid));
    }
    let library = "libnss_wrapper.so";
    let own_accounts = fetched("fetch-library", &[library, "libnss-wrapper"]).join(library);
    sshd.env("LD_PRELOAD", format!("{}:{}", own_uid.display(), own_accounts.display()));

    let mut crypt = sandbox.command("perl");
    crypt.args(["-e", "print crypt $ENV{PASSWORD}, '$6$salt'"]).env("PASSWORD", password);
    let hash = sandbox.succeed(&mut crypt);
    let account = format!("tester:{hash}:{uid}:{gid}::{}:/bin/sh\n", sandbox.root.display());
    sshd.env("NSS_WRAPPER_PASSWD", sandbox.write("passwd", account));
    sshd.env("NSS_WRAPPER_GROUP", sandbox.write("group", format!("tester:x:{gid}:\n")));
}
