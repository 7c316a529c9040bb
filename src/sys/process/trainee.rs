//! The JVMs of `warm`, none of which outlives the launcher.

use std::{
    io,
    net::UdpSocket,
    os::{fd::AsRawFd, unix::process::CommandExt},
    path::{Path, PathBuf},
    process::{Child, Stdio},
    time::{Duration, Instant},
};

use nix::{
    libc,
    sched::{CloneFlags, unshare},
    sys::{
        prctl::set_pdeathsig,
        signal::{Signal, kill},
    },
    unistd::Pid,
};

use super::{
    exec, interrupts, logs,
    ready::{Progress, Watch},
};
use crate::{
    launch::{JvmCommand, Plan},
    report::{Code, Diagnostic, Result},
};

const PATIENCE: Duration = Duration::from_secs(300);

/// Gives this thread and its children a loopback of their own. False where the kernel refuses.
pub fn leave_the_network() -> io::Result<bool> {
    if unshare(CloneFlags::CLONE_NEWNET).is_err() {
        return Ok(false);
    }
    let socket = UdpSocket::bind("0.0.0.0:0")?;
    // SAFETY: all zeros is a valid request, and the call only reads it.
    let status = unsafe {
        let mut request: libc::ifreq = std::mem::zeroed();
        request.ifr_name[..2].copy_from_slice(&[b'l' as _, b'o' as _]);
        request.ifr_ifru.ifru_flags = libc::IFF_UP as _;
        libc::ioctl(socket.as_raw_fd(), libc::SIOCSIFFLAGS as _, &request)
    };
    nix::errno::Errno::result(status)?;
    Ok(true)
}

pub struct Trainee {
    title: &'static str,
    child: Child,
    output: PathBuf,
}

impl Trainee {
    /// `jvm.env` is its whole environment.
    pub fn spawn(title: &'static str, jvm: &JvmCommand, folder: &Path) -> Result<Trainee> {
        let (file, output) =
            tempfile::NamedTempFile::new_in(folder)?.keep().map_err(io::Error::from)?;
        let mut command = exec::prepare(jvm);
        command.env_clear().envs(jvm.env.iter()).current_dir(folder).process_group(0);
        command.stdin(Stdio::null()).stdout(file.try_clone()?).stderr(file);
        // SAFETY: one system call.
        unsafe { command.pre_exec(|| Ok(set_pdeathsig(Signal::SIGKILL)?)) };
        let child = command.spawn().map_err(|error| exec::cannot_run(&jvm.program, &error))?;
        Ok(Trainee { title, child, output })
    }

    fn pid(&self) -> Pid {
        Pid::from_raw(self.child.id() as i32)
    }

    fn wait_until<T>(
        &mut self,
        mut probe: impl FnMut(&mut Self) -> Result<Option<T>>,
    ) -> Result<T> {
        let started = Instant::now();
        while !interrupts::is_interrupted() {
            if let Some(value) = probe(self)? {
                return Ok(value);
            }
            if started.elapsed() > PATIENCE {
                return Err(self.failure("took too long"));
            }
            std::thread::sleep(Duration::from_millis(25));
        }
        Err(Diagnostic::failed(Code::Interrupted, "interrupted; the start-up cache was not built"))
    }

    pub fn wait_for_ports(&mut self, plan: &Plan) -> Result<()> {
        let mut watch = Watch::new(self.pid(), plan.files.log_file(0, "log"), &plan.listening);
        self.wait_until(|this| match this.child.try_wait()? {
            Some(status) => Err(this.failure(&format!("ended early ({status})"))),
            None => Ok(matches!(watch.look(), Progress::Up | Progress::Unknown).then_some(())),
        })
    }

    /// An error unless it ends with this exit code.
    pub fn finish(mut self, code: i32) -> Result<()> {
        match self.wait_until(|this| Ok(this.child.try_wait()?))? {
            status if status.code() == Some(code) => Ok(()),
            status => Err(self.failure(&format!("failed ({status})"))),
        }
    }

    /// A JVM writes its record as it exits.
    pub fn stop(self) -> Result<()> {
        kill(self.pid(), Signal::SIGTERM).map_err(io::Error::from)?;
        self.finish(128 + Signal::SIGTERM as i32)
    }

    fn failure(&self, how: &str) -> Diagnostic {
        Diagnostic::failed(Code::WarmFailed, format!("the throw-away {} {how}", self.title))
            .notes(logs::tail(&self.output).unwrap_or_default())
            .help("Flink starts without the cache too, only more slowly")
    }
}

impl Drop for Trainee {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
