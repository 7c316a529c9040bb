//! Which hosts are connected to when, and how long each is waited for.

use std::{
    collections::VecDeque,
    ffi::OsString,
    io,
    process::ExitStatus,
    time::{Duration, Instant},
};

use super::{
    Transcript,
    connection::{self, Connection, QuestionTrap},
};

/// Each takes two of the usual 1,024 descriptors.
const MAX_CONNECTIONS: usize = 256;
/// By default sshd turns connections away once 10 are logging in, and a jump host sees them all.
/// One more may be asking the user.
const MAX_LOGINS: usize = 8;
/// A login that takes longer than this, and twice as long as the last one, makes room for the next.
const SLOW_LOGIN: Duration = Duration::from_secs(2);
/// For a login, and for a reply beyond the verb's own wait.
const GRACE: Duration = Duration::from_secs(30);
/// As long as sshd waits for a password by default.
const TIME_TO_ASK: Duration = Duration::from_secs(120);
/// A program that a login script left running can hold the connection open after the last reply.
const TIME_TO_CLOSE: Duration = Duration::from_secs(2);
const MAX_RETRIES: u32 = 4;
const FIRST_NOTICE: Duration = Duration::from_secs(3);
const NOTICE_INTERVAL: Duration = Duration::from_secs(10);
const POLL_INTERVAL: Duration = Duration::from_millis(5);

/// A command for one host.
pub struct Visit<'a> {
    pub host: &'a str,
    pub command: OsString,
    pub replies: usize,
}

/// None is reported while ssh may be asking the user something.
pub enum Event<'a> {
    /// The visit with this index is over. The transcript says why any reply is missing.
    Ended(usize, Transcript),
    /// These hosts are slow, the slowest first.
    Waiting(Vec<&'a str>),
}

/// `patience` is how long the verb itself may take on a host.
pub fn visit_all(
    options: &[OsString],
    visits: &[Visit],
    patience: Duration,
    mut report: impl FnMut(Event),
) {
    let now = Instant::now();
    let turn = |index| Turn { index, retries: 0, not_before: now };
    let mut window = Window {
        options,
        visits,
        patience,
        // Without it, every host gets its turn at the terminal.
        trap: QuestionTrap::new().ok(),
        queue: (0..visits.len()).map(turn).collect(),
        with_questions: VecDeque::new(),
        open: Vec::new(),
        ended: Vec::new(),
        capacity: MAX_CONNECTIONS,
        last_login: Duration::ZERO,
    };
    let (mut left, mut next_notice) = (visits.len(), now + FIRST_NOTICE);
    while left > 0 {
        window.open_more();
        std::thread::sleep(POLL_INTERVAL);
        window.read_all();
        if window.is_asking() {
            continue;
        }
        for (index, transcript) in window.ended.drain(..) {
            left -= 1;
            report(Event::Ended(index, transcript));
        }
        if Instant::now() >= next_notice
            && let Some(hosts) = window.slow_hosts()
        {
            report(Event::Waiting(hosts));
            next_notice = Instant::now() + NOTICE_INTERVAL;
        }
    }
}

#[derive(Clone, Copy)]
struct Turn {
    index: usize,
    retries: u32,
    not_before: Instant,
}

struct Attempt {
    turn: Turn,
    connection: Connection,
    opened: Instant,
    /// The time of the opening, the login or the last reply, and the wait allowed from then.
    since: Instant,
    limit: Duration,
    /// Whether `limit` holds the user's `ConnectTimeout`, which is looked up only when it matters.
    is_extended: bool,
}

impl Attempt {
    fn is_logging_in(&self) -> bool {
        !self.connection.transcript.logged_in
    }
}

struct Window<'a> {
    options: &'a [OsString],
    visits: &'a [Visit<'a>],
    patience: Duration,
    trap: Option<QuestionTrap>,
    queue: VecDeque<Turn>,
    with_questions: VecDeque<Turn>,
    open: Vec<Attempt>,
    ended: Vec<(usize, Transcript)>,
    capacity: usize,
    last_login: Duration,
}

impl<'a> Window<'a> {
    fn is_asking(&self) -> bool {
        self.open.iter().any(|attempt| attempt.connection.may_ask && attempt.is_logging_in())
    }

    /// Hosts that wait for the terminal count too: the answers may spare the rest their questions.
    fn logins(&self) -> usize {
        let slow = SLOW_LOGIN.max(self.last_login * 2);
        let counts =
            |attempt: &&Attempt| attempt.is_logging_in() && attempt.opened.elapsed() < slow;
        self.open.iter().filter(counts).count() + self.with_questions.len()
    }

