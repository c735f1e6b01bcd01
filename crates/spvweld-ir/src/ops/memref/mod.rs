//! The ops of the `memref` dialect that kernels use.

mod views;

use super::Relation;
use super::arith::{INDEX, is_signless, shapes_agree};
use super::lists::NUMBERS;
use super::prelude::*;
use crate::attributes::kernel_enums::{ATOMIC_KIND, AtomicKind};
use crate::types::Dimension;
pub use views::{VIEW_LISTS, kept_dimensions, reassociation};

const ANY_MEMREF: Constraint = constraint("a memref", |ty| element_of(ty).is_some());
pub(super) const MEMREF: Constraint = constraint("a memref with a rank", |ty| {
    matches!(ty.kind(), TypeKind::MemRef { shape: Some(_), .. })
});
const ELEMENT: Relation = Relation { description: "the element type of", derive: element_of };
pub(super) const ALIGNMENT: AttributeSlot = optional(
    "alignment",
    AttributeKind::Other {
        description: "an `i64` that is a power of two",
        test: |it| match *it {
            Attribute::Scalar { bits, ty } => ty == Type::I64 && bits.is_power_of_two(),
            _ => false,
        },
    },
);
pub(super) const ACCESS: Form = Form::new()
    .attributes(slots![optional("nontemporal", AttributeKind::Integer(Type::I1)), ALIGNMENT])
    .rule(verify_indices);
const ALLOCATION: Form = Form::new()
    .attributes(slots![ALIGNMENT])
    .operands(slots![many("sizes", INDEX), many("symbols", INDEX)])
    .results(slots![one("memref", MEMREF)])
    .format("~ ( %sizes ) { ~ [ %symbols ] } attrs : type(memref)")
    .rule(verify_allocation);
const CONVERSION: Form = Form::new()
    .operands(slots![one("source", ANY_MEMREF)])
    .results(slots![one("result", ANY_MEMREF)])
    .format("%source attrs : type(source) to type(result)")
    .rule(verify_cast);
const VIEW: Form = Form::new()
    .attributes(slots![
        required("static_offsets", NUMBERS),
        required("static_sizes", NUMBERS),
        required("static_strides", NUMBERS),
    ])
    .operands(slots![
        one("source", ANY_MEMREF),
        many("offsets", INDEX),
        many("sizes", INDEX),
        many("strides", INDEX),
    ])
    .results(slots![one("result", MEMREF)]);
const REASSOCIATION: AttributeSlot = required(
    "reassociation",
    AttributeKind::ArrayOf(&AttributeKind::ArrayOf(&AttributeKind::Integer(Type::I64))),
);

ops! {
    ALLOC "memref.alloc" = ALLOCATION;
    ALLOCA "memref.alloca" = ALLOCATION;
    DEALLOC "memref.dealloc" = Form::new()
        .operands(slots![one("memref", ANY_MEMREF)])
        .format("%memref attrs : type(memref)");
    LOAD "memref.load" = ACCESS
        .operands(slots![one("memref", MEMREF), many("indices", INDEX)])
        .results(slots![one("result", ANY).derived("memref", ELEMENT)])
        .format("%memref [ %indices ] attrs : type(memref)");
    STORE "memref.store" = ACCESS
        .operands(slots![
            one("value", ANY).derived("memref", ELEMENT),
            one("memref", MEMREF),
            many("indices", INDEX),
        ])
        .format("%value , %memref [ %indices ] attrs : type(memref)");
    ATOMIC_RMW "memref.atomic_rmw" = Form::new()
        .attributes(slots![required("kind", AttributeKind::Numbered(Type::I64, &ATOMIC_KIND))])
        .operands(slots![
            one("value", ANY).derived("memref", ELEMENT),
            one("memref", MEMREF),
            many("indices", INDEX),
        ])
        .results(slots![one("result", ANY).like("value")])
        .format("#kind %value , %memref [ %indices ] \
            attrs : ( type(value) , type(memref) ) -> type(result)")
        .rule(verify_atomic);
    DIM "memref.dim" = Form::new()
        .operands(slots![one("source", ANY_MEMREF), one("index", INDEX)])
        .results(slots![one("result", INDEX)])
        .format("attrs %source , %index : type(source)");
    CAST "memref.cast" = CONVERSION;
    MEMORY_SPACE_CAST "memref.memory_space_cast" = CONVERSION;
    REINTERPRET_CAST "memref.reinterpret_cast" = VIEW
        .format("%source to offset ~ : [ list(static_offsets=offsets) ] , \
            sizes ~ : [ list(static_sizes=sizes) ] , strides ~ : [ list(static_strides=strides) ] \
            attrs : type(source) to type(result)")
        .rule(views::verify_reinterpretation);
    SUBVIEW "memref.subview" = VIEW
        .format("%source [ list(static_offsets=offsets) ] [ list(static_sizes=sizes) ] \
            [ list(static_strides=strides) ] attrs : type(source) to type(result)")
        .rule(views::verify_subview);
    COLLAPSE_SHAPE "memref.collapse_shape" = VIEW
        .attributes(slots![REASSOCIATION])
        .operands(slots![one("source", MEMREF)])
        .format("%source #reassociation attrs : type(source) into type(result)")
        .rule(|op| views::verify_reshape(op, op.operand_type(0), op.result_type()));
    EXPAND_SHAPE "memref.expand_shape" = VIEW
        .attributes(slots![REASSOCIATION, required("static_output_shape", NUMBERS)])
        .operands(slots![one("source", MEMREF), many("sizes", INDEX)])
        .format("%source #reassociation output_shape [ list(static_output_shape=sizes) ] \
            attrs : type(source) into type(result)")
        .rule(views::verify_expansion);
    VIEW_OF_BYTES "memref.view" = Form::new()
        .operands(slots![one("source", MEMREF), one("byte_shift", INDEX), many("sizes", INDEX)])
        .results(slots![one("result", MEMREF)])
        .format("%source ~ [ %byte_shift ] ~ [ %sizes ] attrs : type(source) to type(result)")
        .rule(views::verify_view_of_bytes);
    ASSUME_ALIGNMENT "memref.assume_alignment" = Form::new()
        .attributes(slots![required("alignment", I32_VALUE)])
        .operands(slots![one("source", MEMREF)])
        .results(slots![one("result", MEMREF).like("source")])
        .format("%source , #alignment attrs : type(source)")
        .rule(verify_assumption);
    /// Its results are the base, the offset, each size and each stride.
    EXTRACT_STRIDED_METADATA "memref.extract_strided_metadata" = Form::new()
        .operands(slots![one("source", MEMREF)])
        .results(slots![one("base", MEMREF), many("layout", INDEX)])
        .custom(views::parse_metadata, views::print_metadata)
        .rule(views::verify_metadata);
    COPY "memref.copy" = Form::new()
        .operands(slots![one("source", ANY_MEMREF), one("target", ANY_MEMREF)])
        .format("%source , %target attrs : type(source) to type(target)")
        .rule(verify_copy);
    EXTRACT_ALIGNED_POINTER_AS_INDEX "memref.extract_aligned_pointer_as_index" = Form::new()
        .operands(slots![one("source", ANY_MEMREF)])
        .results(slots![one("result", INDEX)])
        .format("%source : type(source) -> type(result) attrs");
}

