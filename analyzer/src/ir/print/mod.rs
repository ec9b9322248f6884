//! LLVM's canonical text, for single instructions and for whole modules.

mod attributes;
mod instructions;
mod metadata;
mod module;
mod numbering;
mod values;

pub use numbering::{LocalNumbering, Numbering};

use super::body::Body;
use super::keyword::Keyword;
use super::module::Module;
use super::text::{Symbol, to_string, write_number, write_quoted};
use super::types::Type;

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
        write_number(number.into(), self.out);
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

impl Module {
    /// A type as a message shows it.
    pub(super) fn type_name(&self, ty: Type) -> String {
        to_string(|out| {
            Printer { is_for_message: true, ..Printer::new(self, out) }.ty(ty);
        })
    }
}
