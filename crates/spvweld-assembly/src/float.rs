//! Floating-point literals of every width and encoding.
//!
//! Rounding follows spirv-as, since the same text must give the same words: a decimal literal is
//! rounded to the nearest 32-bit or 64-bit float, and any other loss of bits is toward zero.

use std::fmt::Write;

use spvweld_spec::spirv::FPEncoding;

use crate::number::NumberError;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FloatFormat {
    Half,
    Single,
    Double,
    BFloat16,
    E4M3,
    E5M2,
    E2M3,
    E3M2,
    E2M1,
    /// An unsigned power of two.
    E8M0,
    /// A two's complement count of 64ths.
    MxInt8,
}

/// The number `significand * 2^exponent`.
#[derive(Clone, Copy)]
struct Magnitude {
    significand: u64,
    exponent: i64,
}

impl FloatFormat {
    /// The format that `OpTypeFloat` declares with these operands.
    pub(crate) fn of(width: u32, encoding: Option<u32>) -> Option<FloatFormat> {
        let format = match encoding {
            None if width == 16 => FloatFormat::Half,
            None if width == 32 => FloatFormat::Single,
            None => FloatFormat::Double,
            Some(encoding) => match FPEncoding::from_u32(encoding)? {
                FPEncoding::BFloat16KHR => FloatFormat::BFloat16,
                FPEncoding::Float8E4M3EXT => FloatFormat::E4M3,
                FPEncoding::Float8E5M2EXT => FloatFormat::E5M2,
                FPEncoding::Float6E2M3EXT => FloatFormat::E2M3,
                FPEncoding::Float6E3M2EXT => FloatFormat::E3M2,
                FPEncoding::Float4E2M1EXT => FloatFormat::E2M1,
                FPEncoding::Float8UnsignedE8M0EXT => FloatFormat::E8M0,
                FPEncoding::MXInt8EXT => FloatFormat::MxInt8,
                FPEncoding::NotInGrammar => return None,
            },
        };
        (format.width() == width).then_some(format)
    }

    /// The bits of the exponent and of the fraction.
    fn fields(self) -> (u32, u32) {
        match self {
            FloatFormat::Half => (5, 10),
            FloatFormat::Single => (8, 23),
            FloatFormat::Double => (11, 52),
            FloatFormat::BFloat16 => (8, 7),
            FloatFormat::E4M3 => (4, 3),
            FloatFormat::E5M2 => (5, 2),
            FloatFormat::E2M3 => (2, 3),
            FloatFormat::E3M2 => (3, 2),
            FloatFormat::E2M1 => (2, 1),
            FloatFormat::E8M0 => (8, 0),
            FloatFormat::MxInt8 => (0, 7),
        }
    }

    pub(crate) fn width(self) -> u32 {
        let (exponent_bits, fraction_bits) = self.fields();
        u32::from(self != FloatFormat::E8M0) + exponent_bits + fraction_bits
    }

    fn sign_bit(self) -> u64 {
        1 << (self.width() - 1)
    }

    fn bias(self) -> i64 {
        (1 << self.fields().0) / 2 - 1
    }

    fn infinity(self) -> Option<u64> {
        use FloatFormat::{BFloat16, Double, E5M2, Half, Single};
        let has_infinity = matches!(self, Half | Single | Double | BFloat16 | E5M2);
        has_infinity.then(|| self.sign_bit() - (1 << self.fields().1))
    }

