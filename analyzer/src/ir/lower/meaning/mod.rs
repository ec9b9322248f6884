//! Lowers a function under sound rules, with what each instruction computes.
//!
//! The target's seeds are LLVM's with their holes repaired. On top of those, `locals` turns
//! variables into values, `instructions` and `calls` say what the rest mean, and the analyses that
//! follow thread ids and calls work from that.
//!
//! Two kinds of instruction are made up, and never shown: the phis of variables, and a copy of
//! each argument that a call takes from another block, which is divergent if that is in a loop
//! that threads leave apart.

mod calls;
mod instructions;
mod library;
mod locals;

use rustc_hash::FxHashMap;

use self::locals::Locals;
use super::syntax::{FunctionSyntax, Origin};
use super::{Rules, Subject};
use crate::frontend::{Context, Lowered};
use crate::gpu::Architecture;
use crate::graph::Block;
use crate::ir::model::attribute::Kind;
use crate::ir::model::constant::{Const, ConstData};
use crate::ir::model::instruction::{Instruction, Opcode, Operand};
use crate::ir::model::module::{Global, Linkage, Module};
use crate::ir::model::types::Type;
use crate::ssa::code::{
    Access, Code, Collective, Level, Need, Op, Proviso, Space, Term, ValueType,
};
use crate::ssa::{Builder, Form, Identity, Inst, InstKind, Seed, Value};
use crate::support::error::{Result, poll};
use crate::support::id::{Id, IdVec, Lists};

/// clang 21 and later put an OpenCL kernel's body in a function with this before its name.
const TWIN: &[u8] = b"__clang_ocl_kern_imp_";

/// What is known of a module's functions as a whole.
pub struct Overview {
    /// The place of each function that has a body.
    indices: FxHashMap<Global, usize>,
    /// Whether each global is mentioned other than as a callee.
    is_mentioned: IdVec<Global, bool>,
}

impl Overview {
    pub fn of(module: &Module) -> Self {
        let mut is_mentioned = IdVec::filled(false, module.globals.len());
        let (mut seen, mut waiting) = (rustc_hash::FxHashSet::default(), Vec::new());
        for (_, body) in module.bodies() {
            for instruction in &body.instructions {
                let is_direct = module.callee(instruction, body).is_some();
                let operands = &body.operands_of(instruction)[usize::from(is_direct)..];
                waiting.extend(operands.iter().filter_map(|operand| operand.constant()));
            }
        }
        waiting.extend(module.globals.iter().filter_map(|global| global.definition()));
        while let Some(constant) = waiting.pop() {
            match module.constants.global(constant) {
                Some(global) => is_mentioned[global] = true,
                None if module.constants.is_number(constant) || !seen.insert(constant) => {}
                None => waiting.extend(module.constants.parts(constant)),
            }
        }
        Self { indices: module.defined.iter().copied().zip(0..).collect(), is_mentioned }
    }
}

/// One instruction, as the analyses see it.
struct Meaning {
    kind: InstKind,
    op: Op,
    terms: Vec<Term>,
    /// The values that it depends on, if those are not just its operands.
    uses: Option<Vec<Value>>,
    /// Its seeds for a wave, and for a work-group.
    wave: Seed,
    group: Seed,
    need: Option<(Level, Collective, Proviso<Term>)>,
}

impl Meaning {
    fn new(kind: InstKind, seed: Seed) -> Self {
        let (terms, uses, need) = Default::default();
        Self { kind, op: Op::Other, terms, uses, wave: seed, group: seed, need }
    }

    /// A function of its operands alone.
    fn pure() -> Self {
        Self::new(InstKind::Pure, Seed::FromOperands)
    }

    fn with(self, op: Op, terms: impl IntoIterator<Item = Term>) -> Self {
        Self { op, terms: terms.into_iter().collect(), ..self }
    }

    fn needing(self, level: Level, collective: Collective, proviso: Proviso<Term>) -> Self {
        Self { need: Some((level, collective, proviso)), ..self }
    }
}

struct Lowering<'a, 'r> {
    subject: Subject<'a>,
    rules: &'r dyn Rules,
    overview: &'r Overview,
    context: Context<'r>,
    locals: Locals,
    builder: Builder,
    code: Code,
    incoming: Lists<Inst, (Block, Identity)>,
    origins: Vec<Origin>,
}

