//! The `vector` dialect.

mod access;
mod reductions;
mod shapes;

use super::arith::{FAST_MATH, INDEX};
use super::lists::NUMBERS;
use super::memref::{ACCESS, ALIGNMENT, MEMREF};
use super::prelude::*;
use crate::attributes::kernel_enums::{COMBINING_KIND, ITERATOR_TYPE};
use crate::types::Dimension;
pub use access::Transfer;
pub use reductions::Contraction;

const VECTOR: Constraint = constraint("a vector", is_vector);
const FLOATS: Constraint =
    constraint("a vector of floats", |ty| is_vector(ty) && ty.scalar().as_float().is_some());
const BITS: Constraint = constraint("a vector of `i1`", |ty| is_vector(ty) && is_bool(ty.scalar()));
const INDICES: Constraint = constraint("a vector of integers or `index`", |ty| {
    is_vector(ty) && (ty.scalar() == Type::INDEX || ty.scalar().as_integer().is_some())
});
const SHAPED: Constraint = constraint("a memref or tensor with a rank", |ty| {
    matches!(
        ty.kind(),
        TypeKind::MemRef { shape: Some(_), .. } | TypeKind::Tensor { shape: Some(_), .. }
    )
});
const SHAPED_ELEMENT: Relation =
    Relation { description: "the element type of", derive: |ty| Some(ty.as_shaped()?.1) };

const INTEGER_LIST: AttributeKind = AttributeKind::ArrayOf(&AttributeKind::Integer(Type::I64));
const KIND: AttributeKind = AttributeKind::Enum(&COMBINING_KIND);
static ITERATOR: AttributeKind = AttributeKind::Enum(&ITERATOR_TYPE);
const POSITION: AttributeSlot = required("static_position", NUMBERS);

const PRODUCER: Form = Form::new().results(slots![one("result", VECTOR)]);
const CONVERSION: Form = PRODUCER
    .operands(slots![one("source", VECTOR)])
    .format("%source attrs : type(source) to type(result)");
const MASKED_LOAD: Form = PRODUCER
    .attributes(slots![ALIGNMENT])
    .operands(slots![
        one("memref", MEMREF),
        many("indices", INDEX),
        one("mask", BITS).derived("result", BOOL_PER_LANE),
        one("fallback", VECTOR).like("result"),
    ])
    .format(
        "%memref [ %indices ] , %mask , %fallback attrs \
         : type(memref) , type(mask) , type(fallback) into type(result)",
    )
    .rule(access::verify_masked);
const MASKED_STORE: Form = MASKED_LOAD
    .operands(slots![
        one("memref", MEMREF),
        many("indices", INDEX),
        one("mask", BITS).derived("value", BOOL_PER_LANE),
        one("value", VECTOR),
    ])
    .results(&[])
    .format(
        "%memref [ %indices ] , %mask , %value attrs : type(memref) , type(mask) , type(value)",
    );
const TRANSFER: Form = Form::new()
    .attributes(slots![
        optional("permutation_map", super::affine::MAP),
        optional("in_bounds", AttributeKind::ArrayOf(&AttributeKind::Integer(Type::I1))),
    ])
    .custom(access::parse_transfer, access::print_transfer)
    .rule(access::verify_transfer);

