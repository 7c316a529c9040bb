//! The launcher as users call it, with stand-ins for Flink and Java.

#[path = "../support/mod.rs"]
mod support;

mod agreement;
mod agreement_examples;
mod cgroups;
mod check;
mod commands;
mod container;
mod daemon;
mod diagnose;
mod differences;
mod docs;
mod entrypoint;
mod errors;
mod explain;
mod fix;
mod identity;
mod layers;
mod migrate;
mod name_service;
mod netty;
mod operating;
mod properties;
mod secret_forms;
mod secrets;
mod service;
mod size;
mod sizing_properties;
mod systemd;
#[allow(clippy::disallowed_types)] // The tests are linked dynamically.
mod yarn_args;
mod yarn_containers;
mod yarn_quoting;
