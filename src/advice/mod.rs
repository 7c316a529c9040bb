//! What to change: the search for a fix, the rules of `check`, and `size`.

mod assess;
mod remedy;
mod repair;
pub mod rules;
pub mod size;

pub use assess::{assess, check_dropped_lines, explain_refusal, filled, warnings};
use remedy::essentials;
pub use remedy::{Goal, Remedy, remedy};
