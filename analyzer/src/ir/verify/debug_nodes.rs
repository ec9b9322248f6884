//! Rules about single debug information nodes. The schema says what each field may refer to.

use super::{MAX_CHAIN, Verdict, ensure};
use crate::ir::model::debug_schema::{Kinds, Referent, Schema};
use crate::ir::model::dwarf;
use crate::ir::model::metadata::{Metadata, Node, NodeKind};
use crate::ir::model::module::Module;
use crate::releases::changes;
use crate::support::digits::parse_number;

/// The operations that may stand anywhere in an expression.
const OPERATIONS: &str = "LLVM_arg LLVM_convert LLVM_extract_bits_sext LLVM_extract_bits_zext \
    LLVM_implicit_pointer LLVM_tag_offset abs and bregx consts constu deref deref_size div dup eq \
    ge gt le lit0 lt minus mod mul ne neg not or over plus plus_uconst push_object_address regx \
    rot shl shr shra xderef xor";

const WRONG_TAG: &str = "a node of this kind cannot have this tag, or needs one";

/// A node, with short ways to ask about its fields. It may be of any kind.
#[derive(Clone, Copy)]
pub struct DebugNode<'a> {
    module: &'a Module,
    pub node: Node,
}

fn is_among(word: &[u8], list: &str) -> bool {
    list.split_ascii_whitespace().any(|it| it.as_bytes() == word)
}

impl Module {
    pub(super) fn debug_node(&self, node: Node) -> DebugNode<'_> {
        DebugNode { module: self, node: self.nodes.canonical(node) }
    }

    pub(super) fn kind_of(&self, metadata: Metadata) -> Kinds {
        match metadata {
            Metadata::Null => Kinds::NULL,
            Metadata::String(_) => Kinds::STRING,
            Metadata::Constant(_) | Metadata::Local(_) => Kinds::VALUE,
            Metadata::Word(_) => Kinds::ANY,
            Metadata::Node(node) => match self.nodes.data[node].kind {
                NodeKind::Debug(schema) => Kinds::of(&[schema]),
                NodeKind::Expression => Kinds::EXPRESSION,
                _ => Kinds::TUPLE,
            },
        }
    }
}

impl<'a> DebugNode<'a> {
    pub fn is(self, schema: Schema) -> bool {
        self.module.nodes.schema(self.node) == Some(schema)
    }

    pub fn is_distinct(self) -> bool {
        self.module.nodes.data[self.node].distinct
    }

    fn field(self, name: &str) -> Metadata {
        self.module.nodes.field(self.node, name)
    }

    pub fn has(self, name: &str) -> bool {
        self.field(name) != Metadata::Null
    }

    pub fn get(self, name: &str) -> Option<Self> {
        Some(self.module.debug_node(self.field(name).node()?))
    }

    pub fn number(self, name: &str) -> Option<u64> {
        self.module.metadata_number(self.field(name))
    }

