//! A native launcher for Apache Flink. `docs/architecture.md` describes the modules.
//!
//! The library exists for the binary and its tests; its interface is not stable.
#![deny(clippy::disallowed_methods, clippy::print_stdout, clippy::print_stderr)]

pub mod config;
pub mod diagnostic;
pub mod facts;
pub mod memory;
pub mod release;
pub mod role;
pub mod secret;
pub mod units;
