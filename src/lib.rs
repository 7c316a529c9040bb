//! A native launcher for Apache Flink. `docs/architecture.md` describes the modules.
//!
//! The library exists for the binary and its tests; its interface is not stable.
#![deny(clippy::disallowed_methods, clippy::print_stdout, clippy::print_stderr)]

pub mod cache;
pub mod cli;
pub mod cluster;
pub mod config;
pub mod container;
pub mod diagnostic;
pub mod digest;
pub mod facts;
pub mod lint;
pub mod memory;
pub mod plan;
pub mod release;
pub mod render;
pub mod role;
pub mod secret;
pub mod stock;
pub mod units;
pub mod yarn;

#[allow(clippy::disallowed_methods)]
pub mod commands;
#[allow(clippy::disallowed_methods)]
pub mod host;
#[allow(clippy::disallowed_methods)]
pub mod process;
