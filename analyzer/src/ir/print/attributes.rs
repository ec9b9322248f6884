//! Attributes.

use super::Printer;
use crate::ir::model::attribute::{
    Access, Attribute, AttributeSet, Effects, FLOAT_CLASSES, Kind, LOCATIONS, Payload, write_mask,
};
use crate::ir::model::text::Symbol;
use crate::releases::changes;

impl Printer<'_> {
    /// Each attribute, with a space before it.
    pub(super) fn attributes(&mut self, set: AttributeSet) -> &mut Self {
        for &attribute in &self.module.attributes.sets[set] {
            self.put(" ").attribute(attribute, false);
        }
        self
    }

    /// ` #7`, unless the set is empty.
    pub(super) fn group(&mut self, set: AttributeSet) -> &mut Self {
        if set == AttributeSet::EMPTY {
            return self;
        }
        let (module, local) = (self.module, self.numbering);
        let number = module.numbering().groups.get_or(set, || Some(local?.groups(module)));
        self.put(" #").number(number.unwrap_or(0))
    }

    pub(super) fn attribute(&mut self, attribute: Attribute, in_group: bool) -> &mut Self {
        match attribute {
            Attribute::Group(number) => self.put("#").number(number),
            Attribute::String { key, value: Symbol::EMPTY } => self.put("\"").symbol(key).put("\""),
            Attribute::String { key, value } => self.put("\"").symbol(key).put("\"=").quoted(value),
            Attribute::Keyword(kind, Payload::None) => self.keyword(kind),
            Attribute::Keyword(kind @ (Kind::Align | Kind::AlignStack), Payload::Number(bytes))
                if in_group =>
            {
                self.keyword(kind).put("=").number(bytes)
            }
            Attribute::Keyword(Kind::Align, Payload::Number(bytes)) => {
                self.put("align ").number(bytes)
            }
            Attribute::Keyword(kind, payload) => {
                self.keyword(kind).put("(").payload(kind, payload).put(")")
            }
        }
    }

    fn payload(&mut self, kind: Kind, payload: Payload) -> &mut Self {
        match payload {
            Payload::None => self,
            Payload::Number(mask) if kind == Kind::NoFpClass => {
                write_mask(mask, &FLOAT_CLASSES, b" ", self.out);
                self
            }
            Payload::Number(number) => self.number(number),
            Payload::Type(ty) => self.ty(ty),
            Payload::Text(text) => self.symbol(text),
            Payload::Memory(effects) => self.effects(effects),
            Payload::Range(low, high) => {
                let constants = &self.module.constants;
                self.ty(constants.type_of(low)).put(" ");
                self.list([low, high], |this, bound| match constants.integer(bound) {
                    Some(value) => this.signed(value),
                    None => this.constant(bound),
                })
            }
        }
    }

    fn effects(&mut self, effects: Effects) -> &mut Self {
        let mut locations: Vec<_> = LOCATIONS.into_iter().zip(effects.locations).collect();
        if let [.., first, second] = &mut locations[..]
            && first.1 == second.1
            && self.module.dialect.has(changes::GROUPED_TARGET_MEMORY)
        {
            first.0 = b"target_mem";
            locations.pop();
        }
        locations.retain(|&(_, access)| access != effects.default);
        if effects.default != Access::None || locations.is_empty() {
            self.keyword(effects.default).put_if(!locations.is_empty(), ", ");
        }
        self.list(locations, |this, (name, access)| this.bytes(name).put(": ").keyword(access))
    }
}
