//! One analyzed function, and the forms in which it can be read.

use crate::error::{Error, Result};
use crate::frontend::Lowered;
use crate::module::Module;
use crate::render;
use crate::report::{self, Report};
use crate::source::Position;
use crate::uniformity::Uniformity;

/// The verdicts on one function.
pub struct Analysis<'a> {
    pub(crate) module: &'a Module<'a>,
    pub(crate) lowered: Lowered<'a>,
    pub(crate) uniformity: Uniformity,
}

impl<'a> Analysis<'a> {
    pub(crate) fn new(module: &'a Module<'a>, lowered: Lowered<'a>) -> Result<Self> {
        let uniformity = if lowered.can_diverge {
            Uniformity::of(&lowered.function, module.context.dialect, module.context.cancel)?
        } else {
            Uniformity::all_uniform(&lowered.function)
        };
        Ok(Self { module, lowered, uniformity })
    }

    /// The function's name, without `@` or quotes.
    pub fn name(&self) -> &[u8] {
        self.lowered.syntax.name()
    }

    /// What had to be guessed, such as an unknown intrinsic, and where.
    pub fn warnings(&self) -> impl Iterator<Item = (Position, &str)> {
        self.lowered.warnings.iter().map(|(inst, warning)| {
            let syntax = &self.lowered.syntax;
            let offset = syntax.inst_offset(*inst).unwrap_or(syntax.function_offset());
            (self.module.position(offset), warning.as_str())
        })
    }

    /// Every verdict with its reason, as plain data.
    pub fn report(&self) -> std::result::Result<Report, Error> {
        report::build(self).map_err(|fault| self.module.locate(fault))
    }

    /// Appends the text of `print<uniformity>` or `print<machine-uniformity>`.
    pub fn write_llvm(&self, out: &mut Vec<u8>) {
        render::uniformity(self, out);
    }

    /// Appends the text of `opt -analyze -divergence`, which LLVM had up to release 14.
    pub fn write_llvm_legacy(&self, out: &mut Vec<u8>) {
        render::legacy_divergence(self, out);
    }
}
