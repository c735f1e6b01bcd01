//! Atomic updates: one instruction where there is one, or else a loop that compares and exchanges.

use spvweld_ir::attributes::kernel_enums::AtomicKind;
use spvweld_ir::ops::arith;
use spvweld_spec::spirv::{Scope, StorageClass};

use super::Elements;
use super::access::{Element, decode, encode, load, load_at, store};
use crate::dialects::arith::{Pair, combine};
use crate::dialects::prelude::*;

/// Who else can reach memory of this class, if anyone.
pub(super) fn scope_of(class: StorageClass) -> Option<Scope> {
    match class {
        StorageClass::Function | StorageClass::Private | StorageClass::Output => None,
        StorageClass::Workgroup => Some(Scope::Workgroup),
        _ => Some(Scope::Device),
    }
}

/// Emits an atomic instruction. It orders no other access, as none in the source promises to.
pub(super) fn atomic(
    l: &mut Lowering<'_>,
    def: &'static OpDef,
    scope: Scope,
    operands: &[ValueId],
) -> ValueId {
    let op = l.out.op(def).operands(operands.iter().copied()).result(l.type_of(operands[1]));
    let mut op = with_enum(op, "memory_scope", &enums::SCOPE, scope as u32);
    for semantics in &def.form.attributes[1..] {
        op = with_enum(op, semantics.name, &enums::MEMORY_SEMANTICS, 0);
    }
    l.out.add_value(op)
}

/// The op that makes the new value from the old, and the instruction that does so atomically.
fn methods(kind: AtomicKind) -> (Option<&'static OpDef>, Option<&'static OpDef>) {
    use AtomicKind::*;
    match kind {
        Assign => (None, Some(&spirv::ATOMIC_EXCHANGE)),
        AddI => (Some(&arith::ADDI), Some(&spirv::ATOMIC_I_ADD)),
        AndI => (Some(&arith::ANDI), Some(&spirv::ATOMIC_AND)),
        OrI => (Some(&arith::ORI), Some(&spirv::ATOMIC_OR)),
        XorI => (Some(&arith::XORI), Some(&spirv::ATOMIC_XOR)),
        MaxS => (Some(&arith::MAXSI), Some(&spirv::ATOMIC_S_MAX)),
        MaxU => (Some(&arith::MAXUI), Some(&spirv::ATOMIC_U_MAX)),
        MinS => (Some(&arith::MINSI), Some(&spirv::ATOMIC_S_MIN)),
        MinU => (Some(&arith::MINUI), Some(&spirv::ATOMIC_U_MIN)),
        AddF => (Some(&arith::ADDF), Some(&spirv::EXT_ATOMIC_F_ADD)),
        MulI => (Some(&arith::MULI), None),
        MulF => (Some(&arith::MULF), None),
        MaximumF => (Some(&arith::MAXIMUMF), None),
        MaxNumF => (Some(&arith::MAXNUMF), None),
        MinimumF => (Some(&arith::MINIMUMF), None),
        MinNumF => (Some(&arith::MINNUMF), None),
    }
}

pub(super) fn lower(l: &mut Lowering<'_>, op: OpId) -> Lowered {
    let kind = l.op(op).attribute("kind").and_then(AtomicKind::of).expect("a verified kind");
    let (arithmetic, instruction) = methods(kind);
    let (number, value) = (l.types.number(l.op(op).result_type())?, l.operand(op, 0)?);
    let (_, elements, place) = Elements::named_by(l, op)?;
    let element = elements.cell_at(l, place, 0);
    let update = |l: &mut Lowering<'_>, old| match arithmetic {
        Some(def) => combine(l, def, Pair { number, lhs: old, rhs: value, may_be_nan: true }),
        None => Ok(value),
    };
    let Some(scope) = scope_of(element.class) else {
        let old = load(l, op, element)?;
        let new = update(l, old)?;
        store(l, op, element, new)?;
        return l.give(op, &[old]);
    };
    let stored = element.cell.stored;
    require_atomic_type(l, stored, kind)?;
    let old = match instruction.filter(|_| stored == number.source) {
        Some(def) => {
            let pointer = element.pointer(l);
            atomic(l, def, scope, &[pointer, value])
        }
        None if stored.as_float().is_some() => {
            refuse!("SPIR-V has no such atomic update of `{stored}`")
        }
        None => exchange_until_unchanged(l, op, element, scope, update)?,
    };
    l.give(op, &[old])
}

fn require_atomic_type(l: &Lowering<'_>, stored: Type, kind: AtomicKind) -> Lowered {
    let capability = match (scalar_width(stored), kind) {
        (16, AtomicKind::AddF) if stored == Type::F16 => Capability::AtomicFloat16AddEXT,
        (32, AtomicKind::AddF) if stored == Type::F32 => Capability::AtomicFloat32AddEXT,
        (64, AtomicKind::AddF) => Capability::AtomicFloat64AddEXT,
        (64, _) if stored == Type::I64 => Capability::Int64Atomics,
        (32 | 64, _) => return Ok(()),
        _ => refuse!("the target stores `{stored}` as it is, and SPIR-V has no atomics so narrow"),
    };
    l.environment().require(format_args!("this atomic update of `{stored}`"), capability)
}

/// Gives the value that the element had when the update took place.
fn exchange_until_unchanged(
    l: &mut Lowering<'_>,
    op: OpId,
    element: Element,
    scope: Scope,
    update: impl FnOnce(&mut Lowering<'_>, ValueId) -> Lowered<ValueId>,
) -> Lowered<ValueId> {
    let field = element.cell.is_packed().then(|| element.field(l, 0));
    let pointer = field.map_or_else(|| element.pointer(l), |field| field.word);
    let guess = load_at(l, op, element, pointer);
    let value_in = |l: &mut Lowering<'_>, stored| {
        let stored = field.map_or(stored, |field| field.read(l, stored));
        decode(l, element.cell, stored)
    };
    let attempt = |l: &mut Lowering<'_>, carried: &[ValueId]| {
        let expected = carried[0];
        let old = value_in(l, expected)?;
        let new = update(l, old)?;
        let new = encode(l, element.cell, new)?;
        let new = field.map_or(new, |field| field.write(l, expected, new));
        let operands = [pointer, new, expected];
        let found = atomic(l, &spirv::ATOMIC_COMPARE_EXCHANGE, scope, &operands);
        let goes_on = l.apply(&spirv::I_NOT_EQUAL, &[found, expected]);
        Ok(Test { goes_on, values: Values::from_slice(&[expected, found]) })
    };
    let retry = |_: &mut Lowering<'_>, values: &[ValueId]| Ok(Values::from_slice(&values[1..]));
    let replaced = l.repeat(&[guess], &[element.cell.stored], attempt, retry)?[0];
    value_in(l, replaced)
}
