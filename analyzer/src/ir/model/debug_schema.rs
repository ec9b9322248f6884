//! The fields of each debug information node, in the order that they print, and what they refer to.

use super::keyword::keywords;
use crate::releases::Releases;
use crate::releases::changes::{DATA_SIZES, LANGUAGE_DIALECTS, LANGUAGE_NAMES, PLACED_BASIC_TYPES};

keywords! {
    /// The nodes that are written as `!Name(field: value, ...)`. [`Kinds`] relies on their order.
    pub enum Schema {
        Location = b"DILocation", AssignId = b"DIAssignID", Generic = b"GenericDINode",
        Subrange = b"DISubrange", GenericSubrange = b"DIGenericSubrange",
        Enumerator = b"DIEnumerator", BasicType = b"DIBasicType",
        FixedPointType = b"DIFixedPointType", StringType = b"DIStringType",
        SubrangeType = b"DISubrangeType", DerivedType = b"DIDerivedType",
        CompositeType = b"DICompositeType", SubroutineType = b"DISubroutineType", File = b"DIFile",
        CompileUnit = b"DICompileUnit", Subprogram = b"DISubprogram",
        LexicalBlock = b"DILexicalBlock", LexicalBlockFile = b"DILexicalBlockFile",
        CommonBlock = b"DICommonBlock", Namespace = b"DINamespace", Module = b"DIModule",
        Macro = b"DIMacro", MacroFile = b"DIMacroFile",
        TemplateType = b"DITemplateTypeParameter", TemplateValue = b"DITemplateValueParameter",
        GlobalVariable = b"DIGlobalVariable", LocalVariable = b"DILocalVariable", Label = b"DILabel",
        GlobalVariableExpression = b"DIGlobalVariableExpression", Property = b"DIObjCProperty",
        ImportedEntity = b"DIImportedEntity",
    }
}

