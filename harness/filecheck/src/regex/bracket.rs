//! Reads a bracket expression such as `[^a-z[:digit:]]`. A backslash is an ordinary member.

use bstr::ByteSlice;

use super::parse::{RegexError, eat};
use super::set::ByteSet;

/// POSIX's names for ASCII characters: runs of consecutive codes, with synonyms joined by `/`.
const CHARACTER_NAMES: [(u8, &str); 4] = [
    (
        0,
        "NUL SOH STX ETX EOT ENQ ACK BEL/alert BS/backspace HT/tab LF/newline VT/vertical-tab \
         FF/form-feed CR/carriage-return SO SI DLE DC1 DC2 DC3 DC4 NAK SYN ETB CAN EM SUB ESC \
         IS4/FS IS3/GS IS2/RS IS1/US",
    ),
    (
        b' ',
        "space exclamation-mark quotation-mark number-sign dollar-sign percent-sign ampersand \
         apostrophe left-parenthesis right-parenthesis asterisk plus-sign comma \
         hyphen/hyphen-minus period/full-stop slash/solidus zero one two three four five six \
         seven eight nine colon semicolon less-than-sign equals-sign greater-than-sign \
         question-mark commercial-at",
    ),
    (
        b'[',
        "left-square-bracket backslash/reverse-solidus right-square-bracket \
         circumflex/circumflex-accent underscore/low-line grave-accent",
    ),
    (b'{', "left-brace/left-curly-bracket vertical-line right-brace/right-curly-bracket tilde DEL"),
];

/// Reads from just after the opening `[` through the closing `]`.
pub(super) fn parse(rest: &mut &[u8], ignore_case: bool) -> Result<ByteSet, RegexError> {
    let negated = eat(rest, b"^");
    let mut set = ByteSet::default();
    if let [first @ (b']' | b'-'), after @ ..] = *rest {
        set.insert(*first);
        *rest = after;
    }
    while !eat(rest, b"]") {
        if rest.starts_with(b"-]") {
            set.insert(b'-');
            *rest = &rest[1..];
        } else {
            add_member(rest, &mut set)?;
        }
    }
    if ignore_case {
        set = set.with_both_cases();
    }
    Ok(if negated { set.negated() } else { set })
}

fn add_member(rest: &mut &[u8], set: &mut ByteSet) -> Result<(), RegexError> {
    if rest.starts_with(b"-") {
        return Err(RegexError::Range);
    }
    if eat(rest, b"[:") {
        let is_member = class(rest)?;
        set.extend((0..=127).filter(is_member));
    } else if eat(rest, b"[=") {
        if matches!(rest, [b'-' | b']', ..]) {
            return Err(RegexError::CollatingElement);
        }
        set.insert(named_character(rest, b"=]")?);
    } else {
        // LLVM compares the ends of a range as signed characters.
        let first = character(rest)?.cast_signed();
        let is_range = matches!(rest, [b'-', next, ..] if *next != b']') && eat(rest, b"-");
        let last = if is_range { character(rest)?.cast_signed() } else { first };
        if last < first {
            return Err(RegexError::Range);
        }
        set.extend((first..=last).map(i8::cast_unsigned));
    }
    Ok(())
}

fn class(rest: &mut &[u8]) -> Result<fn(&u8) -> bool, RegexError> {
    if rest.is_empty() {
        return Err(RegexError::Brackets);
    }
    let (name, after) = rest.split_at(rest.iter().take_while(|b| b.is_ascii_alphabetic()).count());
    let is_member: fn(&u8) -> bool = match name {
        b"alnum" => u8::is_ascii_alphanumeric,
        b"alpha" => u8::is_ascii_alphabetic,
        b"blank" => |byte| matches!(byte, b' ' | b'\t'),
        // LLVM keeps its classes in C strings, which cannot hold NUL.
        b"cntrl" => |byte| *byte != 0 && byte.is_ascii_control(),
        b"digit" => u8::is_ascii_digit,
        b"graph" => u8::is_ascii_graphic,
        b"lower" => u8::is_ascii_lowercase,
        b"print" => |byte| matches!(byte, b' '..=b'~'),
        b"punct" => u8::is_ascii_punctuation,
        b"space" => |byte| matches!(byte, b' ' | b'\t'..=b'\r'),
        b"upper" => u8::is_ascii_uppercase,
        b"xdigit" => u8::is_ascii_hexdigit,
        _ => return Err(RegexError::Class),
    };
    *rest = after;
    match eat(rest, b":]") {
        true => Ok(is_member),
        false if rest.is_empty() => Err(RegexError::Brackets),
        false => Err(RegexError::Class),
    }
}

fn character(rest: &mut &[u8]) -> Result<u8, RegexError> {
    if eat(rest, b"[.") {
        return named_character(rest, b".]");
    }
    rest.split_off_first().copied().ok_or(RegexError::Brackets)
}

fn named_character(rest: &mut &[u8], closer: &[u8]) -> Result<u8, RegexError> {
    let (name, after) = rest.split_once_str(closer).ok_or(RegexError::Brackets)?;
    *rest = after;
    if let [byte] = name {
        return Ok(*byte);
    }
    let mut known =
        CHARACTER_NAMES.iter().flat_map(|(first, names)| names.split(' ').zip(*first..));
    let found = known.find(|(names, _)| names.split('/').any(|known| known.as_bytes() == name));
    found.map(|(_, code)| code).ok_or(RegexError::CollatingElement)
}
