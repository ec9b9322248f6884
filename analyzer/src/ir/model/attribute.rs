//! Attributes, in interned sets that are sorted as LLVM prints them.

use std::num::NonZeroU32;

use super::constant::Const;
use super::intern::SliceInterner;
use super::keyword::keywords;
use super::module::Module;
use super::text::Symbol;
use super::types::Type;
use crate::support::id::define_id;

define_id! {
    /// The attributes of one function, result or parameter.
    pub struct AttributeSet;
}

define_id! {
    /// A set for each parameter, up to the last that has any attribute.
    pub struct ParameterSets;
}

impl AttributeSet {
    pub const EMPTY: Self = Self(NonZeroU32::MIN);
}

/// The attributes of a function or a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Attributes {
    pub function: AttributeSet,
    pub result: AttributeSet,
    pub parameters: ParameterSets,
}

impl Attributes {
    pub const NONE: Self = Self {
        function: AttributeSet::EMPTY,
        result: AttributeSet::EMPTY,
        parameters: ParameterSets(NonZeroU32::MIN),
    };
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Attribute {
    Keyword(Kind, Payload),
    String {
        key: Symbol,
        value: Symbol,
    },
    /// `#7`, until the whole module has been read.
    Group(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Payload {
    None,
    Number(u64),
    Type(Type),
    Range(Const, Const),
    Memory(Effects),
    /// What stands between the parentheses, in canonical form.
    Text(Symbol),
}

keywords! {
    /// The keyword attributes, in the order that LLVM prints them.
    pub enum Kind {
        AllocAlign = b"allocalign", AllocPtr = b"allocptr", AlwaysInline = b"alwaysinline",
        ArgMemOnly = b"argmemonly",
        Builtin = b"builtin", Cold = b"cold", Convergent = b"convergent",
        CoroOnlyDestroy = b"coro_only_destroy_when_complete", CoroElideSafe = b"coro_elide_safe",
        DeadOnReturn = b"dead_on_return", DeadOnUnwind = b"dead_on_unwind",
        DisableSanitizer = b"disable_sanitizer_instrumentation", Flatten = b"flatten",
        RetThunkExtern = b"fn_ret_thunk_extern", Hot = b"hot", HybridPatchable = b"hybrid_patchable",
        ImmArg = b"immarg", InReg = b"inreg", InaccessibleMemOnly = b"inaccessiblememonly",
        InaccessibleOrArgMemOnly = b"inaccessiblemem_or_argmemonly",
        InlineHint = b"inlinehint", JumpTable = b"jumptable",
        MinSize = b"minsize", MustProgress = b"mustprogress", Naked = b"naked", Nest = b"nest",
        NoAlias = b"noalias", NoBuiltin = b"nobuiltin", NoCallback = b"nocallback",
        NoCapture = b"nocapture",
        NoCfCheck = b"nocf_check", NoCreateUndefOrPoison = b"nocreateundeforpoison",
        NoDivergenceSource = b"nodivergencesource", NoDuplicate = b"noduplicate", NoExt = b"noext",
        NoFree = b"nofree", NoIpa = b"noipa", NoImplicitFloat = b"noimplicitfloat",
        NoInline = b"noinline", NoMerge = b"nomerge", NoOutline = b"nooutline",
        NoProfile = b"noprofile", NoRecurse = b"norecurse", NoRedZone = b"noredzone",
        NoReturn = b"noreturn", NoSanitizeBounds = b"nosanitize_bounds",
        NoSanitizeCoverage = b"nosanitize_coverage", NoSync = b"nosync", NoUndef = b"noundef",
        NoUnwind = b"nounwind", NonLazyBind = b"nonlazybind", NonNull = b"nonnull",
        NullPointerIsValid = b"null_pointer_is_valid", OptForFuzzing = b"optforfuzzing",
        OptDebug = b"optdebug", OptSize = b"optsize", OptNone = b"optnone",
        PresplitCoroutine = b"presplitcoroutine", ReadNone = b"readnone", ReadOnly = b"readonly",
        Returned = b"returned", ReturnsTwice = b"returns_twice", SignExt = b"signext",
        SafeStack = b"safestack", SanitizeAddress = b"sanitize_address",
        SanitizeAllocToken = b"sanitize_alloc_token", SanitizeHwAddress = b"sanitize_hwaddress",
        SanitizeMemTag = b"sanitize_memtag", SanitizeMemory = b"sanitize_memory",
        SanitizeNumerical = b"sanitize_numerical_stability", SanitizeRealtime = b"sanitize_realtime",
        SanitizeBlocking = b"sanitize_realtime_blocking", SanitizeThread = b"sanitize_thread",
        SanitizeType = b"sanitize_type", ShadowCallStack = b"shadowcallstack",
        SkipProfile = b"skipprofile", Speculatable = b"speculatable",
        LoadHardening = b"speculative_load_hardening", Ssp = b"ssp", SspReq = b"sspreq",
        SspStrong = b"sspstrong", StrictFp = b"strictfp", SwiftAsync = b"swiftasync",
        SwiftError = b"swifterror", SwiftSelf = b"swiftself", WillReturn = b"willreturn",
        Writable = b"writable", WriteOnly = b"writeonly", ZeroExt = b"zeroext",
        ByRef = b"byref", ByVal = b"byval", ElementType = b"elementtype", InAlloca = b"inalloca",
        Preallocated = b"preallocated", StructRet = b"sret",
        Align = b"align", Allocator = b"allockind", AllocSize = b"allocsize", Captures = b"captures",
        DenormalFpEnv = b"denormal_fpenv", Dereferenceable = b"dereferenceable",
        DereferenceableOrNull = b"dereferenceable_or_null", Memory = b"memory",
        NoFpClass = b"nofpclass", AlignStack = b"alignstack", UwTable = b"uwtable",
        VScaleRange = b"vscale_range", Range = b"range", Initializes = b"initializes",
    }
}

/// What an attribute is attached to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Function,
    Result,
    Parameter,
}

impl Kind {
    pub fn applies_to(self, place: Place) -> bool {
        use Kind::*;
        match self {
            AlignStack => true,
            NoFree | Preallocated => place != Place::Result,
            Align
            | Dereferenceable
            | DereferenceableOrNull
            | InReg
            | NoAlias
            | NoExt
            | NoFpClass
            | NonNull
            | NoUndef
            | Range
            | SignExt
            | ZeroExt => place != Place::Function,
            AllocAlign | AllocPtr | ByRef | ByVal | Captures | DeadOnReturn | DeadOnUnwind
            | ElementType | ImmArg | InAlloca | Initializes | Nest | NoCapture | ReadNone
            | ReadOnly | Returned | StructRet | SwiftAsync | SwiftError | SwiftSelf | Writable
            | WriteOnly => place == Place::Parameter,
            _ => place == Place::Function,
        }
    }
}

keywords! {
    /// How `memory(...)` lets a location be used.
    pub enum Access { None = b"none", Read = b"read", Write = b"write", ReadWrite = b"readwrite", }
}

impl Access {
    fn intersect(self, other: Self) -> Self {
        [Self::None, Self::Read, Self::Write, Self::ReadWrite][self as usize & other as usize]
    }
}

/// The locations of `memory(...)` other than the default one, in the order that they print.
pub const LOCATIONS: [&[u8]; 5] =
    [b"argmem", b"inaccessiblemem", b"errnomem", b"target_mem0", b"target_mem1"];

/// The contents of `memory(...)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Effects {
    pub default: Access,
    pub locations: [Access; LOCATIONS.len()],
}

impl Effects {
    pub fn uniform(access: Access) -> Self {
        Self { default: access, locations: [access; LOCATIONS.len()] }
    }

