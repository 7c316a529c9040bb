//! Flink on YARN: the arguments of a submit, and the containers that it will get.

mod container_jvm;
pub mod container_shell;
mod containers;
pub mod keys;
mod line;
mod options;
mod scheduler;
mod site;
mod submission;
mod target;
mod wording;

pub use container_jvm::ContainerJvm;
pub use containers::{Containers, Request};
pub use line::{Forwarded, SubmitLine, parse_line};
pub use scheduler::{Kind, Scheduler};
pub use site::{SITE_FILE, Site};
pub use submission::Submission;
pub use target::Target;
