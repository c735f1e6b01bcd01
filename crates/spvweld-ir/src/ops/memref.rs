//! The ops of the `memref` dialect that kernels use.

use std::sync::Arc;

use super::Relation;
use super::arith::{INDEX, is_signless, shapes_agree};
use super::prelude::*;
use crate::attributes::Elements;
use crate::attributes::kernel_enums::{ATOMIC_KIND, AtomicKind};
use crate::types::Dimension;

const ANY_MEMREF: Constraint = constraint("a memref", |ty| element_of(ty).is_some());
const MEMREF: Constraint = constraint("a memref with a rank", |ty| {
    matches!(ty.kind(), TypeKind::MemRef { shape: Some(_), .. })
});
const ELEMENT: Relation = Relation { description: "the element type of", derive: element_of };
const ALIGNMENT: AttributeSlot = optional(
    "alignment",
    AttributeKind::Other {
        description: "an `i64` that is a power of two",
        test: |it| match *it {
            Attribute::Scalar { bits, ty } => ty == Type::I64 && bits.is_power_of_two(),
            _ => false,
        },
    },
);
const ACCESS: Form = Form::new()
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
const SIZES: AttributeKind = AttributeKind::Other {
    description: "an `array<i64>`",
    test: |it| matches!(it, Attribute::DenseArray(it) if it.ty == Type::I64),
};

/// In a list of offsets, sizes or strides, the place of one that an operand gives.
pub const DYNAMIC: u64 = 1 << 63;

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
    REINTERPRET_CAST "memref.reinterpret_cast" = Form::new()
        .attributes(slots![
            required("static_offsets", SIZES),
            required("static_sizes", SIZES),
            required("static_strides", SIZES),
        ])
        .operands(slots![
            one("source", ANY_MEMREF),
            many("offset", INDEX),
            many("sizes", INDEX),
            many("strides", INDEX),
        ])
        .results(slots![one("result", MEMREF)])
        .custom(parse_reinterpret, print_reinterpret)
        .rule(verify_reinterpret);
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

fn verify_indices(op: OpRef<'_>) -> Verdict {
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

/// Each list of a `memref.reinterpret_cast`: the slot of its operands, and its numbers.
fn lists(op: OpRef<'_>) -> impl Iterator<Item = (&'static str, &[u64])> {
    let form = &op.def.form;
    form.operands[1..].iter().zip(form.attributes).filter_map(move |(slot, list)| {
        match op.attribute(list.name)? {
            Attribute::DenseArray(numbers) => Some((slot.name, &numbers.bits[..])),
            _ => None,
        }
    })
}

fn parse_reinterpret(p: &mut Parser<'_>, op: &mut NewOp) -> Parsed {
    let (form, source) = (&op.def.form, p.value_use()?);
    p.expect_word("to")?;
    let (mut uses, mut segments) = (Vec::new(), vec![1]);
    for (slot, list) in form.operands[1..].iter().zip(form.attributes) {
        if segments.len() > 1 {
            p.expect(SyntaxKind::Comma)?;
        }
        p.expect_word(slot.name)?;
        p.expect(SyntaxKind::Colon)?;
        let before = uses.len();
        let bits = p.list(SyntaxKind::LeftSquare, |p| match p.at(SyntaxKind::ValueName) {
            true => p.value_use().map(|value| uses.push(value)).map(|()| DYNAMIC),
            false => p.scalar(Type::I64),
        })?;
        segments.push((uses.len() - before) as u32);
        op.set(list.name, Attribute::DenseArray(Arc::new(Elements { ty: Type::I64, bits })));
    }
    p.optional_dictionary(op)?;
    let ty = p.colon_type()?;
    p.add_operand(op, source, ty);
    uses.into_iter().for_each(|value| p.add_operand(op, value, Type::INDEX));
    op.extras_mut().segments = segments;
    p.expect_word("to")?;
    op.result_types.push(p.ty()?);
    Ok(())
}

fn print_reinterpret(p: &mut Printer<'_>, op: OpRef<'_>) {
    p.text(" ");
    p.value(op.operands[0]);
    p.text(" to ");
    p.separated(lists(op), |p, (slot, numbers)| {
        let mut values = op.slot(slot).iter();
        emit!(p, "{slot}: [");
        p.separated(numbers, |p, &number| match number {
            DYNAMIC => p.values(values.next().copied()),
            _ => emit!(p, "{}", number as i64),
        });
        p.text("]");
    });
    p.dictionary(op, &["static_offsets", "static_sizes", "static_strides"]);
    emit!(p, " : {} to {}", op.operand_type(0), op.result_type());
}

fn verify_reinterpret(op: OpRef<'_>) -> Verdict {
    for (slot, numbers) in lists(op) {
        let wanted = if slot == "offset" { 1 } else { shape_of(op.result_type()).len() };
        let open = numbers.iter().filter(|&&number| number == DYNAMIC).count();
        let fits = numbers.len() == wanted && open == op.slot(slot).len();
        ensure!(fits, op, STRUCTURE, "the length of `{slot}` must be {wanted}");
    }
    verify_same_element(op)
}
