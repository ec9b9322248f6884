//! Attributes, attribute groups and calling conventions.

use super::lexer::Token;
use super::{Parser, invalid, require};
use crate::ir::model::attribute::{
    Access, Attribute, AttributeSet, DenormalMode, Denormals, Effects, FLOAT_CLASSES, Kind,
    LOCATIONS, Payload, Place, denormal_environment, write_mask,
};
use crate::ir::model::constant::Const;
use crate::ir::model::convention::Convention;
use crate::ir::model::keyword::Keyword;
use crate::ir::model::text::Symbol;
use crate::ir::model::types::Type;
use crate::releases::changes;
use crate::support::error::Result;

const MAX_ALIGNMENT: u64 = 1 << 32;

const ALLOCATION_KINDS: [(&[u8], u64); 6] = [
    (b"alloc", 1),
    (b"realloc", 2),
    (b"free", 4),
    (b"uninitialized", 8),
    (b"zeroed", 16),
    (b"aligned", 32),
];

/// The bits of `alloc`, `realloc` and `free`.
const ALLOCATION_ACTIONS: u64 = 7;

const CAPTURE_COMPONENTS: [(&[u8], u64); 4] =
    [(b"address", 3), (b"address_is_null", 1), (b"provenance", 12), (b"read_provenance", 4)];

