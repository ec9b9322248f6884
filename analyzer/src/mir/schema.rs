//! The keys of a function's document: what each may hold, and what it is when left out.
//!
//! One description serves both to check a document and to print it again, in this order.

use super::tables::{PhysicalRegister, RegisterClass};
use super::yaml::{Shape, Value};
use crate::changes::{
    ADDED_BY_21, ADDED_BY_22, ADDED_BY_23, ALWAYS, NEWER_THAN_TABLES, REMOVED_BY_21, REMOVED_BY_22,
    REMOVED_BY_24,
};
use crate::error::{Fault, Result};
use crate::release::{Dialect, Releases};

#[derive(Clone, Copy)]
pub(super) enum Kind {
    Boolean,
    Unsigned,
    Signed,
    Alignment,
    Text,
    /// A physical register, or nothing.
    Register,
    /// A register of this class, or a placeholder such as `$sp_reg`.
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
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Absence {
    Refused,
    /// Printed as this text, or for a section as its keys' defaults.
    Means(&'static str),
    Unprinted,
}

/// A value that is printed from what the function holds, rather than from what its document said.
#[derive(Clone, Copy)]
pub(super) enum Derived {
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
pub(super) struct Field {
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
    Field { key, kind, absence: Absence::Refused, releases: ALWAYS, derived: None }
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
    field(key, Kind::Unsigned, "0")
}

const fn text(key: &'static str) -> Field {
    field(key, Kind::Text, "''")
}

const fn register(key: &'static str) -> Field {
    field(key, Kind::Register, "''")
}

const fn alignment(key: &'static str) -> Field {
    field(key, Kind::Alignment, "1")
}

const fn list(key: &'static str, item: &'static Kind) -> Field {
    field(key, Kind::List(item), "[]")
}

const ID: Field = required("id", Kind::Unsigned).from(Derived::Position);

pub(super) static FUNCTION: &[Field] = &[
    required("name", Kind::Text).from(Derived::Name),
    alignment("alignment"),
    off("exposesReturnsTwice"),
    off("legalized"),
    off("regBankSelected"),
    off("selected"),
    off("failedISel"),
    off("tracksRegLiveness"),
    off("hasWinCFI"),
    off("noPhis").from(Derived::NoPhis).only(ADDED_BY_21),
    off("isSSA").from(Derived::IsSsa).only(ADDED_BY_21),
    off("noVRegs").from(Derived::NoVirtualRegisters).only(ADDED_BY_21),
    off("hasFakeUses").from(Derived::HasFakeUses).only(ADDED_BY_21),
    off("callsEHReturn"),
    off("callsUnwindInit"),
    off("hasEHCatchret").only(REMOVED_BY_21),
    off("hasEHContTarget").only(ADDED_BY_21),
    off("hasEHScopes"),
    off("hasEHFunclets"),
    off("isOutlined").only(ADDED_BY_21),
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
    list("entry_values", &Kind::Opaque).only(ADDED_BY_21),
    list("callSites", &Kind::Opaque),
    list("debugValueSubstitutions", &Kind::Record(SUBSTITUTION)),
    list("constants", &Kind::Section(CONSTANT)),
    field("machineFunctionInfo", Kind::Section(FUNCTION_INFO), ""),
    optional("jumpTable", Kind::Section(JUMP_TABLES)),
    optional("machineMetadataNodes", Kind::List(&Kind::Text)),
    optional("calledGlobals", Kind::Opaque).only(ADDED_BY_21),
    optional("prefetch-targets", Kind::Opaque).only(ADDED_BY_23),
    optional("body", Kind::Opaque).from(Derived::Body),
];

pub(super) const VIRTUAL_REGISTER: &[Field] = &[
    ID,
    required("class", Kind::Text),
    text("preferred-register").from(Derived::RegisterReference),
    field("flags", Kind::Row(&Kind::OneOf("WWM_REG")), "[  ]").only(ADDED_BY_21),
    optional("split-from", Kind::Text).only(ADDED_BY_23),
    optional("assigned-phys", Kind::Register).only(ADDED_BY_23),
];

const FRAME: &[Field] = &[
    off("isFrameAddressTaken"),
    off("isReturnAddressTaken"),
    off("hasStackMap"),
    off("hasPatchPoint"),
    count("stackSize"),
    field("offsetAdjustment", Kind::Signed, "0"),
    alignment("maxAlignment").from(Derived::MaxAlignment),
    off("adjustsStack"),
    off("hasCalls"),
    field("framePointerPolicy", Kind::Text, "none").only(ADDED_BY_23),
    text("stackProtector"),
    text("functionContext"),
    field("maxCallFrameSize", Kind::Unsigned, "4294967295"),
    count("cvBytesOfCalleeSavedRegisters"),
    off("hasOpaqueSPAdjustment"),
    off("hasVAStart"),
    off("hasMustTailInVarArgFunc"),
    off("hasTailCall"),
    off("isCalleeSavedInfoValid").only(ADDED_BY_21),
    count("localFrameSize"),
    text("savePoint").only(REMOVED_BY_22),
    text("restorePoint").only(REMOVED_BY_22),
    optional("savePoint", Kind::Opaque).only(ADDED_BY_22),
    optional("restorePoint", Kind::Opaque).only(ADDED_BY_22),
];

const STACK_ID: Field = field("stack-id", Kind::OneOf("default sgpr-spill noalloc"), "default");

const FIXED_STACK_OBJECT: &[Field] = &[
    ID,
    field("type", Kind::OneOf("default spill-slot"), "default"),
    field("offset", Kind::Signed, "0"),
    count("size"),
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
    field("offset", Kind::Signed, "0"),
    optional("size", Kind::Unsigned),
    alignment("alignment"),
    STACK_ID,
    register("callee-saved-register"),
    on("callee-saved-restored"),
    optional("local-offset", Kind::Signed),
    text("debug-info-variable"),
    text("debug-info-expression"),
    text("debug-info-location"),
];

const SUBSTITUTION: &[Field] = &[
    required("srcinst", Kind::Unsigned),
    required("srcop", Kind::Unsigned),
    required("dstinst", Kind::Unsigned),
    required("dstop", Kind::Unsigned),
    required("subreg", Kind::Unsigned),
];

const CONSTANT: &[Field] =
    &[ID, text("value"), optional("alignment", Kind::Alignment), off("isTargetSpecific")];

const JUMP_TABLES: &[Field] = &[
    required("kind", Kind::Text),
    list("entries", &Kind::Section(&[ID, field("blocks", Kind::Row(&Kind::Text), "[  ]")])),
];

const FUNCTION_INFO: &[Field] = &[
    count("explicitKernArgSize"),
    alignment("maxKernArgAlign"),
    count("ldsSize"),
    count("gdsSize"),
    alignment("dynLDSAlign"),
    off("isEntryFunction"),
    off("isChainFunction").only(ADDED_BY_21),
    off("noSignedZerosFPMath").only(REMOVED_BY_24),
    off("memoryBound"),
    off("waveLimiter"),
    off("hasSpilledSGPRs"),
    off("hasSpilledVGPRs"),
    count("numWaveDispatchSGPRs").only(ADDED_BY_22),
    count("numWaveDispatchVGPRs").only(ADDED_BY_22),
    field("scratchRSrcReg", Kind::RegisterIn("SGPR_128"), "'$private_rsrc_reg'"),
    field("frameOffsetReg", Kind::RegisterIn("SGPR_32"), "'$fp_reg'"),
    field("stackPtrOffsetReg", Kind::RegisterIn("SGPR_32"), "'$sp_reg'"),
    count("bytesInStackArgArea"),
    on("returnsVoid"),
    field("argumentInfo", Kind::Section(ARGUMENTS), "").from(Derived::Arguments),
    count("psInputAddr").only(ADDED_BY_21),
    count("psInputEnable").only(ADDED_BY_21),
    field("maxMemoryClusterDWords", Kind::Unsigned, "8").only(ADDED_BY_21),
    field("mode", Kind::Section(MODE), ""),
    count("highBitsOf32BitAddress"),
    count("occupancy").from(Derived::Occupancy),
    optional("spillPhysVGPRs", Kind::List(&Kind::Register)).only(ADDED_BY_21),
    optional("wwmReservedRegs", Kind::List(&Kind::Register)),
    optional("scavengeFI", Kind::Text),
    register("vgprForAGPRCopy").from(Derived::CopyRegister),
    register("sgprForEXECCopy").only(ADDED_BY_21),
    register("longBranchReservedReg").only(ADDED_BY_21),
    off("hasInitWholeWave").only(ADDED_BY_21),
    count("dynamicVGPRBlockSize").only(ADDED_BY_21),
    count("scratchReservedForDynamicVGPRs").only(ADDED_BY_21),
    count("numKernargPreloadSGPRs").only(ADDED_BY_22),
    off("isWholeWaveFunction").only(ADDED_BY_22),
    field("minNumAGPRs", Kind::Unsigned, "4294967295").only(ADDED_BY_23),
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
    [
        optional("reg", Kind::RegisterIn(class)),
        optional("offset", Kind::Unsigned),
        optional("mask", Kind::Unsigned),
    ]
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
    optional("firstKernArgPreloadReg", SCALAR).only(ADDED_BY_22),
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
pub(super) fn position(key: &[u8]) -> Option<usize> {
    FUNCTION.iter().position(|field| field.key.as_bytes() == key)
}

/// Checks a function's document.
pub(super) fn check(document: Value<'_>, dialect: Dialect) -> Result<()> {
    check_value(document, Kind::Section(FUNCTION), dialect)
}

fn check_value(value: Value<'_>, kind: Kind, dialect: Dialect) -> Result<()> {
    let require = |holds: bool, message: &str| {
        if holds { Ok(()) } else { Err(Fault::invalid(value.offset(), message)) }
    };
    let is_text = matches!(value.shape(), Shape::Scalar | Shape::Block);
    let number = || value.integer().and_then(|number| u64::try_from(number).ok());
    match kind {
        Kind::Opaque => Ok(()),
        Kind::Section(fields) | Kind::Record(fields) => {
            require(matches!(value.shape(), Shape::Mapping | Shape::Empty), "not a mapping")?;
            check_mapping(value, fields, dialect)
        }
        Kind::List(item) | Kind::Row(item) => {
            require(matches!(value.shape(), Shape::Sequence | Shape::Empty), "not a sequence")?;
            value.children().try_for_each(|child| check_value(child, *item, dialect))
        }
        _ if !is_text => require(false, "unexpected scalar"),
        Kind::Text => Ok(()),
        Kind::Boolean => require(value.boolean().is_some(), "invalid boolean"),
        Kind::Unsigned => require(number().is_some(), "invalid number"),
        Kind::Signed => require(value.integer().is_some(), "invalid number"),
        Kind::Alignment => {
            require(number().is_some_and(|n| n.count_ones() <= 1), "must be 0 or a power of two")
        }
        Kind::OneOf(words) => {
            let is_listed = words.split(' ').any(|word| word.as_bytes() == value.text());
            require(is_listed, "unknown enumerated scalar")
        }
        Kind::RegisterIn(title) => {
            let register = named_register(value);
            require(register.is_some(), "expected a named register")?;
            let fits = register.zip(RegisterClass::titled(title.as_bytes())).is_some_and(
                |(register, class)| {
                    register.name.ends_with("_reg") || class.contains(register.units)
                },
            );
            require(fits, "incorrect register class for field")
        }
        Kind::Register => {
            let is_none = matches!(value.text(), b"" | b"$noreg");
            require(is_none || named_register(value).is_some(), "expected a named register")
        }
    }
}

fn check_mapping(mapping: Value<'_>, fields: &[Field], dialect: Dialect) -> Result<()> {
    let mut seen = 0u64;
    for child in mapping.children() {
        let key = || child.key().escape_ascii();
        let matches = |field: &Field| field.key.as_bytes() == child.key();
        let index = fields.iter().rposition(|f| matches(f) && dialect.accepts(f.releases));
        let Some(index) = index else {
            let message = format!("unknown key '{}'", key());
            let may_be_new = dialect.has(NEWER_THAN_TABLES) && !fields.iter().any(matches);
            let fault = if may_be_new { Fault::unsupported } else { Fault::invalid };
            return Err(fault(child.key_offset(), message));
        };
        if seen & 1 << index != 0 {
            let message = format!("duplicated mapping key '{}'", key());
            return Err(Fault::invalid(child.key_offset(), message));
        }
        seen |= 1 << index;
        check_value(child, fields[index].kind, dialect)?;
    }
    // Required keys come first.
    let required = fields.iter().take_while(|field| field.absence == Absence::Refused);
    match required.enumerate().find(|(index, _)| seen & 1 << index == 0) {
        Some((_, field)) => {
            Err(Fault::invalid(mapping.offset(), format!("missing required key '{}'", field.key)))
        }
        None => Ok(()),
    }
}

pub(super) fn named_register(value: Value<'_>) -> Option<&'static PhysicalRegister> {
    PhysicalRegister::named(value.text().trim_ascii().strip_prefix(b"$")?)
}