pub(super) fn lower<'a>(
    subject: Subject<'a>,
    rules: &dyn Rules,
    can_diverge: bool,
    overview: &Overview,
    context: Context<'_>,
) -> Result<Lowered<'a>> {
    let Subject { module, function, body } = subject;
    let locals = Locals::new(subject, context.cancel)?;
    let (linkage, is_kernel) =
        (module.globals[function].qualifiers.linkage(), module.is_kernel(function));
    // Whoever else calls an inline function has a copy of their own.
    let is_unseen = !linkage.is_local()
        && linkage != Linkage::LinkOnceOdr
        && !module.global_name(function).starts_with(TWIN);
    let is_copy = |index| {
        module.attributes.parameter_has(module.globals[function].attributes, index, Kind::ByVal)
    };
    // Until it is written, a copy of an argument holds the same as what it was made from.
    let is_shared = |index| is_kernel && is_copy(index) && locals.is_only_read(index);
    let argument_type = |local: crate::ir::model::instruction::Local| {
        let ty = subject.value_type(body.locals[local].ty);
        if is_shared(local.index()) { ValueType { space: Space::Shared, ..ty } } else { ty }
    };
    let results = body.instructions.iter().map(|it| subject.value_type(subject.carried_type(it)));
    let code = Code {
        launch: module.launch(function, context),
        is_kernel,
        is_exported: is_unseen || overview.is_mentioned[function],
        is_replaceable: linkage.is_interposable(),
        leaks_locals: locals.has_escapes,
        types: body.arguments().map(argument_type).chain(results).collect(),
        private_arguments: (0..body.argument_count)
            .map(|it| is_copy(it) && !locals.is_only_read(it))
            .collect(),
        ops: IdVec::default(),
        terms: Lists::default(),
        group_seeds: IdVec::default(),
        needs: Vec::new(),
        accesses: Vec::new(),
    };
    let builder = Builder::new(Form::Ir, code.types.len());
    let (incoming, origins) = Default::default();
    let mut lowering =
        Lowering { subject, rules, overview, context, locals, builder, code, incoming, origins };
    let warnings = lowering.add_all()?;
    let Lowering { builder, code, incoming, origins, .. } = lowering;
    let mut function = builder.finish();
    function.incoming = Some(incoming);
    let syntax = Box::new(FunctionSyntax::new(subject, origins));
    let warnings = if can_diverge { warnings } else { Vec::new() };
    Ok(Lowered { function, code: Some(code), syntax, can_diverge, warnings })
}

impl Lowering<'_, '_> {
    fn add_all(&mut self) -> Result<Vec<(Inst, String)>> {
        let (body, mut warnings) = (self.subject.body, Vec::new());
        for index in 0..body.argument_count {
            self.builder.add_argument(Value::new(index), self.rules.argument(index));
        }
        for ty in self.locals.phi_types.clone() {
            self.new_value(ty);
        }
        for block in body.blocks.ids() {
            poll(self.context.cancel)?;
            let range = body.blocks[block].instructions.range();
            for (value, inputs) in self.locals.phis.remove(&block).unwrap_or_default() {
                let mut others = inputs.iter().map(|it| it.1).filter(|&input| input != value);
                let single_input = others.next().is_none_or(|first| others.all(|it| it == first));
                let kind = InstKind::Phi { single_input, reads_physical_register: false };
                let terms = inputs.iter().map(|it| Term::Value(it.1));
                let uses = Some(inputs.iter().map(|it| it.1).collect());
                let meaning =
                    Meaning { uses, ..Meaning::new(kind, Seed::FromOperands).with(Op::Phi, terms) };
                let edges = inputs.iter().map(|&(from, input)| (from, Identity::Value(input)));
                self.push(meaning, value, Origin::hidden(range.start), edges.collect());
            }
            for index in range.clone() {
                let instruction = &body.instructions[index];
                let mut meaning = self.meaning(index);
                if let Op::Call(_) = meaning.op {
                    self.copy_arguments(&mut meaning, range.start..index);
                }
                let value = Value::new(body.argument_count + index);
                let inst = self.push(meaning, value, Origin::shown(index), self.edges(instruction));
                self.code.accesses.extend(self.access(inst, index));
                warnings.extend(self.subject.warning(instruction).map(|text| (inst, text)));
            }
            self.builder.end_block(body.successors_of(block));
        }
        Ok(warnings)
    }

    fn new_value(&mut self, ty: ValueType) -> Value {
        self.code.types.push(ty);
        self.builder.add_value()
    }

    fn push(
        &mut self,
        meaning: Meaning,
        value: Value,
        origin: Origin,
        edges: Vec<(Block, Identity)>,
    ) -> Inst {
        let Meaning { kind, op, terms, uses, wave, group, need } = meaning;
        let Subject { body, .. } = self.subject;
        let inst = match uses {
            Some(uses) => self.builder.add_inst(kind, wave, [value], uses),
            None => {
                let operands = body.operands_of(&body.instructions[origin.instruction]).iter();
                let uses = operands.filter_map(|&operand| self.subject.value_of(operand));
                self.builder.add_inst(kind, wave, [value], uses)
            }
        };
        self.code.ops.push(op);
        self.code.terms.push(terms);
        self.code.group_seeds.push(group);
        self.code.needs.extend(need.map(|(level, collective, proviso)| Need {
            inst,
            level,
            collective,
            proviso,
        }));
        self.incoming.push(edges);
        self.origins.push(origin);
        inst
    }

    /// `earlier` are the instructions of the call's block that come before it.
    fn copy_arguments(&mut self, call: &mut Meaning, earlier: std::ops::Range<usize>) {
        let (arguments, mut uses) = (self.subject.body.argument_count, Vec::new());
        for term in &mut call.terms {
            let Term::Value(value) = term else { continue };
            if !value.index().checked_sub(arguments).is_some_and(|it| earlier.contains(&it)) {
                let copy = Meaning {
                    uses: Some(vec![*value]),
                    ..Meaning::pure().with(Op::Copy, [Term::Value(*value)])
                };
                *value = self.new_value(self.code.types[*value]);
                self.push(copy, *value, Origin::hidden(earlier.end), Vec::new());
            }
            uses.push(*value);
        }
        call.uses = Some(uses);
    }

