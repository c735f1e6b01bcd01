//! Reductions, contractions and outer products, which are all nests of loops that are written out.
//!
//! Each lane of the result takes in its terms one by one, in row-major order and after its initial
//! value. That is the order that MLIR defines for floats, and `spirv.Dot` would not keep it.

use spvweld_ir::attributes::kernel_enums::{NO_NANS, Reduction};
use spvweld_ir::attributes::mask;
use spvweld_ir::ops::arith;
use spvweld_ir::ops::lists::numbers;

use super::masks::mask_around;
use super::*;
use crate::dialects::arith::{Pair, combine};
use crate::dialects::gpu::arithmetic_of;
use crate::dialects::math::FUSED_MULTIPLY_ADD;

struct Nest {
    /// The length of each loop.
    sizes: Sizes,
    /// The loop that runs along each dimension of the result. The others are reduced.
    kept: Vec<usize>,
}

/// A vector as a nest reads it. For a lane of the result and a step, its lane is the sum of two.
struct Reading {
    value: ValueId,
    by_lane: SmallVec<[usize; 16]>,
    by_step: SmallVec<[usize; 16]>,
}

impl Nest {
    fn reduced(&self) -> impl Iterator<Item = usize> {
        (0..self.sizes.len()).filter(|it| !self.kept.contains(it))
    }

    /// The reading of a `value` that has one of the `loops` along each of its dimensions.
    fn read(&self, value: ValueId, loops: &[usize]) -> Reading {
        let strides = strides_of(&loops.iter().map(|&it| self.sizes[it]).collect::<Sizes>());
        let with_stride = |index: usize| {
            (
                self.sizes[index],
                loops.iter().position(|&it| it == index).map_or(0, |it| strides[it]),
            )
        };
        let by_lane = strided_lanes(self.kept.iter().copied().map(with_stride));
        Reading { value, by_lane, by_step: strided_lanes(self.reduced().map(with_stride)) }
    }

    /// Ends the rule of `op`, whose terms are the products of one or two `factors`.
    fn lower(&self, l: &mut Lowering<'_>, op: OpId, factors: &[(ValueId, &[usize])]) -> Lowered {
        let written = l.op(op).result_type();
        let (ty, scalar) = (l.types.convert(written)?, l.types.number(written.scalar())?);
        let (piece, count) = pieces_of(ty);
        let steps = self.reduced().fold(1, |steps: usize, it| steps.saturating_mul(self.sizes[it]));
        l.spend(steps.saturating_mul(4 * count))?;
        let factors: SmallVec<[_; 2]> =
            factors.iter().map(|&(it, loops)| self.read(it, loops)).collect();
        let all_loops: Sizes = (0..self.sizes.len()).collect();
        let mask = mask_around(l, op, &self.sizes)?.map(|it| self.read(it, &all_loops));
        let (initial, combiner) =
            (operand_in(l, op, "initial")?, Combiner::of(l, op, Number { ty: piece, ..scalar }));
        let result = l.build_pieces(ty, |l, index, lanes| {
            let mut total = initial.map(|initial| l.piece(initial, index));
            for step in 0..steps {
                l.require_room()?;
                let read = |l: &mut Lowering<'_>, reading: &Reading, ty| {
                    let (by_lane, first) = (&reading.by_lane[lanes.clone()], reading.by_step[step]);
                    l.build_lanes(ty, |l, lane| l.lane(reading.value, first + by_lane[lane]))
                };
                let term: Values =
                    factors.iter().map(|it| read(l, it, piece)).collect::<Lowered<_>>()?;
                let mut next = combiner.take_in(l, total, &term)?;
                if let Some(mask) = &mask {
                    let is_on = read(l, mask, piece.with_scalar(Type::I1))?;
                    let before = total.unwrap_or_else(|| combiner.neutral(l));
                    next = l.select(is_on, next, before);
                }
                total = Some(next);
            }
            Ok(total.expect("a nest has a step"))
        })?;
        l.give(op, &[result])
    }
}

struct Combiner {
    kind: Reduction,
    number: Number,
    may_be_nan: bool,
    /// MLIR defines the sum of an outer product, alone among these ops, as fused.
    is_fused: bool,
}

impl Combiner {
    fn of(l: &Lowering<'_>, op: OpId, number: Number) -> Combiner {
        let op = l.op(op);
        let kind = op.attribute("kind").and_then(Reduction::of).unwrap_or(Reduction::Add);
        let may_be_nan = op.enumerant("fastmath").is_none_or(|flags| flags & NO_NANS == 0);
        let is_fused = op.is(&OUTERPRODUCT) && kind == Reduction::Add && number.is_float();
        Combiner { kind, number, may_be_nan, is_fused }
    }

