//! Instructions and debug records.

use super::Printer;
use crate::ir::model::attribute::{FLOAT_CLASSES, write_mask};
use crate::ir::model::body::Body;
use crate::ir::model::convention::Convention;
use crate::ir::model::instruction::{
    Call, Detail, Flags, Instruction, MemoryAccess, Opcode, Operand, Record, Tail,
};
use crate::ir::model::intrinsic::Intrinsic;
use crate::ir::model::metadata::{Metadata, NodeKind};
use crate::ir::model::types::{Type, TypeData};

/// What continues an instruction on its next line.
const NEXT_LINE: &str = "\n          ";

/// The names that LLVM shows for the values of some intrinsics' arguments, by printer.
const ARGUMENT_NAMES: [(&str, &str); 7] = [
    ("Tcgen05MMAKind", "f16,tf32,f8f6f4,i8"),
    ("Tcgen05CollectorUsageOp", "discard,lastuse,fill,use"),
    (
        "TensormapElemType",
        "u8,u16,u32,s32,u64,s64,f16,f32,f32.ftz,f64,bf16,tf32,tf32.ftz,b4x16,b4x16_p64,b6x16_p32",
    ),
    ("TensormapInterleaveLayout", "No interleave,16B interleave,32B interleave"),
    (
        "TensormapSwizzleMode",
        "No swizzling,32B swizzling,64B swizzling,128B swizzling,96B swizzling",
    ),
    ("TensormapSwizzleAtomicity", "16B,32B,32B + 8B flip,64B"),
    ("TensormapFillMode", "Zero fill,OOB-NaN fill"),
];

