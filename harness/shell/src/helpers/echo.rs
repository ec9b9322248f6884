//! The `echo` program of GNU coreutils, which lit spawns for an `echo` within a pipeline.

use std::ffi::OsString;
use std::ops::ControlFlow;

use crate::builtins::escape::{control_character, take_digits};
use crate::{Claim, Finished, Invocation, Stop, Tool};

pub(super) struct Echo;

impl Tool for Echo {
    fn claim(&self, argv: &[OsString]) -> Claim {
        super::claim_unless_asked_about_itself(argv)
    }

    fn run(&self, call: &mut Invocation<'_>) -> Result<Finished, Stop> {
        let mut words = call.argv[1..].iter().map(|word| word.as_encoded_bytes()).peekable();
        let (mut has_escapes, mut has_newline) = (false, true);
        while let Some(options) = words.next_if(|word| is_options(word)) {
            for letter in &options[1..] {
                match letter {
                    b'n' => has_newline = false,
                    _ => has_escapes = *letter == b'e',
                }
            }
        }
        let mut text = Vec::new();
        for (index, word) in words.enumerate() {
            text.extend((index > 0).then_some(b' '));
            if !has_escapes {
                text.extend_from_slice(word);
            } else if unescape(word, &mut text).is_break() {
                has_newline = false;
                break;
            }
        }
        text.extend(has_newline.then_some(b'\n'));
        Ok(Finished::new(call.stdout().write_all(&text).is_err().into()))
    }
}

fn is_options(word: &[u8]) -> bool {
    word.len() > 1 && word[0] == b'-' && word[1..].iter().all(|letter| b"neE".contains(letter))
}

/// Breaks at `\c`, which ends all output.
fn unescape(mut word: &[u8], text: &mut Vec<u8>) -> ControlFlow<()> {
    while let Some(&byte) = word.split_off_first() {
        let (b'\\', Some(&letter)) = (byte, word.first()) else {
            text.push(byte);
            continue;
        };
        if !matches!(letter, b'1'..=b'7') {
            word = &word[1..];
        }
        match letter {
            b'c' => return ControlFlow::Break(()),
            b'e' => text.push(0x1b),
            b'0'..=b'7' => text.push(take_digits(&mut word, 8, 3).0 as u8),
            b'x' => match take_digits(&mut word, 16, 2) {
                (_, 0) => text.extend_from_slice(b"\\x"),
                (value, _) => text.push(value as u8),
            },
            _ => match control_character(letter) {
                Some(control) => text.push(control),
                None => text.extend([b'\\', letter]),
            },
        }
    }
    ControlFlow::Continue(())
}
