//! What each instruction other than a call computes.

use super::locals::Role;
use super::{Lowering, Meaning, Subject};
use crate::ir::model::instruction::{Detail, Flags, Instruction, Opcode, Operand, Predicate};
use crate::ssa::code::{Binary, Comparison, Op, Query, Term};
use crate::ssa::{InstKind, Seed};

/// SPIR-V's built-in variables are globals. These are the same for a whole work-group.
const SHARED_BUILT_INS: &str = "EnqueuedWorkgroupSize GlobalOffset GlobalSize NumSubgroups \
    NumWorkgroups SubgroupMaxSize WorkDim WorkgroupId WorkgroupSize";

/// A `getelementptr` as a number of bytes, and the indices that are not numbers with their scales.
pub(super) struct Offset {
    pub bytes: i64,
    pub steps: Vec<(Operand, i64)>,
}

impl Lowering<'_, '_> {
    pub(super) fn meaning(&self, index: usize) -> Meaning {
        let (subject, body) = (self.subject, self.subject.body);
        let instruction = &body.instructions[index];
        let (seed, operands) =
            (subject.seed_of(instruction, self.rules), body.operands_of(instruction));
        let mut plain = Meaning::new(subject.kind_of(instruction, self.context), seed);
        if subject.reads_built_in(operands) {
            return Meaning::new(plain.kind, Seed::Source("it reads an id of the thread"));
        } else if let Some(role) = self.locals.roles.get(&index) {
            return self.of_variable(instruction, role);
        } else if body.call_of(instruction).is_some() {
            return self.call(instruction, plain);
        } else if instruction.opcode == Opcode::Load {
            return self.load(instruction, seed);
        } else if let Seed::Source(_) = seed {
            return plain;
        }
        plain.group = Seed::FromOperands;
        let terms = || operands.iter().map(|&operand| subject.term(operand));
        let width = |operand| {
            let width = subject.module.types.integer_width(subject.module.type_of(operand, body));
            width.filter(|&bits| bits <= 64).map(|bits| bits as u8)
        };
        let is_defined = |it: &&Operand| {
            !it.constant().is_some_and(|it| subject.module.constants.is_undefined(it))
        };
        match (instruction.opcode, instruction.detail) {
            (opcode, _) if let Some(binary) = binary(opcode, instruction.flags) => {
                plain.with(Op::Binary(binary), terms())
            }
            (Opcode::ICmp, Detail::Compare(predicate)) if let Some(bits) = width(operands[0]) => {
                let (comparison, is_exchanged) = comparison(predicate);
                let mut meaning = plain.with(Op::Compare(comparison, bits), terms());
                meaning.terms.rotate_left(is_exchanged.into());
                meaning
            }
            (Opcode::Trunc | Opcode::ZExt | Opcode::SExt, _)
                if let Some(from) = width(operands[0]) =>
            {
                plain.with(
                    Op::Resize { from, is_signed: instruction.opcode == Opcode::SExt },
                    terms(),
                )
            }
            (Opcode::Freeze | Opcode::BitCast | Opcode::AddrSpaceCast, _) => {
                plain.with(Op::Copy, terms())
            }
            (Opcode::Select, _) => plain.with(Op::Select, terms()),
            (Opcode::Ret, _) => plain.with(Op::Return, terms()),
            (Opcode::Alloca, _) => plain.with(Op::Local, []),
            (Opcode::Phi, _) => {
                let inputs = operands.iter().step_by(2).filter(is_defined);
                plain.with(Op::Phi, inputs.map(|&input| subject.term(input)))
            }
            (Opcode::GetElementPtr, _) if let Some(offset) = subject.offset(instruction) => {
                let steps = offset
                    .steps
                    .iter()
                    .flat_map(|&(index, scale)| [subject.term(index), Term::Number(scale)]);
                plain.with(Op::Address, terms().take(1).chain(steps))
            }
            _ => plain,
        }
    }

    /// An access to a variable depends on what the variable holds, and not on where it is.
    fn of_variable(&self, instruction: &Instruction, role: &Role) -> Meaning {
        let (subject, operands) = (self.subject, self.subject.body.operands_of(instruction));
        let held = role.held.iter().copied();
        let mut uses: Vec<_> = operands.iter().filter_map(|&it| subject.value_of(it)).collect();
        let meaning = match (instruction.opcode, &role.held[..]) {
            (Opcode::Store, _) if role.is_exact => {
                uses = subject.value_of(operands[0]).into_iter().collect();
                Meaning::pure().with(Op::Copy, [subject.term(operands[0])])
            }
            (Opcode::Load, _) if role.is_exact => {
                uses.clear();
                Meaning::pure().with(Op::Copy, held.clone().map(Term::Value))
            }
            (_, _) if let Some(source) = role.foreign_source => self.reading(source),
            // Like a choice among them, it points to private memory only if one of them does.
            _ => {
                let stored = operands.iter().take(usize::from(instruction.opcode == Opcode::Store));
                let terms = held.clone().map(Term::Value).chain(stored.map(|&it| subject.term(it)));
                Meaning::pure().with(Op::Mixture, terms)
            }
        };
        uses.extend(held);
        Meaning { uses: Some(uses), ..meaning }
    }

