//! Tests of the LLVM IR front end. `suites/ir` has more, as lit tests.

mod agreement;
mod input;
mod rules;
mod sound_rules;
