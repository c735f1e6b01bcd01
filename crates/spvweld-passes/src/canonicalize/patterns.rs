//! The rewrites that make new ops, which a fold cannot.

use spvweld_ir::ops::spirv::*;
use spvweld_ir::{Attribute, NewOp, OpDef, OpId, OpRef, Successor, Type, ValueId};
use spvweld_spec::spirv::Capability;
use spvweld_spec::{Target, Version};

use crate::fold::operand_from;
use crate::lanes::{Lane, constant_lanes, evaluate, from_lanes, uniform_bits};
use crate::rewrite::Builder;
use crate::triples::{declared_triple, module_target};

static OPPOSITES: [[&OpDef; 2]; 4] = [
    [&I_EQUAL, &I_NOT_EQUAL],
    [&I_NOT_EQUAL, &I_EQUAL],
    [&LOGICAL_EQUAL, &LOGICAL_NOT_EQUAL],
    [&LOGICAL_NOT_EQUAL, &LOGICAL_EQUAL],
];

/// Adds ops that give the result of `id` more simply, if there are such.
pub(super) fn simplify(builder: &mut Builder<'_>, id: OpId) -> Option<ValueId> {
    let op = builder.body.op(id);
    let (def, operands) = match op.def {
        def if def == &ACCESS_CHAIN => {
            // A promise such as staying in bounds is only about a chain's own indices.
            let inner =
                operand_from(op, 0, &ACCESS_CHAIN).filter(|it| it.attributes == op.attributes)?;
            (def, [&inner.operands[..], &op.operands[1..]].concat())
        }
        def if def == &LOGICAL_NOT => {
            let inner = op.body.defining_op(op.operands[0])?;
            let [_, opposite] = OPPOSITES.iter().find(|[def, _]| inner.is(def))?;
            (*opposite, inner.operands.to_vec())
        }
        def if def == &U_MOD => {
            // The first division makes no difference if its divisor is a multiple of the second's.
            let inner = operand_from(op, 0, &U_MOD)?;
            let divides = |a: Lane, b: Lane| a.bits.checked_rem(b.bits).filter(|&rest| rest == 0);
            evaluate(op.body, [inner.operands[1], op.operands[1]], op.result_type(), divides)?;
            (def, vec![inner.operands[0], op.operands[1]])
        }
        def if [&I_ADD_CARRY, &S_MUL_EXTENDED, &U_MUL_EXTENDED].contains(&def) => {
            return simplify_extended(builder, id);
        }
        _ => return None,
    };
    let (ty, attributes) = (op.result_type(), op.attributes.clone());
    let simpler = builder.op(def).operands(operands).result(ty);
    Some(builder.add_value(NewOp { attributes, ..simpler }))
}

/// An op that gives the low and the high half of a sum or product.
fn simplify_extended(builder: &mut Builder<'_>, id: OpId) -> Option<ValueId> {
    let op = builder.body.op(id);
    let (def, pair, half) = (op.def, op.result_type(), op.operand_type(0));
    let (left, right) = (op.operands[0], op.operands[1]);
    let halves = match uniform_bits(op.body, right) {
        Some(0) if def == &I_ADD_CARRY => [left, right],
        Some(0) => [zero(builder, half); 2],
        Some(1) if def == &U_MUL_EXTENDED && constant_lanes(op.body, left).is_none() => {
            [left, zero(builder, half)]
        }
        _ => {
            let whole = |a: Lane, b: Lane| match def {
                _ if def == &I_ADD_CARRY => u128::from(a.bits) + u128::from(b.bits),
                _ if def == &U_MUL_EXTENDED => u128::from(a.bits) * u128::from(b.bits),
                _ => (i128::from(a.signed()) * i128::from(b.signed())) as u128,
            };
            let part = |index: u32| {
                let compute = |a: Lane, b| Some((whole(a, b) >> (index * a.width)) as u64);
                evaluate(op.body, [left, right], half, compute)
            };
            let halves = [part(0)?, part(1)?].map(|value| builder.constant(value, half));
            let undefined = builder.value(&UNDEF, &[], pair);
            return Some((0..).zip(halves).fold(undefined, |so_far, (index, half)| {
                let insert = builder.op(&COMPOSITE_INSERT).operands([half, so_far]).result(pair);
                let indices = Attribute::array([Attribute::i32(index)]);
                builder.add_value(insert.attribute("indices", indices))
            }));
        }
    };
    Some(builder.value(&COMPOSITE_CONSTRUCT, &halves, pair))
}

