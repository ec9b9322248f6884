//! The keys of a function's document: what each may hold, and what it is when left out.
//!
//! One description serves both to check a document and to print it again, in this order.

use super::tables::PhysicalRegister;
use crate::mir::model::document::Value;
use crate::releases::{Releases, changes, vocabulary};

#[derive(Clone, Copy)]
pub(in crate::mir) enum Kind {
    Boolean,
    /// With this many bits, as is the next.
    Unsigned(u32),
    Signed(u32),
    Alignment {
        may_be_zero: bool,
    },
    Text,
    Register,
    RegisterOrNothing,
    /// A register of this class, or the placeholder that is the key's default.
    RegisterIn(&'static str),
    OneOf(&'static str),
    /// Keys on lines of their own.
    Section(&'static [Field]),
    /// Keys between braces.
    Record(&'static [Field]),
    /// Items on lines of their own.
    List(&'static Kind),
    /// Items between brackets.
    Row(&'static Kind),
    /// Neither checked nor printed.
    Opaque,
    /// Refused unless it is empty, since we do not check what it refers to.
    Unread(&'static Kind),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::mir) enum Absence {
    Refused,
    /// Printed as this text, or for a section as its keys' defaults.
    Means(&'static str),
    Unprinted,
}

/// A value that is printed from what the function holds, rather than from what its document said.
#[derive(Clone, Copy)]
pub(in crate::mir) enum Derived {
    Name,
    NoPhis,
    IsSsa,
    NoVirtualRegisters,
    HasFakeUses,
    Registers,
    RegisterReference,
    /// The item's place in its list.
    Position,
    /// A list that is numbered from its end.
    Reversed,
    MaxAlignment,
    Occupancy,
    CopyRegister,
    /// Its defaults hold only for a function that can be called.
    Arguments,
    Body,
}

#[derive(Clone, Copy)]
pub(in crate::mir) struct Field {
    pub key: &'static str,
    pub kind: Kind,
    pub absence: Absence,
    pub releases: Releases,
    pub derived: Option<Derived>,
}

impl Field {
    const fn only(self, releases: Releases) -> Self {
        Self { releases, ..self }
    }

    const fn from(self, derived: Derived) -> Self {
        Self { derived: Some(derived), ..self }
    }
}

const fn field(key: &'static str, kind: Kind, default: &'static str) -> Field {
    Field { absence: Absence::Means(default), ..required(key, kind) }
}

const fn required(key: &'static str, kind: Kind) -> Field {
    Field {
        key,
        kind,
        absence: Absence::Refused,
        releases: vocabulary::mir_key(key),
        derived: None,
    }
}

const fn optional(key: &'static str, kind: Kind) -> Field {
    Field { absence: Absence::Unprinted, ..required(key, kind) }
}

const fn off(key: &'static str) -> Field {
    field(key, Kind::Boolean, "false")
}

const fn on(key: &'static str) -> Field {
    field(key, Kind::Boolean, "true")
}

const fn count(key: &'static str) -> Field {
    field(key, NUMBER, "0")
}

const fn text(key: &'static str) -> Field {
    field(key, Kind::Text, "''")
}

const fn unread(key: &'static str) -> Field {
    field(key, Kind::Unread(&Kind::Text), "''")
}

const fn size(key: &'static str) -> Field {
    field(key, Kind::Unsigned(64), "0")
}

const fn register(key: &'static str) -> Field {
    field(key, Kind::RegisterOrNothing, "''")
}

const fn alignment(key: &'static str) -> Field {
    field(key, Kind::Alignment { may_be_zero: true }, "1")
}

const fn list(key: &'static str, item: &'static Kind) -> Field {
    field(key, Kind::List(item), "[]")
}

const ALIGNMENT: Kind = Kind::Alignment { may_be_zero: false };
const NUMBER: Kind = Kind::Unsigned(32);
const UNREAD_LIST: Kind = Kind::Unread(&Kind::List(&Kind::Opaque));
const ID: Field = required("id", NUMBER).from(Derived::Position);

pub(in crate::mir) static FUNCTION: &[Field] = &[
    required("name", Kind::Text).from(Derived::Name),
    alignment("alignment"),
    off("exposesReturnsTwice"),
    off("legalized"),
    off("regBankSelected"),
    off("selected"),
    off("failedISel"),
    off("tracksRegLiveness"),
    off("hasWinCFI"),
    off("noPhis").from(Derived::NoPhis),
    off("isSSA").from(Derived::IsSsa),
    off("noVRegs").from(Derived::NoVirtualRegisters),
    off("hasFakeUses").from(Derived::HasFakeUses),
    off("callsEHReturn"),
    off("callsUnwindInit"),
    off("hasEHCatchret"),
    off("hasEHContTarget"),
    off("hasEHScopes"),
    off("hasEHFunclets"),
    off("isOutlined"),
    off("debugInstrRef"),
    off("failsVerification"),
    off("tracksDebugUserValues"),
    list("registers", &Kind::Record(VIRTUAL_REGISTER)).from(Derived::Registers),
    list(
        "liveins",
        &Kind::Record(&[
            required("reg", Kind::Register),
            text("virtual-reg").from(Derived::RegisterReference),
        ]),
    ),
    optional("calleeSavedRegisters", Kind::Row(&Kind::Register)),
    field("frameInfo", Kind::Section(FRAME), ""),
    list("fixedStack", &Kind::Record(FIXED_STACK_OBJECT)).from(Derived::Reversed),
    list("stack", &Kind::Record(STACK_OBJECT)),
    field("entry_values", UNREAD_LIST, "[]"),
    list("callSites", &Kind::Opaque),
    list("debugValueSubstitutions", &Kind::Record(SUBSTITUTION)),
    list("constants", &Kind::Section(CONSTANT)),
    field("machineFunctionInfo", Kind::Section(FUNCTION_INFO), ""),
    optional("jumpTable", Kind::Section(JUMP_TABLES)),
    optional("machineMetadataNodes", Kind::List(&Kind::Text)),
    optional("calledGlobals", UNREAD_LIST),
    optional("prefetch-targets", UNREAD_LIST),
    optional("body", Kind::Opaque).from(Derived::Body),
];

pub(in crate::mir) const VIRTUAL_REGISTER: &[Field] = &[
    ID,
    required("class", Kind::Text),
    text("preferred-register").from(Derived::RegisterReference),
    field("flags", Kind::Row(&Kind::OneOf("WWM_REG")), "[  ]"),
    optional("split-from", Kind::Text),
    optional("assigned-phys", Kind::RegisterOrNothing),
];

const FRAME: &[Field] = &[
    off("isFrameAddressTaken"),
    off("isReturnAddressTaken"),
    off("hasStackMap"),
    off("hasPatchPoint"),
    size("stackSize"),
    field("offsetAdjustment", Kind::Signed(32), "0"),
    alignment("maxAlignment").from(Derived::MaxAlignment),
    off("adjustsStack"),
    off("hasCalls"),
    field("framePointerPolicy", Kind::Text, "none"),
    unread("stackProtector"),
    unread("functionContext"),
    field("maxCallFrameSize", NUMBER, "4294967295"),
    count("cvBytesOfCalleeSavedRegisters"),
    off("hasOpaqueSPAdjustment"),
    off("hasVAStart"),
    off("hasMustTailInVarArgFunc"),
    off("hasTailCall"),
    off("isCalleeSavedInfoValid"),
    count("localFrameSize"),
    unread("savePoint").only(changes::ONE_SAVE_POINT),
    unread("restorePoint").only(changes::ONE_SAVE_POINT),
    optional("savePoint", UNREAD_LIST).only(changes::LISTS_OF_SAVE_POINTS),
    optional("restorePoint", UNREAD_LIST).only(changes::LISTS_OF_SAVE_POINTS),
];

const STACK_ID: Field = field("stack-id", Kind::OneOf("default sgpr-spill noalloc"), "default");

const FIXED_STACK_OBJECT: &[Field] = &[
    ID,
    field("type", Kind::OneOf("default spill-slot"), "default"),
    field("offset", Kind::Signed(64), "0"),
    size("size"),
    alignment("alignment"),
    STACK_ID,
    off("isImmutable"),
    off("isAliased"),
    register("callee-saved-register"),
    on("callee-saved-restored"),
    text("debug-info-variable"),
    text("debug-info-expression"),
    text("debug-info-location"),
];

const STACK_OBJECT: &[Field] = &[
    ID,
    text("name"),
    field("type", Kind::OneOf("default spill-slot variable-sized"), "default"),
    field("offset", Kind::Signed(64), "0"),
    optional("size", Kind::Unsigned(64)),
    alignment("alignment"),
    STACK_ID,
    register("callee-saved-register"),
    on("callee-saved-restored"),
    optional("local-offset", Kind::Signed(64)),
    text("debug-info-variable"),
    text("debug-info-expression"),
    text("debug-info-location"),
];

const SUBSTITUTION: &[Field] = &[
    required("srcinst", NUMBER),
    required("srcop", NUMBER),
    required("dstinst", NUMBER),
    required("dstop", NUMBER),
    required("subreg", NUMBER),
];

const CONSTANT: &[Field] =
    &[ID, text("value"), optional("alignment", ALIGNMENT), off("isTargetSpecific")];

const JUMP_TABLES: &[Field] = &[
    required(
        "kind",
        Kind::OneOf(
            "block-address gp-rel64-block-address gp-rel32-block-address label-difference32 \
             label-difference64 inline custom32",
        ),
    ),
    list("entries", &Kind::Section(&[ID, field("blocks", Kind::Row(&Kind::Text), "[  ]")])),
];

const FUNCTION_INFO: &[Field] = &[
    size("explicitKernArgSize"),
    field("maxKernArgAlign", ALIGNMENT, "1"),
    count("ldsSize"),
    count("gdsSize"),
    field("dynLDSAlign", ALIGNMENT, "1"),
    off("isEntryFunction"),
    off("isChainFunction"),
    off("noSignedZerosFPMath"),
    off("memoryBound"),
    off("waveLimiter"),
    off("hasSpilledSGPRs"),
    off("hasSpilledVGPRs"),
    count("numWaveDispatchSGPRs"),
    count("numWaveDispatchVGPRs"),
    field("scratchRSrcReg", Kind::RegisterIn("SGPR_128"), "'$private_rsrc_reg'"),
    field("frameOffsetReg", Kind::RegisterIn("SGPR_32"), "'$fp_reg'"),
    field("stackPtrOffsetReg", Kind::RegisterIn("SGPR_32"), "'$sp_reg'"),
    count("bytesInStackArgArea"),
    on("returnsVoid"),
    field("argumentInfo", Kind::Section(ARGUMENTS), "").from(Derived::Arguments),
    count("psInputAddr"),
    count("psInputEnable"),
    field("maxMemoryClusterDWords", NUMBER, "8"),
    field("mode", Kind::Section(MODE), ""),
    count("highBitsOf32BitAddress"),
    count("occupancy").from(Derived::Occupancy),
    optional("spillPhysVGPRs", Kind::List(&Kind::Register)),
    optional("wwmReservedRegs", Kind::List(&Kind::Register)),
    optional("scavengeFI", Kind::Text),
    register("vgprForAGPRCopy").from(Derived::CopyRegister),
    register("sgprForEXECCopy"),
    register("longBranchReservedReg"),
    off("hasInitWholeWave"),
    count("dynamicVGPRBlockSize"),
    count("scratchReservedForDynamicVGPRs"),
    count("numKernargPreloadSGPRs"),
    off("isWholeWaveFunction"),
    field("minNumAGPRs", NUMBER, "4294967295"),
];

const MODE: &[Field] = &[
    on("ieee"),
    on("dx10-clamp"),
    on("fp32-input-denormals"),
    on("fp32-output-denormals"),
    on("fp64-fp16-input-denormals"),
    on("fp64-fp16-output-denormals"),
];

const fn argument(class: &'static str) -> [Field; 3] {
    [optional("reg", Kind::RegisterIn(class)), optional("offset", NUMBER), optional("mask", NUMBER)]
}

const BUFFER: Kind = Kind::Record(&argument("SGPR_128"));
const POINTER: Kind = Kind::Record(&argument("SReg_64"));
const SCALAR: Kind = Kind::Record(&argument("SGPR_32"));
const VECTOR: Kind = Kind::Record(&argument("VGPR_32"));

/// The defaults are where a function that can be called finds its inputs.
const ARGUMENTS: &[Field] = &[
    field("privateSegmentBuffer", BUFFER, "{ reg: '$sgpr0_sgpr1_sgpr2_sgpr3' }"),
    field("dispatchPtr", POINTER, "{ reg: '$sgpr4_sgpr5' }"),
    field("queuePtr", POINTER, "{ reg: '$sgpr6_sgpr7' }"),
    optional("kernargSegmentPtr", POINTER),
    field("dispatchID", POINTER, "{ reg: '$sgpr10_sgpr11' }"),
    optional("flatScratchInit", POINTER),
    optional("privateSegmentSize", SCALAR),
    optional(
        "firstKernArgPreloadReg",
        Kind::Record(&[required("reg", Kind::RegisterIn("SGPR_32"))]),
    ),
    field("workGroupIDX", SCALAR, "{ reg: '$sgpr12' }"),
    field("workGroupIDY", SCALAR, "{ reg: '$sgpr13' }"),
    field("workGroupIDZ", SCALAR, "{ reg: '$sgpr14' }"),
    optional("workGroupInfo", SCALAR),
    field("LDSKernelId", SCALAR, "{ reg: '$sgpr15' }"),
    optional("privateSegmentWaveByteOffset", SCALAR),
    field("implicitArgPtr", POINTER, "{ reg: '$sgpr8_sgpr9' }"),
    optional("implicitBufferPtr", POINTER),
    field("workItemIDX", VECTOR, "{ reg: '$vgpr31', mask: 1023 }"),
    field("workItemIDY", VECTOR, "{ reg: '$vgpr31', mask: 1047552 }"),
    field("workItemIDZ", VECTOR, "{ reg: '$vgpr31', mask: 1072693248 }"),
];

/// The place of a key in [`FUNCTION`].
pub(in crate::mir) fn position(key: &[u8]) -> Option<usize> {
    FUNCTION.iter().position(|field| field.key.as_bytes() == key)
}

/// Whether the value of another key leaves no place for this one.
pub(in crate::mir) fn is_excluded(key: &str, mapping: Value<'_>) -> bool {
    match key {
        "isImmutable" | "isAliased" => mapping.get("type").text() == b"spill-slot",
        "size" => mapping.get("type").text() == b"variable-sized",
        "offset" => mapping.get("reg").is_given(),
        _ => false,
    }
}

pub(in crate::mir) fn named_register(value: Value<'_>) -> Option<&'static PhysicalRegister> {
    PhysicalRegister::named(value.text().trim_ascii().strip_prefix(b"$")?)
}
