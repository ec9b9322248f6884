//! LLVM's canonical text, for single instructions and for whole modules.
//!
//! It relies on a verified module, and matches `opt -S` of the module's release byte for byte.

mod attributes;
mod fragments;
mod instructions;
mod metadata;
mod module;
mod values;

pub use fragments::{write_constant, write_debug_place, write_global, write_metadata};
pub use module::write_module;

use super::model::body::Body;
use super::model::keyword::Keyword;
use super::model::module::Module;
use super::model::numbering::LocalNumbering;
use super::model::text::{Symbol, to_string, write_quoted};
use super::model::types::Type;
use crate::support::digits::write_number;

/// Appends text to a buffer.
pub struct Printer<'a> {
    module: &'a Module,
    /// The function whose locals may be mentioned.
    body: Option<&'a Body>,
    /// The numbers of what only function bodies mention.
    numbering: Option<&'a LocalNumbering>,
    /// Nodes take the numbers that they have in the whole module, not in one function alone.
    numbers_all_nodes: bool,
    /// Structures keep the numbers of the source, as the module is not yet complete.
    is_for_message: bool,
    inline_depth: usize,
    out: &'a mut Vec<u8>,
}

impl<'a> Printer<'a> {
    /// A printer for what belongs to no function.
    pub fn new(module: &'a Module, out: &'a mut Vec<u8>) -> Self {
        Self {
            module,
            body: None,
            numbering: None,
            numbers_all_nodes: false,
            is_for_message: false,
            inline_depth: 0,
            out,
        }
    }

    pub fn within(self, body: &'a Body, numbering: &'a LocalNumbering) -> Self {
        Self { body: Some(body), numbering: Some(numbering), ..self }
    }

    #[inline]
    fn put(&mut self, text: &str) -> &mut Self {
        self.bytes(text.as_bytes())
    }

    #[inline]
    fn bytes(&mut self, text: &[u8]) -> &mut Self {
        self.out.extend_from_slice(text);
        self
    }

    #[inline]
    fn put_if(&mut self, condition: bool, text: &str) -> &mut Self {
        if condition { self.put(text) } else { self }
    }

    #[inline]
    fn keyword(&mut self, keyword: impl Keyword) -> &mut Self {
        self.bytes(keyword.text())
    }

    /// An optional keyword, with a space after it.
    fn prefix(&mut self, keyword: Option<impl Keyword>) -> &mut Self {
        match keyword {
            Some(keyword) => self.keyword(keyword).put(" "),
            None => self,
        }
    }

    fn number(&mut self, number: impl Into<u64>) -> &mut Self {
        write_number(number, self.out);
        self
    }

    fn symbol(&mut self, symbol: Symbol) -> &mut Self {
        self.bytes(&self.module.symbols[symbol])
    }

    fn quoted(&mut self, symbol: Symbol) -> &mut Self {
        write_quoted(&self.module.symbols[symbol], self.out);
        self
    }

    /// Writes items with commas between them.
    #[inline]
    fn list<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut write: impl for<'p> FnMut(&'p mut Self, T) -> &'p mut Self,
    ) -> &mut Self {
        for (index, item) in items.into_iter().enumerate() {
            write(self.put_if(index > 0, ", "), item);
        }
        self
    }
}

/// A type as a message shows it.
pub fn type_name(module: &Module, ty: Type) -> String {
    to_string(|out| {
        Printer { is_for_message: true, ..Printer::new(module, out) }.ty(ty);
    })
}
