//! The verdicts as LLVM's text, and as data.

pub(crate) mod findings;
pub(crate) mod llvm;
pub(crate) mod report;

use crate::analyses::uniformity::Uniformity;
use crate::frontend::Lowered;
use crate::releases::Dialect;

/// One function with its verdicts: all that the outputs are made from.
pub(crate) struct Analyzed<'a> {
    pub lowered: Lowered<'a>,
    pub uniformity: Uniformity,
    pub dialect: Dialect,
}
