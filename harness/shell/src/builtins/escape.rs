//! What the backslash escapes of both kinds of `echo -e` have in common.

/// The byte that a letter stands for after a backslash, in C and in Python.
pub(crate) fn control_character(letter: u8) -> Option<u8> {
    let index = br"abtnvfr\".iter().position(|known| *known == letter)?;
    Some(b"\x07\x08\t\n\x0b\x0c\r\\"[index])
}

/// Takes up to `most` digits from the front of `text`. Returns their value and their count.
pub(crate) fn take_digits(text: &mut &[u8], radix: u32, most: usize) -> (u32, usize) {
    let digits = text.iter().take(most).map_while(|byte| char::from(*byte).to_digit(radix));
    let (value, count) =
        digits.fold((0, 0), |(value, count), digit| (value * radix + digit, count + 1));
    *text = &text[count..];
    (value, count)
}
