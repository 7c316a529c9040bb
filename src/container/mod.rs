//! Running in a container: its limits, the size and allocator that follow, and its variables.

pub mod allocator;
pub mod cgroup;
pub mod runtime;
pub mod settings;
pub mod sizing;

pub use cgroup::{Limits, MemoryLimit};

/// What the container allows, and what follows from it for one process.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Container {
    pub limits: Limits,
    pub fit: Option<sizing::Fit>,
    pub allocator: allocator::Allocator,
}