    /// What one of the function attributes that `memory(...)` replaced stands for.
    pub fn of_legacy_attribute(word: &[u8]) -> Option<Self> {
        let only = |indices: &[usize]| {
            let mut effects = Self::uniform(Access::None);
            indices.iter().for_each(|&index| effects.locations[index] = Access::ReadWrite);
            effects
        };
        Some(match word {
            b"readnone" => Self::uniform(Access::None),
            b"readonly" => Self::uniform(Access::Read),
            b"writeonly" => Self::uniform(Access::Write),
            b"argmemonly" => only(&[0]),
            b"inaccessiblememonly" => only(&[1]),
            b"inaccessiblemem_or_argmemonly" => only(&[0, 1]),
            _ => return None,
        })
    }

    pub fn intersect(self, other: Self) -> Self {
        let locations = std::array::from_fn(|at| self.locations[at].intersect(other.locations[at]));
        Self { default: self.default.intersect(other.default), locations }
    }
}

/// The classes of `nofpclass(...)` with their bits, each group before its members.
pub const FLOAT_CLASSES: [(&[u8], u64); 16] = [
    (b"all", 0x3ff),
    (b"nan", 0x3),
    (b"snan", 0x1),
    (b"qnan", 0x2),
    (b"inf", 0x204),
    (b"ninf", 0x4),
    (b"pinf", 0x200),
    (b"zero", 0x60),
    (b"nzero", 0x20),
    (b"pzero", 0x40),
    (b"sub", 0x90),
    (b"nsub", 0x10),
    (b"psub", 0x80),
    (b"norm", 0x108),
    (b"nnorm", 0x8),
    (b"pnorm", 0x100),
];

/// Writes the names that cover a mask, given names that list each group before its members.
pub fn write_mask(mut mask: u64, names: &[(&[u8], u64)], separator: &[u8], out: &mut Vec<u8>) {
    for &(name, bits) in names {
        if mask & bits == bits {
            mask &= !bits;
            out.extend_from_slice(name);
            out.extend_from_slice(if mask == 0 { b"" } else { separator });
        }
    }
}

/// How `denormal_fpenv(...)` treats results and inputs.
pub type DenormalMode = [Denormals; 2];

keywords! {
    /// What happens to a denormal number.
    pub enum Denormals {
        Ieee = b"ieee", PreserveSign = b"preservesign", PositiveZero = b"positivezero",
        Dynamic = b"dynamic",
    }
}

/// The canonical contents of `denormal_fpenv(...)`.
pub fn denormal_environment(default: DenormalMode, float: DenormalMode) -> String {
    let text = |[output, input]: DenormalMode| {
        if output == input { output.to_string() } else { format!("{output}|{input}") }
    };
    match default {
        _ if float == default => text(default),
        [Denormals::Ieee, Denormals::Ieee] => format!("float: {}", text(float)),
        _ => format!("{}, float: {}", text(default), text(float)),
    }
}

/// The attribute sets of one module.
pub struct AttributeSets {
    pub sets: SliceInterner<AttributeSet, Attribute>,
    pub parameters: SliceInterner<ParameterSets, AttributeSet>,
}

impl AttributeSets {
    pub fn new() -> Self {
        Self { sets: SliceInterner::new(), parameters: SliceInterner::new() }
    }

