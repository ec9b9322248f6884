//! Machine IR.

use crate::error::{Fault, Result};
use crate::frontend::{Context, Lowered, Program};

pub(crate) fn parse<'a>(_source: &'a [u8], _context: Context<'a>) -> Result<impl Program + 'a> {
    Err::<Unread, _>(Fault::unsupported(0, "this language cannot be read yet"))
}

enum Unread {}

impl Program for Unread {
    fn function_count(&self) -> usize {
        match *self {}
    }

    fn lower(&self, _index: usize) -> Result<Lowered<'_>> {
        match *self {}
    }

    fn write_module(&self, _out: &mut Vec<u8>) -> Result<()> {
        match *self {}
    }
}
