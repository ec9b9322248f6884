//! What LLVM's verifier has rules for and ours has not, since GPU code does not use it.
//!
//! Other callers of `Module::unchecked` add what only they see, such as summaries, the types of
//! other targets, and metadata that crashes LLVM.

use super::Subject;
use crate::gpu::Architecture;
use crate::ir::model::attribute::{Attribute, Attributes, Kind};
use crate::ir::model::instruction::{Call, Flags, Instruction, Opcode};
use crate::ir::model::intrinsic::Intrinsic;
use crate::ir::model::metadata::{Attachment, Metadata};
use crate::ir::model::module::{Global, GlobalKind, Linkage, Module};
use crate::support::error::{Fault, Result};

/// Each list holds the beginnings of names.
const INTRINSICS: &[&str] = &[
    "call.preallocated.",
    "callbr.landingpad",
    "coro.",
    "eh.exception",
    "experimental.gc.",
    "experimental.guard",
    "experimental.patchpoint",
    "experimental.vector.match",
    "experimental.vp.splice",
    "gc",
    "init.trampoline",
    "localescape",
    "localrecover",
    "stackprotector",
];
const STRING_ATTRIBUTES: &[&str] = &[
    "aarch64_",
    "alloc-variant-zeroed",
    "branch-protection-pauth-lr",
    "branch-target-enforcement",
    "guarded-control-stack",
    "modular-format",
    "sign-return-address",
    "vector-function-abi-variant",
];
const BUNDLES: &[&str] = &[
    "cfguardtarget",
    "clang.arc.attachedcall",
    "funclet",
    "gc-live",
    "gc-transition",
    "kcfi",
    "preallocated",
    "ptrauth",
];
const ATTACHMENTS: &[&str] =
    &["alloc_token", "callee_type", "callsite", "implicit.ref", "kcfi_type", "memprof"];
const MODULE_FLAGS: &[&str] = &["aarch64-elf-pauthabi-", "CG Profile", "Linker Options"];

/// Nothing, or the name of a construct.
type Finding = std::result::Result<(), String>;

fn outside(list: &[&str], what: &str, name: &[u8]) -> Finding {
    let is_listed = |start: &&str| {
        name.first() == start.as_bytes().first() && name.starts_with(start.as_bytes())
    };
    match list.iter().any(is_listed) {
        true => Err(format!("the {what} '{}'", name.escape_ascii())),
        false => Ok(()),
    }
}

pub fn refuse_unchecked(module: &Module) -> Result<()> {
    if module.dialect.sound {
        return Ok(());
    }
    let at = |offset, finding: Finding| finding.or_else(|name| module.unchecked(offset, &name));
    for &global in &module.order {
        at(module.globals[global].offset, module.scan_global(global))?;
    }
    for &flag in module.named_metadata("llvm.module.flags") {
        if let [_, Metadata::String(key), ..] = *module.nodes.operands_of(flag) {
            let finding = outside(MODULE_FLAGS, "module flag", &module.symbols[key]);
            at(module.nodes.data[flag].offset, finding)?;
        }
    }
    for subject in module.subjects() {
        for instruction in &subject.body.instructions {
            at(instruction.offset, subject.scan(instruction))?;
        }
    }
    Ok(())
}

impl Module {
    /// Refuses a construct, unless this is our own analysis, which promises no verdict of LLVM's.
    #[cold]
    pub(in crate::ir) fn unchecked(&self, offset: u32, construct: &str) -> Result<()> {
        if self.dialect.sound {
            return Ok(());
        }
        let message = format!("LLVM's rules for {construct} are not checked");
        Err(Fault::unsupported(offset as usize, message))
    }

    fn scan_global(&self, global: Global) -> Finding {
        let data = &self.globals[global];
        // Only COFF forbids this, and no GPU uses COFF.
        let is_private_key = data.qualifiers.linkage() == Linkage::Private
            && matches!(self.triple.architecture, Architecture::Spir | Architecture::Other)
            && data.spelling.name().is_some_and(|name| self.comdats.contains_key(&name));
        let suffixes =
            data.intrinsic.map(|it| &self.global_name(global)["llvm.".len() + it.name().len()..]);
        let is_overloaded_on_token =
            suffixes.is_some_and(|it| it.split(|&byte| byte == b'.').any(|it| it == b"token"));
        match data.kind {
            GlobalKind::IFunc(_) => Err("'ifunc'".to_owned()),
            _ if is_private_key => Err("a comdat with a private key".to_owned()),
            // LLVM crashes as it names this overload.
            _ if is_overloaded_on_token => Err("an intrinsic overloaded on 'token'".to_owned()),
            _ if data.intrinsic.is_some() => self.scan_attachments(&data.attachments),
            _ => {
                self.scan_attributes(data.attributes).and(self.scan_attachments(&data.attachments))
            }
        }
    }

    fn scan_attributes(&self, attributes: Attributes) -> Finding {
        let sets = self.attributes.parameters[attributes.parameters].iter();
        let mut all = sets.chain([&attributes.function]).flat_map(|&it| &self.attributes.sets[it]);
        all.try_for_each(|attribute| match *attribute {
            Attribute::Keyword(
                kind @ (Kind::InAlloca | Kind::Preallocated | Kind::SwiftError),
                _,
            ) => Err(format!("the attribute '{kind}'")),
            Attribute::String { key, .. } => {
                outside(STRING_ATTRIBUTES, "attribute", &self.symbols[key])
            }
            _ => Ok(()),
        })
    }

    fn scan_attachments(&self, attachments: &[Attachment]) -> Finding {
        attachments.iter().try_for_each(|it| match &self.symbols[it.kind.name] {
            // LLVM may crash on these two.
            b"llvm.loop" if self.nodes.operands_of(it.node).is_empty() => {
                Err("an empty '!llvm.loop'".to_owned())
            }
            b"reqd_work_group_size"
                if !self.nodes.operands_of(it.node).iter().all(|&it| self.is_integer(it)) =>
            {
                Err("a work group size that is no integer".to_owned())
            }
            name => outside(ATTACHMENTS, "attachment", name),
        })
    }
}

impl Subject<'_> {
    #[inline]
    fn scan(&self, instruction: &Instruction) -> Finding {
        use Opcode::{CatchPad, CatchRet, CatchSwitch, CleanupPad, CleanupRet};
        if let CatchPad | CatchRet | CatchSwitch | CleanupPad | CleanupRet = instruction.opcode {
            return Err(format!("'{}'", instruction.opcode));
        }
        if instruction.flags.contains(Flags::SWIFTERROR) {
            return Err("'swifterror'".to_owned());
        }
        if let Some(call) = self.body.call_of(instruction) {
            self.scan_call(instruction, call)?;
        }
        self.module.scan_attachments(self.body.attachments_of(instruction))
    }

    fn scan_call(&self, instruction: &Instruction, call: &Call) -> Finding {
        let module = self.module;
        if let Some(callee) = module.called_global(instruction, self.body) {
            let (data, name) = (&module.globals[callee], module.global_name(callee));
            match data.intrinsic {
                Some(intrinsic) => outside(INTRINSICS, "intrinsic", intrinsic.name().as_bytes())?,
                None if data.has_reserved_name && Intrinsic::is_of_other_target(name) => {
                    return Err(format!("the intrinsic '{}'", name.escape_ascii()));
                }
                None => {}
            }
        }
        for (tag, _) in self.bundles(instruction) {
            outside(BUNDLES, "operand bundle", tag)?;
        }
        module.scan_attributes(call.attributes)
    }
}
