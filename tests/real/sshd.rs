//! A real sshd on loopback that needs nothing of the machine's: no account and no `/run/sshd`.

use std::{net::TcpStream, path::PathBuf, process::Command};

use nix::unistd::{getegid, geteuid};

use crate::support::{Running, Sandbox, fetched, free_port, wait_for};

/// Every host name leads to it, unless `add_client_config` says otherwise.
pub struct Sshd<'a> {
    sandbox: &'a Sandbox,
    server: Running,
    ssh: PathBuf,
    pub port: u16,
    /// Random, since any local user can reach the port.
    pub password: String,
}

impl<'a> Sshd<'a> {
    pub fn start(sandbox: &'a Sandbox) -> Self {
        Sshd::with_config(sandbox, "")
    }

    pub fn with_config(sandbox: &'a Sandbox, server_config: &str) -> Self {
        let (root, port) = (sandbox.root.display(), free_port());
        let keygen = fetched("fetch-tool", &["ssh-keygen"]);
        for key in ["host_key", "user_key"] {
            let arguments = ["-q", "-t", "ed25519", "-N", "", "-f", key];
            sandbox.succeed(sandbox.command(&keygen).args(arguments));
        }
        let server_config = format!(
            "{server_config}\nListenAddress 127.0.0.1:{port}\nHostKey {root}/host_key\nPidFile none\n\
             StrictModes no\nAuthorizedKeysFile {root}/user_key.pub\nKbdInteractiveAuthentication no\n\
             SetEnv FLINK_PID_DIR={root}/pid\n"
        );
        let client_config = format!(
            "Host *\nHostName 127.0.0.1\nPort {port}\nUser tester\nIdentityFile {root}/user_key\n\
             KexAlgorithms curve25519-sha256\nStrictHostKeyChecking no\nUserKnownHostsFile /dev/null\n\
             LogLevel error\n"
        );
        let client_config = sandbox.write("ssh_config", client_config);
        sandbox.add_config(&format!("env.ssh.opts: -F {}", client_config.display()));
        let profile = format!("echo Welcome\nexport JAVA_HOME={}\n", sandbox.java_home.display());
        sandbox.write(".profile", profile);

        let password: String = std::iter::repeat_with(fastrand::alphanumeric).take(24).collect();
        let mut sshd = sandbox.command(fetched("fetch-tool", &["sshd"]));
        run_as_tester(sandbox, &mut sshd, &password);
        sshd.args(["-D", "-e", "-f"]).arg(sandbox.write("sshd_config", server_config));
        let mut server = Running::start(&mut sshd);
        wait_for("sshd", || {
            server.assert_alive();
            TcpStream::connect(("127.0.0.1", port)).ok()
        });
        Sshd { sandbox, server, ssh: fetched("fetch-tool", &["ssh"]), port, password }
    }

    /// These lines win over the earlier ones.
    pub fn add_client_config(&self, lines: &str) {
        self.sandbox.write("ssh_config", format!("{lines}\n{}", self.sandbox.read("ssh_config")));
    }

    /// A command of the sandbox's, with ssh on its `PATH`.
    pub fn with_ssh(&self, mut command: Command) -> Command {
        command.env("PATH", format!("{}:/usr/bin:/bin", self.ssh.parent().unwrap().display()));
        command
    }

    pub fn cluster(&self, arguments: &[&str]) -> Command {
        self.with_ssh(self.sandbox.launcher(&[&["cluster"], arguments].concat()))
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
    sandbox.succeed(Command::new("cc").arg("-shared").arg(source).arg("-o").arg(&own_uid));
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
