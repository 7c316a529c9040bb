//! A submit to YARN: the line as it was typed, what it means, and the arguments for Flink's client.

mod arguments;
mod contest;
mod line;
mod options;
mod outcome;
mod program;
mod session;
mod settings;
mod submission;
mod target;
mod typed;

pub use outcome::{LOG_OVERLAY, Outcome};
pub use session::LastSession;
pub use submission::{Submission, Submitter};
pub use typed::{Lookups, TypedLine};
