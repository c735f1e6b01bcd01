//! Constant scalars and vectors as the bits of their lanes.

use spvweld_ir::attributes::{mask, sign_extend};
use spvweld_ir::ops::spirv::CONSTANT;
use spvweld_ir::{Attribute, Body, Type, ValueId};

/// The value of the `spirv.Constant` that defines `value`.
pub(crate) fn constant(body: &Body, value: ValueId) -> Option<&Attribute> {
    body.defining_op(value).filter(|op| op.is(&CONSTANT))?.attribute("value")
}

/// The bits of each lane of a constant scalar or vector, or of one that stands for all.
pub fn constant_lanes(body: &Body, value: ValueId) -> Option<&[u64]> {
    match constant(body, value)? {
        Attribute::Scalar { bits, .. } => Some(std::slice::from_ref(bits)),
        Attribute::Dense(elements) if elements.ty == body[value].ty => Some(&elements.bits),
        _ => None,
    }
}

/// The bits that every lane of a constant has.
pub fn uniform_bits(body: &Body, value: ValueId) -> Option<u64> {
    constant_lanes(body, value).filter(|lanes| lanes.len() == 1).map(|lanes| lanes[0])
}

/// A scalar or vector of type `ty` from the bits of its lanes, or of one for all.
pub fn from_lanes(ty: Type, lanes: impl IntoIterator<Item = u64>) -> Attribute {
    let mut lanes = lanes.into_iter().map(|bits| bits & mask(ty.scalar()));
    match ty.as_vector() {
        Some(_) => Attribute::dense(ty, lanes.collect()),
        None => Attribute::Scalar { bits: lanes.next().unwrap_or(0), ty },
    }
}

/// One lane of a constant integer.
#[derive(Clone, Copy)]
pub(crate) struct Lane {
    pub(crate) bits: u64,
    pub(crate) width: u32,
}

impl Lane {
    pub(crate) fn signed(self) -> i64 {
        sign_extend(self.bits, self.width)
    }
}

/// Applies `compute` to each pair of lanes of two constants of one type, to give a `ty`.
pub(crate) fn evaluate(
    body: &Body,
    [left, right]: [ValueId; 2],
    ty: Type,
    compute: impl Fn(Lane, Lane) -> Option<u64>,
) -> Option<Attribute> {
    let (a, b) = (constant_lanes(body, left)?, constant_lanes(body, right)?);
    let width = body[left].ty.scalar().width().filter(|_| body[left].ty == body[right].ty)?;
    let lane = |lanes: &[u64], index: usize| Lane { bits: lanes[index % lanes.len()], width };
    let lanes = (0..a.len().max(b.len())).map(|index| compute(lane(a, index), lane(b, index)));
    Some(from_lanes(ty, lanes.collect::<Option<Vec<_>>>()?))
}
