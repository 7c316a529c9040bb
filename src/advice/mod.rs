//! What to change: the search for a fix, the rules of `check`, `diagnose`, `migrate` and `size`.

mod assess;
pub mod diagnose;
pub mod migrate;
mod remedy;
mod repair;
pub mod rules;
pub mod size;
mod successors;

pub use assess::{assess, check_dropped_lines, explain_refusal, filled, warnings};
use remedy::essentials;
pub use remedy::{Goal, Remedy, remedy};
