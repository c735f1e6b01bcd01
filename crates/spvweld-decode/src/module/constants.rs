//! The values of ordinary constants, as attributes.

use spvweld_binary::view::{self, View};
use spvweld_binary::{Id, Instruction};
use spvweld_diagnostics::limits::MAX_EXPANDED_PARTS;
use spvweld_ir::attributes::mask;
use spvweld_ir::types::Dimension;
use spvweld_ir::{Attribute, Type, TypeKind};
use spvweld_spec::spirv::Op;

use super::Decoder;
use crate::Decoding;

/// The most parts that an `OpConstantNull`, which takes three words, is written out with.
pub(crate) const MAX_NULL_PARTS: u32 = 4096;

#[derive(Clone)]
pub(super) struct Literal {
    value: Attribute,
    /// How many scalars it has.
    parts: u32,
}

impl Decoder<'_> {
    /// What a `spirv.Constant` has for `id`, if one can stand for it.
    pub(crate) fn literal(&mut self, id: Id) -> Decoding<Option<Attribute>> {
        Ok(self.measured_literal(id)?.map(|literal| literal.value))
    }

    /// The value of an ordinary integer constant that is not negative and fits a word.
    pub(crate) fn small_integer(&self, id: Id) -> Option<u32> {
        let (constant, ty) = (self.definition(id), self.object.type_of(id)?);
        let is_signed = view::TypeInt::of(ty)?.signedness() != 0;
        match view::Constant::of(constant).map(view::Constant::value) {
            None if constant.is(Op::ConstantNull) => Some(0),
            Some(&[value] | &[value, 0]) => (!is_signed || value as i32 >= 0).then_some(value),
            _ => None,
        }
    }

    fn measured_literal(&mut self, id: Id) -> Decoding<Option<Literal>> {
        let instruction = self.definition(id);
        match instruction.op() {
            Op::Constant | Op::ConstantTrue | Op::ConstantFalse => {
                Ok(self.scalar(instruction)?.map(|value| Literal { value, parts: 1 }))
            }
            Op::ConstantNull => Ok(zero(self.result_type(instruction)?)),
            Op::ConstantComposite => {
                if let Some(known) = self.constants.get(&id) {
                    return Ok(known.clone());
                }
                let literal = self.composite(instruction)?;
                Ok(self.constants.entry(id).or_insert(literal).clone())
            }
            _ => Ok(None),
        }
    }

    /// The value of a scalar constant, or the default of a specialization constant.
    pub(super) fn scalar(&mut self, instruction: Instruction<'_>) -> Decoding<Option<Attribute>> {
        let ty = self.result_type(instruction)?;
        let words = view::AnyScalarConstant::of(instruction).map_or(&[][..], |it| it.value());
        let bits = match (instruction.op(), ty.width(), words) {
            (Op::ConstantTrue | Op::SpecConstantTrue, Some(1), _) => 1,
            (Op::ConstantFalse | Op::SpecConstantFalse, Some(1), _) => 0,
            (Op::Constant | Op::SpecConstant, Some(2..=32), &[word]) => u64::from(word) & mask(ty),
            (Op::Constant | Op::SpecConstant, Some(64), &[low, high]) => {
                u64::from(high) << 32 | u64::from(low)
            }
            _ => return Ok(None),
        };
        Ok(Some(Attribute::Scalar { bits, ty }))
    }

    fn composite(&mut self, instruction: Instruction<'_>) -> Decoding<Option<Literal>> {
        let ty = self.result_type(instruction)?;
        let constituents = instruction.view::<view::ConstantComposite>().constituents();
        let Some((_, element)) =
            elements_of(ty).filter(|&(count, _)| count as usize == constituents.len())
        else {
            return Ok(None);
        };
        let (mut values, mut parts) = (Vec::with_capacity(constituents.len()), 0);
        for &constituent in constituents {
            // Each step goes into the type, so the depth is no more than the type's.
            let has_element_type = match self.definition(constituent).result_type() {
                Some(id) => self.ty(id)? == element,
                None => false,
            };
            let literal = if has_element_type { self.measured_literal(constituent)? } else { None };
            match literal.filter(|literal| parts + literal.parts < MAX_EXPANDED_PARTS / 2) {
                Some(literal) => {
                    parts += literal.parts;
                    values.push(literal.value);
                }
                None => return Ok(None),
            }
        }
        Ok(Some(Literal { value: gathered(ty, element, values), parts }))
    }
}

/// The number and type of the constituents of a composite that `spirv.Constant` has.
fn elements_of(ty: Type) -> Option<(u32, Type)> {
    match *ty.kind() {
        TypeKind::Array { count, element, .. } => Some((count, element)),
        TypeKind::ArmTensor { shape: Some(ref shape), element } => {
            let (rows, inner) = shape.split_first()?;
            let row = || Type::new(TypeKind::ArmTensor { shape: Some(inner.into()), element });
            Some((rows.fixed()? as u32, if inner.is_empty() { element } else { row() }))
        }
        _ => ty.as_vector(),
    }
}

fn gathered(ty: Type, element: Type, values: Vec<Attribute>) -> Attribute {
    let is_array = matches!(ty.kind(), TypeKind::Array { .. });
    if is_array && !element.is_spirv_scalar() {
        return Attribute::array(values);
    }
    let mut all = Vec::with_capacity(values.len());
    for value in &values {
        match value {
            Attribute::Dense(row) => {
                all.extend((0..element.element_count().unwrap_or(0)).map(|it| row.at(it as usize)))
            }
            Attribute::Scalar { bits, .. } => all.push(*bits),
            _ => {}
        }
    }
    let tensor = || {
        let shape = Some([Dimension::Fixed(values.len() as u64)].into());
        Type::new(TypeKind::Tensor { shape, element, encoding: None })
    };
    Attribute::dense(if is_array { tensor() } else { ty }, all)
}

/// What a `spirv.Constant` has for the null of `ty`, if one can stand for it.
pub(crate) fn zero_value(ty: Type) -> Option<Attribute> {
    zero(ty).map(|literal| literal.value)
}

fn zero(ty: Type) -> Option<Literal> {
    if ty.is_spirv_scalar() {
        return Some(Literal { value: Attribute::Scalar { bits: 0, ty }, parts: 1 });
    }
    let (count, element) = elements_of(ty)?;
    let member = zero(element)?;
    let parts = member.parts.checked_mul(count).filter(|&parts| parts <= MAX_NULL_PARTS)?;
    Some(Literal { value: gathered(ty, element, vec![member.value; count as usize]), parts })
}

/// How many parts `literal` has in print, where equal elements stand once.
pub(crate) fn printed_parts(literal: &Attribute) -> usize {
    match literal {
        // Each has its own brackets and type.
        Attribute::Array(members) => members.iter().map(|it| 2 + printed_parts(it)).sum(),
        Attribute::Dense(elements) => elements.bits.len(),
        _ => 1,
    }
}
