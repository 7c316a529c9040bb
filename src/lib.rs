//! A native launcher for Apache Flink. `docs/architecture.md` describes the modules.
//!
//! The library exists for the binary and its tests; its interface is not stable.
#![deny(clippy::disallowed_methods, clippy::print_stdout, clippy::print_stderr)]

// Each layer imports only those above it. The blank lines keep rustfmt from sorting them.

pub mod base;

pub mod report;

pub mod flink;

pub mod config;

pub mod memory;

pub mod workload;

pub mod jvm;

pub mod deploy;

pub mod advice;

pub mod launch;

pub mod render;

#[allow(clippy::disallowed_methods)]
pub mod sys;

#[allow(clippy::disallowed_methods)]
pub mod app;