    /// A plain read of the memory at `pointer`.
    pub(super) fn reading(&self, pointer: Operand) -> Meaning {
        let space = self.subject.address_space(pointer);
        let is_constant = space.is_some_and(|space| self.subject.is_constant_space(space));
        let meaning = Meaning::new(InstKind::Other, Seed::FromOperands);
        meaning.with(Op::Load { is_constant }, [self.subject.term(pointer)])
    }

    fn load(&self, load: &Instruction, targets: Seed) -> Meaning {
        let pointer = self.subject.body.operands_of(load)[0];
        if let Some(axis) = self.subject.size_in_packet(load, pointer) {
            return Meaning::pure().with(Op::Query(Query::EnqueuedSize), [Term::Number(axis)]);
        }
        let mut meaning = self.reading(pointer);
        if load.flags.intersects(Flags::ATOMIC | Flags::VOLATILE) {
            meaning.wave = targets;
            meaning.group =
                Seed::Source("it is atomic or volatile, so waves may read at different times");
        }
        meaning
    }
}

impl Subject<'_> {
    /// `None` for a vector of addresses, or a type with no fixed size.
    pub(super) fn offset(self, address: &Instruction) -> Option<Offset> {
        let (module, Detail::Address(mut ty)) = (self.module, address.detail) else { return None };
        let mut offset = Offset { bytes: 0, steps: Vec::new() };
        for (position, &index) in self.body.operands_of(address)[1..].iter().enumerate() {
            let number = index.constant().and_then(|it| module.constants.integer(it));
            if let Some(fields) = module.types.fields(ty).filter(|_| position > 0) {
                let bytes = module.layout.field_offset(fields, number? as usize, &module.types)?;
                offset.bytes = offset.bytes.wrapping_add(bytes as i64);
                ty = module.types.member(ty, number? as u64)?;
                continue;
            } else if position > 0 {
                ty = module.types.parts(ty).next()?;
            }
            let scale = module.extent(ty).filter(|it| !it.scalable)?.allocated_bytes() as i64;
            match number {
                Some(number) => {
                    offset.bytes = offset.bytes.wrapping_add(number.wrapping_mul(scale))
                }
                None => offset.steps.push((index, scale)),
            }
        }
        module.types.is_pointer(address.ty).then_some(offset)
    }

    /// The axis, if this is how clang reads the work-group's size on AMDGPU.
    fn size_in_packet(self, load: &Instruction, pointer: Operand) -> Option<i64> {
        let Self { module, body, .. } = self;
        module.types.integer_width(load.ty).filter(|&bits| bits == 16)?;
        let address = body.producer_of(pointer).filter(|it| it.opcode == Opcode::GetElementPtr)?;
        let first =
            match module.called_intrinsic(body.producer_of(body.operands_of(address)[0])?, body)? {
                "amdgcn.dispatch.ptr" => 4,
                "amdgcn.implicitarg.ptr" => 12,
                _ => return None,
            };
        let offset = self.offset(address).filter(|offset| offset.steps.is_empty())?;
        (0..3).find(|axis| offset.bytes == first + 2 * axis)
    }

    fn reads_built_in(self, operands: &[Operand]) -> bool {
        let globals = operands.iter().filter_map(|it| self.root_global(it.constant()?));
        let variables = globals.filter(|&global| self.module.globals[global].is_data());
        let mut names =
            variables.filter_map(|it| self.module.global_name(it).strip_prefix(b"__spirv_BuiltIn"));
        names.any(|name| SHARED_BUILT_INS.split(' ').all(|shared| shared.as_bytes() != name))
    }
}

fn binary(opcode: Opcode, flags: Flags) -> Option<Binary> {
    Some(match opcode {
        Opcode::Add => Binary::Add,
        Opcode::Or if flags.contains(Flags::DISJOINT) => Binary::Add,
        Opcode::Sub => Binary::Sub,
        Opcode::Mul => Binary::Mul,
        Opcode::Shl => Binary::Shl,
        Opcode::UDiv => Binary::UDiv,
        Opcode::SDiv => Binary::SDiv,
        Opcode::LShr => Binary::LShr,
        Opcode::AShr => Binary::AShr,
        Opcode::URem => Binary::URem,
        Opcode::SRem => Binary::SRem,
        Opcode::And => Binary::And,
        Opcode::Or => Binary::Or,
        Opcode::Xor => Binary::Xor,
        _ => return None,
    })
}

/// With whether the operands are to be exchanged.
fn comparison(predicate: Predicate) -> (Comparison, bool) {
    use Predicate::{Eq, Ne, Sge, Sgt, Sle, Slt, Uge, Ugt, Ult};
    let is_signed = matches!(predicate, Sgt | Sge | Slt | Sle);
    let comparison = match predicate {
        Eq => Comparison::Equal,
        Ne => Comparison::Unequal,
        Slt | Ult | Sgt | Ugt => Comparison::Less { is_signed },
        _ => Comparison::AtMost { is_signed },
    };
    (comparison, matches!(predicate, Sgt | Ugt | Sge | Uge))
}
