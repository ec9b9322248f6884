//! Tests of the analysis itself, and of `wavelit analyze`, `opt` and `llc`.

mod analyze;
mod interpreter;
mod kernel;
pub mod listing;
mod random;
mod stand_in;
mod upstream;
