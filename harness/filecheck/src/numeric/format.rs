//! How numbers are spelt in the input: `%u`, `%d`, `%x` and `%X`, with `#` and a precision.

use num_bigint::{BigInt, Sign};

use super::{ValueError, parse_digits};
use crate::limits::Limit;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Format {
    pub(super) notation: Notation,
    /// The least number of digits.
    pub(super) precision: usize,
    /// Whether hexadecimal digits follow `0x`.
    pub(super) prefixed: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Notation {
    #[default]
    Unsigned,
    Signed,
    LowerHex,
    UpperHex,
}

impl Notation {
    pub const ALL: [Self; 4] = [Self::Unsigned, Self::Signed, Self::LowerHex, Self::UpperHex];

    pub fn letter(self) -> &'static str {
        match self {
            Self::Unsigned => "u",
            Self::Signed => "d",
            Self::LowerHex => "x",
            Self::UpperHex => "X",
        }
    }

    pub fn radix(self) -> u32 {
        match self {
            Self::Unsigned | Self::Signed => 10,
            Self::LowerHex | Self::UpperHex => 16,
        }
    }
}

impl Format {
    /// A regex for any number in this format.
    pub fn wildcard(self) -> String {
        let prefix = self.prefix();
        let (sign, letters) = match self.notation {
            Notation::Unsigned => ("", ""),
            Notation::Signed => ("-?", ""),
            Notation::LowerHex => ("", "a-f"),
            Notation::UpperHex => ("", "A-F"),
        };
        match self.precision {
            0 => [sign, prefix, "[0-9", letters, "]+"].concat(),
            n => format!("{sign}{prefix}([1-9{letters}][0-9{letters}]*)?[0-9{letters}]{{{n}}}"),
        }
    }

    pub fn spell(self, value: &BigInt) -> Result<String, ValueError> {
        let sign = match value.sign() {
            Sign::Minus if self.notation == Notation::Signed => "-",
            Sign::Minus => return Err(ValueError::Overflow),
            _ => "",
        };
        let mut digits = value.magnitude().to_str_radix(self.notation.radix());
        if self.notation == Notation::UpperHex {
            digits.make_ascii_uppercase();
        }
        Ok(format!("{sign}{}{digits:0>width$}", self.prefix(), width = self.precision))
    }

    /// The value of text that matched this format.
    pub fn read(self, text: &[u8]) -> Result<BigInt, Limit> {
        let unsigned = text.strip_prefix(b"-");
        let digits = unsigned.unwrap_or(text).get(self.prefix().len()..).unwrap_or_default();
        parse_digits(digits, self.notation.radix(), unsigned.is_some())
    }

    fn prefix(self) -> &'static str {
        if self.prefixed { "0x" } else { "" }
    }
}
