//! Starts and stops processes, and keeps the files that track them.

pub mod exec;
pub mod logs;
pub mod pid_file;
