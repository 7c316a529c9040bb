//! A command at a terminal, and the person in front of it.

use std::{
    fs::File,
    io::{Read, Write},
    os::{fd::FromRawFd, unix::process::CommandExt},
    process::{Child, Command},
    ptr::null_mut,
};

use nix::{
    fcntl::{FcntlArg, OFlag, fcntl},
    libc,
};

use crate::support::wait_for;

pub struct Terminal {
    child: Child,
    keyboard: File,
    screen: String,
}

impl Terminal {
    pub fn start(mut command: Command) -> Terminal {
        let (mut ours, mut theirs) = (0, 0);
        // SAFETY: the call fills in two new descriptors, which nothing else owns.
        let (keyboard, device) = unsafe {
            assert_eq!(
                libc::openpty(&mut ours, &mut theirs, null_mut(), null_mut(), null_mut()),
                0
            );
            (File::from_raw_fd(ours), File::from_raw_fd(theirs))
        };
        fcntl(&keyboard, FcntlArg::F_SETFL(OFlag::O_NONBLOCK)).unwrap();
        command.stdin(device.try_clone().unwrap()).stdout(device.try_clone().unwrap());
        command.stderr(device).env("NO_COLOR", "1");
        // SAFETY: neither call allocates or takes a lock.
        unsafe {
            command.pre_exec(|| {
                libc::setsid();
                libc::ioctl(0, libc::TIOCSCTTY, 0);
                Ok(())
            })
        };
        Terminal { child: command.spawn().unwrap(), keyboard, screen: String::new() }
    }

    fn look(&mut self) {
        let mut bytes = Vec::new();
        // It ends with an error once nothing more is there.
        let _ = self.keyboard.read_to_end(&mut bytes);
        self.screen += &String::from_utf8_lossy(&bytes);
    }

    /// Types the answer to each question until the command ends. Gives its exit code and the screen.
    pub fn answer(mut self, answers: &[(&str, &str)]) -> (Option<i32>, String) {
        let mut answered = 0;
        let status = wait_for("the command's end", || {
            let status = self.child.try_wait().unwrap();
            self.look();
            let asked = |(question, _): &(&str, &str)| self.screen.matches(question).count();
            let asked: usize = answers.iter().map(asked).sum();
            assert!(asked <= answered + 1, "two questions at once:\n{}", self.screen);
            let open = answers.iter().find(|(question, _)| self.screen.ends_with(question));
            if let Some((_, answer)) = open
                && asked > answered
            {
                self.keyboard.write_all(format!("{answer}\n").as_bytes()).unwrap();
                answered += 1;
            }
            status
        });
        (status.code(), std::mem::take(&mut self.screen))
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
