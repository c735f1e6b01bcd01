//! Loops and conditionals.

use smallvec::SmallVec;
use spvweld_ir::BlockId;
use spvweld_ir::ops::scf;

use super::prelude::*;

pub(super) static RULES: Rules =
    &[(&scf::FOR, lower_for), (&scf::IF, lower_if), (&scf::WHILE, lower_while)];

pub(super) fn require_variable_pointers(l: &Lowering<'_>) -> Lowered {
    let able = [Capability::VariablePointersStorageBuffer, Capability::Addresses];
    match l.is_for_kernels() {
        true => l.environment().require_one_of("choosing a memref at run time", &able),
        false => Ok(()),
    }
}

fn results(l: &Lowering<'_>, op: OpId) -> Lowered<SmallVec<[Type; 4]>> {
    let types = l.result_types(op)?;
    if types.iter().any(|ty| ty.as_pointer().is_some()) {
        require_variable_pointers(l)?;
    }
    Ok(types)
}

/// Lowers `block` with these `arguments`, and gives the operands of its terminator.
pub(super) fn inline(
    l: &mut Lowering<'_>,
    block: BlockId,
    arguments: &[ValueId],
) -> Lowered<Values> {
    for (index, &argument) in arguments.iter().enumerate() {
        l.define(l.body()[block].arguments[index], argument);
    }
    let terminator = l.splice(block);
    l.operands_from(terminator, 0)
}

fn blocks(l: &Lowering<'_>, op: OpId) -> SmallVec<[BlockId; 2]> {
    l.op(op).blocks().collect()
}

fn lower_if(l: &mut Lowering<'_>, op: OpId) -> Lowered {
    let (types, arms) = (results(l, op)?, blocks(l, op));
    let condition = l.operand(op, 0)?;
    let values = l.choose(condition, arms.len(), &types, |l, arm| inline(l, arms[arm], &[]))?;
    l.give(op, &values)
}

fn lower_while(l: &mut Lowering<'_>, op: OpId) -> Lowered {
    let (types, blocks) = (results(l, op)?, blocks(l, op));
    let initial = l.operands_from(op, 0)?;
    let test = |l: &mut Lowering<'_>, carried: &[ValueId]| {
        let mut values = inline(l, blocks[0], carried)?;
        Ok(Test { goes_on: values.remove(0), values })
    };
    let step = |l: &mut Lowering<'_>, values: &[ValueId]| inline(l, blocks[1], values);
    let has_pointers = types.iter().any(|ty| ty.as_pointer().is_some());
    let values = match l.is_for_kernels() && gives_new_values(l, blocks[0]) && !has_pointers {
        true => l.repeat_with_flag(&initial, &types, test, step)?,
        false => l.repeat(&initial, &types, test, step)?,
    };
    l.give(op, &values)
}

/// Whether the first block of an `scf.while` computes a value that may leave the loop.
fn gives_new_values(l: &Lowering<'_>, block: BlockId) -> bool {
    let condition = l.body().ops_in(block).next_back().expect("a verified block has a terminator");
    let is_new =
        |&value: &ValueId| l.body().defining_op(value).is_some_and(|op| op.parent == block);
    condition.operands[1..].iter().any(is_new)
}

fn lower_for(l: &mut Lowering<'_>, op: OpId) -> Lowered {
    let (types, block) = (results(l, op)?, blocks(l, op)[0]);
    let counter = l.types.number(l.op(op).operand_type(0))?;
    let (sign, less) = match l.op(op).attribute("unsignedCmp") {
        Some(_) => (Sign::Unsigned, &spirv::U_LESS_THAN),
        None => (Sign::Signed, &spirv::S_LESS_THAN),
    };
    let mut initial = l.operands_from(op, 0)?;
    // A narrow counter counts in 32 bits, so that its last step cannot wrap to below the bound.
    let [lower, upper, step] = [0, 1, 2].map(|index| l.promote(counter, initial[index], sign));
    initial.drain(1..3);
    initial[0] = lower;
    // The counter goes last here, since it is no result.
    let test = |l: &mut Lowering<'_>, carried: &[ValueId]| {
        let mut values = Values::from_slice(carried);
        values.rotate_left(1);
        Ok(Test { goes_on: l.apply(less, &[carried[0], upper]), values })
    };
    let values = l.repeat(&initial, &types, test, |l, values| {
        let mut arguments = Values::from_slice(values);
        arguments.rotate_right(1);
        let count = l.known_extended(arguments[0], sign, counter.width());
        arguments[0] = l.truncate(counter, count);
        let mut next = inline(l, block, &arguments)?;
        next.insert(0, l.apply(&spirv::I_ADD, &[count, step]));
        Ok(next)
    })?;
    l.give(op, &values)
}
