//! `call`, `invoke` and `callbr`.

use smallvec::SmallVec;

use super::lexer::Lexer;
use super::{Parser, invalid, require};
use crate::ir::model::attribute::{AttributeSet, Attributes, Place};
use crate::ir::model::constant::{ConstData, InlineAsm};
use crate::ir::model::instruction::{
    Bundle, Call, Detail, Instruction, Opcode, Operand, Span, Tail,
};
use crate::ir::model::types::Type;
use crate::ir::print::type_name;
use crate::support::error::Result;

impl<'a> Parser<'a> {
    pub(super) fn call(
        &mut self,
        instruction: &mut Instruction,
        tail: Option<Tail>,
    ) -> Result<Type> {
        let convention = self.convention()?;
        let result = self.attributes(Place::Result)?;
        let space = self.address_space(self.module.layout.program_space)?;
        let (offset, written) = (self.offset(), self.type_or_void()?);
        let deferred = self.callee(space)?;
        let (mut types, mut sets) =
            (SmallVec::<[Type; 8]>::new(), SmallVec::<[AttributeSet; 8]>::new());
        let forwards_arguments = self.parameters(|parser| {
            let ty = parser.parameter_type()?;
            types.push(ty);
            sets.push(parser.attributes(Place::Parameter)?);
            parser.argument(ty)
        })?;
        let must_forward =
            tail == Some(Tail::Must) && self.scope.signature.is_some_and(|it| it.variadic);
        require(
            forwards_arguments == must_forward,
            offset,
            "just a musttail call in a varargs function ends in '...'",
        )?;
        let (signature, result_type) = self.call_signature(written, &types, offset)?;
        if let Some((start, slot)) = deferred {
            let end = std::mem::replace(&mut self.lexer, start);
            let pointer = self.module.types.pointer_to(signature, space);
            self.body.operands[slot] = self.value(pointer)?;
            self.lexer = end;
        }
        let function = self.attributes(Place::Function)?;
        let parameters = self.module.attributes.intern_parameters(&sets);
        let bundles = self.bundles()?;
        let attributes = Attributes { function, result, parameters };
        let argument_count = types.len() as u32;
        let call = Call { signature, convention, tail, attributes, argument_count, bundles };
        instruction.detail = Detail::Call(self.body.calls.push(call));
        if instruction.opcode != Opcode::Call {
            self.expect_word("to")?;
            self.label_operand()?;
        }
        match instruction.opcode {
            Opcode::Invoke => self.expect_word("unwind").and_then(|()| self.label_operand())?,
            Opcode::CallBr => self.label_list()?,
            _ => {}
        }
        Ok(result_type)
    }

    /// With typed pointers this only leaves room, and says where the callee stands and belongs.
    fn callee(&mut self, space: u32) -> Result<Option<(Lexer<'a>, usize)>> {
        if self.module.types.has_typed_pointers && self.word() != b"asm" {
            let deferred = (self.lexer.clone(), self.body.operands.len());
            self.body.operands.push(Operand::Constant(self.module.make_zero(Type::POINTER)));
            return self.skip_callee().map(|()| Some(deferred));
        }
        if !self.eat_word("asm") {
            let pointer = self.module.types.pointer(space);
            return self.operand(pointer).map(|_| None);
        }
        let mut options = Vec::new();
        for option in ["sideeffect", "alignstack", "inteldialect", "unwind"] {
            if self.eat_word(option) {
                options.extend(option.bytes().chain([b' ']));
            }
        }
        let (options, text) = (self.module.symbols.intern(&options), self.string()?);
        self.expect(b',')?;
        let asm = ConstData::InlineAsm(InlineAsm { options, text, constraints: self.string()? });
        self.body
            .operands
            .push(Operand::Constant(self.module.constants.intern(Type::POINTER, asm)));
        Ok(None)
    }

    /// An operand that may be metadata.
    pub(super) fn argument(&mut self, ty: Type) -> Result<()> {
        let operand = match ty {
            Type::METADATA => Operand::Metadata(self.local_metadata()?),
            _ => self.value(ty)?,
        };
        self.body.operands.push(operand);
        Ok(())
    }

    /// The callee's type and its result's, from a written type that is either of them.
    fn call_signature(
        &mut self,
        written: Type,
        arguments: &[Type],
        offset: u32,
    ) -> Result<(Type, Type)> {
        let Some(signature) = self.module.types.signature(written) else {
            self.require_result_type(written, offset)?;
            return Ok((self.module.types.function(written, arguments, false), written));
        };
        let parameters = &self.module.types.lists[signature.parameters];
        require(
            arguments.len() >= parameters.len(),
            offset,
            "not enough parameters specified for call",
        )?;
        require(
            signature.variadic || arguments.len() == parameters.len(),
            offset,
            "too many arguments specified",
        )?;
        if let Some((&wanted, _)) =
            parameters.iter().zip(arguments).find(|(wanted, found)| wanted != found)
        {
            let wanted = type_name(self.module, wanted);
            return invalid(offset, format!("argument is not of expected type '{wanted}'"));
        }
        Ok((written, signature.result))
    }

    fn bundles(&mut self) -> Result<Span> {
        let (offset, first) = (self.offset(), self.body.bundles.len());
        if self.eat(b'[') {
            self.each_until(b']', |parser| {
                let (tag, first_operand) = (parser.string()?, parser.body.operands.len());
                parser.expect(b'(')?;
                parser.each_until(b')', |parser| parser.ty().and_then(|ty| parser.argument(ty)))?;
                let operand_count = (parser.body.operands.len() - first_operand) as u32;
                parser.body.bundles.push(Bundle { tag, operand_count });
                Ok(())
            })?;
            require(
                self.body.bundles.len() > first,
                offset,
                "operand bundle set must not be empty",
            )?;
        }
        Ok(Span::new(first..self.body.bundles.len()))
    }
}