    /// The bits of a literal, given without its sign.
    pub(crate) fn parse(self, is_negative: bool, digits: &str) -> Result<u64, NumberError> {
        let hex_digits = digits.strip_prefix("0x").or_else(|| digits.strip_prefix("0X"));
        let magnitude = match hex_digits {
            Some(digits) => Magnitude::parse_hex(digits).ok_or(NumberError::Malformed)?,
            None => self.parse_decimal(digits)?,
        };
        let bits = match self {
            FloatFormat::E8M0 => {
                let biased = magnitude.top_exponent() + self.bias();
                let fits = magnitude.significand.is_power_of_two() && (0..255).contains(&biased);
                (fits && !is_negative).then_some(biased as u64)
            }
            FloatFormat::MxInt8 => magnitude
                .as_64ths()
                .map(|count| u64::from(if is_negative { count.wrapping_neg() } else { count })),
            _ => {
                let bits = match hex_digits {
                    Some(_) => self.truncate(magnitude).or(self.infinity()),
                    None => self.truncate(magnitude).filter(|&bits| self.holds(magnitude, bits)),
                };
                bits.map(|bits| if is_negative { bits | self.sign_bit() } else { bits })
            }
        };
        bits.ok_or(NumberError::OutOfRange)
    }

    fn parse_decimal(self, digits: &str) -> Result<Magnitude, NumberError> {
        let value = match self {
            FloatFormat::Double => digits.parse::<f64>(),
            _ => digits.parse::<f32>().map(f64::from),
        };
        match value {
            Ok(value) if value.is_finite() => Ok(FloatFormat::Double.magnitude(value.to_bits())),
            Ok(_) => Err(NumberError::OutOfRange),
            Err(_) => Err(NumberError::Malformed),
        }
    }

    /// Whether `magnitude`, which truncates to `bits`, is within the finite range.
    fn holds(self, magnitude: Magnitude, bits: u64) -> bool {
        if let Some(infinity) = self.infinity() {
            return bits < infinity;
        }
        // E4M3 has no infinity, but its last encoding is NaN.
        let largest = self.sign_bit() - 1 - u64::from(self == FloatFormat::E4M3);
        let as_double = |magnitude| FloatFormat::Double.truncate(magnitude);
        as_double(magnitude) <= as_double(self.magnitude(largest))
    }

    /// Rounds toward zero. The highest exponent counts as an ordinary one, which is how a
    /// hexadecimal literal spells infinity and NaN.
    fn truncate(self, magnitude: Magnitude) -> Option<u64> {
        if magnitude.significand == 0 {
            return Some(0);
        }
        let (exponent_bits, fraction_bits) = self.fields();
        let biased = magnitude.top_exponent() + self.bias();
        if biased >= 1 << exponent_bits {
            return None;
        }
        let normalized = magnitude.significand << magnitude.significand.leading_zeros();
        let dropped = i64::from(63 - fraction_bits) + (1 - biased).max(0);
        let significand = if dropped < 64 { normalized >> dropped } else { 0 };
        // The leading bit of a normal number carries into the exponent field.
        Some((((biased - 1).max(0) as u64) << fraction_bits) + significand)
    }

    /// The inverse of [`FloatFormat::truncate`], for `bits` without a sign.
    fn magnitude(self, bits: u64) -> Magnitude {
        let fraction_bits = self.fields().1;
        let biased = (bits >> fraction_bits) as i64;
        let leading_bit = u64::from(biased != 0) << fraction_bits;
        Magnitude {
            significand: leading_bit | bits & ((1 << fraction_bits) - 1),
            exponent: biased.max(1) - self.bias() - i64::from(fraction_bits),
        }
    }

