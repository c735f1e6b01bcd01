//! Takes lowered vectors apart and puts them together, whether they are unrolled or not.
//!
//! A part of a composite that was just constructed is the value that went into it. So an unrolled
//! vector exists as an array only where it is handed on as a whole, and the ops that nothing uses
//! in the end, the scaffolding, are dropped.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use spvweld_diagnostics::limits::{max_added_ops, max_unrolled_ops};
use spvweld_ir::ops::spirv;
use spvweld_ir::{Attribute, Definition, NewOp, OpId, Type, TypeKind, ValueId};
use spvweld_passes::rewrite::{UseCounts, retain_ops};
use spvweld_spec::Version;

use super::{Lowering, Values};
use crate::dialects::Rule;
use crate::refusal::{Lowered, refuse};
use crate::types::with_lanes;

/// Where the value of one lane is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Lane {
    Poison,
    Scalar(ValueId),
    /// A component of a SPIR-V vector.
    Of(ValueId, u32),
}

pub(super) struct Unrolling {
    /// The members that have been extracted in the current block.
    members: FxHashMap<(ValueId, u32), ValueId>,
    /// The same for sums and products of an index and a constant.
    pub(super) index_steps: FxHashMap<(ValueId, i64, bool), ValueId>,
    /// The ops that are dropped unless something uses them, in the order that they were made.
    pub(super) scaffolding: Vec<OpId>,
    /// How many pieces and steps may be written out in all, and how many have been.
    limit: u64,
    spent: u64,
    /// How many ops the body may grow to, since one step may take a hundred.
    most_ops: u64,
}

impl Unrolling {
    pub(super) fn for_source_of(ops: usize) -> Unrolling {
        let (members, index_steps, scaffolding) = Default::default();
        let (limit, most_ops) = (max_added_ops(ops), max_unrolled_ops(ops));
        Unrolling { members, index_steps, scaffolding, limit, spent: 0, most_ops }
    }

    pub(super) fn leave_block(&mut self) {
        self.members.clear();
        self.members.shrink_to(64);
        self.index_steps.clear();
        self.index_steps.shrink_to(64);
    }
}

/// The type of each piece of a lowered vector or scalar, and their number.
pub(crate) fn pieces_of(ty: Type) -> (Type, usize) {
    match *ty.kind() {
        TypeKind::Array { count, element, .. } => (element, count as usize),
        _ => (ty, 1),
    }
}

pub(crate) fn lanes_in(piece: Type) -> usize {
    piece.as_vector().map_or(1, |(lanes, _)| lanes as usize)
}

