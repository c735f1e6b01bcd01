//! The operations of `OpSpecConstantOp` on scalars.

use spvweld_spec::spirv::Op;

use super::scalars::{FloatType, ScalarType};

/// The bits beyond the width of the type are zero.
#[derive(Clone, Copy)]
pub(super) struct Scalar {
    pub(super) ty: ScalarType,
    pub(super) bits: u64,
}

impl Scalar {
    fn signed(self) -> i128 {
        self.ty.sign_extended(self.bits).into()
    }

    fn float(self) -> Option<f64> {
        let ScalarType::Float(format) = self.ty else { return None };
        Some(format.to_double(self.bits))
    }
}

/// The bits of the result, unless it is undefined or the operation is not one on numbers.
pub(super) fn evaluate(op: Op, result: ScalarType, operands: &[Scalar]) -> Option<u64> {
    match (op, result, operands) {
        (Op::Bitcast, _, [only]) => (only.ty.width() == result.width()).then_some(only.bits),
        (_, ScalarType::Float(format), &[only]) => unary_float(op, format, only),
        (_, ScalarType::Float(format), [left, right]) => {
            binary_float(op, left.float()?, right.float()?).map(|it| format.nearest_to(it))
        }
        (_, _, &[only]) => unary_integer(op, result, only),
        (_, _, &[left, right]) => binary_integer(op, left, right),
        _ => None,
    }
}

fn unary_integer(op: Op, result: ScalarType, operand: Scalar) -> Option<u64> {
    Some(match op {
        Op::UConvert => operand.bits,
        Op::SConvert => operand.signed() as u64,
        Op::SNegate => operand.bits.wrapping_neg(),
        Op::Not => !operand.bits,
        Op::LogicalNot => operand.bits ^ 1,
        Op::ConvertFToS | Op::ConvertFToU => {
            let [least, greatest] = result.range(op == Op::ConvertFToS);
            let value = operand.float().filter(|it| it.is_finite())? as i128;
            (least..=greatest).contains(&value).then_some(value as u64)?
        }
        _ => return None,
    })
}

fn binary_integer(op: Op, left: Scalar, right: Scalar) -> Option<u64> {
    let (a, b, signed_a, signed_b) = (left.bits, right.bits, left.signed(), right.signed());
    let shift = (b < left.ty.width().into()).then_some(b);
    let overflows = signed_b == -1 && signed_a == left.ty.range(true)[0];
    let divisor = (b != 0 && !overflows).then_some(signed_b);
    Some(match op {
        Op::IAdd => a.wrapping_add(b),
        Op::ISub => a.wrapping_sub(b),
        Op::IMul => a.wrapping_mul(b),
        Op::UDiv => a.checked_div(b)?,
        Op::UMod => a.checked_rem(b)?,
        Op::SDiv => (signed_a / divisor?) as u64,
        Op::SRem => (signed_a % divisor?) as u64,
        // The result has the sign of the divisor.
        Op::SMod => ((signed_a % divisor? + signed_b) % signed_b) as u64,
        Op::ShiftLeftLogical => a << shift?,
        Op::ShiftRightLogical => a >> shift?,
        Op::ShiftRightArithmetic => (signed_a >> shift?) as u64,
        Op::BitwiseOr | Op::LogicalOr => a | b,
        Op::BitwiseAnd | Op::LogicalAnd => a & b,
        Op::BitwiseXor => a ^ b,
        Op::IEqual | Op::LogicalEqual => (a == b).into(),
        Op::INotEqual | Op::LogicalNotEqual => (a != b).into(),
        Op::ULessThan => (a < b).into(),
        Op::ULessThanEqual => (a <= b).into(),
        Op::UGreaterThan => (a > b).into(),
        Op::UGreaterThanEqual => (a >= b).into(),
        Op::SLessThan => (signed_a < signed_b).into(),
        Op::SLessThanEqual => (signed_a <= signed_b).into(),
        Op::SGreaterThan => (signed_a > signed_b).into(),
        Op::SGreaterThanEqual => (signed_a >= signed_b).into(),
        _ => return None,
    })
}

fn unary_float(op: Op, result: FloatType, operand: Scalar) -> Option<u64> {
    const LEAST_NORMAL_HALF: f64 = 1.0 / (1 << 14) as f64;
    Some(match op {
        Op::ConvertSToF => result.nearest_to_integer(operand.signed()),
        Op::ConvertUToF => result.nearest_to_integer(operand.bits.into()),
        Op::FConvert => result.nearest_to(operand.float()?),
        Op::FNegate => operand.bits ^ 1 << (operand.ty.width() - 1),
        Op::QuantizeToF16 => {
            let value = operand.float()?;
            let value = if value.abs() < LEAST_NORMAL_HALF { 0f64.copysign(value) } else { value };
            result.nearest_to(FloatType::Half.to_double(FloatType::Half.nearest_to(value)))
        }
        _ => return None,
    })
}

/// A double has more than twice the precision of every narrower format, so rounding its result a
/// second time gives what rounding once would.
fn binary_float(op: Op, a: f64, b: f64) -> Option<f64> {
    let remainder = (b != 0.0).then(|| a % b);
    match op {
        Op::FAdd => Some(a + b),
        Op::FSub => Some(a - b),
        Op::FMul => Some(a * b),
        Op::FDiv => Some(a / b),
        Op::FRem => remainder,
        Op::FMod => {
            let has_other_sign = |it: f64| it != 0.0 && (it < 0.0) != (b < 0.0);
            remainder.map(|it| if has_other_sign(it) { it + b } else { it.copysign(b) })
        }
        _ => None,
    }
}