    pub fn get(&self, set: AttributeSet, wanted: Kind) -> Option<Payload> {
        self.sets[set].iter().find_map(|attribute| match *attribute {
            Attribute::Keyword(kind, payload) if kind == wanted => Some(payload),
            _ => None,
        })
    }

    pub fn has(&self, set: AttributeSet, kind: Kind) -> bool {
        self.get(set, kind).is_some()
    }

    /// What a function or a call may do to memory.
    pub fn effects(&self, set: AttributeSet) -> Effects {
        match self.get(set, Kind::Memory) {
            Some(Payload::Memory(effects)) => effects,
            _ => Effects::uniform(Access::ReadWrite),
        }
    }

    pub fn parameter(&self, attributes: Attributes, index: usize) -> AttributeSet {
        self.parameters[attributes.parameters].get(index).copied().unwrap_or(AttributeSet::EMPTY)
    }

    pub fn parameter_has(&self, attributes: Attributes, index: usize, kind: Kind) -> bool {
        self.has(self.parameter(attributes, index), kind)
    }

    pub fn intern_parameters(&mut self, sets: &[AttributeSet]) -> ParameterSets {
        let used = sets.iter().rposition(|&set| set != AttributeSet::EMPTY);
        self.parameters.intern(&sets[..used.map_or(0, |last| last + 1)])
    }
}

impl Module {
    /// Interns attributes in any order. Of two with the same name, the later one wins.
    pub(in crate::ir) fn make_attribute_set(
        &mut self,
        attributes: &mut Vec<Attribute>,
    ) -> AttributeSet {
        let key = |attribute: &Attribute| match *attribute {
            Attribute::Keyword(kind, _) => (0, kind as usize, &[][..]),
            Attribute::String { key, .. } => (1, 0, &self.symbols[key]),
            // Groups stay in the order that they are written in, which decides who wins.
            Attribute::Group(_) => (2, 0, &[][..]),
        };
        attributes.sort_by(|left, right| key(left).cmp(&key(right)));
        attributes.dedup_by(|later, earlier| {
            let replaces = key(later) == key(earlier) && !matches!(later, Attribute::Group(_));
            if replaces {
                *earlier = *later;
            }
            replaces
        });
        self.attributes.sets.intern(attributes)
    }

    /// A copy of a set, after a change.
    pub(in crate::ir) fn edit_attributes(
        &mut self,
        set: AttributeSet,
        edit: impl FnOnce(&mut Vec<Attribute>),
    ) -> AttributeSet {
        let mut attributes = self.attributes.sets[set].to_vec();
        edit(&mut attributes);
        self.make_attribute_set(&mut attributes)
    }

    pub(in crate::ir) fn with_string(
        &mut self,
        set: AttributeSet,
        key: &[u8],
        value: &[u8],
    ) -> AttributeSet {
        let (key, value) = (self.symbols.intern(key), self.symbols.intern(value));
        self.edit_attributes(set, |attributes| attributes.push(Attribute::String { key, value }))
    }

    pub(in crate::ir) fn string_in(&self, set: AttributeSet, wanted: &str) -> Option<&[u8]> {
        self.attributes.sets[set].iter().find_map(|attribute| match *attribute {
            Attribute::String { key, value } if self.symbols[key] == *wanted.as_bytes() => {
                Some(&self.symbols[value])
            }
            _ => None,
        })
    }
}
