//! A submit to YARN: the line as it was typed, and the arguments for Flink's client.

mod line;
mod options;
mod submission;

pub use line::{SubmitLine, parse_line};
pub use submission::Submission;
