//! The launcher against real Flink releases and real JVMs.

#[path = "../support/mod.rs"]
mod support;

mod container;
mod foreground;
mod sizing;
