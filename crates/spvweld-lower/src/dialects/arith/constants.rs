//! Constants. A widened integer is sign-extended, and a tensor becomes an array in one row.

use spvweld_ir::attributes::{floats, integer_value, mask};
use spvweld_ir::types::Dimension;

use super::small_floats::small_floats;
use crate::dialects::prelude::*;

pub(in crate::dialects) fn lower(l: &mut Lowering<'_>, op: OpId) -> Lowered {
    let written = l.op(op).result_type();
    let ty = l.types.convert(written)?;
    let source = written.as_shaped().map_or(written, |(_, element)| element);
    let scalar = ty.member(0).unwrap_or(ty).scalar();
    let mut lanes = match l.op(op).attribute("value").expect("a constant's value") {
        &Attribute::Scalar { bits, .. } => vec![bits],
        Attribute::Dense(elements) => elements.bits.clone(),
        other => {
            match resource_elements(l, other, source).or_else(|| small_floats(other, source)) {
                Some(lanes)
                    if lanes.len() == 1 || Some(lanes.len() as u64) == written.element_count() =>
                {
                    lanes
                }
                _ => refuse!(
                    "its value is neither numbers nor a resource of this file that fits its type"
                ),
            }
        }
    };
    let source =
        if source.as_float().is_some() && scalar.as_float().is_none() { Type::I8 } else { source };
    if source != scalar {
        for bits in &mut lanes {
            *bits = convert_bits(*bits, source, scalar)?;
        }
    }
    let constant = match *ty.kind() {
        TypeKind::Array { element, .. } if l.types.is_unrolled(written) => {
            let splat = (lanes.len() == 1).then(|| l.constant(element, lanes.clone()));
            l.build_pieces(ty, |l, _, range| {
                let piece = splat.unwrap_or_else(|| l.constant(element, lanes[range].to_vec()));
                Ok(l.scaffold(piece))
            })?
        }
        TypeKind::Array { count, element, .. } => {
            let shape = Some([Dimension::Fixed(count.into())].into());
            let row = Type::new(TypeKind::Tensor { shape, element, encoding: None });
            l.out.constant(Attribute::dense(row, lanes), ty)
        }
        _ => l.constant(ty, lanes),
    };
    l.give(op, &[constant])
}

fn convert_bits(bits: u64, from: Type, to: Type) -> Lowered<u64> {
    if let Some((from, to)) = from.as_float().zip(to.as_float()) {
        let converted = floats::from_bits(bits, from).and_then(|it| floats::to_bits(it, to));
        return Ok(converted.expect("two float types of SPIR-V"));
    }
    let value = integer_value(bits, from);
    if to == Type::I32 && i32::try_from(value).is_err() && u32::try_from(value).is_err() {
        refuse!("{value} does not fit a 32-bit `index`; the option `use-64bit-index` widens it");
    }
    Ok(value as u64 & mask(to))
}

/// The elements of `dense_resource<name>`. The file's metadata has them as `name: "0x..."`, in
/// little-endian bytes after four of alignment.
fn resource_elements(l: &Lowering<'_>, value: &Attribute, element: Type) -> Option<Vec<u64>> {
    let Attribute::Opaque(value) = value else { return None };
    let name = value.text.strip_prefix("dense_resource<")?.split_once('>')?.0.trim();
    let digits = l.resource(name)?.strip_prefix("0x")?.get(8..)?;
    let size = 2 * element.width()?.div_ceil(8) as usize;
    let number = |digits: &[u8]| {
        let big_endian = u64::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()?;
        (digits.len() == size).then(|| big_endian.swap_bytes() >> (64 - 4 * size) & mask(element))
    };
    digits.as_bytes().chunks(size).map(number).collect()
}
