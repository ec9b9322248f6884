//! Types and type definitions.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::lexer::Token;
use super::{Parser, invalid, require, too_deep};
use crate::ir::model::MAX_NESTING;
use crate::ir::model::float::FloatKind;
use crate::ir::model::keyword::Keyword;
use crate::ir::model::layout::named_space;
use crate::ir::model::types::{Fields, Lanes, TargetKind, Type, TypeData, Types};
use crate::releases::changes;
use crate::support::digits::parse_number;
use crate::support::error::Result;

const MAX_INTEGER_BITS: u32 = 1 << 23;

/// What `%name` means as a type.
#[derive(Clone, Copy)]
pub struct TypeName {
    ty: Type,
    is_defined: bool,
    offset: u32,
}

impl Parser<'_> {
    /// Any type but `void`.
    #[inline]
    pub(super) fn ty(&mut self) -> Result<Type> {
        let offset = self.offset();
        let ty = self.type_or_void()?;
        require(ty != Type::VOID, offset, "void type only allowed for function results")?;
        Ok(ty)
    }

    pub(super) fn type_or_void(&mut self) -> Result<Type> {
        let mut is_opaque_pointer = self.word() == b"ptr";
        let mut ty = match self.lexer.token {
            Token::Word => self.keyword_type()?,
            _ => self.nested(Self::compound_type)?,
        };
        let mut suffixes = 0;
        loop {
            let offset = self.offset();
            suffixes += 1;
            if self.at(b'(') {
                ty = self.nested(|parser| parser.function_type(ty))?;
                is_opaque_pointer = false;
            } else if self.at(b'*') || self.word() == b"addrspace" && !is_opaque_pointer {
                let is_pointee =
                    !matches!(ty, Type::VOID | Type::LABEL | Type::METADATA | Type::TOKEN);
                require(
                    is_pointee && !is_opaque_pointer,
                    offset,
                    "pointer to this type is invalid",
                )?;
                let space = self.address_space(0)?;
                self.expect(b'*')?;
                ty = self.typed_pointer(ty, space, suffixes)?;
            } else {
                return Ok(ty);
            }
        }
    }

    fn keyword_type(&mut self) -> Result<Type> {
        let ty = match self.lexer.text {
            b"i32" => Type::I32,
            b"i64" => Type::I64,
            b"i1" => Type::I1,
            b"void" => Type::VOID,
            b"label" => Type::LABEL,
            b"float" => Type::FLOAT,
            b"metadata" => Type::METADATA,
            b"token" => Type::TOKEN,
            b"x86_amx" => {
                self.module.unchecked(self.offset(), "'x86_amx'")?;
                self.module.types.intern(TypeData::Amx)
            }
            b"ptr" => {
                let is_known = !self.module.types.has_typed_pointers;
                require(is_known, self.offset(), "'ptr' needs -opaque-pointers")?;
                self.lexer.advance();
                let space = self.address_space(0)?;
                return Ok(self.module.types.pointer(space));
            }
            b"target" => return self.nested(Self::target_type),
            [letter @ (b'i' | b'b'), digits @ ..]
                if digits.first().is_some_and(u8::is_ascii_digit) =>
            {
                let width =
                    parse_number(digits).filter(|width| (1..=MAX_INTEGER_BITS).contains(width));
                let Some(width) = width else { return self.expected("a bit width within range") };
                if *letter == b'b' {
                    self.require_release(changes::BYTE_TYPES)?;
                }
                let data =
                    if *letter == b'b' { TypeData::Byte(width) } else { TypeData::Integer(width) };
                self.module.types.intern(data)
            }
            word => match FloatKind::parse(word) {
                Some(kind) => self.module.types.intern(TypeData::Float(kind)),
                None => return self.expected("type"),
            },
        };
        self.lexer.advance();
        Ok(ty)
    }

    fn compound_type(&mut self) -> Result<Type> {
        let offset = self.offset();
        if self.at_local() {
            let spelling = self.spelling()?;
            let types = &mut self.module.types;
            let forward = || TypeName {
                ty: types.intern(TypeData::Named(spelling)),
                is_defined: false,
                offset,
            };
            return Ok(self.type_names.entry(spelling).or_insert_with(forward).ty);
        }
        let data = if self.eat(b'[') {
            let length = self.number()?;
            self.expect_word("x")?;
            let element = self.member_type()?;
            require(
                self.module.types[element] != TypeData::Amx,
                offset,
                "invalid array element type",
            )?;
            self.expect(b']')?;
            TypeData::Array { element, length }
        } else {
            let is_angled = self.eat(b'<');
            match (self.at(b'{'), is_angled) {
                (true, packed) => TypeData::Struct(self.fields(packed)?),
                (false, true) => return self.vector_type(),
                (false, false) => return self.expected("type"),
            }
        };
        Ok(self.module.types.intern(data))
    }

    fn member_type(&mut self) -> Result<Type> {
        let offset = self.offset();
        let ty = self.ty()?;
        let is_valid = !matches!(ty, Type::LABEL | Type::METADATA | Type::TOKEN)
            && self.module.types.signature(ty).is_none();
        require(is_valid, offset, "invalid element type for an array or a struct")?;
        Ok(ty)
    }

    /// From the opening brace on.
    fn fields(&mut self, packed: bool) -> Result<Fields> {
        self.expect(b'{')?;
        let types = self.list_until(b'}', Self::member_type)?;
        if packed {
            self.expect(b'>')?;
        }
        Ok(Fields { types: self.module.types.lists.intern(&types), packed })
    }

    /// After the `<`.
    fn vector_type(&mut self) -> Result<Type> {
        let offset = self.offset();
        let scalable = self.eat_word("vscale");
        if scalable {
            self.expect_word("x")?;
        }
        let count = self.number()?;
        require(count > 0, offset, "zero element vector is illegal")?;
        self.expect_word("x")?;
        let element = self.ty()?;
        use TypeData::{Byte, Float, Integer, Pointer, Target};
        let is_scalar = matches!(
            self.module.types[element],
            Integer(_) | Byte(_) | Float(_) | Pointer(_) | Target { kind: TargetKind::Other, .. }
        );
        require(is_scalar, offset, "invalid vector element type")?;
        self.expect(b'>')?;
        Ok(self.module.types.widen(element, Some(Lanes { count, scalable })))
    }

    pub(super) fn require_result_type(&self, ty: Type, offset: u32) -> Result<()> {
        let is_valid = !matches!(ty, Type::LABEL | Type::METADATA)
            && self.module.types.signature(ty).is_none();
        require(is_valid, offset, "invalid function return type")
    }

    pub(super) fn parameter_type(&mut self) -> Result<Type> {
        let offset = self.offset();
        let ty = self.ty()?;
        let is_valid = ty != Type::LABEL && self.module.types.is_first_class(ty);
        require(is_valid, offset, "invalid type for function argument")?;
        Ok(ty)
    }

    /// Reads `(a, b, ...)`, and says whether it ends in an ellipsis.
    pub(super) fn parameters(
        &mut self,
        mut parameter: impl FnMut(&mut Self) -> Result<()>,
    ) -> Result<bool> {
        let mut variadic = false;
        self.expect(b'(')?;
        self.each_until(b')', |parser| {
            if variadic {
                return parser.expected("')' after '...'");
            }
            variadic = parser.advance_if(parser.lexer.token == Token::Ellipsis);
            if variadic { Ok(()) } else { parameter(parser) }
        })?;
        Ok(variadic)
    }

    fn function_type(&mut self, result: Type) -> Result<Type> {
        self.require_result_type(result, self.offset())?;
        let mut types = SmallVec::<[Type; 8]>::new();
        let variadic =
            self.parameters(|parser| parser.parameter_type().map(|ty| types.push(ty)))?;
        Ok(self.module.types.function(result, &types, variadic))
    }

    fn target_type(&mut self) -> Result<Type> {
        let offset = self.offset();
        self.lexer.advance();
        self.expect(b'(')?;
        let name = self.string()?;
        let (mut types, mut numbers) = (Vec::new(), Vec::new());
        while self.eat(b',') {
            if self.lexer.token == Token::Integer || !numbers.is_empty() {
                numbers.push(self.number()?);
            } else {
                types.push(self.type_or_void()?);
            }
        }
        self.expect(b')')?;
        let text = &self.module.symbols[name];
        let kind = match text.strip_prefix(b"spirv.") {
            Some(b"Image" | b"SignedImage") => TargetKind::Image,
            Some(b"IntegralConstant" | b"Literal" | b"Padding" | b"Type") => TargetKind::Other,
            Some(_) => TargetKind::Handle,
            None if text == b"amdgcn.named.barrier" => TargetKind::NamedBarrier,
            None => TargetKind::Other,
        };
        if kind == TargetKind::Other {
            self.module.unchecked(offset, &format!("the target type '{}'", text.escape_ascii()))?;
        }
        let fits = kind != TargetKind::NamedBarrier || types.is_empty() && numbers.len() == 1;
        require(fits, offset, "a named barrier takes one integer")?;
        let table = &mut self.module.types;
        let (types, numbers) = (table.lists.intern(&types), table.numbers.intern(&numbers));
        Ok(table.intern(TypeData::Target { kind, name, types, numbers }))
    }

    /// An optional `addrspace(N)`.
    pub(super) fn address_space(&mut self, default: u32) -> Result<u32> {
        if !self.eat_word("addrspace") {
            return Ok(default);
        }
        self.parenthesized(|parser| {
            let (offset, layout) = (parser.offset(), &parser.module.layout);
            let symbolic = match (parser.lexer.token, parser.lexer.text) {
                (Token::String, b"A") => layout.stack_space,
                (Token::String, b"G") => layout.global_space,
                (Token::String, b"P") => layout.program_space,
                (Token::String, name) if parser.accepts(changes::NAMED_ADDRESS_SPACES) => {
                    match parser.module.header.layout.as_ref().and_then(|it| named_space(it, name))
                    {
                        Some(space) => space,
                        None => {
                            return invalid(offset, "the data layout names no such address space");
                        }
                    }
                }
                _ => {
                    let space = parser.number()?;
                    require(
                        space < 1 << 24,
                        offset,
                        "invalid address space, must be a 24-bit integer",
                    )?;
                    return Ok(space);
                }
            };
            parser.lexer.advance();
            Ok(symbolic)
        })
    }

    /// `%name = type ...`.
    pub(super) fn type_definition(&mut self) -> Result<()> {
        let offset = self.offset();
        let spelling = self.spelling()?;
        self.expect(b'=')?;
        self.expect_word("type")?;
        let known = self.type_names.get(&spelling).copied();
        require(!known.is_some_and(|name| name.is_defined), offset, "redefinition of type")?;
        let mut ty = self.module.types.intern(TypeData::Named(spelling));
        let start = self.lexer.clone();
        let packed = self.eat(b'<');
        if self.at(b'{') {
            let fields = self.fields(packed)?;
            self.module.types.set_fields(ty, fields);
        } else if packed || !self.eat_word("opaque") {
            self.lexer = start;
            ty = self.ty()?;
            let is_mentioned = self.type_names.contains_key(&spelling);
            require(!is_mentioned, offset, "forward references to non-struct type")?;
            // Aliases of aliases could otherwise make a type of any depth and size.
            spend_on_parts(ty, &self.module.types, MAX_NESTING).ok_or_else(|| too_deep(offset))?;
        }
        self.type_names.insert(spelling, TypeName { ty, is_defined: true, offset });
        Ok(())
    }

    pub(super) fn check_type_names(&self) -> Result<()> {
        let mut names: Vec<_> = self.type_names.iter().collect();
        names.sort_by_key(|(_, name)| name.offset);
        let mut heights = FxHashMap::default();
        for (spelling, name) in names {
            if !name.is_defined {
                let spelt = spelling.display(b'%', &self.module.symbols);
                return invalid(name.offset, format!("use of undefined type '{spelt}'"));
            }
            self.height_of(name.ty, 0, &mut heights, name.offset)?;
        }
        Ok(())
    }

    /// How deeply a type nests. `heights` holds `None` for the types that are being measured.
    fn height_of(
        &self,
        ty: Type,
        depth: usize,
        heights: &mut FxHashMap<Type, Option<usize>>,
        offset: u32,
    ) -> Result<usize> {
        let mut height = match heights.get(&ty) {
            Some(None) => return invalid(offset, "identified structure type is recursive"),
            Some(&Some(known)) if depth + known <= MAX_NESTING => return Ok(known),
            None if depth <= MAX_NESTING => 0,
            _ => return Err(too_deep(offset)),
        };
        heights.insert(ty, None);
        for part in self.module.types.parts(ty) {
            height = height.max(1 + self.height_of(part, depth + 1, heights, offset)?);
        }
        heights.insert(ty, Some(height));
        Ok(height)
    }
}

/// What is left of a budget after paying one for each type that spelling out `ty` mentions.
fn spend_on_parts(ty: Type, types: &Types, budget: usize) -> Option<usize> {
    let budget = budget.checked_sub(1)?;
    if matches!(types[ty], TypeData::Named(_)) {
        return Some(budget);
    }
    types.mentioned_in(ty).try_fold(budget, |budget, part| spend_on_parts(part, types, budget))
}
