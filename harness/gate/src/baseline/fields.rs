//! The fields of a baseline's line, which tabs separate.

use std::borrow::Cow;

use super::Damage;

/// The fields of `line`, without their escapes.
pub(super) fn split(line: &str) -> Result<Vec<Cow<'_, str>>, Damage> {
    line.split('\t').map(unescape).collect()
}

/// A line that reads back as `fields`, of which the last is not empty.
pub(super) fn join<'a>(fields: impl IntoIterator<Item = &'a str>) -> String {
    let mut line = String::new();
    for (index, field) in fields.into_iter().enumerate() {
        match index {
            // It must not read as a comment or a conflict.
            0 if field.starts_with(['#', '<', '=', '>', '|']) => line.push('\\'),
            0 => {}
            _ => line.push('\t'),
        }
        if !field.bytes().any(|byte| byte == b'\\' || byte.is_ascii_control()) {
            line.push_str(field);
            continue;
        }
        for character in field.chars() {
            match character {
                '\\' => line.push_str(r"\\"),
                _ if character.is_ascii_control() => {
                    line.push_str(&format!(r"\x{:02x}", u32::from(character)));
                }
                _ => line.push(character),
            }
        }
    }
    if line.ends_with(' ') {
        line.replace_range(line.len() - 1.., r"\x20");
    }
    line
}

fn unescape(field: &str) -> Result<Cow<'_, str>, Damage> {
    if field.bytes().any(|byte| byte.is_ascii_control()) {
        return Err(Damage::Control);
    } else if !field.contains('\\') {
        return Ok(Cow::Borrowed(field));
    }
    let (mut text, mut rest) = (String::new(), field);
    while let Some((before, after)) = rest.split_once('\\') {
        let digits = after.strip_prefix('x').and_then(|digits| digits.get(..2));
        let value = digits.and_then(|digits| u8::from_str_radix(digits, 16).ok());
        let (byte, length) = match (value, after.bytes().next()) {
            (Some(byte), _) => (byte, 3),
            (_, Some(byte)) if byte.is_ascii_punctuation() => (byte, 1),
            _ => return Err(Damage::Escape),
        };
        text.push_str(before);
        text.push(byte.into());
        rest = &after[length..];
    }
    Ok(Cow::Owned(text + rest))
}
