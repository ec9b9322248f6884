//! What reading needs for typed pointers (`i32*`), which LLVM had up to release 16.
//!
//! A module has either those or `ptr`. Where it has `ptr`, a typed pointer is read as one.

use super::lexer::Token;
use super::{Parser, require};
use crate::ir::model::MAX_NESTING;
use crate::ir::model::constant::Const;
use crate::ir::model::types::Type;
use crate::releases::changes;
use crate::support::error::{Fault, Result};

impl Parser<'_> {
    /// Whether the module that starts here has typed pointers.
    pub(super) fn has_typed_pointers(&self) -> bool {
        let dialect = self.context.dialect;
        let by_source = || {
            let mut lexer = self.lexer.clone();
            loop {
                match lexer.token {
                    Token::Punctuation(b'*') => return true,
                    Token::End | Token::Invalid(_) => return false,
                    Token::Word if lexer.text == b"ptr" => return false,
                    _ => lexer.advance(),
                }
            }
        };
        self.context.typed_pointers.unwrap_or_else(|| {
            dialect.has(changes::TYPED_POINTERS)
                || dialect.has(changes::POINTERS_FOLLOW_THE_SOURCE) && by_source()
        })
    }

    /// The type `pointee*`. Printing recurses into it, so its depth is bounded.
    pub(super) fn typed_pointer(
        &mut self,
        pointee: Type,
        space: u32,
        depth: usize,
    ) -> Result<Type> {
        if self.module.types.has_typed_pointers && self.depth + depth > MAX_NESTING {
            return Err(super::too_deep(self.offset()));
        }
        Ok(self.module.types.pointer_to(pointee, space))
    }

    /// Moves past a callee, whose type is known only once the arguments are.
    pub(super) fn skip_callee(&mut self) -> Result<()> {
        let mut open = 0usize;
        loop {
            match self.lexer.token {
                Token::End | Token::Invalid(_) => return self.expected("a callee"),
                Token::Punctuation(b'(') => open += 1,
                Token::Punctuation(b')') => open = open.saturating_sub(1),
                _ => {}
            }
            let is_whole = matches!(self.word(), b"" | b"null" | b"undef" | b"poison");
            self.lexer.advance();
            if open == 0 && is_whole {
                return Ok(());
            }
        }
    }

    /// The function of a `blockaddress`, whose own type says nothing of the function's.
    pub(super) fn addressed_function(&mut self, ty: Type) -> Result<Const> {
        if !self.module.types.has_typed_pointers || !self.at_global() {
            return self.global_address(ty);
        }
        let (offset, spelling) = (self.offset(), self.spelling()?);
        require(self.module.types.pointee(ty) == Some(Type::I8), offset, "expected the type i8*")?;
        let message = "with typed pointers, a blockaddress before its function";
        let known = self.module.global_names.get(&spelling);
        let function = *known.ok_or_else(|| Fault::unsupported(offset as usize, message))?;
        Ok(self.module.globals[function].address)
    }
}
