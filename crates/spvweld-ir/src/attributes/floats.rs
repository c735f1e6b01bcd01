//! Between the bits of a float and the `f64` that its literal is read as. MLIR, too, reads each
//! literal as an `f64` and then rounds it to its type.

use rustc_apfloat::ieee::{BFloat, Double, Half};
use rustc_apfloat::{Float, FloatConvert};

use crate::types::FloatKind;

/// The bits of the nearest value of `kind`, if that is a kind that SPIR-V has.
pub fn to_bits(value: f64, kind: FloatKind) -> Option<u64> {
    Some(match kind {
        FloatKind::F16 => convert::<Double, Half>(value.to_bits()),
        FloatKind::BF16 => convert::<Double, BFloat>(value.to_bits()),
        FloatKind::F32 => (value as f32).to_bits().into(),
        FloatKind::F64 => value.to_bits(),
        FloatKind::Other { .. } => return None,
    })
}

pub fn from_bits(bits: u64, kind: FloatKind) -> Option<f64> {
    Some(match kind {
        FloatKind::F16 => f64::from_bits(convert::<Half, Double>(bits)),
        FloatKind::BF16 => f64::from_bits(convert::<BFloat, Double>(bits)),
        FloatKind::F32 => f32::from_bits(bits as u32).into(),
        FloatKind::F64 => f64::from_bits(bits),
        FloatKind::Other { .. } => return None,
    })
}

fn convert<From: FloatConvert<To>, To: Float>(bits: u64) -> u64 {
    From::from_bits(bits.into()).convert(&mut false).value.to_bits() as u64
}

/// A short literal that reads back as exactly `bits`; in hexadecimal if no decimal one does.
pub fn literal(bits: u64, kind: FloatKind) -> String {
    let decimal = from_bits(bits, kind).filter(|value| value.is_finite()).and_then(|value| {
        let mut text = match kind {
            FloatKind::F64 => format!("{value:?}"),
            _ => format!("{:?}", value as f32),
        };
        // MLIR takes a number for a float only if it has a point.
        if !text.contains('.') {
            text.insert_str(text.find('e')?, ".0");
        }
        (to_bits(text.parse().ok()?, kind) == Some(bits)).then_some(text)
    });
    decimal.unwrap_or_else(|| {
        format!("0x{bits:0digits$X}", digits = kind.width().div_ceil(4) as usize)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn literals_read_back_exactly() {
        assert_eq!(literal(0x3c00, FloatKind::F16), "1.0");
        assert_eq!(literal(1e30f32.to_bits().into(), FloatKind::F32), "1.0e30");
        assert_eq!(literal((-0.0f64).to_bits(), FloatKind::F64), "-0.0");
        assert_eq!(literal(0x7fc0_0001, FloatKind::F32), "0x7FC00001");
    }
}
