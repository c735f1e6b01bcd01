//! The bits of 8-bit float literals, which the IR keeps as text.

use spvweld_ir::types::FloatKind;

use crate::dialects::prelude::*;

struct Format {
    name: &'static str,
    fraction_bits: i32,
    bias: i32,
    /// The bits of the greatest finite value.
    greatest: u8,
}

const FORMATS: &[Format] = &[
    Format { name: "f8E5M2", fraction_bits: 2, bias: 15, greatest: 0x7b },
    Format { name: "f8E5M2FNUZ", fraction_bits: 2, bias: 16, greatest: 0x7f },
    Format { name: "f8E4M3", fraction_bits: 3, bias: 7, greatest: 0x77 },
    Format { name: "f8E4M3FN", fraction_bits: 3, bias: 7, greatest: 0x7e },
    Format { name: "f8E4M3FNUZ", fraction_bits: 3, bias: 8, greatest: 0x7f },
    Format { name: "f8E4M3B11FNUZ", fraction_bits: 3, bias: 11, greatest: 0x7f },
    Format { name: "f8E3M4", fraction_bits: 4, bias: 3, greatest: 0x6f },
];

impl Format {
    fn value(&self, bits: u8) -> f64 {
        let (exponent, fraction) =
            (i32::from(bits) >> self.fraction_bits, i32::from(bits) % (1 << self.fraction_bits));
        let significand = fraction + (exponent.min(1) << self.fraction_bits);
        f64::from(significand) * 2f64.powi(exponent.max(1) - self.bias - self.fraction_bits)
    }

    /// The nearest value, and the even one on a tie. `None` beyond the finite ones.
    fn bits(&self, literal: &str) -> Option<u64> {
        if let Some(digits) = literal.strip_prefix("0x") {
            return u8::from_str_radix(digits, 16).ok().map(u64::from);
        }
        let value =
            literal.parse::<f64>().ok().filter(|it| it.abs() <= self.value(self.greatest))?;
        let distance = |&bits: &u8| ((self.value(bits) - value.abs()).abs().to_bits(), bits % 2);
        let magnitude = (0..=self.greatest).min_by_key(distance)?;
        // These formats spend the bits of a negative zero on their NaN.
        let has_sign = value.is_sign_negative() && (magnitude > 0 || !self.name.ends_with("UZ"));
        Some(u64::from(magnitude) | u64::from(has_sign) << 7)
    }
}

/// The elements of `1.5 : f8E4M3` or `dense<[1.5, 2.0]> : vector<2xf8E4M3>`.
pub(super) fn small_floats(value: &Attribute, element: Type) -> Option<Vec<u64>> {
    let (Attribute::Opaque(value), Some(FloatKind::Other { name, .. })) =
        (value, element.as_float())
    else {
        return None;
    };
    let format = FORMATS.iter().find(|format| format.name == name)?;
    let literals = value.text.trim_start_matches("dense").replace(['<', '>', '[', ']'], "");
    literals.split(',').map(|literal| format.bits(literal.trim())).collect()
}
