//! Floating-point literals, in the notation of LLVM 22 and in the exact one that followed it.
//!
//! A value is its bit pattern. Conversions go through exact integers, so no format is rounded twice.

use num_bigint::BigUint;

use super::keyword::keywords;
use super::text::write_hex;
use crate::support::digits::{parse_number, write_number};

keywords! {
    /// The floating-point types.
    pub enum FloatKind {
        Half = b"half", BFloat = b"bfloat", Float = b"float", Double = b"double",
        X87 = b"x86_fp80", Quad = b"fp128", DoubleDouble = b"ppc_fp128",
    }
}

/// A value apart from its sign.
#[derive(Clone, Copy)]
enum Magnitude {
    /// `significand * 2^exponent`.
    Finite {
        significand: u128,
        exponent: i64,
    },
    Infinite,
    /// The fraction, moved to the top bits.
    NotANumber(u128),
}

const QUIET_BIT: u128 = 1 << 127;
/// Beyond this power of ten or two, every format has overflowed or underflowed.
const EXPONENT_LIMIT: i64 = 20_000;
/// More digits than this cannot change how a decimal rounds to any format.
const DIGIT_LIMIT: usize = 12_000;

impl FloatKind {
    pub fn bits(self) -> u32 {
        match self {
            Self::Half | Self::BFloat => 16,
            Self::Float => 32,
            Self::Double => 64,
            Self::X87 => 80,
            Self::Quad | Self::DoubleDouble => 128,
        }
    }

    /// The widths of the exponent and of the fraction. A double-double counts as its first double.
    fn fields(self) -> (u32, u32) {
        match self {
            Self::Half => (5, 10),
            Self::BFloat => (8, 7),
            Self::Float => (8, 23),
            Self::Double | Self::DoubleDouble => (11, 52),
            Self::X87 => (15, 63),
            Self::Quad => (15, 112),
        }
    }

    /// The exponent of the smallest positive value.
    fn least_exponent(self) -> i64 {
        let (exponent_bits, fraction_bits) = self.fields();
        2 - (1 << (exponent_bits - 1)) - i64::from(fraction_bits)
    }

    /// The letter after `0x` in the older notation.
    fn letter(self) -> Option<u8> {
        match self {
            Self::Half => Some(b'H'),
            Self::BFloat => Some(b'R'),
            Self::X87 => Some(b'K'),
            Self::Quad => Some(b'L'),
            Self::DoubleDouble => Some(b'M'),
            Self::Float | Self::Double => None,
        }
    }

    /// Where the exponent starts: x87 stores the integer bit below it.
    fn exponent_shift(self) -> u32 {
        self.fields().1 + u32::from(self == Self::X87)
    }

    fn unpack(self, bits: u128) -> (bool, Magnitude) {
        let (exponent_bits, fraction_bits) = self.fields();
        let all_ones = (1 << exponent_bits) - 1;
        let biased = (bits >> self.exponent_shift()) as i64 & all_ones;
        let fraction = bits & ((1 << fraction_bits) - 1);
        let magnitude = match (biased == all_ones, fraction) {
            (true, 0) => Magnitude::Infinite,
            (true, _) => Magnitude::NotANumber(fraction << (128 - fraction_bits)),
            (false, _) => Magnitude::Finite {
                significand: fraction | u128::from(biased != 0) << fraction_bits,
                exponent: self.least_exponent() + (biased - 1).max(0),
            },
        };
        (bits >> (self.exponent_shift() + exponent_bits) & 1 == 1, magnitude)
    }

    /// `None` unless the format holds the value exactly.
    fn pack(self, negative: bool, magnitude: Magnitude) -> Option<u128> {
        let (exponent_bits, fraction_bits) = self.fields();
        let all_ones = (1 << exponent_bits) - 1;
        let (biased, fraction) = match magnitude {
            Magnitude::Infinite => (all_ones, 0),
            Magnitude::NotANumber(top) => {
                (top << fraction_bits == 0).then_some((all_ones, top >> (128 - fraction_bits)))?
            }
            Magnitude::Finite { significand: 0, .. } => (0, 0),
            Magnitude::Finite { significand, exponent } => {
                let zeros = significand.trailing_zeros();
                let (odd, exponent) = (significand >> zeros, exponent + i64::from(zeros));
                let unit = (exponent + i64::from(odd.ilog2()) - i64::from(fraction_bits))
                    .max(self.least_exponent());
                let aligned = odd << u32::try_from(exponent - unit).ok()?;
                let biased = (unit - self.least_exponent()) as u128 + (aligned >> fraction_bits);
                (biased < all_ones).then_some((biased, aligned & ((1 << fraction_bits) - 1)))?
            }
        };
        let integer_bit = u128::from(self == Self::X87 && biased != 0) << fraction_bits;
        let high = u128::from(negative) << exponent_bits | biased;
        Some(high << self.exponent_shift() | integer_bit | fraction)
    }

