//! Everything that starting a JVM needs, for one host, a cluster or YARN, and Flink's own scripts.

mod arguments;
mod class_path;
pub mod cluster;
mod command;
pub mod entrypoint;
mod exports;
mod facts;
mod files;
mod jvm;
mod listening;
mod plan;
mod request;
pub mod running;
pub mod runtime_folder;
mod script_variables;
pub mod service;
pub mod stock;
pub mod yarn;

pub use arguments::check_settings_arrive;
pub use class_path::ClassPath;
pub use command::JvmCommand;
pub use facts::{Facts, Hadoop};
pub use files::Files;
pub use jvm::Jvm;
pub use listening::Listening;
pub use plan::{LogOverlay, Plan};
pub use request::{Request, RoleArguments, Verb};
pub use script_variables::is_set_by_scripts;
