//! The launcher as users call it, with stand-ins for Flink and Java.

#[path = "../support/mod.rs"]
mod support;

mod cgroups;
mod check;
mod commands;
mod container;
mod daemon;
mod differences;
mod docs;
mod entrypoint;
mod errors;
mod explain;
mod identity;
mod netty;
mod properties;
mod size;
mod sizing_properties;
mod systemd;
mod yarn_args;
mod yarn_containers;
mod yarn_quoting;