impl Lowering<'_> {
    /// Counts the steps that one op of the source is written out as.
    pub(crate) fn spend(&mut self, steps: usize) -> Lowered {
        let Unrolling { limit, spent, .. } = &mut self.unrolling;
        *spent = spent.saturating_add(steps as u64);
        if spent > limit {
            refuse!("unrolling the vectors of this file adds more than {limit} steps");
        }
        self.require_room()
    }

    /// Refuses once the body has grown too large. A rule asks before each step that it writes out.
    #[inline]
    pub(crate) fn require_room(&self) -> Lowered {
        let most = self.unrolling.most_ops;
        if self.body().op_count() as u64 > most {
            refuse!("unrolling the vectors of this file gives it more than {most} ops");
        }
        Ok(())
    }

    /// Has the op that made `value` dropped in the end, unless something uses it.
    pub(crate) fn scaffold(&mut self, value: ValueId) -> ValueId {
        if let Definition::Result(op) = self.body()[value].definition {
            self.unrolling.scaffolding.push(op);
        }
        value
    }

    pub(super) fn remove_scaffolding(&mut self, roots: &[OpId]) {
        if self.unrolling.scaffolding.is_empty() {
            return;
        }
        let body = &mut *self.out.body;
        let mut counts = UseCounts::within(body, roots);
        let (mut is_unused, mut blocks) = (vec![false; body.op_count()], FxHashSet::default());
        for &op in self.unrolling.scaffolding.iter().rev() {
            if !is_unused[op.index()] && counts.is_unused(body.op(op)) {
                is_unused[op.index()] = true;
                blocks.insert(body[op].parent);
                body[op].operands.iter().for_each(|&value| *counts.get_mut(value) -= 1);
            }
        }
        for block in blocks {
            retain_ops(body, block, |op| !is_unused[op.id.index()]);
        }
    }

    pub(crate) fn poison(&mut self, ty: Type) -> ValueId {
        self.out.value(&spirv::UNDEF, &[], ty)
    }

    /// The member at `index` that `composite` was constructed of, if it was made here.
    fn constituent(&self, composite: ValueId, index: u32) -> Option<ValueId> {
        let op =
            self.body().defining_op(composite).filter(|it| it.is(&spirv::COMPOSITE_CONSTRUCT))?;
        (composite.index() >= self.source_values).then(|| op.operands[index as usize])
    }

    fn member(&mut self, composite: ValueId, index: u32) -> ValueId {
        let made = || self.unrolling.members.get(&(composite, index)).copied();
        if let Some(member) = self.constituent(composite, index).or_else(made) {
            return member;
        }
        let ty = self.type_of(composite);
        let constant = self.body().defining_op(composite).filter(|it| it.is(&spirv::CONSTANT));
        let member = match (constant.and_then(|it| it.attribute("value")), ty.as_vector()) {
            (Some(Attribute::Dense(elements)), Some((_, scalar))) => {
                self.integer(scalar, elements.at(index as usize) as i64)
            }
            _ => self.extract(composite, index),
        };
        self.unrolling.members.insert((composite, index), member);
        self.scaffold(member)
    }

    /// One piece of a lowered vector. Any value that is not unrolled is its own only piece.
    pub(crate) fn piece(&mut self, whole: ValueId, index: usize) -> ValueId {
        match self.type_of(whole).kind() {
            TypeKind::Array { .. } => self.member(whole, index as u32),
            _ => whole,
        }
    }

    /// One lane of a lowered vector or scalar, counted in row-major order.
    pub(crate) fn lane(&mut self, whole: ValueId, index: usize) -> Lane {
        let lanes = lanes_in(pieces_of(self.type_of(whole)).0);
        let piece = self.piece(whole, index / lanes);
        if lanes == 1 { Lane::Scalar(piece) } else { Lane::Of(piece, (index % lanes) as u32) }
    }

    /// The same as a value.
    pub(crate) fn lane_value(&mut self, whole: ValueId, index: usize) -> ValueId {
        let (lane, scalar) = (self.lane(whole, index), pieces_of(self.type_of(whole)).0.scalar());
        self.scalar_of(lane, scalar)
    }

    fn scalar_of(&mut self, lane: Lane, ty: Type) -> ValueId {
        match lane {
            Lane::Poison => self.poison(ty),
            Lane::Scalar(value) => value,
            Lane::Of(vector, index) => self.member(vector, index),
        }
    }

    /// A value of the lowered type `ty`, of which `piece` makes each piece from its number and lanes.
    pub(crate) fn build_pieces(
        &mut self,
        ty: Type,
        mut piece: impl FnMut(&mut Self, usize, Range<usize>) -> Lowered<ValueId>,
    ) -> Lowered<ValueId> {
        let (piece_type, count) = pieces_of(ty);
        let lanes = lanes_in(piece_type);
        if piece_type == ty {
            return piece(self, 0, 0..lanes);
        }
        self.spend(count)?;
        let each = |index| {
            self.require_room()?;
            piece(self, index, index * lanes..(index + 1) * lanes)
        };
        let pieces: Values = (0..count).map(each).collect::<Lowered<_>>()?;
        Ok(self.construct_composite(ty, &pieces))
    }

    /// The same, where `lane` says what goes in each lane.
    pub(crate) fn build_lanes(
        &mut self,
        ty: Type,
        mut lane: impl FnMut(&mut Self, usize) -> Lane,
    ) -> Lowered<ValueId> {
        self.build_pieces(ty, |this, _, lanes| {
            let lanes: SmallVec<[Lane; 4]> = lanes.map(|index| lane(this, index)).collect();
            Ok(this.piece_of_lanes(pieces_of(ty).0, &lanes))
        })
    }

    fn construct_composite(&mut self, ty: Type, members: &[ValueId]) -> ValueId {
        let whole = self.out.value(&spirv::COMPOSITE_CONSTRUCT, members, ty);
        self.scaffold(whole)
    }

    /// Joins `lanes` to a scalar or vector of the type `ty`, with the fewest instructions.
    fn piece_of_lanes(&mut self, ty: Type, lanes: &[Lane]) -> ValueId {
        if let [only] = *lanes {
            return self.scalar_of(only, ty);
        }
        let mut vectors: Values = Values::new();
        for lane in lanes {
            if let &Lane::Of(vector, _) = lane
                && !vectors.contains(&vector)
            {
                vectors.push(vector);
            }
        }
        let is_constructed = |&vector: &ValueId| self.constituent(vector, 0).is_some();
        let has_scalars = lanes.iter().any(|lane| matches!(lane, Lane::Scalar(_)));
        let is_opaque = !vectors.iter().any(is_constructed);
        if let [vector] = *vectors
            && self.type_of(vector) == ty
        {
            let mut changes = (0..).zip(lanes).filter(|&(at, &lane)| lane != Lane::Of(vector, at));
            match (changes.next(), changes.next()) {
                (None, _) => return vector,
                (Some((at, &Lane::Scalar(value))), None) if is_opaque => {
                    let op = self.out.op(&spirv::COMPOSITE_INSERT).operands([value, vector]);
                    return self.add_with_indices(op.result(ty), "indices", [at]);
                }
                _ => {}
            }
        }
        if let ([first] | [first, _], true) = (&*vectors, is_opaque && !has_scalars) {
            let (first, second) = (*first, vectors[vectors.len() - 1]);
            let skipped = lanes_in(self.type_of(first)) as u32;
            let components = lanes.iter().map(|&lane| match lane {
                Lane::Of(vector, at) => at + if vector == first { 0 } else { skipped },
                _ => u32::MAX,
            });
            let op = self.out.op(&spirv::VECTOR_SHUFFLE).operands([first, second]);
            return self.add_with_indices(op.result(ty), "components", components);
        }
        let scalars: Values = lanes.iter().map(|&lane| self.scalar_of(lane, ty.scalar())).collect();
        self.construct_composite(ty, &scalars)
    }

    fn add_with_indices(
        &mut self,
        op: NewOp,
        name: &'static str,
        indices: impl IntoIterator<Item = u32>,
    ) -> ValueId {
        let indices = Attribute::array(indices.into_iter().map(Attribute::i32));
        let value = self.out.add_value(op.attribute(name, indices));
        self.scaffold(value)
    }

    /// Chooses between two scalars or SPIR-V vectors by one `i1`.
    pub(crate) fn select_piece(
        &mut self,
        condition: ValueId,
        yes: ValueId,
        no: ValueId,
    ) -> ValueId {
        // Before 1.4, each lane needs a condition of its own.
        let needs_lanes = self.environment().target.version() < Version::V1_4;
        let lanes = if needs_lanes { lanes_in(self.type_of(yes)) } else { 1 };
        let condition = self.join_lanes(&Values::from_elem(condition, lanes));
        self.select(condition, yes, no)
    }

    /// Lowers an elementwise op on unrolled vectors: its `rule` gets a stand-in for each piece.
    pub(super) fn lower_piece_by_piece(&mut self, op: OpId, rule: Rule) -> Lowered {
        let (wholes, types) = (self.operands_from(op, 0)?, self.result_types(op)?);
        let (piece, count) = pieces_of(types[0]);
        self.spend(count)?;
        let of_piece = |this: &Self, ty: Type| {
            this.types.is_unrolled(ty).then(|| with_lanes(lanes_in(piece) as u32, ty.scalar()))
        };
        let mut stand_in = self.out.op(self.op(op).def);
        stand_in.attributes = self.op(op).attributes.clone();
        stand_in
            .result_types
            .extend(self.op(op).result_types().map(|it| of_piece(self, it).unwrap_or(it)));
        for index in 0..wholes.len() {
            let ty = self.op(op).operand_type(index);
            let ty = of_piece(self, ty).unwrap_or(ty);
            stand_in.operands.push(self.out.body.add_value(ty, Definition::Missing));
        }
        let stand_in = self.out.body.add_op(self.out.block, stand_in);
        let mut results = vec![Values::new(); types.len()];
        for index in 0..count {
            self.require_room()?;
            for (position, &whole) in wholes.iter().enumerate() {
                let piece = self.piece(whole, index);
                self.define(self.body()[stand_in].operands[position], piece);
            }
            rule(self, stand_in)?;
            for (pieces, result) in results.iter_mut().zip(self.body()[stand_in].results.iter()) {
                pieces.push(self.value(result)?);
            }
        }
        let whole = |(pieces, ty): (Values, Type)| match ty.kind() {
            TypeKind::Array { .. } => self.construct_composite(ty, &pieces),
            _ => pieces[0],
        };
        let results: Values = results.into_iter().zip(types).map(whole).collect();
        self.give(op, &results)
    }
}