/// What a field's value looks like.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    Reference,
    /// `{a, b}`.
    References,
    String,
    /// With its width in bits.
    Unsigned(u32),
    Signed,
    /// A signed number or a reference.
    Bound,
    /// An unsigned number or a reference.
    Size,
    Boolean,
    /// A number, or a DWARF name with this prefix.
    Dwarf(&'static str),
    /// One of these names, or its index.
    OneOf(&'static [&'static str]),
    /// Names with this prefix, or numbers, between bars.
    Flags(&'static str, &'static [(&'static [u8], u64)]),
}

/// A set of kinds of metadata: a bit for each schema, and a few more.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Kinds(u64);

impl Kinds {
    pub const ANY: Self = Self(u64::MAX);
    pub const NULL: Self = Self(1 << 59);
    pub const STRING: Self = Self(1 << 60);
    pub const VALUE: Self = Self(1 << 61);
    pub const TUPLE: Self = Self(1 << 62);
    pub const EXPRESSION: Self = Self(1 << 63);
    pub const TYPES: Self = Self::between(Schema::BasicType, Schema::SubroutineType);
    const LOCAL_SCOPES: Self = Self::between(Schema::Subprogram, Schema::LexicalBlockFile);
    const SCOPES: Self = Self::between(Schema::BasicType, Schema::Module);
    const MACROS: Self = Self::between(Schema::Macro, Schema::MacroFile);
    const VARIABLES: Self = Self::between(Schema::GlobalVariable, Schema::LocalVariable);
    const GLOBALS: Self = Self::of(&[Schema::GlobalVariableExpression]);
    /// What has a DWARF tag.
    const ENTITIES: Self = Self::between(Schema::Generic, Schema::Module)
        .or(Self::between(Schema::TemplateType, Schema::Label))
        .or(Self::between(Schema::Property, Schema::ImportedEntity));
    /// What can give a number at run time.
    const COMPUTED: Self = Self::VARIABLES.or(Self::EXPRESSION);
    const LIMITS: Self = Self::COMPUTED.or(Self::VALUE).or(Self::of(&[Schema::DerivedType]));

    pub const fn of(schemas: &[Schema]) -> Self {
        match schemas {
            [] => Self(0),
            [first, rest @ ..] => Self(1 << *first as u32).or(Self::of(rest)),
        }
    }

    const fn between(first: Schema, last: Schema) -> Self {
        Self((2 << last as u32) - (1 << first as u32))
    }

    pub const fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

/// What the verifier lets a field refer to, besides nothing.
#[derive(Clone, Copy, Debug)]
pub enum Referent {
    One(Kinds),
    List(Kinds),
}

/// One field of a node.
#[derive(Clone, Copy, Debug)]
pub struct Field {
    pub name: &'static str,
    pub syntax: Syntax,
    pub referent: Referent,
    pub releases: Releases,
    pub is_required: bool,
    /// It cannot be written as `null`, or as an empty string.
    pub is_never_blank: bool,
    /// The value of a field that is left out, as it is written. `None` is unlike any value.
    pub default: Option<&'static str>,
    /// It prints even with its default value.
    pub is_always_printed: bool,
    /// It is read, but merged into other fields.
    pub is_legacy: bool,
}

const fn field(name: &'static str, syntax: Syntax, default: &'static str) -> Field {
    let default = Some(default);
    Field {
        name,
        syntax,
        referent: Referent::One(Kinds::ANY),
        releases: Releases::ALL,
        is_never_blank: false,
        is_required: false,
        default,
        is_always_printed: false,
        is_legacy: false,
    }
}

impl Field {
    const fn required(self) -> Self {
        Self { is_required: true, ..self }
    }

    const fn never_blank(self) -> Self {
        Self { is_never_blank: true, ..self }
    }

    const fn to(self, kinds: Kinds) -> Self {
        Self { referent: Referent::One(kinds), ..self }
    }

    const fn of(self, releases: Releases) -> Self {
        Self { releases, ..self }
    }

    const fn printed(self) -> Self {
        Self { is_always_printed: true, ..self }
    }

    const fn optional(self) -> Self {
        Self { default: None, ..self }
    }

    const fn legacy(self) -> Self {
        Self { is_legacy: true, ..self.optional() }
    }

    const fn or(self, default: &'static str) -> Self {
        Self { default: Some(default), ..self }
    }
}

const fn reference(name: &'static str) -> Field {
    field(name, Syntax::Reference, "null")
}

const fn one(name: &'static str, schema: Schema) -> Field {
    reference(name).to(Kinds::of(&[schema]))
}

const fn list(name: &'static str, kinds: Kinds) -> Field {
    Field { referent: Referent::List(kinds), ..reference(name) }
}

const fn string(name: &'static str) -> Field {
    field(name, Syntax::String, "\"\"")
}

const fn unsigned(name: &'static str, bits: u32) -> Field {
    field(name, Syntax::Unsigned(bits), "0")
}

const fn boolean(name: &'static str) -> Field {
    field(name, Syntax::Boolean, "false")
}

const fn bound(name: &'static str) -> Field {
    field(name, Syntax::Bound, "null").to(Kinds::COMPUTED.or(Kinds::VALUE))
}

const fn dwarf(name: &'static str, prefix: &'static str) -> Field {
    field(name, Syntax::Dwarf(prefix), "0")
}

const fn one_of(name: &'static str, names: &'static [&'static str]) -> Field {
    field(name, Syntax::OneOf(names), names[0])
}

/// Each group comes before its members.
#[rustfmt::skip]
const NODE_FLAGS: &[(&[u8], u64)] = &[
    (b"Public", 3), (b"Private", 1), (b"Protected", 2), (b"VirtualInheritance", 3 << 16),
    (b"SingleInheritance", 1 << 16), (b"MultipleInheritance", 2 << 16),
    (b"IndirectVirtualBase", 1 << 2 | 1 << 5), (b"FwdDecl", 1 << 2), (b"AppleBlock", 1 << 3),
    (b"ReservedBit4", 1 << 4), (b"Virtual", 1 << 5), (b"Artificial", 1 << 6), (b"Explicit", 1 << 7),
    (b"Prototyped", 1 << 8), (b"ObjcClassComplete", 1 << 9), (b"ObjectPointer", 1 << 10),
    (b"Vector", 1 << 11), (b"StaticMember", 1 << 12), (b"LValueReference", 1 << 13),
    (b"RValueReference", 1 << 14), (b"ExportSymbols", 1 << 15), (b"IntroducedVirtual", 1 << 18),
    (b"BitField", 1 << 19), (b"NoReturn", 1 << 20), (b"TypePassByValue", 1 << 22),
    (b"TypePassByReference", 1 << 23), (b"EnumClass", 1 << 24), (b"Thunk", 1 << 25),
    (b"NonTrivial", 1 << 26), (b"BigEndian", 1 << 27), (b"LittleEndian", 1 << 28),
    (b"AllCallsDescribed", 1 << 29), (b"NameIsSimplified", 1 << 30),
];

pub const LOCAL_TO_UNIT: u64 = 1 << 2;
pub const DEFINITION: u64 = 1 << 3;
pub const OPTIMIZED: u64 = 1 << 4;

#[rustfmt::skip]
pub const SUBPROGRAM_FLAGS: &[(&[u8], u64)] = &[
    (b"Virtual", 1), (b"PureVirtual", 2), (b"LocalToUnit", LOCAL_TO_UNIT),
    (b"Definition", DEFINITION), (b"Optimized", OPTIMIZED), (b"Pure", 1 << 5),
    (b"Elemental", 1 << 6), (b"Recursive", 1 << 7), (b"MainSubprogram", 1 << 8),
    (b"Deleted", 1 << 9), (b"ObjCDirect", 1 << 11),
];

const EMISSION_KINDS: &[&str] = &["NoDebug", "FullDebug", "LineTablesOnly", "DebugDirectivesOnly"];
const DIALECTS: &[&str] = &["0", "DW_LLVM_LANG_DIALECT_simt", "DW_LLVM_LANG_DIALECT_tile"];

const TAG: Field = dwarf("tag", "DW_TAG_").required().printed();
const NAME: Field = string("name");
const SCOPE: Field = reference("scope").to(Kinds::SCOPES);
const OWN_SCOPE: Field = SCOPE.required().printed();
const LOCAL_SCOPE: Field = OWN_SCOPE.never_blank().to(Kinds::LOCAL_SCOPES);
const FILE: Field = one("file", Schema::File);
const UNCHECKED_FILE: Field = reference("file");
const LINE: Field = unsigned("line", 32);
const COLUMN: Field = unsigned("column", 16);
const TYPE: Field = reference("type").to(Kinds::TYPES);
const BASE_TYPE: Field = reference("baseType").to(Kinds::TYPES);
const SIZE: Field = field("size", Syntax::Size, "0").to(Kinds::VALUE);
const DYNAMIC_SIZE: Field = SIZE.to(Kinds::COMPUTED.or(Kinds::VALUE));
const OFFSET: Field = field("offset", Syntax::Size, "0");
const ALIGN: Field = unsigned("align", 32);
const ENCODING: Field = dwarf("encoding", "DW_ATE_");
const FLAGS: Field = field("flags", Syntax::Flags("DIFlag", NODE_FLAGS), "0");
const ANNOTATIONS: Field = reference("annotations");
/// Any list without a `null`.
const ELEMENTS: Field = list("elements", Kinds(!Kinds::NULL.0));
const TEMPLATE_PARAMETERS: Field =
    list("templateParams", Kinds::between(Schema::TemplateType, Schema::TemplateValue));
const INHABITANTS: Field = unsigned("num_extra_inhabitants", 32);
const BASE_TAG: Field = dwarf("tag", "DW_TAG_").or("DW_TAG_base_type");
const MACRO_TYPE: Field = dwarf("type", "DW_MACINFO_");

impl Schema {
    #[rustfmt::skip]
    pub fn fields(self) -> &'static [Field] {
        match self {
            Self::AssignId => &[],
            Self::Location => const { &[
                LINE.printed(), COLUMN, LOCAL_SCOPE, one("inlinedAt", Self::Location),
                boolean("isImplicitCode"),
                unsigned("atomGroup", 64), unsigned("atomRank", 8),
            ] },
            Self::Generic => const { &[
                TAG, string("header"), field("operands", Syntax::References, "null"),
            ] },
            Self::Subrange => const { &[
                bound("count").never_blank(), bound("lowerBound"), bound("upperBound"),
                bound("stride"),
            ] },
            Self::GenericSubrange => const { &[
                bound("count").to(Kinds::COMPUTED), bound("lowerBound").to(Kinds::COMPUTED),
                bound("upperBound").to(Kinds::COMPUTED), bound("stride").to(Kinds::COMPUTED),
            ] },
            Self::Enumerator => const { &[
                NAME.required().printed(), field("value", Syntax::Signed, "0").required().printed(),
                boolean("isUnsigned"),
            ] },
            Self::BasicType => const { &[
                BASE_TAG, NAME, SCOPE.of(PLACED_BASIC_TYPES), FILE.of(PLACED_BASIC_TYPES),
                LINE.of(PLACED_BASIC_TYPES), SIZE, ALIGN, unsigned("dataSize", 32).of(DATA_SIZES),
                ENCODING, INHABITANTS, FLAGS,
            ] },
            Self::FixedPointType => const { &[
                BASE_TAG, NAME, SCOPE.of(PLACED_BASIC_TYPES), FILE.of(PLACED_BASIC_TYPES),
                LINE.of(PLACED_BASIC_TYPES), SIZE, ALIGN, ENCODING, FLAGS,
                one_of("kind", &["Binary", "Decimal", "Rational"]).printed(),
                field("factor", Syntax::Signed, "0"), field("numerator", Syntax::Signed, "0"),
                field("denominator", Syntax::Signed, "0"),
            ] },
            Self::StringType => const { &[
                BASE_TAG.or("DW_TAG_string_type"), NAME, reference("stringLength"),
                reference("stringLengthExpression"), reference("stringLocationExpression"),
                SIZE.to(Kinds::ANY), ALIGN, ENCODING,
            ] },
            Self::SubrangeType => const { &[
                NAME, reference("scope"), UNCHECKED_FILE, LINE, SIZE, ALIGN, FLAGS,
                BASE_TYPE.printed(), bound("lowerBound").to(Kinds::LIMITS),
                bound("upperBound").to(Kinds::LIMITS), bound("stride"), bound("bias"),
            ] },
            Self::DerivedType => const { &[
                TAG, NAME, SCOPE, FILE, LINE, BASE_TYPE.required().printed(), DYNAMIC_SIZE, ALIGN,
                OFFSET, FLAGS, reference("extraData"), unsigned("dwarfAddressSpace", 32).optional(),
                ANNOTATIONS, unsigned("ptrAuthKey", 3), boolean("ptrAuthIsAddressDiscriminated"),
                unsigned("ptrAuthExtraDiscriminator", 16), boolean("ptrAuthIsaPointer"),
                boolean("ptrAuthAuthenticatesNullValues"),
            ] },
            Self::CompositeType => const { &[
                TAG, NAME, SCOPE, FILE, LINE, BASE_TYPE, DYNAMIC_SIZE, ALIGN, OFFSET, INHABITANTS,
                FLAGS, ELEMENTS, dwarf("runtimeLang", "DW_LANG_"),
                reference("vtableHolder").to(Kinds::TYPES), TEMPLATE_PARAMETERS,
                string("identifier"), one("discriminator", Self::DerivedType),
                reference("dataLocation"), reference("associated"), reference("allocated"),
                bound("rank").to(Kinds::ANY), ANNOTATIONS, reference("specification"),
                dwarf("enumKind", "DW_APPLE_ENUM_KIND_").optional(), reference("bitStride"),
            ] },
            Self::SubroutineType => const { &[
                FLAGS, dwarf("cc", "DW_CC_"),
                list("types", Kinds::TYPES.or(Kinds::NULL)).required().printed(),
            ] },
            Self::File => const { &[
                string("filename").required().printed(), string("directory").required().printed(),
                one_of("checksumkind", &["CSK_MD5", "CSK_SHA1", "CSK_SHA256"]).optional(),
                string("checksum").optional(), string("source").optional(),
            ] },
            Self::CompileUnit => const { &[
                dwarf("language", "DW_LANG_").optional(),
                dwarf("sourceLanguageName", "DW_LNAME_").optional().of(LANGUAGE_NAMES),
                unsigned("sourceLanguageVersion", 32), FILE.required().never_blank().printed(),
                string("producer"), boolean("isOptimized").printed(), string("flags"),
                unsigned("runtimeVersion", 32).printed(), string("splitDebugFilename"),
                one_of("emissionKind", EMISSION_KINDS).printed(),
                list("enums", Kinds::of(&[Self::CompositeType])),
                list("retainedTypes", Kinds::TYPES.or(Kinds::of(&[Self::Subprogram]))),
                list("globals", Kinds::GLOBALS),
                list("imports", Kinds::of(&[Self::ImportedEntity])), list("macros", Kinds::MACROS),
                unsigned("dwoId", 64), boolean("splitDebugInlining").or("true"),
                boolean("debugInfoForProfiling"),
                one_of("nameTableKind", &["Default", "GNU", "None", "Apple"]),
                boolean("rangesBaseAddress"), string("sysroot"), string("sdk"),
                one_of("dialect", DIALECTS).of(LANGUAGE_DIALECTS),
            ] },
            Self::Subprogram => const { &[
                NAME, string("linkageName"), SCOPE.printed(), FILE, LINE,
                one("type", Self::SubroutineType), unsigned("scopeLine", 32),
                reference("containingType").to(Kinds::TYPES), unsigned("virtualIndex", 32),
                field("thisAdjustment", Syntax::Signed, "0"), FLAGS,
                field("spFlags", Syntax::Flags("DISPFlag", SUBPROGRAM_FLAGS), "0").optional(),
                one("unit", Self::CompileUnit), TEMPLATE_PARAMETERS,
                one("declaration", Self::Subprogram),
                list("retainedNodes", Kinds::ENTITIES.or(Kinds::GLOBALS)),
                list("thrownTypes", Kinds::TYPES), ANNOTATIONS, string("targetFuncName"),
                boolean("keyInstructions"), boolean("isLocal").legacy(),
                boolean("isDefinition").legacy(), boolean("isOptimized").legacy(),
                dwarf("virtuality", "DW_VIRTUALITY_").legacy(),
            ] },
            Self::LexicalBlock => &[LOCAL_SCOPE, UNCHECKED_FILE, LINE, COLUMN],
            Self::LexicalBlockFile => const { &[
                LOCAL_SCOPE, UNCHECKED_FILE, unsigned("discriminator", 32).required().printed(),
            ] },
            Self::CommonBlock => const { &[
                OWN_SCOPE, one("declaration", Self::GlobalVariable).printed(), NAME,
                UNCHECKED_FILE, LINE,
            ] },
            Self::Namespace => const { &[NAME, OWN_SCOPE, boolean("exportSymbols")] },
            Self::Module => const { &[
                OWN_SCOPE.to(Kinds::ANY), NAME.required(), string("configMacros"),
                string("includePath"), string("apinotes"), UNCHECKED_FILE, LINE, boolean("isDecl"),
            ] },
            Self::Macro => const { &[
                MACRO_TYPE.required().printed(), LINE, NAME.required(), string("value"),
            ] },
            Self::MacroFile => const { &[
                MACRO_TYPE.legacy(), LINE, FILE.required().printed(), list("nodes", Kinds::MACROS),
            ] },
            Self::TemplateType => const { &[
                NAME, TYPE.required().printed(), boolean("defaulted"),
            ] },
            Self::TemplateValue => const { &[
                BASE_TAG.or("DW_TAG_template_value_parameter"), NAME, TYPE, boolean("defaulted"),
                reference("value").required().printed(),
            ] },
            Self::GlobalVariable => const { &[
                NAME.never_blank(), string("linkageName"), SCOPE.printed(), FILE, LINE, TYPE,
                boolean("isLocal").printed(), boolean("isDefinition").or("true").printed(),
                one("declaration", Self::DerivedType), reference("templateParams"), ALIGN,
                ANNOTATIONS,
            ] },
            Self::LocalVariable => const { &[
                NAME, unsigned("arg", 16), LOCAL_SCOPE, FILE, LINE, TYPE, FLAGS, ALIGN, ANNOTATIONS,
            ] },
            Self::Label => const { &[
                LOCAL_SCOPE, NAME.required(), FILE.required(), LINE.required(), COLUMN,
                boolean("isArtificial"), unsigned("coroSuspendIdx", 64).optional(),
            ] },
            Self::GlobalVariableExpression => const { &[
                one("var", Self::GlobalVariable).required(),
                reference("expr").to(Kinds::EXPRESSION).required(),
            ] },
            Self::Property => const { &[
                NAME, FILE, LINE, string("setter"), string("getter"), unsigned("attributes", 32),
                TYPE,
            ] },
            Self::ImportedEntity => const { &[
                TAG, NAME, OWN_SCOPE, reference("entity").to(Kinds::ENTITIES), UNCHECKED_FILE,
                LINE, reference("elements"),
            ] },
        }
    }

    pub fn field_index(self, name: &[u8]) -> Option<usize> {
        self.fields().iter().position(|field| field.name.as_bytes() == name)
    }

    /// The fields whose nodes LLVM numbers before those of the others.
    pub fn fields_numbered_first(self) -> &'static [&'static str] {
        match self {
            Self::Subprogram => &["file", "scope", "type", "unit", "declaration", "retainedNodes"],
            Self::SubrangeType | Self::DerivedType | Self::CompositeType => {
                &["file", "scope", "size", "offset"]
            }
            Self::BasicType
            | Self::FixedPointType
            | Self::LexicalBlock
            | Self::LexicalBlockFile
            | Self::Module => &["file"],
            _ => &[],
        }
    }
}
