//! LLVM's two ways of printing machine code: an instruction alone, and a whole file.

mod delay;
mod document;
mod instruction;
mod module;

pub(super) use delay::from_mnemonic as delay_from_mnemonic;
pub(super) use instruction::{Layout, Printer};
pub(super) use module::write_module;

#[inline]
pub(super) fn write_number(number: impl Into<u64>, out: &mut Vec<u8>) {
    match number.into() {
        digit @ ..10 => out.push(b'0' + digit as u8),
        number @ ..100 => out.put([b'0' + (number / 10) as u8, b'0' + (number % 10) as u8]),
        number => write_long_number(number, out),
    }
}

fn write_long_number(number: u64, out: &mut Vec<u8>) {
    write_number(number / 100, out);
    out.put([b'0' + (number / 10 % 10) as u8, b'0' + (number % 10) as u8]);
}

pub(super) fn write_signed(number: i64, out: &mut Vec<u8>) {
    if number < 0 {
        out.push(b'-');
    }
    write_number(number.unsigned_abs(), out);
}

/// Appends text to a buffer.
pub(super) trait Put {
    fn put(&mut self, text: impl AsRef<[u8]>);
}

impl Put for Vec<u8> {
    #[inline]
    fn put(&mut self, text: impl AsRef<[u8]>) {
        self.extend_from_slice(text.as_ref());
    }
}
