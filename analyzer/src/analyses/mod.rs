//! The analyses. Each works on the SSA form alone, and knows neither IR nor MIR.

pub(crate) mod calls;
pub(crate) mod checks;
pub(crate) mod divergence;
pub(crate) mod masks;
pub(crate) mod strides;
mod threads;
pub(crate) mod uniformity;