    /// Appends the literal for `bits`, or returns false if there is none.
    pub(crate) fn write(self, bits: u64, text: &mut String) -> bool {
        let unsigned = bits & (self.sign_bit() - 1);
        let (is_negative, magnitude) = match self {
            _ if bits > u64::MAX >> (64 - self.width()) => return false,
            FloatFormat::E8M0 if bits == 0xff => return false,
            FloatFormat::MxInt8 if bits == 0x80 => return false,
            FloatFormat::E8M0 => {
                (false, Magnitude { significand: 1, exponent: bits as i64 - self.bias() })
            }
            FloatFormat::MxInt8 => {
                let count = bits as i8;
                (count < 0, Magnitude { significand: count.unsigned_abs().into(), exponent: -6 })
            }
            _ => (bits != unsigned, self.magnitude(unsigned)),
        };
        if is_negative {
            text.push('-');
        }
        let single = f32::from_bits(unsigned as u32);
        let double = f64::from_bits(unsigned);
        match self {
            FloatFormat::Single | FloatFormat::Double if unsigned == 0 => text.push('0'),
            FloatFormat::Single if single.is_normal() => write_decimal(single.into(), 9, text),
            FloatFormat::Double if double.is_normal() => write_decimal(double, 17, text),
            // spirv-as 2026.4 misreads these subnormals in hexadecimal, but not in decimal.
            FloatFormat::E2M3 | FloatFormat::E3M2 | FloatFormat::E2M1
                if (1..1 << self.fields().1).contains(&unsigned) =>
            {
                write_decimal(
                    magnitude.significand as f64 / f64::from(1 << -magnitude.exponent),
                    9,
                    text,
                );
            }
            _ => magnitude.write_hex(text),
        }
        true
    }
}

impl Magnitude {
    /// Reads what follows `0x`, as in `1.8p+3`.
    fn parse_hex(literal: &str) -> Option<Magnitude> {
        let (digits, exponent) = literal.split_once(['p', 'P'])?;
        let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
        let exponent = exponent.parse::<i128>().ok()?.clamp(i32::MIN.into(), i32::MAX.into());
        let mut exponent = exponent as i64 - 4 * fraction.len() as i64;
        let mut significand = 0u64;
        for digit in whole.chars().chain(fraction.chars()) {
            let digit = digit.to_digit(16)?;
            match significand >> 60 {
                0 => significand = significand << 4 | u64::from(digit),
                _ => exponent += 4,
            }
        }
        (whole.len() + fraction.len() > 0).then_some(Magnitude { significand, exponent })
    }

    /// The exponent of the highest bit that is set.
    fn top_exponent(self) -> i64 {
        self.exponent + 63 - i64::from(self.significand.leading_zeros())
    }

    /// The number as a count of 64ths below 128, if it is exactly one.
    fn as_64ths(self) -> Option<u8> {
        if self.significand == 0 {
            return Some(0);
        }
        let zeros = self.significand.trailing_zeros();
        let shift = self.exponent + i64::from(zeros) + 6;
        (shift >= 0 && self.top_exponent() < 1).then(|| (self.significand >> zeros << shift) as u8)
    }

    fn write_hex(self, text: &mut String) {
        if self.significand == 0 {
            return text.push_str("0x0p+0");
        }
        let mut fraction = self.significand << self.significand.leading_zeros() << 1;
        text.push_str(if fraction == 0 { "0x1" } else { "0x1." });
        while fraction != 0 {
            text.extend(char::from_digit((fraction >> 60) as u32, 16));
            fraction <<= 4;
        }
        _ = write!(text, "p{:+}", self.top_exponent());
    }
}

/// Writes a positive number as C's `%.*g` does, which is what the names of constants are made of.
fn write_decimal(value: f64, precision: usize, text: &mut String) {
    let start = text.len();
    _ = write!(text, "{value:.*e}", precision - 1);
    let digits_end = start + precision + 1;
    let exponent: i32 = text[digits_end + 1..].parse().unwrap_or(0);
    text.truncate(digits_end);
    let is_scientific = exponent < -4 || exponent >= precision as i32;
    if !is_scientific {
        text.remove(start + 1);
        match usize::try_from(exponent) {
            Ok(exponent) => text.insert(start + 1 + exponent, '.'),
            Err(_) => text.insert_str(start, &"0.000"[..(1 - exponent) as usize]),
        }
    }
    text.truncate(text.trim_end_matches('0').trim_end_matches('.').len());
    if is_scientific {
        _ = write!(text, "e{exponent:+03}");
    }
}
