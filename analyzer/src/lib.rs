//! GPU uniformity analysis of LLVM IR and MIR, without LLVM.

mod ir;
mod mir;
