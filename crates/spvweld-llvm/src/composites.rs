//! Constants, and the making and taking apart of vectors, arrays, structs and matrices.
//!
//! LLVM has one pair of ops for the members of aggregates and another for the lanes of vectors,
//! where SPIR-V has one path for both. A matrix is an array of its columns.

use spvweld_diagnostics::limits::MAX_EXPANDED_PARTS;
use spvweld_ir::attributes::Elements;
use spvweld_ir::ops::llvm::*;
use spvweld_ir::ops::spirv;
use spvweld_ir::{Attribute, Type, ValueId};

use crate::emit::lane_count;
use crate::{Lowered, Lowering, SourceOp, math};

pub(crate) fn constant(l: &mut Lowering<'_>, source: &SourceOp) -> Lowered<Option<ValueId>> {
    let (value, ty) = (l.attribute(source, "value")?, l.op(source).result_type());
    if source.def == &spirv::CONSTANT {
        if ty == source.ty && !matches!(value, Attribute::Opaque(_)) {
            return Ok(l.reuse(source, &CONSTANT));
        }
        return l.constant(&value, ty).map(Some);
    }
    let part_type = spirv::replicated_type(&value).ok_or("its value has no type")?;
    let part = l.constant(&value, part_type)?;
    l.replicate(part, part_type, ty).map(Some)
}

/// The members of a composite that is to be written out one by one.
fn written_members(ty: Type) -> Lowered<(u32, Type)> {
    let members = ty.member_count().filter(|&count| count <= MAX_EXPANDED_PARTS).zip(ty.member(0));
    members.ok_or_else(|| format!("the members of `{ty}` cannot be written out"))
}

impl Lowering<'_> {
    /// The constant `value`, whose type in the source is `ty`.
    pub(crate) fn constant(&mut self, value: &Attribute, ty: Type) -> Lowered<ValueId> {
        let converted = self.types.convert(ty)?;
        Ok(match value {
            &Attribute::Scalar { bits, .. } => self.bits(bits, converted),
            Attribute::Dense(elements) if ty.as_vector().is_some() => {
                self.literal(Attribute::dense(converted, elements.bits.clone()), converted)
            }
            Attribute::Dense(elements) => self.flat_elements(elements, ty)?,
            Attribute::Array(members) => {
                let (_, first) = written_members(ty)?;
                let member =
                    |(index, member)| self.constant(member, ty.member(index).unwrap_or(first));
                let members: Lowered<Vec<_>> = (0..).zip(members.iter()).map(member).collect();
                self.composite(converted, &members?)
            }
            _ => return Err(format!("`{value}` is no constant that LLVM has")),
        })
    }

    /// Nested arrays, which LLVM too fills from elements in the shape of a tensor.
    fn flat_elements(&mut self, elements: &Elements, ty: Type) -> Lowered<ValueId> {
        use spvweld_ir::types::{Dimension, TypeKind};
        let (mut shape, mut scalar) = (Vec::new(), ty);
        while let TypeKind::Array { count, element, .. } = *scalar.kind() {
            shape.push(Dimension::Fixed(count.into()));
            scalar = element;
        }
        let (element, shape) = (self.types.convert(scalar)?, Some(shape.into()));
        let tensor = Type::new(TypeKind::Tensor { shape, element, encoding: None });
        let converted = self.types.convert(ty)?;
        Ok(self.literal(Attribute::dense(tensor, elements.bits.clone()), converted))
    }

    /// A `ty` that has `part` wherever it has a `part_type`.
    pub(crate) fn replicate(
        &mut self,
        part: ValueId,
        part_type: Type,
        ty: Type,
    ) -> Lowered<ValueId> {
        let converted = self.types.convert(ty)?;
        if converted == self.types.convert(part_type)? {
            return Ok(part);
        }
        let (count, element) = written_members(ty)?;
        let member = self.replicate(part, part_type, element)?;
        Ok(self.composite(converted, &vec![member; count as usize]))
    }
}

/// A vector may be made of shorter ones.
pub(crate) fn construct(l: &mut Lowering<'_>, x: &[ValueId], ty: Type) -> ValueId {
    if ty.as_vector().is_none() {
        return l.composite(ty, x);
    }
    let mut lanes = Vec::new();
    for &part in x {
        lanes.extend((0..lane_count(l.source_type(part))).map(|index| l.lane(part, index)));
    }
    l.composite(ty, &lanes)
}

/// The `indices` of an op, split where they reach a vector.
struct Path {
    members: Vec<u32>,
    /// The LLVM type that `members` lead to.
    end: Type,
    lane: Option<u32>,
}

fn numbers(l: &Lowering<'_>, source: &SourceOp, name: &str) -> Vec<u32> {
    let list = l.op(source).attribute(name).and_then(Attribute::as_array).unwrap_or_default();
    list.iter().filter_map(Attribute::as_integer).map(|number| number as u32).collect()
}