    fn convert(self, bits: u128, target: Self) -> Option<u128> {
        let (negative, magnitude) = self.unpack(bits);
        target.pack(negative, magnitude)
    }

    /// Rounds `numerator / denominator` to the nearest value, ties to even.
    fn round(self, numerator: BigUint, denominator: BigUint) -> Magnitude {
        let precision = i64::from(self.fields().1) + 1;
        let estimate = numerator.bits() as i64 - denominator.bits() as i64 - precision;
        let mut exponent = estimate.max(self.least_exponent());
        loop {
            let numerator = &numerator << (-exponent).max(0);
            let denominator = &denominator << exponent.max(0);
            let quotient = &numerator / &denominator;
            if quotient.bits() as i64 <= precision {
                let twice_remainder = (numerator - &quotient * &denominator) << 1u8;
                let up = (twice_remainder, quotient.bit(0)) > (denominator, false);
                let significand = u128::try_from(quotient).unwrap_or(0) + u128::from(up);
                return Magnitude::Finite { significand, exponent };
            }
            exponent += 1;
        }
    }

    /// Reads a literal. In the older notation it must be a double that this type holds exactly.
    pub fn parse_literal(self, text: &[u8], exact_notation: bool) -> Option<u128> {
        if let Some(digits) = text.strip_prefix(b"f0x") {
            let fits = exact_notation && digits.len() * 4 == self.bits() as usize;
            return parse_hex(digits).filter(|_| fits);
        }
        if let Some(digits) = text.strip_prefix(b"0x").filter(|digits| !digits.contains(&b'.')) {
            return self.parse_older_hex(digits);
        }
        if exact_notation {
            return self.parse_rounded(text);
        }
        let unsigned = text.strip_prefix(b"-").or(text.strip_prefix(b"+")).unwrap_or(text);
        unsigned.first().filter(|first| first.is_ascii_digit())?;
        self.narrow_double(str::from_utf8(text).ok()?.parse::<f64>().ok()?.to_bits().into())
    }

    fn narrow_double(self, bits: u128) -> Option<u128> {
        (self.bits() <= 64).then(|| Self::Double.convert(bits, self))?
    }

    fn parse_older_hex(self, digits: &[u8]) -> Option<u128> {
        let (&first, rest) = digits.split_first()?;
        if first.is_ascii_hexdigit() {
            return self.narrow_double(parse_hex(digits).filter(|bits| bits >> 64 == 0)?);
        }
        let bits = parse_hex(rest).filter(|_| self.letter() == Some(first))?;
        match self.bits() {
            // The low half comes first.
            128 if rest.len() >= 16 => {
                Some(parse_hex(&rest[..16])? | parse_hex(&rest[16..]).unwrap_or(0) << 64)
            }
            128 => Some(bits << 64),
            width => (bits >> width == 0).then_some(bits),
        }
    }

    fn parse_rounded(self, text: &[u8]) -> Option<u128> {
        let negative = text.starts_with(b"-");
        let text = text.strip_prefix(b"-").or(text.strip_prefix(b"+")).unwrap_or(text);
        let payload = |prefix: &[u8]| {
            let payload = parse_hex(text.strip_prefix(prefix)?.strip_suffix(b")")?)?;
            Some(payload << (128 - self.fields().1) & !QUIET_BIT)
        };
        let magnitude = match text {
            b"inf" => Magnitude::Infinite,
            b"qnan" => Magnitude::NotANumber(QUIET_BIT),
            [b'n', ..] => Magnitude::NotANumber(payload(b"nan(0x")? | QUIET_BIT),
            [b's', ..] => Magnitude::NotANumber(payload(b"snan(0x").filter(|&bits| bits != 0)?),
            _ => {
                let (numerator, denominator) = parse_ratio(text)?;
                let is_zero = numerator.bits() == 0;
                match self.round(numerator, denominator) {
                    Magnitude::Finite { significand: 0, .. } if !is_zero => return None,
                    rounded => rounded,
                }
            }
        };
        self.pack(negative, magnitude)
    }

    pub fn write_literal(self, bits: u128, exact_notation: bool, out: &mut Vec<u8>) {
        match (exact_notation, self.letter()) {
            (true, _) => self.write_exact(bits, out),
            (false, Some(letter)) => {
                out.extend_from_slice(&[b'0', b'x', letter]);
                let bits = if self.bits() == 128 { bits.rotate_left(64) } else { bits };
                write_hex(bits, self.bits() / 4, out);
            }
            (false, None) => {
                let double = self.convert(bits, Self::Double).unwrap_or(bits);
                if !Self::Double.write_decimal(double, false, out) {
                    out.extend_from_slice(b"0x");
                    write_hex(double, 1, out);
                }
            }
        }
    }

