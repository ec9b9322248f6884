//! A parsed source: the way into the analyzer.

use std::cell::OnceCell;
use std::sync::atomic::AtomicBool;

use crate::analysis::Analysis;
use crate::error::{Error, ErrorKind, Fault, Result};
use crate::frontend::{Context, Program};
use crate::options::{Language, Options};
use crate::release::Dialect;
use crate::source::{self, LineIndex, Position};
use crate::target::{Architecture, Processor, TargetOptions, Triple};
use crate::{ir, mir};

/// Assumed by sound rules for a source that names no target, since LLVM would call it all uniform.
const FALLBACK_TRIPLE: &str = "amdgcn-amd-amdhsa";

/// A source text that has been parsed and verified.
pub struct Module<'a> {
    pub(crate) context: Context<'a>,
    source: &'a [u8],
    lines: OnceCell<LineIndex>,
    program: Box<dyn Program + 'a>,
    note: Option<String>,
}

impl<'a> Module<'a> {
    /// Reads a source. This and all later work on it stop soon after `cancel` is set.
    ///
    /// Types, constants and metadata are read recursively, to a depth that needs a 16 MiB stack.
    pub fn parse(
        source: &'a [u8],
        options: &'a Options,
        cancel: &'a AtomicBool,
    ) -> std::result::Result<Self, Error> {
        let source = source::text_of(source).map_err(|fault| fault.locate(source))?;
        Self::parse_text(source, options, cancel).map_err(|fault| fault.locate(source))
    }

    fn parse_text(source: &'a [u8], options: &'a Options, cancel: &'a AtomicBool) -> Result<Self> {
        let dialect = options.rules.dialect();
        let (target, note) = choose_target(source, options, dialect)?;
        let source_name = &options.source_name;
        let honours_single_lane = !options.ignore_single_lane;
        let context = Context { source_name, dialect, target, honours_single_lane, cancel };
        let program: Box<dyn Program> = match options.language {
            Language::Ir => Box::new(ir::parse(source, context)?),
            Language::Mir => Box::new(mir::parse(source, context)?),
        };
        Ok(Self { context, source, lines: OnceCell::new(), program, note })
    }

    /// What sound rules had to assume about the target, if anything.
    pub fn target_note(&self) -> Option<&str> {
        self.note.as_deref()
    }

    /// The triple that replaced the source's own: the one given, the one assumed, or none.
    pub fn triple_option(&self) -> &str {
        self.context.target.triple
    }

    /// Analyzes each function that has a body, in order.
    pub fn analyze(
        &self,
    ) -> impl ExactSizeIterator<Item = std::result::Result<Analysis<'_>, Error>> {
        let analyze = |index| Analysis::new(self, self.program.lower(index)?);
        (0..self.program.function_count())
            .map(move |index| analyze(index).map_err(|fault| self.locate(fault)))
    }

    /// Appends what LLVM prints to standard error while it reads this source.
    pub fn write_llvm_warnings(&self, out: &mut Vec<u8>) {
        self.program.write_reading_notes(out);
    }

    /// Appends the module as `opt -S` or `llc -run-pass` prints it.
    pub fn write_llvm(&self, out: &mut Vec<u8>) -> std::result::Result<(), Error> {
        self.program.write_module(out).map_err(|fault| self.locate(fault))
    }

    pub(crate) fn locate(&self, fault: Fault) -> Error {
        fault.locate(self.source)
    }

    pub(crate) fn position(&self, offset: usize) -> Position {
        self.lines.get_or_init(|| LineIndex::new(self.source)).position(offset)
    }
}

/// Checks the target options, and keeps sound rules from running where they have nothing to say.
fn choose_target<'a>(
    source: &[u8],
    options: &'a Options,
    dialect: Dialect,
) -> Result<(TargetOptions<'a>, Option<String>)> {
    let refuse = |kind, message| Err(Fault::new(kind, None, message));
    let mut target =
        TargetOptions { triple: &options.triple, cpu: &options.cpu, features: &options.features };
    let mut name = target.triple.as_bytes();
    let mut note = None;
    if name.is_empty() && (dialect.sound || !target.cpu.is_empty()) {
        name = source::declared_triple(source).unwrap_or_default();
    }
    if name.is_empty() && dialect.sound {
        (target.triple, name) = (FALLBACK_TRIPLE, FALLBACK_TRIPLE.as_bytes());
        // MIR is only read for AMDGPU, so there it is no guess.
        let is_guess = options.language == Language::Ir;
        note = is_guess.then(|| format!("no target triple, so assuming {FALLBACK_TRIPLE}"));
    }
    let shown = String::from_utf8_lossy(name);
    let Some(triple) = Triple::parse(name, dialect) else {
        return refuse(ErrorKind::Invalid, format!("unrecognized architecture in '{shown}'"));
    };
    match triple.architecture {
        Architecture::Amdgcn
            if !target.cpu.is_empty()
                && Processor::named(target.cpu.as_bytes(), dialect).is_none() =>
        {
            return refuse(
                ErrorKind::Unsupported,
                format!("'{}' is not a known AMDGPU processor", target.cpu),
            );
        }
        Architecture::R600 | Architecture::Other if dialect.sound => {
            if triple.architecture == Architecture::R600
                || shown.starts_with("spir")
                || shown.starts_with("dxil")
            {
                return refuse(
                    ErrorKind::Unsupported,
                    format!("there are rules for AMDGCN and NVPTX only, not for '{shown}'"),
                );
            }
            note = Some(format!("'{shown}' is not a GPU target, so every value is uniform"));
        }
        _ => {}
    }
    Ok((target, note))
}
