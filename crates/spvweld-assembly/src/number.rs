//! Literal numbers, whose spelling and width depend on a type.

use std::fmt;

use spvweld_binary::{Instruction, view};
use spvweld_spec::spirv::Op;

use crate::float::FloatFormat;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum NumberType {
    /// Of 1 to 64 bits.
    Integer {
        width: u8,
        is_signed: bool,
    },
    Float(FloatFormat),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum NumberError {
    Malformed,
    OutOfRange,
}

impl NumberType {
    pub(crate) const U16: NumberType = NumberType::Integer { width: 16, is_signed: false };
    pub(crate) const U32: NumberType = NumberType::Integer { width: 32, is_signed: false };
    pub(crate) const I32: NumberType = NumberType::Integer { width: 32, is_signed: true };
    pub(crate) const F32: NumberType = NumberType::Float(FloatFormat::Single);

    /// The type that `declaration` declares, if assembly has literals for it.
    pub(crate) fn declared_by(declaration: Instruction<'_>) -> Option<NumberType> {
        match declaration.op() {
            // Raw words in assembly can give the declaration any length.
            Op::TypeInt if declaration.words.len() == view::TypeInt::SIGNEDNESS + 1 => {
                let ty: view::TypeInt = declaration.view();
                let (width, is_signed) = (ty.width(), ty.signedness() != 0);
                (1..=64)
                    .contains(&width)
                    .then_some(NumberType::Integer { width: width as u8, is_signed })
            }
            Op::TypeFloat => {
                let ty: view::TypeFloat = declaration.view();
                let encoding = ty.floating_point_encoding().map(|it| it as u32);
                FloatFormat::of(ty.width(), encoding).map(NumberType::Float)
            }
            _ => None,
        }
    }

    /// The type of a literal that has none, such as one after a `!` immediate.
    pub(crate) fn guessed_from(literal: &str) -> NumberType {
        match (literal.contains('.'), literal.starts_with('-')) {
            (true, _) => NumberType::F32,
            (false, true) => NumberType::I32,
            (false, false) => NumberType::U32,
        }
    }

    pub(crate) fn word_count(self) -> usize {
        match self {
            NumberType::Integer { width: 33.., .. } | NumberType::Float(FloatFormat::Double) => 2,
            _ => 1,
        }
    }

    /// The bits of `literal`. A signed integer is sign-extended, as section 2.2.1 requires.
    #[inline]
    pub(crate) fn parse(self, literal: &str) -> Result<u64, NumberError> {
        let (is_negative, digits) = match literal.as_bytes() {
            [b'-', ..] => (true, &literal[1..]),
            [b'+', ..] => (false, &literal[1..]),
            _ => (false, literal),
        };
        if !digits.starts_with(|it: char| it.is_ascii_digit() || it == '.') {
            return Err(NumberError::Malformed);
        }
        match self {
            NumberType::Float(format) => format.parse(is_negative, digits),
            NumberType::Integer { width, is_signed } => {
                parse_integer(is_negative, digits, width, is_signed)
            }
        }
    }

    /// Appends the literal for `words`. If no literal gives exactly these words, appends nothing
    /// and returns false.
    pub(crate) fn write(self, words: &[u32], text: &mut String) -> bool {
        let bits = match (words, self.word_count()) {
            (&[low], 1) => u64::from(low),
            (&[low, high], 2) => u64::from(high) << 32 | u64::from(low),
            _ => return false,
        };
        match self {
            NumberType::Float(format) => return format.write(bits, text),
            NumberType::Integer { width, is_signed: true } => {
                let value = sign_extended(bits, 32 * words.len() as u8);
                if value != sign_extended(bits, width) {
                    return false;
                }
                text.push_str(itoa::Buffer::new().format(value));
            }
            NumberType::Integer { width, .. } if bits > u64::MAX >> (64 - width) => return false,
            NumberType::Integer { .. } => text.push_str(itoa::Buffer::new().format(bits)),
        }
        true
    }
}

/// As in "a 32-bit unsigned integer".
impl fmt::Display for NumberType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (width, noun) = match *self {
            NumberType::Integer { width, is_signed: true } => (width.into(), "signed integer"),
            NumberType::Integer { width, .. } => (width.into(), "unsigned integer"),
            NumberType::Float(format) => (format.width(), "float"),
        };
        write!(f, "{} {width}-bit {noun}", if matches!(width, 8 | 11 | 18) { "an" } else { "a" })
    }
}

fn sign_extended(bits: u64, width: u8) -> i64 {
    (bits << (64 - width)) as i64 >> (64 - width)
}

#[inline]
fn parse_integer(
    is_negative: bool,
    digits: &str,
    width: u8,
    is_signed: bool,
) -> Result<u64, NumberError> {
    let (radix, digits) = match digits.as_bytes() {
        [b'0', b'x' | b'X', digits @ ..] if !digits.is_empty() => (16, digits),
        digits @ [b'0', ..] => (8, digits),
        digits => (10, digits),
    };
    let magnitude = digits.iter().try_fold(0u64, |value, &digit| {
        let digit = char::from(digit).to_digit(radix).ok_or(NumberError::Malformed)?;
        let value = value.checked_mul(radix.into()).and_then(|it| it.checked_add(digit.into()));
        value.ok_or(NumberError::OutOfRange)
    })?;
    let all_bits = u64::MAX >> (64 - width);
    match (is_signed, is_negative) {
        (false, false) if magnitude <= all_bits => Ok(magnitude),
        (true, true) if magnitude <= all_bits / 2 + 1 => Ok(magnitude.wrapping_neg()),
        // A hexadecimal literal gives the bits, so it may set the sign bit.
        (true, false) if magnitude <= if radix == 16 { all_bits } else { all_bits / 2 } => {
            Ok(sign_extended(magnitude, width) as u64)
        }
        _ => Err(NumberError::OutOfRange),
    }
}
