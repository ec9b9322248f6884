//! Text and decimal numbers in byte strings, without `fmt`, which would dominate printing.

/// Appends text to a buffer.
pub(crate) trait Put {
    fn put(&mut self, text: impl AsRef<[u8]>);
}

impl Put for Vec<u8> {
    #[inline]
    fn put(&mut self, text: impl AsRef<[u8]>) {
        self.extend_from_slice(text.as_ref());
    }
}

#[inline]
pub(crate) fn write_number(number: impl Into<u64>, out: &mut Vec<u8>) {
    match number.into() {
        digit @ ..10 => out.push(b'0' + digit as u8),
        number @ ..100 => write_last_two_digits(number, out),
        number => write_long_number(number, out),
    }
}

fn write_long_number(number: u64, out: &mut Vec<u8>) {
    write_number(number / 100, out);
    write_last_two_digits(number, out);
}

#[inline]
fn write_last_two_digits(number: u64, out: &mut Vec<u8>) {
    out.extend_from_slice(&[b'0' + (number / 10 % 10) as u8, b'0' + (number % 10) as u8]);
}

pub(crate) fn write_signed(number: i64, out: &mut Vec<u8>) {
    if number < 0 {
        out.push(b'-');
    }
    write_number(number.unsigned_abs(), out);
}

/// The value of a run of digits. `None` if there is anything else, or the number does not fit.
pub(crate) fn decimal(digits: &[u8]) -> Option<u64> {
    let append = |number: u64, digit: &u8| {
        number.checked_mul(10)?.checked_add(char::from(*digit).to_digit(10)?.into())
    };
    digits.iter().try_fold(0, append).filter(|_| !digits.is_empty())
}

/// The same for a narrower type.
pub(crate) fn parse_number<N: TryFrom<u64>>(digits: &[u8]) -> Option<N> {
    decimal(digits)?.try_into().ok()
}
