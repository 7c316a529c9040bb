//! The launcher against real Flink releases and real JVMs.

#[path = "../support/mod.rs"]
mod support;

mod check;
mod container;
mod diagnose;
mod explain;
mod foreground;
mod install;
mod lifecycle;
mod operating;
mod readiness;
mod sizing;
mod ssh;
mod stock;
mod systemd;
mod terminal;
mod values;
mod warm;
mod written;
mod yarn;