ops! {
    BROADCAST "vector.broadcast" = CONVERSION
        .operands(slots![one("source", ANY)])
        .rule(shapes::verify_broadcast);
    SHAPE_CAST "vector.shape_cast" = CONVERSION.rule(shapes::verify_shape_cast);
    BITCAST "vector.bitcast" = CONVERSION.rule(shapes::verify_bitcast);
    TRANSPOSE "vector.transpose" = CONVERSION
        .attributes(slots![required("permutation", NUMBERS)])
        .format("%source , [ list(permutation) ] attrs : type(source) to type(result)")
        .rule(shapes::verify_transpose);
    EXTRACT "vector.extract" = Form::new()
        .attributes(slots![POSITION])
        .operands(slots![one("source", VECTOR), many("position", INDEX)])
        .results(slots![one("result", ANY)])
        .format("%source [ list(static_position=position) ] attrs : type(result) from type(source)")
        .rule(|op| shapes::verify_position(op, op.operand_type(0), op.result_type()));
    INSERT "vector.insert" = Form::new()
        .attributes(slots![POSITION])
        .operands(slots![one("value", ANY), one("into", VECTOR), many("position", INDEX)])
        .results(slots![one("result", VECTOR).like("into")])
        .format("%value , %into [ list(static_position=position) ] attrs \
            : type(value) into type(into)")
        .rule(|op| shapes::verify_position(op, op.operand_type(1), op.operand_type(0)));
    EXTRACT_STRIDED_SLICE "vector.extract_strided_slice" = CONVERSION
        .attributes(slots![
            required("offsets", INTEGER_LIST),
            required("sizes", INTEGER_LIST),
            required("strides", INTEGER_LIST),
        ])
        .rule(shapes::verify_extracted_slice);
    INSERT_STRIDED_SLICE "vector.insert_strided_slice" = Form::new()
        .attributes(slots![required("offsets", INTEGER_LIST), required("strides", INTEGER_LIST)])
        .operands(slots![one("value", VECTOR), one("into", VECTOR)])
        .results(slots![one("result", VECTOR).like("into")])
        .format("%value , %into attrs : type(value) into type(into)")
        .rule(shapes::verify_inserted_slice);
    SHUFFLE "vector.shuffle" = PRODUCER
        .attributes(slots![required("mask", NUMBERS)])
        .operands(slots![one("first", VECTOR), one("second", VECTOR)])
        .custom(shapes::parse_shuffle, shapes::print_shuffle)
        .rule(shapes::verify_shuffle);
    INTERLEAVE "vector.interleave" = PRODUCER
        .operands(slots![one("lhs", VECTOR), one("rhs", VECTOR).like("lhs")])
        .format("%lhs , %rhs attrs : type(lhs) -> type(result)")
        .rule(|op| shapes::verify_halves(op, op.result_type(), op.operand_type(0)));
    DEINTERLEAVE "vector.deinterleave" = CONVERSION
        .results(slots![one("even", VECTOR), one("odd", VECTOR).like("even")])
        .format("%source attrs : type(source) -> type(even)")
        .rule(|op| shapes::verify_halves(op, op.operand_type(0), op.result_type()));
    FROM_ELEMENTS "vector.from_elements" = PRODUCER
        .operands(slots![many("elements", ANY).derived("result", SHAPED_ELEMENT)])
        .format("%elements attrs : type(result)")
        .rule(|op| shapes::verify_element_count(op, op.result_type(), op.operands.len()));
    TO_ELEMENTS "vector.to_elements" = Form::new()
        .operands(slots![one("source", VECTOR)])
        .results(slots![many("elements", ANY).derived("source", SHAPED_ELEMENT)])
        .custom(shapes::parse_to_elements, shapes::print_to_elements)
        .rule(|op| shapes::verify_element_count(op, op.operand_type(0), op.results.len()));
    STEP "vector.step" = Form::new()
        .results(slots![one("result", constraint("a vector of `index` with one dimension", |ty| {
            shape_of(ty).len() == 1 && ty.scalar() == Type::INDEX
        }))])
        .format("attrs : type(result)");
    CREATE_MASK "vector.create_mask" = Form::new()
        .operands(slots![many("bounds", INDEX)])
        .results(slots![one("result", BITS)])
        .format("%bounds attrs : type(result)")
        .rule(|op| shapes::verify_bound_count(op, op.operands.len()));
    CONSTANT_MASK "vector.constant_mask" = Form::new()
        .attributes(slots![required("mask_dim_sizes", NUMBERS)])
        .results(slots![one("result", BITS)])
        .format("[ list(mask_dim_sizes) ] attrs : type(result)")
        .rule(shapes::verify_constant_mask);

    FMA "vector.fma" = ternary!(FLOATS);
    REDUCTION "vector.reduction" = Form::new()
        .attributes(slots![required("kind", KIND), FAST_MATH])
        .operands(slots![one("source", VECTOR), maybe("initial", ANY).like("result")])
        .results(slots![one("result", ANY).derived("source", SHAPED_ELEMENT)])
        .format("#kind , %source { , %initial } { fastmath ~ #fastmath } attrs \
            : type(source) into type(result)")
        .rule(reductions::verify_reduction);
    MULTI_REDUCTION "vector.multi_reduction" = Form::new()
        .attributes(slots![required("kind", KIND), required("reduction_dims", NUMBERS)])
        .operands(slots![one("source", VECTOR), one("initial", ANY).like("result")])
        .results(slots![one("result", ANY)])
        .format("#kind , %source , %initial attrs [ list(reduction_dims) ] \
            : type(source) to type(result)")
        .rule(reductions::verify_multi_reduction);
    CONTRACT "vector.contract" = Form::new()
        .attributes(slots![
            required("indexing_maps", AttributeKind::ArrayOf(&super::affine::MAP)),
            required("iterator_types", AttributeKind::ArrayOf(&ITERATOR)),
            optional("kind", KIND),
        ])
        .operands(slots![one("lhs", VECTOR), one("rhs", VECTOR), one("initial", ANY).like("result")])
        .results(slots![one("result", ANY)])
        .custom(reductions::parse_contraction, reductions::print_contraction)
        .rule(reductions::verify_contraction);
    OUTERPRODUCT "vector.outerproduct" = PRODUCER
        .attributes(slots![optional("kind", KIND)])
        .operands(slots![
            one("lhs", VECTOR),
            one("rhs", ANY),
            maybe("initial", VECTOR).like("result"),
        ])
        .custom(reductions::parse_outer_product, reductions::print_outer_product)
        .rule(reductions::verify_outer_product);

    LOAD "vector.load" = ACCESS
        .operands(slots![one("memref", MEMREF), many("indices", INDEX)])
        .results(slots![one("result", VECTOR)])
        .format("%memref [ %indices ] attrs : type(memref) , type(result)")
        .rule(|op| access::verify_access(op, op.result_type()));
    STORE "vector.store" = ACCESS
        .operands(slots![one("value", VECTOR), one("memref", MEMREF), many("indices", INDEX)])
        .format("%value , %memref [ %indices ] attrs : type(memref) , type(value)")
        .rule(|op| access::verify_access(op, op.operand_type(0)));
    MASKEDLOAD "vector.maskedload" = MASKED_LOAD;
    MASKEDSTORE "vector.maskedstore" = MASKED_STORE;
    EXPANDLOAD "vector.expandload" = MASKED_LOAD;
    COMPRESSSTORE "vector.compressstore" = MASKED_STORE;
    GATHER "vector.gather" = MASKED_LOAD
        .operands(slots![
            one("memref", SHAPED),
            many("indices", INDEX),
            one("offsets", INDICES),
            one("mask", BITS).derived("result", BOOL_PER_LANE),
            one("fallback", VECTOR).like("result"),
        ])
        .format("%memref [ %indices ] [ %offsets ] , %mask , %fallback attrs \
            : type(memref) , type(offsets) , type(mask) , type(fallback) into type(result)");
    SCATTER "vector.scatter" = MASKED_STORE
        .operands(slots![
            one("memref", SHAPED),
            many("indices", INDEX),
            one("offsets", INDICES),
            one("mask", BITS).derived("value", BOOL_PER_LANE),
            one("value", VECTOR),
        ])
        .results(slots![maybe("result", SHAPED).like("memref")])
        .format("%memref [ %indices ] [ %offsets ] , %mask , %value attrs \
            : type(memref) , type(offsets) , type(mask) , type(value) { -> type(result) }");
    TRANSFER_READ "vector.transfer_read" = TRANSFER
        .operands(slots![
            one("memref", SHAPED),
            many("indices", INDEX),
            one("padding", ANY).derived("memref", SHAPED_ELEMENT),
            maybe("mask", BITS),
        ])
        .results(slots![one("result", VECTOR)]);
    /// It has a result if it writes to a tensor.
    TRANSFER_WRITE "vector.transfer_write" = TRANSFER
        .operands(slots![
            one("value", VECTOR),
            one("memref", SHAPED),
            many("indices", INDEX),
            maybe("mask", BITS),
        ])
        .results(slots![maybe("result", SHAPED).like("memref")]);
    TYPE_CAST "vector.type_cast" = Form::new()
        .operands(slots![one("source", MEMREF)])
        .results(slots![one("result", MEMREF)])
        .format("%source attrs : type(source) to type(result)")
        .rule(access::verify_type_cast);
    /// Its block holds the op that is masked, if any, and a `vector.yield` of that op's results.
    MASK "vector.mask" = Form::new()
        .operands(slots![one("mask", BITS), maybe("fallback", ANY)])
        .results(slots![many("results", ANY)])
        .regions(1)
        .custom(access::parse_mask, access::print_mask)
        .rule(access::verify_mask);
    YIELD "vector.yield" = super::func::ANY_RETURN;
}