impl Parser<'_> {
    /// Any attributes that stand here.
    #[inline]
    pub fn attributes(&mut self, place: Place) -> Result<AttributeSet> {
        if !matches!(self.lexer.token, Token::Word | Token::String | Token::AttributeGroup) {
            return Ok(AttributeSet::EMPTY);
        }
        let mut list = std::mem::take(&mut self.attribute_buffer);
        list.clear();
        self.append_attributes(place, false, &mut list)?;
        let set = self.module.make_attribute_set(&mut list);
        self.attribute_buffer = list;
        Ok(set)
    }

    /// After the word `attributes`.
    pub(super) fn attribute_group(&mut self) -> Result<()> {
        let offset = self.offset();
        if self.lexer.token != Token::AttributeGroup {
            return self.expected("attribute group id");
        }
        let number = self.digits()?;
        self.expect(b'=')?;
        self.expect(b'{')?;
        let mut list = Vec::new();
        self.append_attributes(Place::Function, true, &mut list)?;
        self.expect(b'}')?;
        require(!list.is_empty(), offset, "attribute group has no attributes")?;
        self.attribute_groups.insert(number, list);
        Ok(())
    }

    fn append_attributes(
        &mut self,
        place: Place,
        in_group: bool,
        list: &mut Vec<Attribute>,
    ) -> Result<()> {
        let mut legacy_effects: Option<Effects> = None;
        loop {
            match self.lexer.token {
                Token::String => {
                    let key = self.symbol();
                    let value = if self.eat(b'=') { self.string()? } else { Symbol::EMPTY };
                    list.push(Attribute::String { key, value });
                }
                Token::AttributeGroup if place == Place::Function && !in_group => {
                    list.push(Attribute::Group(self.digits()?));
                }
                _ if place == Place::Function
                    && let Some(effects) = Effects::of_legacy_attribute(self.word()) =>
                {
                    if self.context.dialect.has(changes::UPGRADES_MEMORY_ATTRIBUTES) {
                        legacy_effects = Some(legacy_effects.unwrap_or(effects).intersect(effects));
                    } else {
                        list.extend(
                            Kind::parse(self.word())
                                .map(|it| Attribute::Keyword(it, Payload::None)),
                        );
                    }
                    self.lexer.advance();
                }
                _ if place != Place::Function
                    && self.word() == b"nocapture"
                    && self.context.dialect.has(changes::UPGRADES_NOCAPTURE) =>
                {
                    self.lexer.advance();
                    list.push(Attribute::Keyword(Kind::Captures, self.text_payload(b"none")));
                }
                _ => match Kind::parse(self.word()) {
                    Some(kind) => list.push(self.keyword_attribute(kind, place, in_group)?),
                    None => break,
                },
            }
        }
        list.extend(legacy_effects.map(|it| Attribute::Keyword(Kind::Memory, Payload::Memory(it))));
        Ok(())
    }

    fn keyword_attribute(&mut self, kind: Kind, place: Place, in_group: bool) -> Result<Attribute> {
        self.require_known_word()?;
        // A function's alignment is written among its attributes.
        let is_typed_result = kind == Kind::ElementType && self.accepts(changes::TYPED_RESULTS);
        if !kind.applies_to(place) && kind != Kind::Align && !is_typed_result {
            let place = format!("{place:?}s").to_lowercase();
            return invalid(self.offset(), format!("this attribute does not apply to {place}"));
        }
        self.lexer.advance();
        let payload = match kind {
            Kind::Align | Kind::AlignStack if in_group => {
                self.expect(b'=')?;
                Payload::Number(self.alignment()?)
            }
            Kind::Align if !self.at(b'(') => Payload::Number(self.alignment()?),
            Kind::UwTable | Kind::DeadOnReturn if !self.at(b'(') => Payload::None,
            Kind::DeadOnReturn if !self.accepts(changes::SIZED_DEAD_ON_RETURN) => Payload::None,
            _ if kind >= Kind::ByRef || kind == Kind::DeadOnReturn => {
                self.parenthesized(|parser| parser.payload(kind))?
            }
            _ => Payload::None,
        };
        Ok(Attribute::Keyword(kind, payload))
    }

    /// What stands in an attribute's parentheses.
    fn payload(&mut self, kind: Kind) -> Result<Payload> {
        let offset = self.offset();
        Ok(match kind {
            Kind::Align | Kind::AlignStack => Payload::Number(self.alignment()?),
            Kind::Dereferenceable | Kind::DereferenceableOrNull | Kind::DeadOnReturn => {
                let bytes = self.number()?;
                require(bytes != 0, offset, "the byte count must be non-zero")?;
                Payload::Number(bytes)
            }
            Kind::Memory => Payload::Memory(self.memory_effects()?),
            Kind::Range => self.range_payload()?,
            Kind::NoFpClass => Payload::Number(self.float_classes()?),
            Kind::UwTable if self.eat_word("async") => Payload::None,
            Kind::UwTable => self.expect_word("sync").map(|()| self.text_payload(b"sync"))?,
            Kind::AllocSize | Kind::VScaleRange => {
                let first: u32 = self.number()?;
                let second = self.eat(b',').then(|| self.number::<u32>()).transpose()?;
                require(
                    kind != Kind::AllocSize || second != Some(first),
                    offset,
                    "the indices of allocsize must differ",
                )?;
                let is_valid_range = first.is_power_of_two()
                    && second.is_none_or(|it| it == 0 || it.is_power_of_two() && it >= first);
                require(
                    kind != Kind::VScaleRange || is_valid_range,
                    offset,
                    "vscale_range takes rising powers of two",
                )?;
                let second = second.or((kind == Kind::VScaleRange).then_some(first));
                let text = second.map_or(first.to_string(), |second| format!("{first},{second}"));
                self.text_payload(text.as_bytes())
            }
            Kind::Allocator => self.allocation_kinds()?,
            Kind::Captures => self.captures()?,
            Kind::Initializes => self.initialized_ranges()?,
            Kind::DenormalFpEnv => self.denormal_modes()?,
            _ => Payload::Type(self.ty()?),
        })
    }

    fn text_payload(&mut self, text: &[u8]) -> Payload {
        Payload::Text(self.module.symbols.intern(text))
    }

    pub(super) fn alignment(&mut self) -> Result<u64> {
        let offset = self.offset();
        let bytes: u64 = self.number()?;
        require(bytes.is_power_of_two(), offset, "alignment is not a power of two")?;
        require(bytes <= MAX_ALIGNMENT, offset, "huge alignments are not supported")?;
        Ok(bytes)
    }

    /// The `name:` in front of a value, if there is one.
    fn eat_label(&mut self) -> Option<&[u8]> {
        let text = self.lexer.text;
        self.advance_if(self.lexer.token == Token::Label).then_some(text)
    }

    fn memory_effects(&mut self) -> Result<Effects> {
        let mut effects = Effects::uniform(Access::None);
        let mut has_location = false;
        loop {
            let offset = self.offset();
            self.require_known_word()?;
            let places = match self.eat_label() {
                None => None,
                Some(b"target_mem") => Some(3..LOCATIONS.len()),
                Some(name) => match LOCATIONS.iter().position(|&location| location == name) {
                    Some(index) => Some(index..index + 1),
                    None => return invalid(offset, "expected a memory location"),
                },
            };
            let access = self.keyword("access kind (none, read, write, readwrite)")?;
            if let Some(places) = places {
                effects.locations[places].fill(access);
                has_location = true;
            } else {
                require(!has_location, offset, "default access kind must be specified first")?;
                effects = Effects::uniform(access);
            }
            if !self.eat(b',') {
                return Ok(effects);
            }
        }
    }

    fn range_payload(&mut self) -> Result<Payload> {
        let offset = self.offset();
        let ty = self.ty()?;
        let low = self.range_bound(ty)?;
        self.expect(b',')?;
        let high = self.range_bound(ty)?;
        let is_valid = low != high || self.module.constants.is_zero(low);
        require(is_valid, offset, "the range represents the empty set but its limits aren't 0")?;
        Ok(Payload::Range(low, high))
    }

    fn range_bound(&mut self, ty: Type) -> Result<Const> {
        let (offset, width) = (self.offset(), self.module.types.integer_width(ty));
        let Some(width) = width else { return invalid(offset, "the range must have integer type") };
        let value = self.big_integer()?;
        require(value.bits() <= width.into(), offset, "integer is too large for its type")?;
        Ok(self.module.make_big_integer(ty, value))
    }

    fn eat_one_of(&mut self, names: &[(&[u8], u64)]) -> Option<u64> {
        let &(_, bits) = names.iter().find(|(name, _)| *name == self.word())?;
        self.lexer.advance();
        Some(bits)
    }

    fn float_classes(&mut self) -> Result<u64> {
        let offset = self.offset();
        let mask = match self.lexer.token {
            Token::Integer => self.number()?,
            _ => std::iter::from_fn(|| self.eat_one_of(&FLOAT_CLASSES))
                .fold(0, |mask, bits| mask | bits),
        };
        require((1..=FLOAT_CLASSES[0].1).contains(&mask), offset, "invalid nofpclass test mask")?;
        Ok(mask)
    }

    fn allocation_kinds(&mut self) -> Result<Payload> {
        let (offset, mut mask) = (self.offset(), 0u64);
        for word in self.take(Token::String, "allockind value")?.split(|&byte| byte == b',') {
            match ALLOCATION_KINDS.iter().find(|(name, _)| *name == word) {
                Some((_, bit)) => mask |= bit,
                None => return invalid(offset, "unknown allockind"),
            }
        }
        require(
            (mask & ALLOCATION_ACTIONS).count_ones() == 1,
            offset,
            "allockind needs exactly one of alloc, realloc and free",
        )?;
        const CONTENTS: u64 = 8 | 16;
        const FREE: u64 = 4;
        require(
            mask & CONTENTS != CONTENTS && (mask & FREE == 0 || mask == FREE),
            offset,
            "these modifiers of allockind do not go together",
        )?;
        let mut text = vec![b'"'];
        write_mask(mask, &ALLOCATION_KINDS, b",", &mut text);
        text.push(b'"');
        Ok(self.text_payload(&text))
    }

    fn captures(&mut self) -> Result<Payload> {
        let (mut other, mut returned, mut is_first) = (0, None, true);
        loop {
            if self.lexer.token == Token::Label && self.lexer.text == b"ret" && returned.is_none() {
                self.lexer.advance();
                (returned, is_first) = (Some(0), true);
            }
            let (offset, mask) = (self.offset(), returned.as_mut().unwrap_or(&mut other));
            let bits = match self.eat_one_of(&CAPTURE_COMPONENTS) {
                Some(bits) => bits,
                None => self.expect_word("none").map(|()| 0)?,
            };
            require(is_first || *mask != 0 && bits != 0, offset, "'none' must stand alone")?;
            (*mask, is_first) = (*mask | bits, false);
            if !self.eat(b',') {
                break;
            }
        }
        let returned = returned.filter(|&returned| returned != other);
        let mut text = Vec::new();
        let write = |mask, text: &mut Vec<u8>| match mask {
            0 => text.extend_from_slice(b"none"),
            _ => write_mask(mask, &CAPTURE_COMPONENTS, b", ", text),
        };
        if other != 0 || returned.is_none() {
            write(other, &mut text);
        }
        if let Some(returned) = returned {
            text.extend_from_slice(if other == 0 { b"ret: " } else { b", ret: " });
            write(returned, &mut text);
        }
        Ok(self.text_payload(&text))
    }

    fn initialized_ranges(&mut self) -> Result<Payload> {
        let (mut ranges, mut end) = (Vec::new(), None);
        loop {
            let offset = self.offset();
            let (low, high) = self.parenthesized(Self::offset_range)?;
            let [low, high] = [low, high].map(|it| self.module.constants.integer(it).unwrap_or(0));
            require(end.replace(high) < Some(low), offset, "the ranges are out of order")?;
            ranges.push(format!("({low}, {high})"));
            if !self.eat(b',') {
                return Ok(self.text_payload(ranges.join(", ").as_bytes()));
            }
        }
    }

    fn denormal_modes(&mut self) -> Result<Payload> {
        let has_default = self.lexer.token != Token::Label;
        let default = if has_default { self.denormal_mode()? } else { [Denormals::Ieee; 2] };
        let mut float = default;
        if !has_default || self.eat(b',') {
            let offset = self.offset();
            require(self.eat_label() == Some(b"float"), offset, "expected 'float:'")?;
            float = self.denormal_mode()?;
        }
        Ok(self.text_payload(denormal_environment(default, float).as_bytes()))
    }

    fn denormal_mode(&mut self) -> Result<DenormalMode> {
        const KINDS: &str = "ieee, preservesign, positivezero or dynamic";
        let output = self.keyword(KINDS)?;
        Ok([output, if self.eat(b'|') { self.keyword(KINDS)? } else { output }])
    }

    /// An optional calling convention.
    pub(super) fn convention(&mut self) -> Result<Convention> {
        let offset = self.offset();
        let convention = match self.word() {
            // Most calls have none, and go straight on to a short type.
            b"" | b"void" | b"ptr" | b"float" | [b'i', b'0'..=b'9', ..] => Some(Convention::C),
            b"cc" => {
                self.lexer.advance();
                Some(Convention(self.number()?)).filter(|convention| convention.0 < 1024)
            }
            b"riscv_vls_cc" if self.knows_word() => {
                self.lexer.advance();
                let bits = if self.at(b'(') { self.parenthesized(Self::number)? } else { 128 };
                Convention::for_riscv_vector_length(bits)
            }
            word => {
                let known = Convention::named(word).filter(|_| self.knows_word());
                known.inspect(|_| self.lexer.advance()).or(Some(Convention::C))
            }
        };
        convention.map_or_else(|| invalid(offset, "invalid calling convention"), Ok)
    }
}
