//! Starts and stops processes, and keeps the files that track them.

pub mod daemon;
pub mod exec;
pub mod logs;
pub mod notify;
pub mod pid_file;
pub mod ready;
pub mod runtime_folder;
pub mod ssh;
pub mod stop;
