//! Rules about the attachments of instructions and globals, other than debug information.

use std::sync::atomic::AtomicBool;

use rustc_hash::FxHashSet;

use super::debug_uses::{Stage, reachable_nodes};
use super::{Subject, Verdict, at, ensure};
use crate::ir::model::attribute::{Access, Effects};
use crate::ir::model::constant::ConstData;
use crate::ir::model::instruction::{Instruction, Opcode};
use crate::ir::model::metadata::{Attachment, Metadata, Node};
use crate::ir::model::module::{GlobalData, GlobalKind, Module};
use crate::ir::model::types::Type;
use crate::releases::changes;
use crate::support::error::{Result, poll};

const INFINITY: u64 = f32::INFINITY.to_bits() as u64;
const CAPTURES: [&[u8]; 4] = [b"address", b"address_is_null", b"provenance", b"read_provenance"];

pub fn verify_attachments(module: &Module, cancel: &AtomicBool) -> Result<()> {
    for global in module.order.iter().map(|&it| &module.globals[it]) {
        let mut attachments = global.attachments.iter();
        at(global.offset, attachments.try_for_each(|it| module.global_attachment(global, it)))?;
    }
    let mut seen = FxHashSet::default();
    for subject in module.subjects() {
        for instruction in &subject.body.instructions {
            for attachment in subject.body.attachments_of(instruction) {
                poll(cancel)?;
                let (kind, node) = (attachment.kind.name, attachment.node);
                at(
                    instruction.offset,
                    subject.placement(instruction, &module.symbols[kind], node),
                )?;
                if module.symbols[kind] != *b"dbg" && seen.insert((kind, node)) {
                    at(instruction.offset, module.contents(&module.symbols[kind], node))?;
                }
            }
        }
    }
    verify_trip_counts(module)
}

/// The one property of a loop that has a rule, which holds wherever it stands.
fn verify_trip_counts(module: &Module) -> Result<()> {
    let name = module.symbols.find(b"llvm.loop.estimated_trip_count");
    let Some(name) = name.filter(|_| module.enforces(changes::CHECKS_OF_22)) else { return Ok(()) };
    let is_small = |count: Metadata| {
        let ty = count.constant().map(|it| module.constants.type_of(it));
        matches!(ty.and_then(|it| module.types.integer_width(it)), Some(..=32))
    };
    reachable_nodes(module, Stage::AsRead).into_iter().try_for_each(|(node, _)| {
        let is_valid = match *module.nodes.operands_of(node) {
            [Metadata::String(key), ref rest @ ..] if key == name => {
                matches!(*rest, [count] if is_small(count))
            }
            _ => true,
        };
        let rule = "a trip count must be one integer of at most 32 bits";
        at(module.nodes.data[node].offset, ensure(is_valid, rule))
    })
}

