//! What knows nothing of Flink's layout: sizes, secrets, text and the shell's words.

pub mod digest;
mod environment;
mod os_text;
pub mod secret;
pub mod shell;
pub mod spelling;
pub mod units;

pub use environment::Environment;
pub use os_text::{concat, nul_terminated};
