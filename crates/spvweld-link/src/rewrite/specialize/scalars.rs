//! The types that a specialization constant can have, and their values as bits and as text.

use rustc_apfloat::ieee::{BFloat, Double, Float8E4M3FN, Float8E5M2, Half, Single};
use rustc_apfloat::{Float, FloatConvert, Round, Status};
use spvweld_binary::facts::DeclaredType;
use spvweld_binary::view::{self, View};
use spvweld_spec::spirv::{FPEncoding, Op};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ScalarType {
    Bool,
    /// Of 1 to 64 bits.
    Integer {
        width: u32,
        is_signed: bool,
    },
    Float(FloatType),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum FloatType {
    Half,
    Single,
    Double,
    BFloat16,
    E4M3,
    E5M2,
}

/// Calls a function that is generic over [`Float`] for the format that `$format` names.
macro_rules! in_format {
    ($format:expr, $function:ident($($argument:expr),*)) => {
        match $format {
            FloatType::Half => $function::<Half>($($argument),*),
            FloatType::Single => $function::<Single>($($argument),*),
            FloatType::Double => $function::<Double>($($argument),*),
            FloatType::BFloat16 => $function::<BFloat>($($argument),*),
            FloatType::E4M3 => $function::<Float8E4M3FN>($($argument),*),
            FloatType::E5M2 => $function::<Float8E5M2>($($argument),*),
        }
    };
}

impl ScalarType {
    pub(super) fn of(ty: DeclaredType<'_>) -> Option<ScalarType> {
        match (ty.op(), ty.width()) {
            (Op::TypeBool, _) => Some(ScalarType::Bool),
            (Op::TypeInt, Some(width @ 1..=64)) => {
                Some(ScalarType::Integer { width, is_signed: ty.is_signed() })
            }
            _ => FloatType::of(view::TypeFloat::of(*ty)?).map(ScalarType::Float),
        }
    }

    pub(super) fn width(self) -> u32 {
        match self {
            ScalarType::Bool => 1,
            ScalarType::Integer { width, .. } => width,
            ScalarType::Float(FloatType::Double) => 64,
            ScalarType::Float(FloatType::Single) => 32,
            ScalarType::Float(FloatType::Half | FloatType::BFloat16) => 16,
            ScalarType::Float(FloatType::E4M3 | FloatType::E5M2) => 8,
        }
    }

    pub(super) fn truncated(self, bits: u64) -> u64 {
        bits & u64::MAX >> (64 - self.width())
    }

    pub(super) fn sign_extended(self, bits: u64) -> i64 {
        (bits << (64 - self.width())).cast_signed() >> (64 - self.width())
    }

    /// The words of a literal. A signed integer fills them with its sign (SPIR-V 2.2.1).
    pub(super) fn literal(self, bits: u64) -> Vec<u32> {
        let bits = match self {
            ScalarType::Integer { is_signed: true, .. } => self.sign_extended(bits).cast_unsigned(),
            _ => self.truncated(bits),
        };
        [bits as u32, (bits >> 32) as u32][..self.width().div_ceil(32) as usize].to_vec()
    }

    /// The least and the greatest value of an integer type.
    pub(super) fn range(self, is_signed: bool) -> [i128; 2] {
        let count = 1i128 << self.width();
        if is_signed { [-count / 2, count / 2 - 1] } else { [0, count - 1] }
    }

    fn accepted_range(self, is_signless: bool) -> [i128; 2] {
        let is_signed = matches!(self, ScalarType::Integer { is_signed: true, .. });
        [self.range(is_signed || is_signless)[0], self.range(is_signed)[1]]
    }

    /// The bits that `text` stands for. With `is_signless`, an unsigned type takes negative values.
    pub(super) fn parse(self, text: &str, is_signless: bool) -> Option<u64> {
        match (self, text) {
            (ScalarType::Bool, "true" | "1") => Some(1),
            (ScalarType::Bool, "false" | "0") => Some(0),
            (ScalarType::Bool, _) => None,
            (ScalarType::Float(format), _) => {
                let text = text.to_ascii_lowercase().replace("infinity", "inf");
                in_format!(format, parse_float(text.strip_prefix('+').unwrap_or(&text)))
            }
            (ScalarType::Integer { .. }, _) => {
                let [least, greatest] = self.accepted_range(is_signless);
                let (value, greatest) = match text.to_ascii_lowercase().split_once("0x") {
                    // Hexadecimal digits give the bits, so they may set the sign bit.
                    Some((sign @ ("" | "+" | "-"), digits)) if !digits.starts_with(['+', '-']) => {
                        (i128::from_str_radix(&format!("{sign}{digits}"), 16), self.range(false)[1])
                    }
                    _ => (text.parse(), greatest),
                };
                let value = value.ok().filter(|it| (least..=greatest).contains(it))?;
                Some(self.truncated(value as u64))
            }
        }
    }

    /// What [`ScalarType::parse`] takes, as the end of a sentence.
    pub(super) fn describe(self, is_signless: bool) -> String {
        match self {
            ScalarType::Bool => "is `true` or `false`".to_owned(),
            ScalarType::Float(_) => format!("is a float of {} bits", self.width()),
            ScalarType::Integer { .. } => {
                let [least, greatest] = self.accepted_range(is_signless);
                format!("is an integer from {least} to {greatest}")
            }
        }
    }
}

impl FloatType {
    fn of(ty: view::TypeFloat<'_>) -> Option<FloatType> {
        Some(match (ty.width(), ty.floating_point_encoding()) {
            (16, None) => FloatType::Half,
            (32, None) => FloatType::Single,
            (64, None) => FloatType::Double,
            (16, Some(FPEncoding::BFloat16KHR)) => FloatType::BFloat16,
            (8, Some(FPEncoding::Float8E4M3EXT)) => FloatType::E4M3,
            (8, Some(FPEncoding::Float8E5M2EXT)) => FloatType::E5M2,
            _ => return None,
        })
    }

    /// Every format's values are doubles too.
    pub(super) fn to_double(self, bits: u64) -> f64 {
        in_format!(self, widen(bits))
    }

    /// The bits of the nearest value.
    pub(super) fn nearest_to(self, value: f64) -> u64 {
        in_format!(self, narrow(value))
    }

    pub(super) fn nearest_to_integer(self, value: i128) -> u64 {
        in_format!(self, from_integer(value))
    }
}

/// It gives nothing for a number that would become infinity or zero.
fn parse_float<F: Float>(text: &str) -> Option<u64> {
    let digits = text.trim_start_matches(['-', '+']);
    let is_number = text.parse::<f64>().is_ok() || digits.starts_with("0x");
    let parsed = F::from_str_r(is_number.then_some(text)?, Round::NearestTiesToEven).ok()?;
    let is_lost = parsed.status.contains(Status::OVERFLOW)
        || parsed.status.contains(Status::INEXACT) && parsed.value.is_zero()
        || parsed.value.is_nan() && digits != "nan";
    (!is_lost).then(|| parsed.value.to_bits() as u64)
}

fn widen<F: FloatConvert<Double>>(bits: u64) -> f64 {
    f64::from_bits(F::from_bits(bits.into()).convert(&mut false).value.to_bits() as u64)
}

fn narrow<F: Float>(value: f64) -> u64
where
    Double: FloatConvert<F>,
{
    let narrowed: F = Double::from_bits(value.to_bits().into()).convert(&mut false).value;
    narrowed.to_bits() as u64
}

fn from_integer<F: Float>(value: i128) -> u64 {
    F::from_i128(value).value.to_bits() as u64
}
