//! A parsed source: the way into the analyzer.

use std::cell::OnceCell;
use std::sync::atomic::AtomicBool;

use crate::analyses::calls::{self, Unit};
use crate::analyses::checks;
use crate::analyses::divergence::Method;
use crate::analyses::strides::{Stride, strides};
use crate::analyses::uniformity::{Rules, Shape};
use crate::analysis::Analysis;
use crate::frontend::{Context, Lowered, Program};
use crate::options::{Language, Options, Pass};
use crate::output::findings::{self, Checked};
use crate::releases::{Dialect, changes};
use crate::ssa::Inst;
use crate::ssa::code::Level;
use crate::support::error::{Error, ErrorKind, Fault, Result};
use crate::support::source::{self, LineIndex, Position};
use crate::target::choose_target;
use crate::{ir, mir};

/// A source text that has been parsed and verified.
pub struct Module<'a> {
    pub(crate) context: Context<'a>,
    /// Set if the verdicts are those of an analysis that LLVM had before uniformity.
    pub(crate) old_method: Option<Method>,
    language: Language,
    source: &'a [u8],
    lines: OnceCell<LineIndex>,
    program: Box<dyn Program + 'a>,
    note: Option<String>,
    /// For each function, once a report has asked.
    strides: OnceCell<Vec<Vec<(Inst, Stride)>>>,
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
        let old_method = choose_old_method(source, options, dialect)?;
        let joins_ignore_undef = old_method.is_some() || dialect.has(changes::JOINS_IGNORE_UNDEF);
        let typed_pointers = options.typed_pointers;
        let context = Context {
            source_name,
            dialect,
            target,
            honours_single_lane,
            joins_ignore_undef,
            typed_pointers,
            workgroup_size: options.workgroup_size,
            cancel,
        };
        let program: Box<dyn Program> = match options.language {
            Language::Ir => Box::new(ir::parse(source, context)?),
            Language::Mir => Box::new(mir::parse(source, context)?),
        };
        Ok(Self {
            context,
            old_method,
            language: options.language,
            source,
            lines: OnceCell::new(),
            program,
            note,
            strides: OnceCell::new(),
        })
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
        // Sound verdicts on a function of IR depend on its callers and callees.
        let mut together = None;
        let mut analyze = move |index| {
            if !self.has_code() {
                return Analysis::new(self, index, self.program.lower(index)?);
            }
            let together = match &mut together {
                Some(together) => together,
                None => together.insert(self.analyze_together()?.into_iter()),
            };
            Ok(together.next().expect("there is one for each index"))
        };
        (0..self.program.function_count())
            .map(move |index| analyze(index).map_err(|fault| self.locate(fault)))
    }

    /// Finds the barriers, shuffles and votes that only some of the threads they need may reach.
    ///
    /// The search starts from each kernel. It needs IR and sound rules.
    pub fn check(&self) -> std::result::Result<Checked, Error> {
        let check = || {
            if !self.has_code() {
                return Err(Fault::new(
                    ErrorKind::Unsupported,
                    None,
                    "only LLVM IR can be checked".to_owned(),
                ));
            }
            let functions = self.lower_all()?;
            let units = units(&functions, self.context.cancel)?;
            let is_kernel = |&it: &usize| units[it].code.is_kernel && functions[it].can_diverge;
            let kernels: Vec<_> = (0..units.len()).filter(is_kernel).collect();
            let problems = checks::check(&units, &kernels, self.context.cancel)?;
            let position = |offset| self.position(offset);
            let warnings = functions.iter().flat_map(|Lowered { warnings, syntax, .. }| {
                warnings
                    .iter()
                    .map(|(inst, text)| (position(syntax.nearest_offset(*inst)), text.clone()))
            });
            let named = functions.iter().zip(&units).filter(|(_, unit)| unit.code.is_kernel);
            Ok(Checked {
                kernels: named
                    .map(|(it, _)| String::from_utf8_lossy(it.syntax.name()).into_owned())
                    .collect(),
                findings: problems
                    .into_iter()
                    .map(|it| findings::build(it, &functions, &position))
                    .collect(),
                warnings: warnings.collect(),
            })
        };
        check().map_err(|fault| self.locate(fault))
    }

    fn has_code(&self) -> bool {
        self.context.dialect.sound && self.language == Language::Ir
    }

    fn lower_all(&self) -> Result<Vec<Lowered<'_>>> {
        (0..self.program.function_count()).map(|index| self.program.lower(index)).collect()
    }

    fn analyze_together(&self) -> Result<Vec<Analysis<'_>>> {
        let (functions, cancel) = (self.lower_all()?, self.context.cancel);
        let verdicts = calls::verdicts(&units(&functions, cancel)?, Level::Wave, cancel)?;
        let all = functions.into_iter().zip(verdicts).enumerate();
        Ok(all
            .map(|(index, (lowered, verdicts))| Analysis::with(self, index, lowered, verdicts))
            .collect())
    }

    pub(crate) fn strides(&self, index: usize) -> Result<&[(Inst, Stride)]> {
        if self.has_code() && self.strides.get().is_none() {
            let (functions, cancel) = (self.lower_all()?, self.context.cancel);
            let strides = strides(&units(&functions, cancel)?, cancel)?;
            self.strides.get_or_init(|| strides);
        }
        Ok(self.strides.get().map_or(&[], |all| &all[index]))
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

fn units<'a>(functions: &'a [Lowered<'_>], cancel: &AtomicBool) -> Result<Vec<Unit<'a>>> {
    let unit = |Lowered { function, code, .. }: &'a Lowered<'_>| {
        let shape = Shape::if_branching(&function.graph, Rules::SOUND.member_order, cancel)?;
        Ok(Unit { function, code: code.as_ref().expect("it is IR under sound rules"), shape })
    };
    functions.iter().map(unit).collect()
}

fn choose_old_method(source: &[u8], options: &Options, dialect: Dialect) -> Result<Option<Method>> {
    let has_uniformity = dialect.has(changes::UNIFORMITY_ANALYSIS);
    let is_amdgcn = || match options.triple.as_bytes() {
        b"" => source::declared_triple(source).is_some_and(|it| it.starts_with(b"amdgcn")),
        given => given.starts_with(b"amdgcn"),
    };
    Ok(match (options.language, options.pass) {
        (Language::Mir, _) if !has_uniformity => {
            let message = format!("LLVM {} has no analysis of MIR", dialect.release);
            return Err(Fault::new(ErrorKind::Unsupported, None, message));
        }
        (Language::Mir, _) => None,
        _ if dialect.sound => None,
        (_, Pass::Uniformity) if has_uniformity => None,
        (_, Pass::Uniformity | Pass::Divergence) => Some(Method::Loops),
        (_, Pass::Legacy) if is_amdgcn() => Some(Method::LoopsIfReducible),
        (_, Pass::LegacyOnLoops) => Some(Method::LoopsIfReducible),
        (_, Pass::Legacy | Pass::LegacyOnPostDominators) => Some(Method::PostDominators),
    })
}
