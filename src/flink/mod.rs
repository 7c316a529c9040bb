//! What Flink has: its releases, its kinds of JVM, and its keys.

pub mod catalogue;
pub mod duration;
pub mod keys;
mod release;
mod role;
mod value_type;

use std::path::PathBuf;

pub use release::{Feature, Release};
pub use role::{Manager, Mode, Role, Style};
pub use value_type::{Kind, ValueType};

/// An unpacked Flink distribution.
#[derive(Clone, Debug)]
pub struct Install {
    pub home: PathBuf,
    pub lib: PathBuf,
    pub opt: PathBuf,
    pub plugins: PathBuf,
    /// The jars in `lib`, in class path order, without flink-dist.
    pub jars: Vec<PathBuf>,
    pub dist_jar: PathBuf,
    pub release: Release,
}
