//! GPU uniformity analysis of LLVM IR and MIR, without LLVM.
//!
//! A value is *uniform* if all lanes that execute its instruction together get the same result,
//! and *divergent* otherwise. By default the verdicts are sound; [`Rules::Llvm`] gives those of
//! an LLVM release instead. The crate does no I/O.
//!
//! ```
//! use std::sync::atomic::AtomicBool;
//! use wavelit_analyzer::{Module, Options, ReasonKind};
//!
//! let source = br#"
//!     target triple = "amdgcn-amd-amdhsa"
//!     define amdgpu_kernel void @scale(i32 %n) {
//!       %lane = call i32 @llvm.amdgcn.workitem.id.x()
//!       %twice = add i32 %n, %n
//!       %offset = mul i32 %lane, %twice
//!       ret void
//!     }"#;
//! let (options, cancel) = (Options::default(), AtomicBool::new(false));
//! let module = Module::parse(source, &options, &cancel)?;
//! for analysis in module.analyze() {
//!     let report = analysis?.report()?;
//!     let results = report.items.iter().flat_map(|item| &item.results);
//!     let divergent: Vec<_> = results.filter(|value| value.is_divergent).map(|value| &value.name).collect();
//!     assert_eq!(divergent, ["%lane", "%offset"]);
//!
//!     let offset = 3;
//!     let reasons = report.chain(offset).into_iter().flat_map(|step| &report.items[step].divergence);
//!     assert!(reasons.map(|reason| reason.kind).eq([ReasonKind::Source, ReasonKind::Operand]));
//! }
//! # Ok::<(), wavelit_analyzer::Error>(())
//! ```

mod analyses;
mod analysis;
mod frontend;
mod gpu;
mod graph;
mod ir;
mod mir;
mod module;
mod options;
mod output;
mod releases;
mod ssa;
mod support;
mod target;

pub use analyses::strides::Stride;
pub use analysis::Analysis;
pub use module::Module;
pub use options::{Language, Options, Pass, Rules};
pub use output::findings::{Checked, Finding, Frame, Hop};
pub use output::report::{
    BlockReport, CycleReport, Difference, Item, ItemKind, Reason, ReasonKind, Report, ValueReport,
};
pub use releases::Release;
pub use support::error::{Error, ErrorKind};
pub use support::source::{DebugLocation, Position, is_bitcode};