    fn write_exact(self, bits: u128, out: &mut Vec<u8>) {
        let is_plain = self != Self::DoubleDouble || bits >> 64 == 0;
        let (negative, magnitude) = self.unpack(bits);
        let sign = if negative { b'-' } else { b'+' };
        match magnitude {
            Magnitude::Infinite if is_plain => out.extend([sign].iter().chain(b"inf")),
            Magnitude::NotANumber(QUIET_BIT) if is_plain => {
                out.extend([sign].iter().chain(b"qnan"))
            }
            Magnitude::NotANumber(top) if is_plain => {
                out.push(sign);
                out.extend_from_slice(if top & QUIET_BIT == 0 { b"snan(0x" } else { b"nan(0x" });
                write_hex((top & !QUIET_BIT) >> (128 - self.fields().1), 1, out);
                out.push(b')');
            }
            _ if is_plain && self.write_decimal(bits, true, out) => {}
            _ => {
                out.extend_from_slice(b"f0x");
                write_hex(bits, self.bits() / 4, out);
            }
        }
    }

    /// Writes six significant digits, if they read back as the same value.
    fn write_decimal(self, bits: u128, exact_notation: bool, out: &mut Vec<u8>) -> bool {
        let (negative, Magnitude::Finite { significand, exponent }) = self.unpack(bits) else {
            return false;
        };
        let start = out.len();
        let (digits, power) = six_digits(significand, exponent);
        out.extend(negative.then_some(b'-'));
        out.extend([digits[0], b'.'].iter().chain(&digits[1..]));
        out.extend_from_slice(if power < 0 { b"0e-" } else { b"0e+" });
        out.extend((power.abs() < 10).then_some(b'0'));
        write_number(power.unsigned_abs(), out);
        let reads_back = self.parse_literal(&out[start..], exact_notation) == Some(bits);
        if !reads_back {
            out.truncate(start);
        }
        reads_back
    }
}

fn parse_hex(digits: &[u8]) -> Option<u128> {
    u128::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
}

/// The value of `1.5e3` or `0x1.8p3` as a fraction.
fn parse_ratio(text: &[u8]) -> Option<(BigUint, BigUint)> {
    let (text, radix, marker, base, step) = match text.strip_prefix(b"0x") {
        Some(rest) => (rest, 16, b'p', 2u32, 4),
        None => (text, 10, b'e', 10, 1),
    };
    let mut parts = text.splitn(2, |byte| byte.to_ascii_lowercase() == marker);
    let mantissa = parts.next().filter(|digits| digits.len() <= DIGIT_LIMIT)?;
    let exponent: i64 = match parts.next() {
        Some([b'-', digits @ ..]) => -parse_number::<i64>(digits)?,
        Some([b'+', digits @ ..] | digits) => parse_number(digits)?,
        None => 0,
    };
    let (whole, fraction) = mantissa.split_at(memchr::memchr(b'.', mantissa)?);
    let digits = BigUint::parse_bytes(&[whole, &fraction[1..]].concat(), radix)?;
    let exponent = exponent.saturating_sub(step * (fraction.len() as i64 - 1));
    let exponent = exponent.clamp(-EXPONENT_LIMIT * 4, EXPONENT_LIMIT);
    let power = |exponent: i64| BigUint::from(base).pow(exponent.max(0) as u32);
    Some((digits * power(exponent), power(-exponent)))
}

/// The leading digits of a value, and the power of ten of the first.
///
/// LLVM truncates to about twenty bits before it rounds, which is why it prints 0.7 in hexadecimal.
fn six_digits(significand: u128, exponent: i64) -> ([u8; 6], i64) {
    if significand == 0 {
        return (*b"000000", 0);
    }
    let exponent = exponent + i64::from(significand.trailing_zeros());
    let odd = BigUint::from(significand >> significand.trailing_zeros());
    let scaled = (odd << exponent.max(0)) * BigUint::from(5u8).pow((-exponent).max(0) as u32);
    let dropped = scaled.bits().saturating_sub(20) * 59 / 196;
    let mut kept = u64::try_from(scaled / BigUint::from(10u8).pow(dropped as u32)).unwrap_or(1);
    let mut power = exponent.min(0) + dropped as i64 + 5;
    while kept >= 1_000_000 {
        kept = (kept + if kept < 10_000_000 { 5 } else { 0 }) / 10;
        power += 1;
    }
    while (1..100_000).contains(&kept) {
        kept *= 10;
        power -= 1;
    }
    (std::array::from_fn(|place| b'0' + (kept / 10u64.pow(5 - place as u32) % 10) as u8), power)
}
