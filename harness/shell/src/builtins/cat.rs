//! Lit's `cat`.

use std::ffi::OsStr;
use std::path::Path;

use super::options::Arguments;
use super::{python_error, read_operand};
use crate::helpers::fail;
use crate::{Finished, Invocation, Stop, Tool};

pub(crate) struct Cat;

impl Tool for Cat {
    fn run(&self, call: &mut Invocation<'_>) -> Result<Finished, Stop> {
        let mut arguments = match Arguments::parse(&call.argv[1..], "v", Some("show-nonprinting")) {
            Ok(arguments) => arguments,
            Err(problem) => return fail(call, 1, &format!("Unsupported: 'cat':  {problem}")),
        };
        // Lit applies `-v` to files alone.
        let shows_nonprinting = !arguments.options.is_empty() && !arguments.operands.is_empty();
        if arguments.operands.is_empty() {
            arguments.operands.push(OsStr::new("-"));
        }
        for operand in arguments.operands {
            let bytes = match read_operand(call, operand) {
                Ok(bytes) if shows_nonprinting => caret_notation(&bytes),
                Ok(bytes) => bytes,
                Err(error) => return fail(call, 1, &python_error(&error, Path::new(operand))),
            };
            if call.stdout().write_all(&bytes).is_err() {
                return Ok(Finished::new(1));
            }
        }
        Ok(Finished::new(0))
    }
}

fn caret_notation(bytes: &[u8]) -> Vec<u8> {
    let mut text = Vec::with_capacity(bytes.len());
    for &byte in bytes {
        if !byte.is_ascii() {
            text.extend_from_slice(b"M-");
        }
        match byte & 0x7f {
            low if low.is_ascii_control() && !matches!(byte, b'\t' | b'\n') => {
                text.extend([b'^', low ^ 0x40]);
            }
            low => text.push(low),
        }
    }
    text
}
