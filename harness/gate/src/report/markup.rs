//! Makes any text safe to show in XML, HTML and Markdown, without hiding any of it.

use std::fmt::{self, Display, Write};

/// The content of an XML or HTML element.
pub struct Markup<'a>(pub &'a str);

/// The value of an XML or HTML attribute, in double quotes.
pub struct Attribute<'a>(pub &'a str);

/// Text within HTML within Markdown, on one line and with no punctuation left to interpret.
pub struct Markdown<'a>(pub &'a str);

impl Display for Markup<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_escaped(out, self.0, |character| matches!(character, '&' | '<' | '>' | '\r'), true)
    }
}

impl Display for Attribute<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_special =
            |character| matches!(character, '&' | '<' | '>' | '"' | '\t' | '\n' | '\r');
        write_escaped(out, self.0, is_special, false)
    }
}

impl Display for Markdown<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_special = |character: char| {
            character.is_ascii_punctuation()
                && !matches!(character, '.' | ',' | '/' | '-' | ':' | '%')
                || matches!(character, '\t' | '\n')
        };
        write_escaped(out, self.0, is_special, false)
    }
}

fn write_escaped(
    out: &mut fmt::Formatter<'_>,
    text: &str,
    needs_reference: impl Fn(char) -> bool,
    keeps_layout: bool,
) -> fmt::Result {
    if text.bytes().all(|byte| matches!(byte, b' '..=b'~') && !needs_reference(byte.into())) {
        return out.write_str(text);
    }
    let mut written = 0;
    for (at, character) in text.char_indices() {
        let is_layout = keeps_layout && matches!(character, '\t' | '\n');
        let is_unprintable = character.is_control() || matches!(character, '\u{fffe}' | '\u{ffff}');
        if is_layout || !(is_unprintable || needs_reference(character)) {
            continue;
        }
        out.write_str(&text[written..at])?;
        written = at + character.len_utf8();
        match character {
            _ if !needs_reference(character) => out.write_char(picture(character))?,
            '&' => out.write_str("&amp;")?,
            '<' => out.write_str("&lt;")?,
            '>' => out.write_str("&gt;")?,
            _ => write!(out, "&#{};", u32::from(character))?,
        }
    }
    out.write_str(&text[written..])
}

/// Unicode's symbol for a control character, such as ␛.
fn picture(character: char) -> char {
    match character {
        '\0'..='\x1f' => char::from_u32(0x2400 + u32::from(character)).unwrap_or(character),
        '\x7f' => '␡',
        _ => char::REPLACEMENT_CHARACTER,
    }
}
