//! Checks one op against its row of the table.

use spvweld_diagnostics::codes::verify::{ATTRIBUTE, STRUCTURE, TYPE};

use super::{Verdict, ensure, problem};
use crate::ops::format::MAX_SLOTS;
use crate::ops::{Arity, Count, Slot};
use crate::{OpRef, Type, ValueId};

/// Returns whether every type of the op is known, so that all could be checked.
#[inline(always)]
pub(super) fn verify_row(op: OpRef<'_>) -> Verdict<bool> {
    let form = &op.def.form;
    let is_known = plainly_fits(op) || verify_slots(op)?;
    verify_count(op, "successors", form.successors, op.successors().len())?;
    verify_count(op, "regions", form.regions, op.regions().len())?;
    for slot in form.attributes {
        match op.attribute(slot.name) {
            Some(value) => {
                ensure!(
                    slot.kind.allows(value),
                    op,
                    ATTRIBUTE,
                    "`{}` of `{}` must be {}, found `{value}`",
                    slot.name,
                    op.name(),
                    slot.kind.description()
                );
            }
            None => {
                ensure!(
                    !slot.is_required,
                    op,
                    ATTRIBUTE,
                    "`{}` needs the attribute `{}`",
                    op.name(),
                    slot.name
                );
            }
        }
    }
    Ok(is_known)
}

/// Whether each slot has one value, of a known type that keeps to the row. That is so for nearly
/// every op, and quicker to see than what [`verify_slots`] has to tell of the others.
#[inline]
fn plainly_fits(op: OpRef<'_>) -> bool {
    let (form, compiled) = (&op.def.form, op.def.compiled());
    let (operands, results) = (&op.operands[..], op.results);
    if !compiled.is_fixed_arity
        || (operands.len(), results.len()) != (form.operands.len(), form.results.len())
        || form.slot_count() > MAX_SLOTS
    {
        return false;
    }
    let mut types = [Type::UNKNOWN; MAX_SLOTS];
    let fits = |slot: &Slot, ty: Type| !ty.is_unknown() && (slot.constraint.test)(ty);
    let (of_operands, of_results) = types.split_at_mut(operands.len());
    for ((ty, slot), &value) in of_operands.iter_mut().zip(form.operands).zip(operands) {
        *ty = op.body[value].ty;
        if !fits(slot, *ty) {
            return false;
        }
    }
    for ((ty, slot), value) in of_results.iter_mut().zip(form.results).zip(results.iter()) {
        *ty = op.body[value].ty;
        if !fits(slot, *ty) {
            return false;
        }
    }
    let mut derivations = compiled.derivations.iter();
    derivations.all(|it| (it.relation.derive)(types[it.source]) == Some(types[it.slot]))
}

fn verify_derivations(op: OpRef<'_>) -> Verdict {
    let form = &op.def.form;
    for derivation in &op.def.compiled().derivations {
        let Some(source) = op.slot_values(derivation.source).next().map(|value| op.body[value].ty)
        else {
            continue;
        };
        let Some(expected) = (derivation.relation.derive)(source).filter(|_| !source.is_unknown())
        else {
            continue;
        };
        for found in op.slot_values(derivation.slot).map(|value| op.body[value].ty) {
            let (name, source) =
                (form.slot(derivation.slot).name, form.slot(derivation.source).name);
            let relation = derivation.relation.description;
            ensure!(
                found.matches(expected),
                op,
                TYPE,
                "`{name}` of `{}` must have {relation} `{source}`: expected `{expected}`, found `{found}`",
                op.name()
            );
        }
    }
    Ok(())
}

#[inline(never)]
fn verify_slots(op: OpRef<'_>) -> Verdict<bool> {
    let form = &op.def.form;
    verify_arity(op, "operands", form.operands, op.operands.len())?;
    verify_arity(op, "results", form.results, op.results.len())?;
    let mut is_known = true;
    for index in 0..form.slot_count() {
        let (slot, values) = (form.slot(index), op.slot_values(index));
        let fits = slot.arity == Arity::Many
            || values.len() == 1
            || (slot.arity == Arity::Optional && values.len() == 0);
        ensure!(
            fits,
            op,
            STRUCTURE,
            "`{}` of `{}` cannot be {} values",
            slot.name,
            op.name(),
            values.len()
        );
        for value in values {
            is_known &= verify_type(op, slot, value)?;
        }
    }
    verify_derivations(op).map(|()| is_known)
}

#[inline]
fn verify_type(op: OpRef<'_>, slot: &Slot, value: ValueId) -> Verdict<bool> {
    match op.body[value].ty {
        ty if ty.is_unknown() => Ok(false),
        ty if (slot.constraint.test)(ty) => Ok(true),
        ty => Err(problem(
            op,
            TYPE,
            format!(
                "`{}` of `{}` must be {}, found `{ty}`",
                slot.name,
                op.name(),
                slot.constraint.description
            ),
        )),
    }
}

fn verify_arity(op: OpRef<'_>, what: &str, slots: &[Slot], found: usize) -> Verdict {
    let fixed = slots.iter().filter(|slot| slot.arity == Arity::One).count();
    let count = if fixed == slots.len() {
        Count::Exactly(fixed as u32)
    } else {
        Count::AtLeast(fixed as u32)
    };
    verify_count(op, what, count, found)
}

#[inline]
fn verify_count(op: OpRef<'_>, what: &str, count: Count, found: usize) -> Verdict {
    let (bound, wanted) = match count {
        Count::Exactly(wanted) => ("", wanted),
        Count::AtLeast(wanted) => ("at least ", wanted),
    };
    ensure!(
        count.allows(found),
        op,
        STRUCTURE,
        "the number of {what} of `{}` must be {bound}{wanted}, found {found}",
        op.name()
    );
    Ok(())
}