impl Subject<'_> {
    /// The rules that depend on the instruction.
    fn placement(&self, instruction: &Instruction, kind: &[u8], node: Node) -> Verdict {
        use Opcode::{AtomicRmw, Call, CmpXchg, Fence, IntToPtr, Invoke, Load, Store, VaArg};
        let (module, types, opcode) = (self.module, &self.module.types, instruction.opcode);
        let (operands, is_pointer) =
            (module.nodes.operands_of(node), types.is_pointer(instruction.ty));
        let is_access = matches!(opcode, Load | Store | AtomicRmw | CmpXchg);
        let is_allowed = match kind {
            b"align" | b"nonnull" => opcode == Load && is_pointer,
            b"dereferenceable" | b"dereferenceable_or_null" => {
                matches!(opcode, Load | IntToPtr) && is_pointer
            }
            b"fpmath" if module.dialect.accepts(changes::LENIENCE_OF_23) => {
                types.takes_fast_math(instruction.ty)
            }
            b"fpmath" => types.holds_floats(instruction.ty),
            b"invariant.group" => matches!(opcode, Load | Store),
            b"mmra" => is_access || opcode == Fence || self.may_access_memory(instruction),
            b"noalias.addrspace" => is_access || opcode == Call,
            b"prof" => return self.profile(instruction, operands),
            b"range" if matches!(opcode, Load | Call | Invoke) => {
                return module.verify_ranges(operands, types.scalar(instruction.ty));
            }
            b"range" => false,
            b"tbaa" => is_access || matches!(opcode, Call | VaArg),
            b"captures" if module.enforces(changes::CHECKS_OF_22) => {
                opcode == Store
                    && types.is_pointer(self.type_of(self.body.operands_of(instruction)[0]))
            }
            b"nofree" if module.enforces(changes::CHECKS_OF_22) => opcode == IntToPtr && is_pointer,
            _ => true,
        };
        ensure(is_allowed, "this instruction, or one of this type, cannot have such an attachment")
    }

    fn may_access_memory(&self, instruction: &Instruction) -> bool {
        let (module, none) = (self.module, Effects::uniform(Access::None));
        let Some(call) = self.body.call_of(instruction) else { return false };
        let inherited = module.called_global(instruction, self.body);
        let sets =
            inherited.map(|it| module.globals[it].attributes).into_iter().chain([call.attributes]);
        sets.map(|it| module.attributes.effects(it.function)).reduce(Effects::intersect)
            != Some(none)
            || self.bundles(instruction).any(|(tag, _)| tag != b"convergencectrl")
    }

    fn profile(&self, instruction: &Instruction, operands: &[Metadata]) -> Verdict {
        let (module, body) = (self.module, self.body);
        let labels =
            body.operands_of(instruction).iter().filter_map(|&it| body.block_of(it)).count();
        let weights = match instruction.opcode {
            Opcode::Call => 1..=1,
            Opcode::Invoke => 1..=2,
            Opcode::Select => 2..=2,
            opcode => usize::max(labels, 1)..=if opcode.is_terminator() { labels } else { 0 },
        };
        let (name, rest) = module.named_list(operands);
        match name {
            b"branch_weights" => {
                // A string may say where the weights come from.
                let has_origin = matches!(rest, [Metadata::String(_), _, ..]);
                let rest = &rest[usize::from(has_origin)..];
                ensure(
                    weights.contains(&rest.len()),
                    "each way that this can go takes one weight",
                )?;
                ensure(rest.iter().all(|&it| module.is_integer(it)), "weights must be integers")
            }
            b"unknown" => ensure(
                !weights.is_empty() && module.names_a_pass(rest),
                "an unknown profile stands for branch weights, and names a pass",
            ),
            b"VP" => {
                let first_kind = if body.call_of(instruction).is_some() { 0 } else { 2 };
                let kind = rest.first().and_then(|&it| module.metadata_number(it));
                ensure(
                    kind.is_some_and(|it| (first_kind..=2).contains(&it))
                        && rest.len() >= 4
                        && rest.len().is_multiple_of(2),
                    "a value profile needs a kind that suits the instruction, a total, and pairs",
                )
            }
            _ => Err("a !prof annotation must start with a known name"),
        }
    }
}

impl Module {
    /// The rules that depend on the node alone.
    fn contents(&self, kind: &[u8], node: Node) -> Verdict {
        let operands = self.nodes.operands_of(node);
        let members = |operand: &Metadata| operand.node().map(|it| self.nodes.operands_of(it));
        let is_string = |operand: &Metadata| matches!(operand, Metadata::String(_));
        let only = |ty| match *operands {
            [Metadata::Constant(only)] if self.constants.type_of(only) == ty => Some(only),
            _ => None,
        };
        let size = || self.unsigned(only(Type::I64)?);
        match kind {
            b"tbaa" => self.verify_type_tag(node),
            b"alias.scope" | b"noalias" => self.verify_scope_list(node),
            b"noalias.addrspace" => self.verify_ranges(operands, Type::I32),
            b"nonnull" => ensure(operands.is_empty(), "!nonnull takes no operands"),
            b"align" => ensure(
                size().is_some_and(|it| it.is_power_of_two() && it <= 1 << 32),
                "!align takes one i64, a power of two up to 2^32",
            ),
            b"dereferenceable" | b"dereferenceable_or_null" => {
                ensure(size().is_some(), "!dereferenceable takes one i64")
            }
            b"fpmath" => {
                let is_positive =
                    |it| matches!(self.constants[it], ConstData::Float(1..INFINITY, _));
                ensure(
                    only(Type::FLOAT).is_some_and(is_positive),
                    "fpmath must be a positive float",
                )
            }
            b"mmra" => {
                let is_tag = |it: &[Metadata]| it.len() == 2 && it.iter().all(is_string);
                ensure(
                    is_tag(operands) || operands.iter().all(|it| members(it).is_some_and(is_tag)),
                    "mmra must be a pair of strings, or a list of such pairs",
                )
            }
            b"annotation" => {
                let is_text =
                    |it| members(it).map_or(is_string(it), |all| all.iter().all(is_string));
                ensure(
                    !operands.is_empty() && operands.iter().all(is_text),
                    "an annotation needs strings, or lists of strings",
                )
            }
            b"llvm.access.group" => {
                let is_group = |it: Node| {
                    self.nodes.data[it].distinct && self.nodes.operands_of(it).is_empty()
                };
                ensure(
                    operands.iter().all(|it| it.node().is_some_and(is_group)),
                    "an access group must be distinct and empty",
                )
            }
            _ if !self.enforces(changes::CHECKS_OF_22) => Ok(()),
            b"nofree" => ensure(operands.is_empty(), "!nofree takes no operands"),
            b"captures" => {
                let is_known =
                    |&it| self.metadata_text(it).is_some_and(|it| CAPTURES.contains(&it));
                ensure(
                    !operands.is_empty() && operands.iter().all(is_known),
                    "captures must list what is captured",
                )
            }
            _ => Ok(()),
        }
    }

