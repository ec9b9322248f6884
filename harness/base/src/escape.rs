//! Makes other people's text fit to be shown: control characters are spelt out, not obeyed.

use std::borrow::Cow;

/// `text` with its lines and tabs, and every other control character spelt out.
pub fn visible(text: &str) -> Cow<'_, str> {
    spell_out(text, |character| character.is_control() && !matches!(character, '\n' | '\t'))
}

/// Like [`visible`], but line ends and tabs are spelt out too.
pub fn visible_line(text: &str) -> Cow<'_, str> {
    spell_out(text, char::is_control)
}

fn spell_out(text: &str, is_obeyed: impl Fn(char) -> bool) -> Cow<'_, str> {
    if !text.contains(&is_obeyed) {
        return text.into();
    }
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        if is_obeyed(character) {
            shown.extend(character.escape_debug());
        } else {
            shown.push(character);
        }
    }
    shown.into()
}
