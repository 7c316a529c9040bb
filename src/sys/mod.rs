//! All input and output: `host` only reads, and `process` and `output` write.

pub mod host;
pub mod output;
pub mod process;
