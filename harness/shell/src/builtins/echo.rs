//! Lit's own `echo`, which it uses when the command stands alone.

use std::ffi::OsStr;

use super::Misuse;
use super::escape::{control_character, take_digits};
use crate::helpers::fail;
use crate::redirect::{Source, Target, Wiring};
use crate::{Finished, Invocation, Stop, Tool};

pub(crate) struct Echo;

impl Tool for Echo {
    fn run(&self, call: &mut Invocation<'_>) -> Result<Finished, Stop> {
        let arguments = &call.argv[1..];
        let option_count =
            arguments.iter().take_while(|word| *word == "-e" || *word == "-n").count();
        let (options, words) = arguments.split_at(option_count);
        let has = |option: &str| options.iter().any(|given| given == option);
        let mut text = Vec::new();
        for (index, word) in words.iter().enumerate() {
            text.extend((index > 0).then_some(b' '));
            if !has("-e") {
                text.extend_from_slice(word.as_encoded_bytes());
            } else if let Some(unescaped) = unescape(word.as_encoded_bytes()) {
                text.extend_from_slice(unescaped.as_bytes());
            } else {
                return fail(call, 1, &format!("echo: bad escape in '{}'", word.display()));
            }
        }
        text.extend((!has("-n")).then_some(b'\n'));
        Ok(Finished::new(call.stdout().write_all(&text).is_err().into()))
    }
}

/// Lit's `echo` rejects any redirection but that of its output.
pub(crate) fn check_echo_streams(name: &OsStr, wiring: &Wiring) -> Result<(), Misuse> {
    if matches!((&wiring.stdin, &wiring.stderr), (Source::Pipe, Target::Report)) {
        return Ok(());
    }
    Err(Misuse::Redirected(name.into()))
}

/// Python's `unicode_escape` codec: every byte and every escape is a code point.
fn unescape(mut word: &[u8]) -> Option<String> {
    let mut text = String::new();
    while let Some(&byte) = word.split_off_first() {
        if byte != b'\\' {
            text.push(byte.into());
            continue;
        }
        if matches!(word.first()?, b'0'..=b'7') {
            text.push(char::from_u32(take_digits(&mut word, 8, 3).0)?);
            continue;
        }
        let letter = *word.split_off_first()?;
        if let Some(index) = b"xuU".iter().position(|known| *known == letter) {
            let (value, count) = take_digits(&mut word, 16, 2 << index);
            text.push(char::from_u32(value).filter(|_| count == 2 << index)?);
            continue;
        }
        match (letter, control_character(letter)) {
            (_, Some(control)) => text.push(control.into()),
            (b'\'' | b'"', _) => text.push(letter.into()),
            (b'\n', _) => {}
            (b'N', _) => return None,
            _ => text.extend(['\\', letter.into()]),
        }
    }
    Some(text)
}