    fn slow_hosts(&self) -> Option<Vec<&'a str>> {
        let slow = self.open.iter().filter(|attempt| attempt.opened.elapsed() >= FIRST_NOTICE);
        let hosts: Vec<_> = slow.map(|attempt| self.visits[attempt.turn.index].host).collect();
        (!hosts.is_empty()).then_some(hosts)
    }

    fn open_more(&mut self) {
        if self.open.len() < self.capacity
            && !self.is_asking()
            && let Some(turn) = take_due(&mut self.with_questions)
        {
            self.connect(turn, true);
        }
        while self.open.len() < self.capacity
            && self.logins() < MAX_LOGINS
            && let Some(turn) = take_due(&mut self.queue)
        {
            if self.trap.is_some() {
                self.connect(turn, false);
            } else {
                self.with_questions.push_back(turn);
            }
        }
    }

    fn connect(&mut self, turn: Turn, may_ask: bool) {
        let Visit { host, command, .. } = &self.visits[turn.index];
        let (trap, limit) = if may_ask { (None, TIME_TO_ASK) } else { (self.trap.as_ref(), GRACE) };
        match Connection::open(self.options, host, command, trap) {
            Ok(connection) => {
                let now = Instant::now();
                let attempt = Attempt {
                    turn,
                    connection,
                    opened: now,
                    since: now,
                    limit,
                    is_extended: false,
                };
                self.open.push(attempt);
            }
            Err(error) if is_shortage(&error) && !self.open.is_empty() => {
                self.capacity = self.open.len();
                self.queue_for(may_ask).push_front(turn);
            }
            Err(error) => {
                let mut transcript = Transcript::default();
                transcript.add_error(&format!("cannot run ssh: {error}"));
                self.ended.push((turn.index, transcript));
            }
        }
    }

    fn queue_for(&mut self, may_ask: bool) -> &mut VecDeque<Turn> {
        if may_ask { &mut self.with_questions } else { &mut self.queue }
    }

    fn read_all(&mut self) {
        for mut attempt in std::mem::take(&mut self.open) {
            if let Some(status) = self.read(&mut attempt) {
                self.close(attempt, status);
            } else if self.is_overdue(&mut attempt) {
                self.give_up(attempt);
            } else {
                self.open.push(attempt);
            }
        }
    }

    fn is_complete(&self, attempt: &Attempt) -> bool {
        attempt.connection.transcript.replies.len() >= self.visits[attempt.turn.index].replies
    }

    /// The login and each reply start a new wait.
    fn read(&mut self, attempt: &mut Attempt) -> Option<ExitStatus> {
        let was_logging_in = attempt.is_logging_in();
        let replies = attempt.connection.transcript.replies.len();
        let status = attempt.connection.read();
        let has_logged_in = was_logging_in && !attempt.is_logging_in();
        if has_logged_in && !attempt.connection.may_ask {
            self.last_login = attempt.opened.elapsed();
        }
        if has_logged_in || attempt.connection.transcript.replies.len() > replies {
            attempt.since = Instant::now();
            attempt.limit =
                if self.is_complete(attempt) { TIME_TO_CLOSE } else { self.patience + GRACE };
        }
        status
    }

    fn is_overdue(&self, attempt: &mut Attempt) -> bool {
        if attempt.since.elapsed() < attempt.limit {
            return false;
        }
        if !attempt.is_logging_in() || attempt.is_extended {
            return true;
        }
        // It is read once more in any case, since it may have logged in meanwhile.
        let host = self.visits[attempt.turn.index].host;
        attempt.limit +=
            connection::configured_connect_time(self.options, host).unwrap_or_default();
        attempt.is_extended = true;
        false
    }

    fn give_up(&mut self, mut attempt: Attempt) {
        attempt.connection.abandon();
        let seconds = attempt.limit.as_secs();
        let reason = if attempt.is_logging_in() {
            format!("no login within {seconds} s; allow more time with ssh's ConnectTimeout")
        } else {
            format!("no answer within {seconds} s; the command may still be running there")
        };
        self.end(attempt, &reason);
    }

    /// A host is tried again only where ssh cannot have sent the command.
    fn close(&mut self, attempt: Attempt, status: ExitStatus) {
        let (turn, connection) = (attempt.turn, &attempt.connection);
        if attempt.is_logging_in() && !connection.may_ask && QuestionTrap::has_caught(status) {
            self.with_questions.push_back(turn);
        } else if connection.transcript.was_turned_away() && turn.retries < MAX_RETRIES {
            let retries = turn.retries + 1;
            let not_before = Instant::now() + Duration::from_secs(retries.into());
            self.queue.push_back(Turn { retries, not_before, ..turn });
        } else {
            self.end(attempt, &format!("ssh ended without an answer ({status})"));
        }
    }

    fn end(&mut self, mut attempt: Attempt, reason_if_incomplete: &str) {
        if !self.is_complete(&attempt) {
            attempt.connection.transcript.add_error(reason_if_incomplete);
        }
        self.ended.push((attempt.turn.index, attempt.connection.transcript));
    }
}

fn take_due(queue: &mut VecDeque<Turn>) -> Option<Turn> {
    let now = Instant::now();
    queue.remove(queue.iter().position(|turn| turn.not_before <= now)?)
}

/// Of descriptors, processes or memory, which the end of another connection gives back.
fn is_shortage(error: &io::Error) -> bool {
    use nix::libc::{EAGAIN, EMFILE, ENFILE, ENOMEM};
    matches!(error.raw_os_error(), Some(EAGAIN | EMFILE | ENFILE | ENOMEM))
}
