//! Values to text. Each format owns its escaping.

pub mod diagnostic;
pub mod shell;
pub mod size;
pub mod style;
pub mod unit;
pub mod yarn;