impl Printer<'_> {
    /// An instruction as LLVM prints it outside its module.
    pub fn lone_instruction(&mut self, instruction: &Instruction, body: &Body) -> &mut Self {
        // For a call that takes a node, LLVM numbers the nodes of every function.
        let is_node = |operand: &Operand| match *operand {
            Operand::Metadata(Metadata::Node(node)) => {
                self.module.nodes.data[node].kind != NodeKind::ArgumentList
            }
            _ => false,
        };
        self.numbers_all_nodes = body.arguments_of(instruction).iter().any(is_node);
        self.instruction(instruction, body)
    }

    pub(super) fn instruction(&mut self, instruction: &Instruction, body: &Body) -> &mut Self {
        self.put("  ");
        if let Some(result) = instruction.result {
            self.local(result).put(" = ");
        }
        self.prefix(body.call_of(instruction).and_then(|call| call.tail));
        self.keyword(instruction.opcode).flags(instruction.flags);
        let operands = body.operands_of(instruction);
        match instruction.detail {
            Detail::None => self.plain_operands(instruction, operands, body),
            Detail::Compare(predicate) => self.put(" ").keyword(predicate).same_typed(operands),
            Detail::Address(indexed) => self.put(" ").ty(indexed).put(",").typed(operands),
            Detail::Members(indices) => {
                let indices = self.module.types.numbers[indices].iter().copied();
                self.typed(operands).put(", ").list(indices, Self::number)
            }
            Detail::Allocation { ty, alignment } => {
                self.put(" ")
                    .ty(ty)
                    .element_count(operands[0])
                    .put(", align ")
                    .number(alignment.bytes());
                match self.module.types.address_space(instruction.ty) {
                    None | Some(0) => &mut *self,
                    Some(space) => self.put(", ").address_space(space),
                }
            }
            Detail::Access(access) => self.memory_access(instruction, access, operands),
            Detail::Call(site) => self.call(instruction, &body.calls[site], body),
        };
        self.attachments(body.attachments_of(instruction), ", ")
    }

    pub(super) fn record(&mut self, record: &Record, body: &Body) -> &mut Self {
        let operands = body.operands[record.operands.range()].iter().copied();
        self.put("    #").keyword(record.kind).put("(").list(operands, Self::operand).put(")")
    }

    /// ` i32 %a, i64 %b`.
    fn typed(&mut self, operands: &[Operand]) -> &mut Self {
        self.put_if(!operands.is_empty(), " ").list(operands.iter().copied(), Self::typed_operand)
    }

    /// ` i32 %a, %b`.
    fn same_typed(&mut self, operands: &[Operand]) -> &mut Self {
        self.put(" ").type_of(operands[0]).put(" ").list(operands.iter().copied(), Self::operand)
    }

    fn bracketed(&mut self, operands: &[Operand]) -> &mut Self {
        self.put(" [").list(operands.iter().copied(), Self::typed_operand).put("]")
    }

    fn element_count(&mut self, count: Operand) -> &mut Self {
        let constants = &self.module.constants;
        let is_one =
            |count| constants.type_of(count) == Type::I32 && constants.integer(count) == Some(1);
        if count.constant().is_some_and(is_one) {
            self
        } else {
            self.put(", ").typed_operand(count)
        }
    }

    fn plain_operands(
        &mut self,
        instruction: &Instruction,
        operands: &[Operand],
        body: &Body,
    ) -> &mut Self {
        match (instruction.opcode, operands) {
            (opcode, _) if opcode.is_binary() => self.same_typed(operands),
            (opcode, _) if opcode.is_cast() => self.typed(operands).put(" to ").ty(instruction.ty),
            (Opcode::Ret, []) => self.put(" void"),
            (Opcode::Phi, _) => self.put(" ").ty(instruction.ty).put(" ").list(
                operands.chunks_exact(2),
                |this, entry| {
                    this.put("[ ").operand(entry[0]).put(", ").operand(entry[1]).put(" ]")
                },
            ),
            (Opcode::Switch, _) => {
                self.typed(&operands[..2]).put(" [");
                for case in operands[2..].chunks_exact(2) {
                    self.put("\n   ").typed(case);
                }
                self.put("\n  ]")
            }
            (Opcode::IndirectBr, _) => {
                self.typed(&operands[..1]).put(",").bracketed(&operands[1..])
            }
            (Opcode::VaArg, _) => self.typed(operands).put(", ").ty(instruction.ty),
            (Opcode::ShuffleVector, &[_, _, Operand::Constant(mask)]) => {
                self.typed(&operands[..2]).put(", ").shuffle_mask(mask)
            }
            (Opcode::LandingPad, _) => self.landing_pad(instruction, body),
            (Opcode::CatchPad | Opcode::CleanupPad, [parent, rest @ ..]) => {
                self.put(" within ").operand(*parent).bracketed(rest)
            }
            (Opcode::CatchSwitch, [parent, labels @ ..]) => {
                let (unwind, handlers) =
                    labels.split_at(instruction.flags.contains(Flags::UNWINDS).into());
                self.put(" within ").operand(*parent).bracketed(handlers).unwind_target(unwind)
            }
            (Opcode::CatchRet, [pad, rest @ ..]) => {
                self.put(" from ").operand(*pad).put(" to").typed(rest)
            }
            (Opcode::CleanupRet, [pad, rest @ ..]) => {
                self.put(" from ").operand(*pad).unwind_target(rest)
            }
            _ => self.typed(operands),
        }
    }

    fn unwind_target(&mut self, label: &[Operand]) -> &mut Self {
        self.put(" unwind").put_if(label.is_empty(), " to caller").typed(label)
    }

    fn landing_pad(&mut self, instruction: &Instruction, body: &Body) -> &mut Self {
        self.put(" ").ty(instruction.ty);
        if instruction.flags.contains(Flags::CLEANUP) {
            self.put(NEXT_LINE).put("cleanup");
        }
        for &clause in body.operands_of(instruction) {
            let is_filter = matches!(
                self.module.types[self.module.type_of(clause, body)],
                TypeData::Array { .. }
            );
            self.put(NEXT_LINE)
                .put(if is_filter { "filter " } else { "catch " })
                .typed_operand(clause);
        }
        self
    }

    fn memory_access(
        &mut self,
        instruction: &Instruction,
        access: MemoryAccess,
        operands: &[Operand],
    ) -> &mut Self {
        if let Some(update) = access.update {
            self.put(" ").keyword(update);
        }
        if instruction.opcode == Opcode::Load {
            self.put(" ").ty(instruction.ty).put(",");
        }
        self.typed(operands);
        if let Some(scope) = access.scope {
            self.put(" syncscope(").quoted(scope).put(")");
        }
        for ordering in [access.ordering, access.failure_ordering].into_iter().flatten() {
            self.put(" ").keyword(ordering);
        }
        if instruction.opcode == Opcode::Fence {
            return self;
        }
        self.put(", align ").number(access.alignment.bytes())
    }

    pub(super) fn convention(&mut self, convention: Convention) -> &mut Self {
        if convention != Convention::C {
            self.put(" ");
            convention.write(self.out);
        }
        self
    }

    /// The address space of code, unless it goes without saying.
    pub(super) fn program_space(&mut self, pointer: Type) -> &mut Self {
        let space = self.module.types.address_space(pointer).unwrap_or(0);
        if space == 0 && self.module.layout.program_space == 0 {
            return self;
        }
        self.put(" ").address_space(space)
    }

    fn call(&mut self, instruction: &Instruction, call: &Call, body: &Body) -> &mut Self {
        let (module, operands) = (self.module, body.operands_of(instruction));
        let (arguments, rest) = operands[1..].split_at(call.argument_count as usize);
        let variadic = module.types.signature(call.signature).is_some_and(|it| it.variadic);
        self.convention(call.convention).attributes(call.attributes.result);
        if instruction.opcode != Opcode::CallBr {
            self.program_space(module.type_of(operands[0], body));
        }
        self.put(" ").ty(if variadic { call.signature } else { instruction.ty });
        self.put(" ").operand(operands[0]).put("(");
        let intrinsic = module.callee(instruction, body).and_then(|callee| callee.intrinsic);
        let commented =
            intrinsic.filter(|intrinsic| intrinsic.argument_comments().next().is_some());
        self.list(arguments.iter().enumerate(), |this, (index, &argument)| {
            if let Some(intrinsic) = commented {
                this.argument_comment(intrinsic, index, argument);
            }
            let attributes = module.attributes.parameter(call.attributes, index);
            this.type_of(argument).attributes(attributes).put(" ").operand(argument)
        });
        self.ellipsis(variadic && call.tail == Some(Tail::Must), arguments.len());
        self.put(")").group(call.attributes.function);
        match self.bundles(call, rest, body) {
            [normal, rest @ ..] if instruction.opcode == Opcode::Invoke => {
                self.put(NEXT_LINE).put("to ").typed_operand(*normal).unwind_target(rest)
            }
            [normal, rest @ ..] => {
                self.put(NEXT_LINE).put("to ").typed_operand(*normal).bracketed(rest)
            }
            [] => self,
        }
    }

    /// Writes a call's bundles, and gives the operands that follow theirs.
    fn bundles<'o>(
        &mut self,
        call: &Call,
        mut operands: &'o [Operand],
        body: &Body,
    ) -> &'o [Operand] {
        let bundles = &body.bundles[call.bundles.range()];
        if !bundles.is_empty() {
            self.put(" [ ").list(bundles, |this, bundle| {
                let own = operands.split_off(..bundle.operand_count as usize).unwrap_or_default();
                this.quoted(bundle.tag)
                    .put("(")
                    .list(own.iter().copied(), Self::typed_operand)
                    .put(")")
            });
            self.put(" ]");
        }
        operands
    }

    fn argument_comment(&mut self, intrinsic: Intrinsic, index: usize, argument: Operand) {
        let comment = intrinsic.argument_comments().find(|&(commented, ..)| commented == index);
        let (Some((_, name, printer)), Some(constant)) = (comment, argument.constant()) else {
            return;
        };
        let value = self.module.unsigned(constant).unwrap_or(u64::MAX);
        self.put("/* ").put(name).put_if(!name.is_empty(), "=");
        if printer == "FPClassMask" {
            self.put("(").put_if(value == 0, "none");
            write_mask(value & FLOAT_CLASSES[0].1, &FLOAT_CLASSES, b" ", self.out);
            self.put(")");
        }
        let names = ARGUMENT_NAMES.iter().find(|(known, _)| *known == printer);
        self.put(names.and_then(|(_, names)| names.split(',').nth(value as usize)).unwrap_or(""))
            .put(" */ ");
    }
}
