//! A JVM in the background.

use std::{
    os::unix::process::CommandExt,
    path::PathBuf,
    process::{Child, Stdio},
    time::{Duration, SystemTime},
};

use nix::{
    sys::signal::{Signal, killpg},
    unistd::{Pid, setsid},
};

use super::{
    exec, logs,
    pid_file::{self, FolderLock, PidFile},
    ready::{Progress, Watch},
    record, stop,
};
use crate::{
    launch::{JvmCommand, Plan},
    report::{Code, Diagnostic, Result},
    sys::host::{flink_process, numa::NumaNode},
};

pub struct Daemon<'a> {
    plan: &'a Plan,
    child: Child,
    slot: usize,
    started: SystemTime,
    watch: Watch<'a>,
}

impl<'a> Daemon<'a> {
    pub fn spawn(plan: &'a Plan, node: Option<&NumaNode>) -> Result<Self> {
        logs::check_folder(plan)?;
        let _lock = FolderLock::acquire(&plan.files)?;
        let mut pid_file = PidFile::read(&plan.files)?;
        let slot = pid_file.next_slot(&flink_process::all(plan.role));
        let jvm = bound_to(node, exec::resolve(plan, slot)?);
        let appender = pid_file.appender()?;
        let spawned = logs::prepare_for_daemon(plan, slot).and_then(|out| {
            let (mut command, _record) = (exec::prepare(&jvm), record::inheritable(plan));
            command.stdin(Stdio::null()).stdout(out.try_clone()?).stderr(out);
            // The child records itself, so that killing the launcher cannot orphan a JVM. Its own
            // session keeps the terminal's signals from it.
            // SAFETY: neither call allocates or takes a lock.
            unsafe {
                command.pre_exec(move || {
                    setsid()?;
                    appender.record_this_process()
                })
            };
            command.spawn().map_err(|error| match error.kind() {
                std::io::ErrorKind::StorageFull => pid_file.unusable(error),
                _ => exec::cannot_run(&jvm.program, &error),
            })
        });
        if spawned.is_err() {
            // The child may have recorded itself before its exec failed.
            pid_file.save()?;
        }
        let child = spawned?;
        let pid = Pid::from_raw(child.id() as i32);
        let watch = Watch::new(pid, plan.files.log_file(slot, "log"), &plan.listening);
        Ok(Daemon { plan, child, slot, started: SystemTime::now(), watch })
    }

    pub fn pid(&self) -> Pid {
        Pid::from_raw(self.child.id() as i32)
    }

    pub fn has_first_port(&mut self, patience: Duration) -> bool {
        matches!(self.watch.wait(Progress::Listening, patience), Progress::Listening | Progress::Up)
    }

    /// `Up` or `Unknown`. It is an error if the JVM ends first, or the time is up.
    pub fn wait(&mut self, patience: Duration) -> Result<Progress> {
        let (files, pid) = (&self.plan.files, self.pid());
        let role = self.plan.role.command();
        let mut progress = self.watch.wait(Progress::Up, patience);
        if progress == Progress::Unknown && self.child.try_wait()?.is_some_and(|end| !end.success())
        {
            progress = Progress::Ended;
        }
        let error = match progress {
            Progress::Up | Progress::Unknown => return Ok(progress),
            Progress::Starting | Progress::Listening => {
                let message = format!("{role} is not up after {} s", patience.as_secs());
                Diagnostic::failed(Code::StartTimeout, message)
                    .note(format!("it still runs, as pid {pid}; allow more time with --timeout"))
            }
            Progress::Ended => {
                pid_file::strike(files, pid)?;
                let message = format!("{role} ended before it was up ({})", self.child.wait()?);
                Diagnostic::failed(Code::StartFailed, message)
            }
        };
        let tail = |path: PathBuf| logs::tail(&path).unwrap_or_default();
        Err(error.notes(self.fresh_logs().into_iter().flat_map(tail)).help(self.pointer_to_logs()))
    }

    pub fn fresh_logs(&self) -> Vec<PathBuf> {
        logs::written_since(&self.plan.files, self.slot, self.started)
    }

    /// Takes the start back.
    pub fn abandon(self) -> Result<()> {
        // It leads a process group, which holds the JVM behind a wrapper too.
        let _ = killpg(self.pid(), Signal::SIGTERM);
        stop::terminate(&[self.pid()], Duration::from_secs(10))?;
        pid_file::strike(&self.plan.files, self.pid())
    }

    pub fn unconfirmed(&self) -> Diagnostic {
        let message = format!(
            "{} runs as pid {}, but the launcher cannot tell whether it is up",
            self.plan.role.command(),
            self.pid()
        );
        let why = match self.plan.listening.thread {
            Some(_) => "the thread of its server cannot be seen in /proc",
            None => "a plugin takes the place of Flink's own server",
        };
        Diagnostic::warning(Code::StartUnconfirmed, message).note(why).help(self.pointer_to_logs())
    }

    fn pointer_to_logs(&self) -> String {
        format!("see {}.out and .log", self.plan.files.log_prefix(self.slot).display())
    }
}

fn bound_to(node: Option<&NumaNode>, jvm: JvmCommand) -> JvmCommand {
    let Some(NumaNode { numactl, id }) = node else { return jvm };
    let binding =
        ["numactl".into(), format!("--membind={id}"), format!("--cpunodebind={id}"), "--".into()];
    let argv = binding.into_iter().map(Into::into).chain(jvm.argv).collect();
    JvmCommand { program: numactl.clone(), argv, env: jvm.env }
}
