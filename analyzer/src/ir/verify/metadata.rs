//! Rules about the attachments of instructions, and about module flags.

use rustc_hash::FxHashSet;

use super::{Subject, Verdict, at, ensure};
use crate::error::Result;

use crate::ir::instruction::{Instruction, Opcode};
use crate::ir::metadata::{Attachment, Metadata};
use crate::ir::module::Module;
use crate::ir::types::Type;

impl Subject<'_> {
    pub(super) fn attachment(&self, instruction: &Instruction, attachment: &Attachment) -> Verdict {
        let (module, opcode) = (self.module, instruction.opcode);
        let operands = module.nodes.operands_of(attachment.node);
        let type_of =
            |operand: &Metadata| operand.constant().map(|it| module.constants.type_of(it));
        let loads_pointer = opcode == Opcode::Load && module.types.is_pointer(instruction.ty);
        let is_call = self.body.call_of(instruction).is_some();
        let is_access =
            matches!(opcode, Opcode::Load | Opcode::Store | Opcode::AtomicRmw | Opcode::CmpXchg);
        let size = || match operands {
            [only] if type_of(only) == Some(Type::I64) => module.metadata_number(*only),
            _ => None,
        };
        match &module.symbols[attachment.kind.name] {
            b"range" => {
                ensure(
                    opcode == Opcode::Load || is_call,
                    "ranges are only for loads, calls and invokes",
                )?;
                verify_ranges(module, operands, module.types.scalar(instruction.ty))
            }
            b"noalias.addrspace" => {
                ensure(is_access || is_call, "noalias.addrspace is only for memory operations")?;
                verify_ranges(module, operands, Type::I32)
            }
            b"nonnull" => ensure(
                loads_pointer && operands.is_empty(),
                "nonnull must be empty, on a load of a pointer",
            ),
            b"align" => ensure(
                loads_pointer && size().is_some_and(u64::is_power_of_two),
                "align must be an i64 power of two, on a load of a pointer",
            ),
            b"dereferenceable" | b"dereferenceable_or_null" => ensure(
                (loads_pointer || opcode == Opcode::IntToPtr) && size().is_some(),
                "dereferenceable must be an i64, on a load of a pointer or an inttoptr",
            ),
            b"fpmath" => ensure(
                module.types.takes_fast_math(instruction.ty)
                    && matches!(operands, [only] if type_of(only) == Some(Type::FLOAT)),
                "fpmath must be a float, on a floating-point result",
            ),
            b"tbaa" => {
                ensure(
                    is_access || is_call || opcode == Opcode::VaArg,
                    "this instruction cannot have a TBAA tag",
                )?;
                let is_tag = matches!(operands, [Metadata::Node(_), Metadata::Node(_), Metadata::Constant(_), rest @ ..] if rest.len() <= 2);
                ensure(is_tag, "a TBAA tag needs a base type, an access type and an offset")
            }
            b"alias.scope" | b"noalias" => {
                let is_scope = |scope: &Metadata| {
                    scope.node().is_some_and(|it| {
                        matches!(
                            module.nodes.operands_of(it),
                            [_, Metadata::Node(_)] | [_, Metadata::Node(_), Metadata::String(_)]
                        )
                    })
                };
                ensure(
                    operands.iter().all(is_scope),
                    "a scope list must consist of scopes with a domain each",
                )
            }
            b"mmra" => ensure(
                is_access || is_call || opcode == Opcode::Fence,
                "mmra is only for memory operations",
            ),
            b"annotation" => {
                ensure(!operands.is_empty(), "annotation must have at least one operand")
            }
            b"invariant.group" => ensure(
                matches!(opcode, Opcode::Load | Opcode::Store),
                "invariant.group is only for loads and stores",
            ),

            b"prof" if !matches!(operands, [Metadata::String(_), ..]) => {
                Err("a !prof annotation must start with its name")
            }
            b"prof"
                if operands.first().and_then(|&it| module.metadata_text(it))
                    == Some(b"branch_weights") =>
            {
                let weights = operands.iter().filter(|it| it.constant().is_some()).count();
                let labels = self
                    .body
                    .operands_of(instruction)
                    .iter()
                    .filter(|&&it| self.body.block_of(it).is_some());
                let fits = match opcode {
                    Opcode::Select => weights == 2,
                    Opcode::Call | Opcode::Invoke if weights == 1 => true,
                    _ => opcode.is_terminator() && weights == labels.count(),
                };
                ensure(fits, "wrong number of branch weights")
            }
            _ => Ok(()),
        }
    }
}

/// Pairs of bounds, none of them empty, in order and apart from each other.
fn verify_ranges(module: &Module, operands: &[Metadata], ty: Type) -> Verdict {
    ensure(!operands.is_empty() && operands.len().is_multiple_of(2), "unfinished range")?;
    let bound = |it: &Metadata| {
        let constant = it.constant().filter(|&it| module.constants.type_of(it) == ty);
        constant
            .and_then(|it| module.big_integer(it))
            .ok_or("range types must match instruction type")
    };
    let mut previous = None;
    for pair in operands.chunks_exact(2) {
        let (low, high) = (bound(&pair[0])?, bound(&pair[1])?);
        ensure(low != high, "range must not be empty")?;
        if let Some((previous_low, previous_high)) = &previous {
            ensure(
                low > *previous_low && low > *previous_high,
                "ranges must be in order, and apart",
            )?;
        }
        previous = Some((low, high));
    }
    Ok(())
}

/// Each entry of these lists is one string.
pub fn verify_string_lists(module: &Module) -> Result<()> {
    let mut entries =
        ["llvm.ident", "llvm.commandline"].into_iter().flat_map(|name| module.named_metadata(name));
    entries.try_for_each(|&entry| {
        let is_string = matches!(module.nodes.operands_of(entry), [Metadata::String(_)]);
        at(module.nodes.data[entry].offset, ensure(is_string, "this entry must be a single string"))
    })
}

pub fn verify_flags(module: &Module) -> Result<()> {
    const REQUIRE: u64 = 3;
    let mut keys = FxHashSet::default();
    for &flag in module.named_metadata("llvm.module.flags") {
        let verdict = match *module.nodes.operands_of(flag) {
            [behaviour, Metadata::String(key), _] => match module.metadata_number(behaviour) {
                Some(REQUIRE) => Ok(()),
                Some(1..=8) => ensure(keys.insert(key), "module flag identifiers must be unique"),
                _ => Err("invalid behavior operand in module flag"),
            },
            _ => Err("a module flag needs a behavior, a name and a value"),
        };
        at(module.nodes.data[flag].offset, verdict)?;
    }
    Ok(())
}
