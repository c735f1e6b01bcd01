//! Integer ops that take several LLVM ops: shifts, bit fields, carries and bit searches.

use spvweld_ir::ops::llvm::*;
use spvweld_ir::types::Signedness;
use spvweld_ir::{Attribute, OpDef, Type, ValueId};
use spvweld_passes::lanes::{constant_lanes, uniform_bits};

use crate::Lowering;
use crate::emit::width;

pub(crate) fn negate(l: &mut Lowering<'_>, value: ValueId) -> ValueId {
    let zero = l.number_like(value, 0.0);
    l.apply(&SUB, &[zero, value])
}

pub(crate) fn absolute(l: &mut Lowering<'_>, x: &[ValueId], _: Type) -> ValueId {
    let negated = negate(l, x[0]);
    l.apply(&SMAX, &[x[0], negated])
}

/// LLVM wants the amount as wide as the value. An amount that is in range survives any resizing.
pub(crate) fn shift(l: &mut Lowering<'_>, x: &[ValueId], ty: Type, def: &'static OpDef) -> ValueId {
    let is_unsigned =
        matches!(l.source_type(x[1]).scalar().as_integer(), Some((_, Signedness::Unsigned)));
    let amount = l.resize(x[1], width(ty), if is_unsigned { &ZEXT } else { &SEXT });
    l.apply(def, &[x[0], amount])
}

/// The offset and the count of a bit field, in the type of the value that it is in.
///
/// A field may be empty or the whole value, and then some shift is by the full width, which LLVM
/// makes poison. So unless the count is known, those cases get their result from a select.
struct Field {
    offset: ValueId,
    count: ValueId,
    known_count: Option<u64>,
}

impl Field {
    fn new(l: &mut Lowering<'_>, offset: ValueId, count: ValueId, ty: Type) -> Field {
        let known_count = uniform_bits(l.builder.body, count);
        let [offset, count] = [offset, count].map(|scalar| {
            let lanes = l.broadcast(scalar, ty);
            l.resize(lanes, width(ty), &ZEXT)
        });
        Field { offset, count, known_count }
    }

    /// `special`, or else the count itself, if the count is `count`. Otherwise `usual`.
    fn unless_count_is(
        &self,
        l: &mut Lowering<'_>,
        count: u32,
        special: Option<ValueId>,
        usual: ValueId,
    ) -> ValueId {
        if self.known_count.is_some_and(|known| known != u64::from(count)) {
            return usual;
        }
        let is_special = l.compare_number("eq", self.count, count.into());
        l.select(is_special, special.unwrap_or(self.count), usual)
    }

    /// As many low bits set as the field has. `ones` has all set.
    fn low_mask(&self, l: &mut Lowering<'_>, ones: ValueId) -> ValueId {
        let high = l.apply(&SHL, &[ones, self.count]);
        l.apply(&XOR, &[high, ones])
    }
}

pub(crate) fn insert_field(l: &mut Lowering<'_>, x: &[ValueId], ty: Type) -> ValueId {
    let (base, insert, field) = (x[0], x[1], Field::new(l, x[2], x[3], ty));
    let ones = l.bits(u64::MAX, ty);
    let low = field.low_mask(l, ones);
    let inside = l.apply(&SHL, &[low, field.offset]);
    let outside = l.apply(&XOR, &[inside, ones]);
    let kept = l.apply(&AND, &[base, outside]);
    let mut moved = l.apply(&SHL, &[insert, field.offset]);
    let known = constant_lanes(l.builder.body, insert).zip(field.known_count);
    let fits =
        |(lanes, count): (&[u64], u64)| lanes.iter().all(|it| it.unbounded_shr(count as u32) == 0);
    if !known.is_some_and(fits) {
        moved = l.apply(&AND, &[moved, inside]);
    }
    let joined = l.apply(&OR, &[kept, moved]);
    let joined = field.unless_count_is(l, width(ty), Some(insert), joined);
    field.unless_count_is(l, 0, Some(base), joined)
}

pub(crate) fn extract_unsigned_field(l: &mut Lowering<'_>, x: &[ValueId], ty: Type) -> ValueId {
    let field = Field::new(l, x[1], x[2], ty);
    let ones = l.bits(u64::MAX, ty);
    let low = field.low_mask(l, ones);
    let moved = l.apply(&LSHR, &[x[0], field.offset]);
    let masked = l.apply(&AND, &[moved, low]);
    let masked = field.unless_count_is(l, width(ty), Some(x[0]), masked);
    field.unless_count_is(l, 0, None, masked)
}

