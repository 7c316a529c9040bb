//! Running in a container: its limits, the size and allocator that follow, and its variables.

pub mod allocator;
pub mod cgroup;
pub mod runtime;
pub mod settings;
pub mod sizing;

pub use cgroup::{Limits, MemoryLimit};
