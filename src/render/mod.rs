//! Values to text. Each format owns its escaping.

pub mod check;
pub mod diagnose;
pub mod diagnostic;
pub mod diff;
pub mod explain;
pub mod size;
pub mod status;
pub mod style;
pub mod unit;
pub mod yarn;