    fn global_attachment(&self, global: &GlobalData, attachment: &Attachment) -> Verdict {
        let operands = self.nodes.operands_of(attachment.node);
        match &self.symbols[attachment.kind.name] {
            b"associated" => ensure(
                matches!(*operands, [Metadata::Constant(other)]
                    if self.types.is_pointer(self.constants.type_of(other))
                        && self.without_casts(other) != global.address),
                "a global can only be associated with one pointer to something else",
            ),
            b"absolute_symbol" => {
                let space = self.constant_address_space(global.address).unwrap_or(0);
                let ty = operands.first().and_then(|it| it.constant());
                let ty = ty.map_or(Type::VOID, |it| self.constants.type_of(it));
                ensure(
                    self.types.integer_width(ty) == Some(self.pointer_bits(space)),
                    "absolute_symbol needs a range of integers as wide as the address",
                )?;
                let is_last = |it: &Metadata| {
                    it.constant().and_then(|it| self.constants.integer(it)) == Some(-1)
                };
                let is_full = matches!(operands, [low, high] if low == high && is_last(low));
                if is_full { Ok(()) } else { self.verify_ranges(operands, ty) }
            }
            b"prof" if global.kind == GlobalKind::Function => {
                let count =
                    global.attachments.iter().filter(|it| it.kind == attachment.kind).count();
                ensure(count == 1 && global.body.is_some(), "a definition may have one !prof")?;
                let is_valid = match self.named_list(operands) {
                    (b"unknown", rest @ [_]) => self.names_a_pass(rest),
                    (b"function_entry_count" | b"synthetic_function_entry_count", rest) => {
                        matches!(rest, [Metadata::Constant(_), ..])
                    }
                    _ => false,
                };
                ensure(is_valid, "a function's !prof must be its entry count")
            }
            _ => Ok(()),
        }
    }

    /// The string that a list starts with, and the rest.
    fn named_list<'a>(&self, operands: &'a [Metadata]) -> (&[u8], &'a [Metadata]) {
        match operands {
            [Metadata::String(name), rest @ ..] => (&self.symbols[*name], rest),
            _ => (b"", operands),
        }
    }

    fn names_a_pass(&self, rest: &[Metadata]) -> bool {
        match self.named_list(rest) {
            ([_, ..], []) => self.dialect.accepts(changes::CHECKS_OF_22),
            _ => rest.is_empty() && !self.enforces(changes::CHECKS_OF_22),
        }
    }

    /// Pairs of bounds, in order and apart from each other. Only the last range may wrap around.
    fn verify_ranges(&self, operands: &[Metadata], ty: Type) -> Verdict {
        ensure(
            !operands.is_empty() && operands.len().is_multiple_of(2),
            "bounds come in pairs, at least one",
        )?;
        let bound = |it: &Metadata| {
            self.big_integer(it.constant().filter(|&it| self.constants.type_of(it) == ty)?)
        };
        let bounds: Option<Vec<_>> = operands.iter().map(bound).collect();
        let mut bounds =
            bounds.ok_or("each bound has to be an integer of the type that it bounds")?;
        if bounds[bounds.len() - 1] < bounds[bounds.len() - 2] {
            bounds.rotate_right(1);
        }
        ensure(
            bounds.is_sorted_by(|left, right| left < right),
            "ranges must be non-empty, in order, and apart",
        )
    }
}
