//! One analyzed function, and the forms in which it can be read.

use crate::analyses::calls::Verdicts;
use crate::analyses::divergence::{self, Method};
use crate::analyses::uniformity::{Faults, Rules, Shape, Uniformity};
use crate::frontend::Lowered;
use crate::graph::MemberOrder;
use crate::module::Module;
use crate::output::report::{self, Report};
use crate::output::{Analyzed, llvm};
use crate::releases::{Dialect, Releases, changes};
use crate::support::error::{Error, Result};
use crate::support::source::Position;

/// The verdicts on one function.
pub struct Analysis<'a> {
    module: &'a Module<'a>,
    /// Its place among the module's functions.
    index: usize,
    analyzed: Analyzed<'a>,
}

/// The one place that decides between sound verdicts and a release's.
fn rules_of(dialect: Dialect) -> Rules {
    if dialect.sound {
        return Rules::SOUND;
    }
    Rules {
        member_order: dialect.choose(&[
            (changes::CYCLE_MEMBERS_IN_PREORDER, MemberOrder::Preorder),
            (changes::DEAD_EDGES_ENTER_CYCLES, MemberOrder::DiscoveryWithDeadEntries),
            (Releases::ALL, MemberOrder::Discovery),
        ]),
        faults: Faults {
            search_has_floor: dialect.has(changes::JOIN_SEARCH_HAS_FLOOR),
            loops_shield_joins: dialect.has(changes::LOOPS_SHIELD_JOINS),
            exits_search_a_region: dialect.has(changes::EXITS_SEARCH_A_REGION),
            assumed_cycles_spare_nothing: dialect.has(changes::ASSUMED_CYCLES_SPARE_NOTHING),
        },
        labels_skip_every_loop: dialect.has(changes::LABELS_SKIP_EVERY_LOOP),
        exits_are_joins: dialect.has(changes::EXITS_ARE_JOINS),
        sources_spread_first: dialect.has(changes::SOURCES_SPREAD_FIRST),
        repairs_holes: false,
        refines: false,
        bounds_effort: false,
        finds_shortest_causes: false,
    }
}

impl<'a> Analysis<'a> {
    pub(crate) fn new(module: &'a Module<'a>, index: usize, lowered: Lowered<'a>) -> Result<Self> {
        let dialect = module.context.dialect;
        // `print<divergence>` does not ask whether the target has lanes.
        let old_method = module.old_method.filter(|&it| lowered.can_diverge || it == Method::Loops);
        let uniformity = if let Some(method) = old_method {
            divergence::run(&lowered.function, method, module.context.cancel)?
        } else if lowered.can_diverge {
            Uniformity::of(&lowered.function, rules_of(dialect), module.context.cancel)?
        } else {
            Uniformity::all_uniform(&lowered.function)
        };
        Ok(Self { module, index, analyzed: Analyzed { lowered, uniformity, dialect } })
    }

    /// With the verdicts that the module as a whole has given it.
    pub(crate) fn with(
        module: &'a Module<'a>,
        index: usize,
        mut lowered: Lowered<'a>,
        verdicts: Verdicts,
    ) -> Self {
        let (Verdicts { seeds, mut uniformity }, function) = (verdicts, &mut lowered.function);
        if lowered.can_diverge {
            function.arguments.iter_mut().zip(seeds.arguments).for_each(|(own, seed)| own.1 = seed);
            function.insts.ids().for_each(|inst| function.insts[inst].seed = seeds.insts[inst]);
        } else {
            uniformity = Uniformity::all_uniform(function);
        }
        let dialect = module.context.dialect;
        Self { module, index, analyzed: Analyzed { lowered, uniformity, dialect } }
    }

    /// The function's name, without `@` or quotes.
    pub fn name(&self) -> &[u8] {
        self.analyzed.lowered.syntax.name()
    }

    /// What had to be guessed, such as an unknown intrinsic, and where.
    pub fn warnings(&self) -> impl Iterator<Item = (Position, &str)> {
        self.analyzed.lowered.warnings.iter().map(|(inst, warning)| {
            let syntax = &self.analyzed.lowered.syntax;
            let offset = syntax.inst_offset(*inst).unwrap_or(syntax.function_offset());
            (self.module.position(offset), warning.as_str())
        })
    }

    /// Every verdict with its reason, as plain data.
    pub fn report(&self) -> std::result::Result<Report, Error> {
        let Analyzed { lowered, uniformity, dialect, .. } = &self.analyzed;
        let (order, cancel) = (rules_of(*dialect).member_order, self.module.context.cancel);
        let shape = match &uniformity.shape {
            Some(shape) => shape,
            None => &Shape::new(&lowered.function.graph, order, cancel)
                .map_err(|fault| self.module.locate(fault))?
                .into(),
        };
        let strides = self.module.strides(self.index).map_err(|fault| self.module.locate(fault))?;
        Ok(report::build(&self.analyzed, &shape.cycles, strides, &|offset| {
            self.module.position(offset)
        }))
    }

    /// Appends the text of `print<uniformity>`, `print<machine-uniformity>` or `print<divergence>`.
    pub fn write_llvm(&self, out: &mut Vec<u8>) {
        match self.module.old_method {
            Some(_) => llvm::divergence(&self.analyzed, out),
            None => llvm::uniformity(&self.analyzed, out),
        }
    }

    /// Appends the text of `opt -analyze -divergence`, which LLVM had up to release 14.
    pub fn write_llvm_legacy(&self, out: &mut Vec<u8>) {
        llvm::legacy_divergence(&self.analyzed, out);
    }
}
