//! GPU uniformity analysis of LLVM IR and MIR, without LLVM.

mod changes;
mod error;
mod frontend;
mod graph;
mod id;
mod ir;
mod mir;
mod release;
mod source;
mod ssa;
mod target;
mod uniformity;

pub use error::{Error, ErrorKind};
pub use release::Release;
pub use source::{DebugLocation, Position};
