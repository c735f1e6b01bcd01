//! Helpers that append common LLVM ops at the insertion point.

use spvweld_ir::attributes::floats;
use spvweld_ir::ops::llvm::*;
use spvweld_ir::types::Signedness;
use spvweld_ir::{Attribute, Name, NewOp, OpDef, Type, ValueId};
use spvweld_passes::lanes::from_lanes;

use crate::Lowering;

/// The width in bits of a scalar, or of a component of a vector.
pub(crate) fn width(ty: Type) -> u32 {
    ty.scalar().width().unwrap_or(0)
}

/// Integers of `width` bits in the shape of `ty`.
pub(crate) fn integers_like(ty: Type, width: u32) -> Type {
    ty.with_scalar(Type::integer(width, Signedness::Signless))
}

pub(crate) fn lane_count(ty: Type) -> u32 {
    ty.as_vector().map_or(1, |(lanes, _)| lanes)
}

pub(crate) fn keyword(word: &'static str) -> Attribute {
    Attribute::String(Name::new_static(word))
}

impl Lowering<'_> {
    pub(crate) fn new_op(&self, def: &'static OpDef, operands: &[ValueId]) -> NewOp {
        let mut op = self.builder.op(def).operands(operands.iter().copied());
        if let Some(location) = self.source.and_then(|source| self.builder.body[source].location())
        {
            op.extras_mut().location = Some(location.clone());
        }
        op
    }

    pub(crate) fn value(&mut self, def: &'static OpDef, operands: &[ValueId], ty: Type) -> ValueId {
        self.builder.add_value(self.new_op(def, operands).result(ty))
    }

    /// Adds `op`, with a result unless `ty` is [`Type::NONE`].
    pub(crate) fn finish(&mut self, mut op: NewOp, ty: Type) -> Option<ValueId> {
        op.result_types.extend(Some(ty).filter(|&ty| ty != Type::NONE));
        let op = self.builder.add(op);
        self.builder.body[op].results.get(0)
    }

    /// An op whose result has the type of its first operand.
    pub(crate) fn apply(&mut self, def: &'static OpDef, operands: &[ValueId]) -> ValueId {
        let ty = self.type_of(operands[0]);
        self.value(def, operands, ty)
    }

    /// A binary op whose second operand is the constant `right` in each component.
    pub(crate) fn apply_number(
        &mut self,
        def: &'static OpDef,
        left: ValueId,
        right: f64,
    ) -> ValueId {
        let right = self.number_like(left, right);
        self.apply(def, &[left, right])
    }

    /// A scalar, or a vector with `bits` in each lane.
    pub(crate) fn bits(&mut self, bits: u64, ty: Type) -> ValueId {
        self.literal(from_lanes(ty, [bits]), ty)
    }

    pub(crate) fn literal(&mut self, value: Attribute, ty: Type) -> ValueId {
        self.builder.add_value(self.new_op(&CONSTANT, &[]).attribute("value", value).result(ty))
    }

    pub(crate) fn i32(&mut self, number: u32) -> ValueId {
        self.literal(Attribute::i32(number), Type::I32)
    }

    /// `number`, as an integer or float of the type of `model`.
    pub(crate) fn number_like(&mut self, model: ValueId, number: f64) -> ValueId {
        let ty = self.type_of(model);
        let float = ty.scalar().as_float().and_then(|kind| floats::to_bits(number, kind));
        self.bits(float.unwrap_or(number as i64 as u64), ty)
    }

    /// An `icmp` or an `fcmp`, as the operands need.
    pub(crate) fn compare(
        &mut self,
        predicate: &'static str,
        left: ValueId,
        right: ValueId,
    ) -> ValueId {
        let ty = self.type_of(left);
        let def = if ty.scalar().as_float().is_some() { &FCMP } else { &ICMP };
        let op = self.new_op(def, &[left, right]).attribute("predicate", keyword(predicate));
        self.builder.add_value(op.result(ty.with_scalar(Type::I1)))
    }

    pub(crate) fn compare_number(
        &mut self,
        predicate: &'static str,
        left: ValueId,
        right: f64,
    ) -> ValueId {
        let right = self.number_like(left, right);
        self.compare(predicate, left, right)
    }

    pub(crate) fn select(
        &mut self,
        condition: ValueId,
        if_true: ValueId,
        if_false: ValueId,
    ) -> ValueId {
        let ty = self.type_of(if_true);
        self.value(&SELECT, &[condition, if_true, if_false], ty)
    }

    /// Resizes the integers of `value` to `bits` bits, by truncating them or by the op `extend`.
    pub(crate) fn resize(&mut self, value: ValueId, bits: u32, extend: &'static OpDef) -> ValueId {
        let ty = self.type_of(value);
        match width(ty).cmp(&bits) {
            std::cmp::Ordering::Equal => value,
            std::cmp::Ordering::Less => self.value(extend, &[value], integers_like(ty, bits)),
            std::cmp::Ordering::Greater => self.value(&TRUNC, &[value], integers_like(ty, bits)),
        }
    }

    /// A lane of a vector. A scalar is its own lane 0.
    pub(crate) fn lane(&mut self, vector: ValueId, index: u32) -> ValueId {
        let Some((_, element)) = self.type_of(vector).as_vector() else { return vector };
        let index = self.i32(index);
        self.value(&EXTRACT_ELEMENT, &[vector, index], element)
    }

    pub(crate) fn with_lane(&mut self, vector: ValueId, index: u32, element: ValueId) -> ValueId {
        let (ty, index) = (self.type_of(vector), self.i32(index));
        self.value(&INSERT_ELEMENT, &[element, vector, index], ty)
    }

    /// A scalar or vector of type `ty`, from what `lane` gives for each index.
    pub(crate) fn by_lanes(
        &mut self,
        ty: Type,
        mut lane: impl FnMut(&mut Self, u32) -> ValueId,
    ) -> ValueId {
        let Some((lanes, _)) = ty.as_vector() else { return lane(self, 0) };
        (0..lanes).fold(self.value(&POISON, &[], ty), |vector, index| {
            let element = lane(self, index);
            self.with_lane(vector, index, element)
        })
    }

    /// `scalar` in each lane, if `shape` is a vector.
    pub(crate) fn broadcast(&mut self, scalar: ValueId, shape: Type) -> ValueId {
        let ty = shape.with_scalar(self.type_of(scalar));
        self.by_lanes(ty, |_, _| scalar)
    }

    /// Reduces the components of `vector` with the op `def`, from the first to the last.
    pub(crate) fn reduce(&mut self, def: &'static OpDef, vector: ValueId) -> ValueId {
        (1..lane_count(self.source_type(vector))).fold(self.lane(vector, 0), |so_far, index| {
            let next = self.lane(vector, index);
            self.apply(def, &[so_far, next])
        })
    }

    /// The part of type `ty` at `position` in a struct or an array.
    pub(crate) fn member(&mut self, aggregate: ValueId, position: &[u32], ty: Type) -> ValueId {
        self.at_position(&EXTRACT_VALUE, &[aggregate], position, ty)
    }

    pub(crate) fn with_member(
        &mut self,
        aggregate: ValueId,
        position: &[u32],
        part: ValueId,
    ) -> ValueId {
        let ty = self.type_of(aggregate);
        self.at_position(&INSERT_VALUE, &[part, aggregate], position, ty)
    }

    fn at_position(
        &mut self,
        def: &'static OpDef,
        operands: &[ValueId],
        position: &[u32],
        ty: Type,
    ) -> ValueId {
        let position = position.iter().map(|&index| Attribute::integer(index.into(), Type::I64));
        let op = self.new_op(def, operands).attribute("position", Attribute::array(position));
        self.builder.add_value(op.result(ty))
    }

    /// A vector, struct or array of type `ty` with `members`.
    pub(crate) fn composite(&mut self, ty: Type, members: &[ValueId]) -> ValueId {
        if !self.can_write_members(members.len(), ty) {
            return self.value(&POISON, &[], ty);
        } else if ty.as_vector().is_some() {
            return self.by_lanes(ty, |_, index| members[index as usize]);
        }
        let start = self.value(&POISON, &[], ty);
        (0..)
            .zip(members)
            .fold(start, |so_far, (index, &it)| self.with_member(so_far, &[index], it))
    }
}