    /// The `total` so far, combined with the product of the `factors`.
    fn take_in(
        &self,
        l: &mut Lowering<'_>,
        total: Option<ValueId>,
        factors: &[ValueId],
    ) -> Lowered<ValueId> {
        let Combiner { number, may_be_nan, .. } = *self;
        if !self.kind.applies_to(number.source) {
            refuse!("this kind of reduction does not apply to `{}`", number.source);
        }
        let pair = |lhs, rhs| Pair { number, lhs, rhs, may_be_nan };
        let term = match (factors, total) {
            (&[lhs, rhs], Some(total)) if self.is_fused => {
                let sum = l.library(FUSED_MULTIPLY_ADD, &[lhs, rhs, total])?;
                return l.round(number, sum);
            }
            (&[lhs, rhs], _) if number.is_float() => combine(l, &arith::MULF, pair(lhs, rhs))?,
            (&[lhs, rhs], _) => combine(l, &arith::MULI, pair(lhs, rhs))?,
            _ => factors[0],
        };
        total.map_or(Ok(term), |total| {
            combine(l, arithmetic_of(self.kind, number), pair(total, term))
        })
    }

    /// What a reduction of no terms gives.
    fn neutral(&self, l: &mut Lowering<'_>) -> ValueId {
        use Reduction::*;
        let (ty, greatest) = (self.number.ty, (mask(self.number.source) >> 1) as i64);
        match self.kind {
            Add if self.number.is_float() => l.float(ty, 0.0),
            Mul if self.number.is_float() => l.float(ty, 1.0),
            MinNumF | MaxNumF => l.float(ty, f64::NAN),
            MinimumF => l.float(ty, f64::INFINITY),
            MaximumF => l.float(ty, f64::NEG_INFINITY),
            Add | Or | Xor | MaxUI => l.integer(ty, 0),
            Mul => l.integer(ty, 1),
            And | MinUI => l.integer(ty, -1),
            MinSI => l.integer(ty, greatest),
            MaxSI => l.integer(ty, !greatest),
        }
    }
}

pub(super) fn lower_reduction(l: &mut Lowering<'_>, op: OpId) -> Lowered {
    let (source, sizes) = (l.operand(op, 0)?, sizes_of(l, l.op(op).operand_type(0))?);
    let (loops, reduced): (Sizes, _) =
        ((0..sizes.len()).collect(), numbers(l.op(op), "reduction_dims"));
    let is_kept = |&it: &usize| l.op(op).is(&MULTI_REDUCTION) && !reduced.contains(&(it as i64));
    let kept = loops.iter().copied().filter(is_kept).collect();
    Nest { sizes, kept }.lower(l, op, &[(source, &loops)])
}

pub(super) fn lower_outer_product(l: &mut Lowering<'_>, op: OpId) -> Lowered {
    let sizes = sizes_of(l, l.op(op).result_type())?;
    let loops: Vec<_> = (0..sizes.len()).collect();
    let factors = [(l.operand(op, 0)?, &loops[..1]), (l.operand(op, 1)?, &loops[1..])];
    Nest { sizes, kept: loops.clone() }.lower(l, op, &factors)
}

pub(super) fn lower_contraction(l: &mut Lowering<'_>, op: OpId) -> Lowered {
    let Contraction { sizes, loops: [lhs, rhs, kept] } =
        Contraction::of(l.op(op)).expect("a verified contraction");
    let factors = [(promoted_factor(l, op, 0)?, &*lhs), (promoted_factor(l, op, 1)?, &*rhs)];
    let sizes = sizes.iter().map(|size| size.fixed().unwrap_or(1) as usize).collect();
    Nest { sizes, kept }.lower(l, op, &factors)
}

/// A factor of a contraction, with the element type of the result. An integer keeps its sign.
fn promoted_factor(l: &mut Lowering<'_>, op: OpId, index: usize) -> Lowered<ValueId> {
    let (factor, written) = (l.operand(op, index)?, l.op(op).operand_type(index));
    let wanted = l.op(op).result_type().scalar();
    let (from, to) = (l.types.number(written.scalar())?, l.types.number(wanted)?);
    if from.source == to.source {
        return Ok(factor);
    } else if from.is_float() != to.is_float() || from.width() >= to.width() {
        refuse!("the elements of `{written}` cannot be promoted to `{wanted}`");
    }
    l.build_pieces(l.types.convert(written.with_scalar(wanted))?, |l, index, _| {
        let piece = l.piece(factor, index);
        let ty = l.type_of(piece);
        let (from, to) = (Number { ty, ..from }, Number { ty: ty.with_scalar(to.ty), ..to });
        Ok(match to.is_float() {
            true => l.convert_to(&spirv::F_CONVERT, piece, to.ty),
            false => l.resize(from, to, piece, Sign::of_type(written)),
        })
    })
}
