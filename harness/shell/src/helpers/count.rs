//! LLVM's `count`: succeeds if its input has the given number of newlines.

use super::fail;
use crate::{Finished, Invocation, Stop, Tool};

pub(super) struct Count;

impl Tool for Count {
    fn run(&self, call: &mut Invocation<'_>) -> Result<Finished, Stop> {
        let name = call.argv[0].display();
        let [_, argument] = call.argv else {
            return fail(call, 2, &format!("usage: {name} <expected line count>"));
        };
        let Some(expected) = parse_count(&argument.to_string_lossy()) else {
            let argument = argument.display();
            return fail(call, 2, &format!("{name}: invalid count argument '{argument}'"));
        };
        let Ok(input) = call.read_stdin() else {
            return fail(call, 3, &format!("{name}: error reading stdin"));
        };
        match memchr::memchr_iter(b'\n', &input).count() as u64 {
            found if found == expected => Ok(Finished::new(0)),
            found => fail(call, 1, &format!("Expected {expected} lines, got {found}.")),
        }
    }
}

/// Reads a number as `count` does with `strtoul`, for which a word with no digits is zero.
fn parse_count(text: &str) -> Option<u64> {
    let signed = text.trim_ascii_start();
    let digits = signed.strip_prefix(['+', '-']).unwrap_or(signed);
    if !digits.starts_with(|first: char| first.is_ascii_digit()) {
        return Some(0);
    }
    digits.bytes().all(|byte| byte.is_ascii_digit()).then(|| match digits.parse::<u64>() {
        Ok(count) if signed.starts_with('-') => count.wrapping_neg(),
        count => count.unwrap_or(u64::MAX),
    })
}
