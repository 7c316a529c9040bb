//! What happens if a configuration is deployed at a site.

pub mod cgroup;
pub mod container;
mod evaluate;
pub mod malloc;
mod site;
pub mod yarn;

pub use evaluate::{Ceiling, Process, Refusal, evaluate};
pub use site::{Deployment, Site};
