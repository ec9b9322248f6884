//! Tests of the analysis itself, and of `wavelit analyze`, `opt` and `llc`.

mod analyze;
mod interpreter;
mod kernel;
mod kernels;
pub mod listing;
mod programs;
mod random;
mod releases;
mod round_trip;
mod stand_in;
mod upstream;
