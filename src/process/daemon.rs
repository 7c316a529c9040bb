//! A JVM in the background.

use std::{
    os::unix::process::CommandExt,
    process::{Child, Stdio},
    time::{Duration, SystemTime},
};

use nix::unistd::{Pid, setsid};

use super::{
    exec, logs,
    pid_file::{FolderLock, PidFile},
    ready::{self, Outcome, Until},
};
use crate::{
    diagnostic::{Diagnostic, Result},
    host::numa::Node,
    plan::{JvmCommand, Plan},
};

pub struct Daemon<'a> {
    plan: &'a Plan,
    child: Child,
    pub slot: usize,
    started: SystemTime,
}

impl<'a> Daemon<'a> {
    pub fn spawn(plan: &'a Plan, node: Option<&Node>) -> Result<Self> {
        logs::check_folder(plan)?;
        let _lock = FolderLock::acquire(&plan.files)?;
        let mut pid_file = PidFile::read(&plan.files)?;
        let slot = pid_file.next_slot();
        let jvm = bound_to(node, exec::resolve(plan, slot)?);
        let recorder = pid_file.recorder()?;
        let spawned = logs::prepare_for_daemon(plan, slot).and_then(|out| {
            let mut command = exec::prepare(&jvm);
            command.stdin(Stdio::null()).stdout(out.try_clone()?).stderr(out);
            // The child records itself, so that killing the launcher cannot orphan a JVM. Its own
            // session keeps the terminal's signals from it.
            // SAFETY: neither call allocates or takes a lock.
            unsafe {
                command.pre_exec(move || {
                    setsid().map_err(Into::into).and(recorder.record_this_process())
                })
            };
            command.spawn().map_err(|error| match error.kind() {
                std::io::ErrorKind::StorageFull => pid_file.unusable(error),
                _ => exec::cannot_run(&jvm.program, &error),
            })
        });
        let child = spawned.or_else(|error| pid_file.save().and(Err(error)))?;
        Ok(Daemon { plan, child, slot, started: SystemTime::now() })
    }

    pub fn pid(&self) -> Pid {
        Pid::from_raw(self.child.id() as i32)
    }

    pub fn wait(&mut self, until: Until, patience: Duration) -> Result<()> {
        let (files, pid) = (&self.plan.files, self.pid());
        let service = self.plan.role.service();
        let error = match ready::wait(pid, &self.plan.listening, until, patience) {
            Outcome::Listening => return Ok(()),
            Outcome::TimedOut => {
                let message = format!("{service} does not listen after {} s", patience.as_secs());
                Diagnostic::failed("start-timeout", message)
                    .note(format!("it still runs, as pid {pid}; allow more time with --timeout"))
            }
            Outcome::Ended => {
                let _lock = FolderLock::acquire(files)?;
                let mut pid_file = PidFile::read(files)?;
                pid_file.pids.retain(|listed| *listed != pid);
                pid_file.save()?;
                let message =
                    format!("{service} ended before it listened ({})", self.child.wait()?);
                Diagnostic::failed("start-failed", message)
            }
        };
        let error = logs::last_lines(files, self.slot, self.started)
            .into_iter()
            .fold(error, Diagnostic::note);
        Err(error.help(format!("see {}.out and .log", files.log_prefix(self.slot).display())))
    }
}

fn bound_to(node: Option<&Node>, jvm: JvmCommand) -> JvmCommand {
    let Some(Node { numactl, id }) = node else { return jvm };
    let binding =
        ["numactl".into(), format!("--membind={id}"), format!("--cpunodebind={id}"), "--".into()];
    let argv = binding.into_iter().map(Into::into).chain(jvm.argv).collect();
    JvmCommand { program: numactl.clone(), argv, env: jvm.env }
}