fn path(l: &mut Lowering<'_>, source: &SourceOp, composite: usize) -> Lowered<Path> {
    let (mut members, mut ty) =
        (numbers(l, source, "indices"), l.op(source).operand_type(composite));
    let mut lane = None;
    for &index in &members {
        match ty.as_vector() {
            Some(_) => lane = Some(index),
            None => ty = ty.member(index).ok_or("an index is out of range")?,
        }
    }
    members.truncate(members.len() - usize::from(lane.is_some()));
    Ok(Path { members, end: l.types.convert(ty)?, lane })
}

impl Path {
    fn follow(&self, l: &mut Lowering<'_>, whole: ValueId) -> ValueId {
        if self.members.is_empty() { whole } else { l.member(whole, &self.members, self.end) }
    }
}

pub(crate) fn extract(l: &mut Lowering<'_>, source: &SourceOp) -> Lowered<Option<ValueId>> {
    let path = path(l, source, 0)?;
    let part = path.follow(l, source.operands[0]);
    Ok(Some(path.lane.map_or(part, |lane| l.lane(part, lane))))
}

pub(crate) fn insert(l: &mut Lowering<'_>, source: &SourceOp) -> Lowered<Option<ValueId>> {
    let (mut part, whole, path) = (source.operands[0], source.operands[1], path(l, source, 1)?);
    if let Some(lane) = path.lane {
        let vector = path.follow(l, whole);
        part = l.with_lane(vector, lane, part);
    }
    Ok(Some(if path.members.is_empty() { part } else { l.with_member(whole, &path.members, part) }))
}

pub(crate) fn shuffle(l: &mut Lowering<'_>, source: &SourceOp) -> Lowered<Option<ValueId>> {
    let (first, second) = (source.operands[0], source.operands[1]);
    let first_lanes = lane_count(l.source_type(first));
    if first_lanes == lane_count(l.source_type(second)) {
        let op = l.new_op(&SHUFFLE_VECTOR, &source.operands);
        return Ok(l.finish(op.attribute("mask", l.attribute(source, "components")?), source.ty));
    }
    let mut vector = l.value(&POISON, &[], source.ty);
    for (index, component) in (0..).zip(numbers(l, source, "components")) {
        if component != u32::MAX {
            let index = l.i32(index);
            let element = match component.checked_sub(first_lanes) {
                None => l.lane(first, component),
                Some(lane) => l.lane(second, lane),
            };
            vector = l.value(&INSERT_ELEMENT, &[element, vector, index], source.ty);
        }
    }
    Ok(Some(vector))
}

fn columns(l: &mut Lowering<'_>, matrix: ValueId) -> Vec<ValueId> {
    let ty = l.original_type(matrix);
    let column = ty.member(0).unwrap_or(ty);
    (0..ty.member_count().unwrap_or(0)).map(|index| l.member(matrix, &[index], column)).collect()
}

pub(crate) fn matrix_times_vector(
    l: &mut Lowering<'_>,
    matrix: ValueId,
    vector: ValueId,
) -> ValueId {
    let mut sum = None;
    for (index, column) in (0..).zip(columns(l, matrix)) {
        let factor = l.lane(vector, index);
        let term = math::scale(l, column, factor);
        sum = Some(sum.map_or(term, |sum| l.apply(&FADD, &[sum, term])));
    }
    sum.expect("a matrix has columns")
}

/// A product with one member for each column of one of its factors.
pub(crate) fn by_columns(l: &mut Lowering<'_>, source: &SourceOp) -> Lowered<Option<ValueId>> {
    let (left, right) = (source.operands[0], source.operands[1]);
    let matrix = if source.def == &spirv::MATRIX_TIMES_SCALAR { left } else { right };
    let members = columns(l, matrix).into_iter().map(|column| match source.def {
        def if def == &spirv::MATRIX_TIMES_SCALAR => math::scale(l, column, right),
        def if def == &spirv::MATRIX_TIMES_MATRIX => matrix_times_vector(l, left, column),
        _ => math::dot(l, left, column),
    });
    let members: Vec<_> = members.collect();
    Ok(Some(l.composite(source.ty, &members)))
}

pub(crate) fn transpose(l: &mut Lowering<'_>, source: &SourceOp) -> Lowered<Option<ValueId>> {
    let (count, row) = written_members(l.op(source).result_type())?;
    let columns = columns(l, source.operands[0]);
    let rows: Vec<_> = (0..count)
        .map(|lane| l.by_lanes(row, |l, column| l.lane(columns[column as usize], lane)))
        .collect();
    Ok(Some(l.composite(source.ty, &rows)))
}