    fn edges(&self, phi: &Instruction) -> Vec<(Block, Identity)> {
        let Subject { module, body, .. } = self.subject;
        let edge = |pair: &[Operand]| {
            let identity = match pair[0] {
                Operand::Constant(it) if module.constants.is_undefined(it) => return None,
                Operand::Constant(constant) => Identity::Constant(constant.index() as u32),
                local => Identity::Value(self.subject.value_of(local)?),
            };
            Some((body.block_of(pair[1])?, identity))
        };
        let operands = if phi.opcode == Opcode::Phi { body.operands_of(phi) } else { &[] };
        operands.chunks_exact(2).filter_map(edge).collect()
    }

    fn access(&self, inst: Inst, index: usize) -> Option<Access> {
        let Subject { module, body, .. } = self.subject;
        let instruction = &body.instructions[index];
        let (pointer, ty) = match (instruction.opcode, body.operands_of(instruction)) {
            (Opcode::Load, &[pointer]) => (pointer, instruction.ty),
            (Opcode::Store, &[value, pointer])
            | (Opcode::AtomicRmw | Opcode::CmpXchg, &[pointer, value, ..]) => {
                (pointer, module.type_of(value, body))
            }
            _ => return None,
        };
        let is_private = self.locals.is_local(self.subject, pointer)
            || self.subject.value_type(module.type_of(pointer, body)).space == Space::Private;
        let bytes = module.extent(ty)?.stored_bytes();
        (!is_private && !matches!(self.code.ops[inst], Op::Query(_))).then(|| Access {
            inst,
            pointer: self.subject.term(pointer),
            bytes,
        })
    }
}

impl Subject<'_> {
    /// The type of an instruction's result. A store and a return stand for the value that they take.
    fn carried_type(self, instruction: &Instruction) -> Type {
        match (instruction.opcode, self.body.operands_of(instruction)) {
            (Opcode::Store | Opcode::Ret, &[value, ..]) => self.module.type_of(value, self.body),
            _ => instruction.ty,
        }
    }

    fn value_type(self, ty: Type) -> ValueType {
        let types = &self.module.types;
        let space =
            types.address_space(types.scalar(ty)).map_or(Space::Generic, |it| self.space(it));
        let width = if types.is_pointer(ty) { Some(64) } else { types.integer_width(ty) };
        ValueType { bits: width.filter(|&bits| bits <= 64).unwrap_or(0) as u8, space }
    }

    fn space(self, number: u32) -> Space {
        match (self.module.triple.architecture, number) {
            (Architecture::Spir, 0 | 7) | (Architecture::Amdgcn, 13) => Space::Private,
            (Architecture::Spir, 1..=3) => Space::Shared,
            (Architecture::Spir, _) | (_, 0) => Space::Generic,
            (_, 5) => Space::Private,
            (Architecture::Nvptx32 | Architecture::Nvptx64, 101)
                if !self.module.is_kernel(self.function) =>
            {
                Space::Private
            }
            _ => Space::Shared,
        }
    }

    /// Whether only the host writes an address space.
    fn is_constant_space(self, number: u32) -> bool {
        match self.module.triple.architecture {
            Architecture::Spir => number == 2,
            Architecture::Amdgcn => matches!(number, 4 | 6),
            _ => matches!(number, 4 | 101),
        }
    }

    fn term(self, operand: Operand) -> Term {
        match (self.value_of(operand), operand.constant()) {
            (Some(value), _) => Term::Value(value),
            (_, Some(constant)) if let Some(number) = self.module.constants.integer(constant) => {
                Term::Number(number)
            }
            (_, constant) => Term::Constant {
                may_be_private: constant.is_some_and(|it| self.may_be_private(it)),
            },
        }
    }

    fn may_be_private(self, constant: Const) -> bool {
        let module = self.module;
        let space = |constant| self.value_type(module.constants.type_of(constant)).space;
        match self.root_global(constant).map(|global| &module.globals[global]) {
            Some(global) => {
                space(global.address) == Space::Private || global.qualifiers.thread_local.is_some()
            }
            None if matches!(
                module.constants[constant],
                ConstData::Expression(_) | ConstData::Aggregate(_)
            ) =>
            {
                space(constant) != Space::Shared
            }
            None => space(constant) == Space::Private,
        }
    }

    /// The global that a constant address lies in.
    fn root_global(self, constant: Const) -> Option<Global> {
        let constants = &self.module.constants;
        let inner = |&outer: &Const| match constants[outer] {
            ConstData::Expression(expression) if expression.opcode != Opcode::IntToPtr => {
                constants.parts(outer).first().copied()
            }
            _ => None,
        };
        constants.global(std::iter::successors(Some(constant), inner).last()?)
    }
}