fn zero(builder: &mut Builder<'_>, ty: Type) -> ValueId {
    builder.constant(from_lanes(ty, [0]), ty)
}

/// If `id` is a selection whose two arms only store to one place, adds a select and one store.
pub(super) fn selection_to_select(
    builder: &mut Builder<'_>,
    id: OpId,
    given: Option<&Target>,
) -> bool {
    let diamond = diamond(builder.body.op(id)).filter(|it| can_select(it.stores[0], given));
    let Some(Diamond { condition, stores: [first, second] }) = diamond else {
        return false;
    };
    let (store, ty) = (first.id, first.operand_type(1));
    let operands = [condition, first.operands[1], second.operands[1]];
    builder.body[store].operands[1] = builder.value(&SELECT, &operands, ty);
    builder.place(store);
    true
}

/// Whether the module of `store` can select values like the stored one. It may be able to do no
/// more with a narrow type than to load and store it.
fn can_select(store: OpRef<'_>, given: Option<&Target>) -> bool {
    let ty = store.operand_type(1);
    let capability = match ty.scalar() {
        scalar if scalar == Type::F16 => Some(Capability::Float16),
        scalar if scalar.as_float().is_some() => None,
        scalar if scalar.width() == Some(16) => Some(Capability::Int16),
        scalar => (scalar.width() == Some(8)).then_some(Capability::Int8),
    };
    let version = ty.as_vector().map(|_| Version::V1_4);
    if capability.is_none() && version.is_none() {
        return true;
    }
    let Some(module) = store.ancestors().find(|op| op.is(&MODULE)) else { return true };
    let target = module_target(module, given);
    let is_declared = declared_triple(module).is_none_or(|declared| {
        version.is_none_or(|it| declared.version >= it)
            && capability.is_none_or(|it| declared.capabilities.closure().contains(it))
    });
    is_declared
        && version.is_none_or(|it| target.version() >= it)
        && capability.is_none_or(|it| target.has_capability(it))
}

struct Diamond<'a> {
    condition: ValueId,
    stores: [OpRef<'a>; 2],
}

fn diamond(op: OpRef<'_>) -> Option<Diamond<'_>> {
    let body = op.body;
    if !op.is(&SELECTION) || !op.results.is_empty() {
        return None;
    }
    let [header, _, _, merge] = *body[op.regions()[0]].blocks else { return None };
    let [branch] = *body[header].ops else { return None };
    let [if_true, if_false] = body[branch].successors() else { return None };
    let only_store = |arm: &Successor| {
        let [store, exit] = *body[arm.block].ops else { return None };
        let leaves = body[exit].is(&BRANCH) && body[exit].successors()[0].block == merge;
        (leaves && arm.arguments.is_empty() && body[store].is(&STORE)).then(|| body.op(store))
    };
    let (first, second) = (only_store(if_true)?, only_store(if_false)?);
    let ty = first.operand_type(1);
    let is_one_store = body[branch].is(&BRANCH_CONDITIONAL)
        && first.operands[0] == second.operands[0]
        && first.attributes == second.attributes
        && (ty.is_spirv_scalar() || ty.is_spirv_vector());
    is_one_store.then(|| Diamond { condition: body[branch].operands[0], stores: [first, second] })
}