fn element_of(ty: Type) -> Option<Type> {
    match *ty.kind() {
        TypeKind::MemRef { element, .. } => Some(element),
        _ => None,
    }
}

fn shape_of(ty: Type) -> &'static [Dimension] {
    ty.as_shaped().map_or(&[], |(shape, _)| shape)
}

pub(super) fn verify_indices(op: OpRef<'_>) -> Verdict {
    let ty = op.body[op.slot("memref")[0]].ty;
    let (rank, given) = (shape_of(ty).len(), op.slot("indices").len());
    ensure!(rank == given, op, TYPE, "the number of indices of `{ty}` is {rank}, not {given}");
    Ok(())
}

fn verify_atomic(op: OpRef<'_>) -> Verdict {
    use AtomicKind::*;
    let ty = op.result_type();
    let fits = match op.attribute("kind").and_then(AtomicKind::of) {
        Some(AddF | MulF | MaximumF | MinimumF | MaxNumF | MinNumF) => ty.as_float().is_some(),
        Some(Assign) => ty.as_float().is_some() || is_signless(ty),
        _ => is_signless(ty),
    };
    ensure!(fits, op, TYPE, "this kind of update does not apply to `{ty}`");
    verify_indices(op)
}

pub(super) fn verify_allocation(op: OpRef<'_>) -> Verdict {
    let ty = op.result_type();
    let wanted = shape_of(ty).iter().filter(|size| size.fixed().is_none()).count();
    let given = op.slot("sizes").len();
    ensure!(wanted == given, op, TYPE, "`{ty}` leaves {wanted} sizes open, but {given} are given");
    Ok(())
}

fn verify_same_element(op: OpRef<'_>) -> Verdict {
    let (from, to) = (op.operand_type(0), op.result_type());
    let fits = element_of(from).zip(element_of(to)).is_some_and(|(a, b)| a.matches(b));
    ensure!(fits, op, TYPE, "a cast keeps the elements, so `{from}` cannot become `{to}`");
    Ok(())
}

fn verify_cast(op: OpRef<'_>) -> Verdict {
    let (from, to) = (op.operand_type(0), op.result_type());
    ensure!(shapes_agree(from, to), op, TYPE, "the shapes of `{from}` and `{to}` differ");
    verify_same_element(op)
}

fn verify_assumption(op: OpRef<'_>) -> Verdict {
    let fits = op.integer("alignment").is_some_and(|it| (it as u64).is_power_of_two());
    ensure!(fits, op, ATTRIBUTE, "the alignment must be a power of two");
    Ok(())
}

fn verify_copy(op: OpRef<'_>) -> Verdict {
    let (from, to) = (op.operand_type(0), op.operand_type(1));
    let fits = shapes_agree(from, to)
        && element_of(from).zip(element_of(to)).is_some_and(|(a, b)| a.matches(b));
    ensure!(fits, op, TYPE, "`{from}` and `{to}` must have the same shape and elements");
    Ok(())
}
