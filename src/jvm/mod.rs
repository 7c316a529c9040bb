//! The JVM of one process: its options from every source, and what follows from them.

pub mod cache;
pub mod collector;
pub mod conflicts;
mod java;
pub mod netty;
pub mod opens;
mod options;
pub mod refusal;
pub mod sources;

pub use collector::Machine;
pub use java::{Java, Runtime};
pub use options::{EffectiveOptions, JvmOption, SizeFlag, VARIABLES};