fn is_vector(ty: Type) -> bool {
    matches!(ty.kind(), TypeKind::Vector { .. })
}

/// The dimensions of a vector. Any other type has none.
pub fn shape_of(ty: Type) -> &'static [Dimension] {
    match ty.kind() {
        TypeKind::Vector { shape, .. } => shape,
        _ => &[],
    }
}

/// The lanes along a dimension, or their least number if the dimension is scalable.
fn size(dimension: &Dimension) -> i64 {
    match *dimension {
        Dimension::Fixed(size) | Dimension::Scalable(size) => size as i64,
        Dimension::Dynamic => 0,
    }
}

fn vector_of(shape: impl IntoIterator<Item = Dimension>, element: Type) -> Type {
    Type::new(TypeKind::Vector { shape: shape.into_iter().collect(), element })
}

fn verify_same_scalar(op: OpRef<'_>, first: Type, second: Type) -> Verdict {
    let fits = first.scalar().matches(second.scalar());
    ensure!(fits, op, TYPE, "`{first}` and `{second}` must have the same element type");
    Ok(())
}

/// Checks that the result has the `wanted` type.
fn verify_result(op: OpRef<'_>, wanted: Type) -> Verdict {
    let found = op.result_type();
    ensure!(found.matches(wanted), op, TYPE, "the result must be `{wanted}`, found `{found}`");
    Ok(())
}

/// ` %a, %b`
fn print_operands(p: &mut Printer<'_>, op: OpRef<'_>) {
    p.text(" ");
    p.values(op.operands.iter().copied());
}

/// `: first, second`
fn parse_type_pair(p: &mut Parser<'_>) -> Parsed<(Type, Type)> {
    let first = p.colon_type()?;
    p.expect(SyntaxKind::Comma)?;
    Ok((first, p.ty()?))
}
