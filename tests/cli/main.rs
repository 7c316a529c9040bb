//! The launcher as users call it, with stand-ins for Flink and Java.

#[path = "../support/mod.rs"]
mod support;

mod commands;