/// Moves the field to the top, and from there down with its sign.
pub(crate) fn extract_signed_field(l: &mut Lowering<'_>, x: &[ValueId], ty: Type) -> ValueId {
    let field = Field::new(l, x[1], x[2], ty);
    let size = l.bits(width(ty).into(), ty);
    let end = l.apply(&ADD, &[field.count, field.offset]);
    let above = l.apply(&SUB, &[size, end]);
    let at_top = l.apply(&SHL, &[x[0], above]);
    let distance = l.apply(&ADD, &[field.offset, above]);
    let extended = l.apply(&ASHR, &[at_top, distance]);
    field.unless_count_is(l, 0, None, extended)
}

pub(crate) fn add_with_carry(l: &mut Lowering<'_>, x: &[ValueId], ty: Type) -> ValueId {
    let sum = l.apply(&ADD, x);
    with_overflow(l, sum, [sum, x[0]], ty)
}

pub(crate) fn subtract_with_borrow(l: &mut Lowering<'_>, x: &[ValueId], ty: Type) -> ValueId {
    let difference = l.apply(&SUB, x);
    with_overflow(l, difference, [x[0], x[1]], ty)
}

/// The pair of `low` and whether `a` is below `b`.
fn with_overflow(l: &mut Lowering<'_>, low: ValueId, [a, b]: [ValueId; 2], pair: Type) -> ValueId {
    let overflows = l.compare("ult", a, b);
    let high = l.resize(overflows, width(l.source_type(low)), &ZEXT);
    l.composite(pair, &[low, high])
}

pub(crate) fn multiply_extended(
    l: &mut Lowering<'_>,
    x: &[ValueId],
    ty: Type,
    extend: &'static OpDef,
) -> ValueId {
    let bits = width(l.source_type(x[0]));
    let wide = [x[0], x[1]].map(|factor| l.resize(factor, 2 * bits, extend));
    let product = l.apply(&MUL, &wide);
    // A constant is at most 64 bits wide here, and the product may have 128.
    let half = l.number_like(x[0], bits.into());
    let half = l.resize(half, 2 * bits, &ZEXT);
    let high = l.apply(&LSHR, &[product, half]);
    let halves = [product, high].map(|part| l.resize(part, bits, extend));
    l.composite(ty, &halves)
}

/// A scalar factor holds four bytes. A third operand is added with saturation.
pub(crate) fn dot(
    l: &mut Lowering<'_>,
    x: &[ValueId],
    ty: Type,
    extend: [&'static OpDef; 2],
) -> ValueId {
    let factors = [0, 1].map(|index| {
        let lanes = match l.source_type(x[index]).as_vector() {
            Some(_) => x[index],
            None => l.value(&BITCAST, &[x[index]], Type::vector(4, Type::I8)),
        };
        l.resize(lanes, width(ty), extend[index])
    });
    let products = l.apply(&MUL, &factors);
    let sum = l.reduce(&ADD, products);
    let saturating = if extend[0] == &ZEXT { &UADD_SAT } else { &SADD_SAT };
    x.get(2).map_or(sum, |&accumulator| l.apply(saturating, &[sum, accumulator]))
}

/// With `def`, which gives the width for zero.
fn count_zeros(l: &mut Lowering<'_>, def: &'static OpDef, value: ValueId, ty: Type) -> ValueId {
    let op = l.new_op(def, &[value]).attribute("is_zero_poison", Attribute::boolean(false));
    l.builder.add_value(op.result(ty))
}

pub(crate) fn lowest_bit(l: &mut Lowering<'_>, x: &[ValueId], ty: Type) -> ValueId {
    let (zeros, none) = (count_zeros(l, &CTTZ, x[0], ty), l.bits(u64::MAX, ty));
    let is_zero = l.compare_number("eq", x[0], 0.0);
    l.select(is_zero, none, zeros)
}

pub(crate) fn highest_bit(l: &mut Lowering<'_>, x: &[ValueId], ty: Type) -> ValueId {
    let (zeros, top) = (count_zeros(l, &CTLZ, x[0], ty), l.bits((width(ty) - 1).into(), ty));
    l.apply(&SUB, &[top, zeros])
}

/// The highest bit that differs from the sign.
pub(crate) fn highest_signed_bit(l: &mut Lowering<'_>, x: &[ValueId], ty: Type) -> ValueId {
    let sign = l.apply_number(&ASHR, x[0], (width(ty) - 1).into());
    let differing = l.apply(&XOR, &[x[0], sign]);
    highest_bit(l, &[differing], ty)
}
