//! Watches a starting JVM until it is up.

use std::{
    collections::HashSet,
    path::PathBuf,
    time::{Duration, Instant},
};

use nix::unistd::Pid;

use crate::{
    launch::Listening,
    sys::host::{
        flink_process,
        procfs::{self, Thread},
    },
};

const POLL_INTERVAL: Duration = Duration::from_millis(15);
/// A JVM shows its threads within a fraction of this.
const SHOWS_ITSELF_WITHIN: Duration = Duration::from_secs(5);
/// A start can still fail after its last port is open. It is over once the main thread sleeps.
const ASLEEP_FOR: Duration = Duration::from_millis(45);
/// A native agent's threads bear the main thread's name too, and may never sleep.
const FALLS_ASLEEP_WITHIN: Duration = Duration::from_secs(3);

/// Every JVM has one of these, but JDK 8 told the kernel no names before update 222.
const JVM_THREADS: [&str; 2] = ["Signal Dispatch", "Finalizer"];
/// Flink starts it as the JVM begins to exit.
const EXIT_THREAD: &str = "Jvm Terminator";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Progress {
    Starting,
    /// It listens on some port, and is not up yet.
    Listening,
    Up,
    /// It runs, and shows too little to tell more.
    Unknown,
    Ended,
}

pub struct Watch<'a> {
    /// The process that was started. It may be a wrapper around the JVM.
    started: Pid,
    started_at: u64,
    /// Tells this JVM from others of its role.
    log_file: PathBuf,
    listening: &'a Listening,
    earlier_sockets: HashSet<u64>,
    watched_since: Instant,
    /// Once true it stays so, since a JVM loses its threads as it ends.
    shows_names: bool,
    /// Since when the role's port has been open without the thread that should serve it.
    unserved_since: Option<Instant>,
    serving_since: Option<Instant>,
    /// The main thread's count of naps, and since when it has stood.
    asleep: Option<(u64, Instant)>,
}

impl<'a> Watch<'a> {
    pub fn new(started: Pid, log_file: PathBuf, listening: &'a Listening) -> Self {
        let listeners = procfs::listeners(Pid::this());
        Watch {
            started,
            started_at: procfs::start_time(started).unwrap_or(0),
            log_file,
            listening,
            earlier_sockets: listeners.iter().map(|listener| listener.socket).collect(),
            watched_since: Instant::now(),
            shows_names: false,
            unserved_since: None,
            serving_since: None,
            asleep: None,
        }
    }

    /// Returns less than `goal` only if the time is up.
    pub fn wait(&mut self, goal: Progress, patience: Duration) -> Progress {
        loop {
            let progress = self.look();
            if progress >= goal || self.watched_since.elapsed() > patience {
                return progress;
            }
            std::thread::sleep(POLL_INTERVAL);
        }
    }

    pub fn look(&mut self) -> Progress {
        let Some((jvm, threads)) = self.find_jvm() else { return Progress::Ended };
        let has_thread = |name: &str| threads.iter().any(|thread| thread.name == name);
        let ports = self.ports_of(jvm);
        let has_fixed_port = self.listening.has_fixed_port();
        let has_its_port = ports.iter().any(|port| self.listening.may_use(*port));
        self.shows_names |= shows_names(&threads);
        let server_thread =
            self.listening.thread.filter(|name| has_thread(name) || self.shows_names);
        let is_serving = match server_thread {
            Some(name) => has_thread(name) && (has_its_port || !has_fixed_port),
            None if has_fixed_port && !ports.is_empty() => has_its_port,
            None if self.watched_since.elapsed() > SHOWS_ITSELF_WITHIN => return Progress::Unknown,
            None => false,
        };
        // A vendor's build, or a newer release, may have another name for that thread.
        if has_its_port
            && !is_serving
            && self.unserved_since.get_or_insert_with(Instant::now).elapsed() > SHOWS_ITSELF_WITHIN
        {
            return Progress::Unknown;
        }
        if is_serving && !has_thread(EXIT_THREAD) && self.has_finished_starting(&threads) {
            return Progress::Up;
        }
        if ports.is_empty() { Progress::Starting } else { Progress::Listening }
    }

    /// The started process, or else the last of those that it passed the command on to.
    fn find_jvm(&self) -> Option<(Pid, Vec<Thread>)> {
        let is_alive = procfs::is_alive(self.started);
        let threads = procfs::threads(self.started);
        if is_alive && shows_names(&threads) {
            return Some((self.started, threads));
        }
        let mut heirs = flink_process::all(self.listening.role);
        heirs.retain(|heir| heir.log_file == self.log_file && heir.started >= self.started_at);
        let mut candidates = Vec::from_iter(is_alive.then_some((self.started, threads)));
        candidates.extend(heirs.iter().map(|heir| (heir.pid, procfs::threads(heir.pid))));
        candidates.into_iter().max_by_key(|(_, threads)| threads.len())
    }

    /// A `java` with capabilities hides its descriptors. Then the ports that are new must be its.
    fn ports_of(&self, jvm: Pid) -> Vec<u16> {
        procfs::listening_ports(jvm).unwrap_or_else(|| {
            let mut listeners = procfs::listeners(jvm);
            listeners.retain(|listener| !self.earlier_sockets.contains(&listener.socket));
            listeners.iter().map(|listener| listener.port).collect()
        })
    }

    fn has_finished_starting(&mut self, threads: &[Thread]) -> bool {
        let now = Instant::now();
        // The main thread is the one to which the JVM gives no name of its own.
        let main = || threads.iter().filter(|thread| thread.name == threads[0].name);
        let naps = main().map(Thread::naps).sum();
        self.asleep = match self.asleep {
            _ if !main().all(|thread| thread.is_asleep) => None,
            Some((before, since)) if before == naps => Some((naps, since)),
            _ => Some((naps, now)),
        };
        let is_asleep = self.asleep.is_some_and(|(_, since)| now - since >= ASLEEP_FOR);
        is_asleep || now - *self.serving_since.get_or_insert(now) > FALLS_ASLEEP_WITHIN
    }
}

fn shows_names(threads: &[Thread]) -> bool {
    threads.iter().any(|thread| JVM_THREADS.iter().any(|name| thread.name.starts_with(name)))
}