    fn text(self, name: &str) -> &'a [u8] {
        self.module.metadata_text(self.field(name)).unwrap_or_default()
    }

    fn list(self, name: &str) -> &'a [Metadata] {
        self.get(name).map_or(&[], |it| self.module.nodes.operands_of(it.node))
    }

    fn members(self, name: &str) -> impl Iterator<Item = Self> + use<'a> {
        self.list(name).iter().filter_map(move |it| Some(self.module.debug_node(it.node()?)))
    }

    /// This node, what its field refers to, and so on.
    pub fn chain(self, name: &'static str) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), move |it| it.get(name)).take(MAX_CHAIN)
    }

    /// The subprogram that this node's scope lies in.
    pub fn subprogram(self) -> Option<Self> {
        let is_block = |it: &Self| it.is(Schema::LexicalBlock) || it.is(Schema::LexicalBlockFile);
        let found = self.get("scope")?.chain("scope").find(|it| !is_block(it));
        found.filter(|it| it.is(Schema::Subprogram))
    }

    fn has_tag(self, tags: &str) -> bool {
        self.text("tag").strip_prefix(b"DW_TAG_").is_some_and(|tag| is_among(tag, tags))
    }

    pub fn has_flag(self, flag: &str) -> bool {
        let flags = self.text(if flag.starts_with("DISP") { "spFlags" } else { "flags" });
        flags.split(|&byte| byte == b' ').any(|it| it == flag.as_bytes())
    }

    fn is_definition(self) -> bool {
        self.has_flag("DISPFlagDefinition")
    }

    /// LLVM's verifier follows some fields blindly, and then crashes or never ends.
    pub fn may_crash_llvm(self) -> bool {
        let is_endless = |name| self.chain(name).count() == MAX_CHAIN;
        match self.module.nodes.schema(self.node) {
            Some(Schema::Location) => {
                is_endless("inlinedAt")
                    || self.get("inlinedAt").is_some_and(|it| !it.is(Schema::Location))
            }
            Some(Schema::LexicalBlock | Schema::LexicalBlockFile) => is_endless("scope"),
            Some(schema @ Schema::GlobalVariableExpression) => {
                self.references(schema).is_err()
                    || !self.has("var")
                    || self.get("expr").is_some_and(|it| it.verify().is_err())
            }
            _ => false,
        }
    }

    pub fn verify(self) -> Verdict {
        match self.module.nodes.data[self.node].kind {
            NodeKind::Debug(schema) => self.references(schema).and_then(|()| self.rules(schema)),
            NodeKind::Expression => ensure(
                self.is_valid_expression(),
                "an operation of this expression is unknown, misplaced or cut short",
            ),
            _ => Ok(()),
        }
    }

    fn references(self, schema: Schema) -> Verdict {
        let (module, nodes) = (self.module, &self.module.nodes);
        for (field, &value) in schema.fields().iter().zip(nodes.operands_of(self.node)) {
            let fits = match (field.referent, value) {
                (_, Metadata::Null) => true,
                (Referent::One(kinds), _) => kinds.meets(module.kind_of(value)),
                (Referent::List(kinds), Metadata::Node(list)) => {
                    nodes.data[list].kind == NodeKind::Tuple
                        && nodes.operands_of(list).iter().all(|&it| kinds.meets(module.kind_of(it)))
                }
                (Referent::List(_), _) => false,
            };
            ensure(fits, "a field of this node refers to the wrong kind of metadata")?;
        }
        Ok(())
    }

    /// The rules that involve a tag, several fields, or the fields of another node.
    fn rules(self, schema: Schema) -> Verdict {
        let has = |name| self.has(name);
        let tagged = |tags| ensure(self.has_tag(tags), WRONG_TAG);
        let tagged_if_at_all = |tags| if has("tag") { tagged(tags) } else { Ok(()) };
        match schema {
            Schema::Location | Schema::LexicalBlock | Schema::LexicalBlockFile => {
                let scope = self.get("scope").filter(|it| it.is(Schema::Subprogram));
                ensure(scope.is_none_or(Self::is_definition), "the scope is only a declaration")?;
                let is_placed = schema != Schema::LexicalBlock || has("line") || !has("column");
                ensure(is_placed, "a column needs a line")
            }
            Schema::Generic => ensure(has("tag"), WRONG_TAG),
            Schema::Subrange | Schema::GenericSubrange => {
                ensure(!has("count") || !has("upperBound"), "a count excludes an upper bound")?;
                let is_complete = schema == Schema::Subrange || has("lowerBound") && has("stride");
                ensure(is_complete, "a generic subrange needs a lower bound and a stride")
            }
            Schema::BasicType => tagged_if_at_all("unspecified_type string_type"),
            Schema::StringType => tagged_if_at_all(""),
            Schema::TemplateValue => {
                tagged_if_at_all("GNU_template_template_param GNU_template_parameter_pack")
            }
            Schema::ImportedEntity => tagged("imported_module imported_declaration"),
            Schema::FixedPointType => {
                let is_rational = self.text("kind") == b"Rational";
                let unused: &[_] =
                    if is_rational { &["factor"] } else { &["numerator", "denominator"] };
                ensure(
                    self.text("encoding").ends_with(b"_fixed") && !unused.iter().any(|it| has(it)),
                    "the encoding or the scale does not suit this fixed-point type",
                )?;
                tagged_if_at_all("")
            }
            Schema::DerivedType => self.derived_type(),
            Schema::CompositeType => self.composite_type().and(self.passing_flags()),
            Schema::SubroutineType => self.passing_flags(),
            Schema::Subprogram => self.subprogram_rules().and(self.passing_flags()),
            Schema::CompileUnit => self.compile_unit(),
            Schema::File => self.checksum(),
            Schema::Macro => ensure(
                has("name") && is_among(self.text("type"), "DW_MACINFO_define DW_MACINFO_undef"),
                "a macro must define or undefine a name",
            ),
            Schema::Module => ensure(has("name"), "a module needs a name"),
            Schema::GlobalVariable => {
                ensure(has("type") || has("isDefinition"), "a variable's definition needs a type")
            }
            Schema::LocalVariable => ensure(
                !self.get("type").is_some_and(|it| it.is(Schema::SubroutineType)),
                "a variable cannot have a subroutine's type",
            ),
            Schema::GlobalVariableExpression => {
                let variable =
                    self.get("var").ok_or("an expression of a global needs its 'var'")?;
                variable.verify()?;
                self.get("expr").map_or(Ok(()), |it| it.verify().and(it.fragment_of(variable)))
            }
            _ => Ok(()),
        }
    }

    fn passing_flags(self) -> Verdict {
        let both = |first, second| self.has_flag(first) && self.has_flag(second);
        ensure(
            !both("DIFlagLValueReference", "DIFlagRValueReference")
                && !both("DIFlagTypePassByValue", "DIFlagTypePassByReference"),
            "conflicting reference flags",
        )
    }

    fn derived_type(self) -> Verdict {
        const POINTERS: &str = "pointer_type reference_type rvalue_reference_type";
        const OTHERS: &str = "member typedef const_type volatile_type restrict_type atomic_type \
            immutable_type ptr_to_member_type LLVM_ptrauth_type inheritance friend set_type \
            template_alias";
        let module = self.module;
        if !self.has_tag(POINTERS) {
            let is_static = self.has_tag("variable") && self.has_flag("DIFlagStaticMember");
            ensure(is_static || self.has_tag(OTHERS), WRONG_TAG)?;
            ensure(!self.has("dwarfAddressSpace"), "only a pointer has an address space")?;
        }
        let extra = self.field("extraData");
        let extra_is = |kinds: Kinds| kinds.meets(module.kind_of(extra));
        let extra_fits = match self.text("tag") {
            _ if extra == Metadata::Null => true,
            b"DW_TAG_ptr_to_member_type" => extra_is(Kinds::TYPES),
            _ if !module.enforces(changes::CHECKS_OF_22) => true,
            b"DW_TAG_template_alias" => extra_is(Kinds::TUPLE),
            b"DW_TAG_inheritance" | b"DW_TAG_member" | b"DW_TAG_variable" => {
                let list = extra.node().map(|it| module.nodes.operands_of(it));
                extra_is(Kinds::VALUE.or(Kinds::STRING).or(Kinds::of(&[Schema::Property])))
                    || extra_is(Kinds::TUPLE) && matches!(list, Some([Metadata::Constant(_)]))
            }
            _ => true,
        };
        ensure(extra_fits, "the extra data does not suit the tag")?;
        let is_ordinal = |base: Self| {
            let encoding = base.text("encoding").strip_prefix(b"DW_ATE_").unwrap_or_default();
            base.is(Schema::SubrangeType)
                || base.has_tag("enumeration_type")
                || is_among(encoding, "signed unsigned signed_char unsigned_char boolean")
        };
        let is_valid = !self.has_tag("set_type") || self.get("baseType").is_none_or(is_ordinal);
        ensure(is_valid, "a set's members have to be integers, or of an enumeration")
    }

    fn composite_type(self) -> Verdict {
        const TAGS: &str =
            "structure_type union_type enumeration_type class_type variant_part variant namelist";
        if self.has_tag("array_type") {
            ensure(self.has("baseType"), "an array needs a base type")?;
        } else {
            ensure(self.has_tag(TAGS), WRONG_TAG)?;
            let of_arrays = ["dataLocation", "associated", "allocated", "rank"];
            ensure(!of_arrays.iter().any(|it| self.has(it)), "only an array can have this field")?;
        }
        ensure(
            !self.has("discriminator") || self.has_tag("variant_part"),
            "only a variant part has a discriminator",
        )?;
        ensure(!self.has_flag("DIFlagReservedBit4"), "DIFlagReservedBit4 cannot be set")?;
        let ranges = Kinds::of(&[Schema::Subrange, Schema::SubrangeType]);
        let is_range = |&it: &Metadata| ranges.meets(self.module.kind_of(it));
        ensure(
            !self.has_flag("DIFlagVector") || self.list("elements").iter().map(is_range).eq([true]),
            "a vector's only element must be a subrange",
        )
    }

    fn subprogram_rules(self) -> Verdict {
        ensure(self.has("file") || !self.has("line"), "a line needs a file")?;
        ensure(
            !self.get("declaration").is_some_and(Self::is_definition),
            "the declaration is a definition",
        )?;
        ensure(self.has("unit") == self.is_definition(), "just a definition has a compile unit")?;
        ensure(
            self.is_definition()
                || !self.has("declaration") && !self.has_flag("DIFlagAllCallsDescribed"),
            "only a definition can have a declaration, or describe its calls",
        )?;
        // Types with an identifier are shared between modules, so they cannot own a definition.
        let is_in_shared_type = self.module.nodes.merges_identified_types
            && self.get("scope").is_some_and(|it| it.has("identifier"));
        ensure(
            !(is_in_shared_type && self.is_definition()) || self.has("declaration"),
            "a definition in a type with an identifier needs a declaration",
        )?;
        let locals = Kinds::of(&[Schema::LocalVariable, Schema::Label, Schema::ImportedEntity]);
        let is_own = |it: Self| match locals.meets(self.module.kind_of(Metadata::Node(it.node))) {
            true => {
                !self.module.enforces(changes::CHECKS_OF_22)
                    || it.subprogram().is_some_and(|it| it.node == self.node)
            }
            false => self.module.dialect.has(changes::LENIENCE_OF_23),
        };
        ensure(
            self.members("retainedNodes").all(is_own),
            "a retained node must be a local of its own",
        )
    }

    fn compile_unit(self) -> Verdict {
        ensure(self.get("file").is_some_and(|it| it.has("filename")), "a unit needs a file name")?;
        ensure(
            self.members("enums").all(|it| it.has_tag("enumeration_type")),
            "'enums' lists only enumerations",
        )?;
        ensure(
            !self.members("retainedTypes").any(Self::is_definition),
            "'retainedTypes' cannot list a definition",
        )?;
        ensure(
            self.module.nodes.merges_identified_types
                || self.module.named_metadata("llvm.dbg.cu").contains(&self.node),
            "!llvm.dbg.cu has to name every unit",
        )
    }

    fn checksum(self) -> Verdict {
        let length = match self.text("checksumkind") {
            b"CSK_MD5" => 32,
            b"CSK_SHA1" => 40,
            b"CSK_SHA256" => 64,
            _ => 0,
        };
        let digits = self.text("checksum");
        ensure(
            digits.len() == length && digits.iter().all(u8::is_ascii_hexdigit),
            "a checksum is as many hexadecimal digits as its kind makes",
        )
    }

    /// The operations of an expression, without `DW_OP_`. One that is cut short has no name.
    fn operations(self) -> impl Iterator<Item = (&'a [u8], [u64; 2])> {
        let elements = self.module.nodes.operands_of(self.node).iter();
        let mut words = elements.filter_map(move |&it| self.module.metadata_text(it));
        std::iter::from_fn(move || {
            let (mut name, mut arguments) = (words.next()?, [0; 2]);
            for argument in &mut arguments[..dwarf::argument_count(name)] {
                match words.next() {
                    Some(word) => *argument = parse_number(word).unwrap_or(0),
                    None => name = b"",
                }
            }
            Some((name.strip_prefix(b"DW_OP_").unwrap_or_default(), arguments))
        })
    }

    /// Whether the first operation, after any mention of the first value, takes its entry value.
    pub fn is_entry_value(self) -> bool {
        let mut operations = self.operations().skip_while(|it| matches!(it, (b"LLVM_arg", [0, _])));
        matches!(operations.next(), Some((b"LLVM_entry_value", [1, _])))
    }

    fn is_valid_expression(self) -> bool {
        let mut operations = self.operations().peekable();
        while let Some((name, _)) = operations.next() {
            let next = operations.peek().map(|&(next, _)| next);
            match name.strip_prefix(b"b").unwrap_or(name) {
                // LLVM looks no further than a register or an entry value.
                [b'r', b'e', b'g', b'0'..=b'9', ..] => return true,
                b"LLVM_entry_value" => return self.is_entry_value(),
                b"LLVM_fragment" if next.is_none() => {}
                b"stack_value" if matches!(next, None | Some(b"LLVM_fragment")) => {}
                b"swap" if self.module.nodes.operands_of(self.node).len() > 1 => {}
                _ if is_among(name, OPERATIONS) => {}
                _ => return false,
            }
        }
        true
    }

    /// An expression's fragment, if it has one, must be a proper part of the variable.
    pub fn fragment_of(self, variable: Self) -> Verdict {
        let Some((_, [offset, size])) = self.operations().find(|it| it.0 == b"LLVM_fragment")
        else {
            return Ok(());
        };
        let mut types = variable.get("type").into_iter().flat_map(|it| it.chain("baseType"));
        let sized = types.find(|it| it.has("size") || !it.is(Schema::DerivedType));
        let whole = sized.and_then(|it| it.number("size"));
        ensure(
            whole.is_none_or(|whole| size < whole && offset <= whole - size),
            "a fragment must be a proper part of its variable",
        )
    }
}
