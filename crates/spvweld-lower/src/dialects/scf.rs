//! Loops and conditionals.

use smallvec::SmallVec;
use spvweld_ir::ops::lists::numbers;
use spvweld_ir::ops::scf;
use spvweld_ir::{BlockId, OpRef};

use super::memref::View;
use super::prelude::*;

pub(super) static RULES: Rules = &[
    (&scf::FOR, lower_for),
    (&scf::IF, lower_if),
    (&scf::WHILE, lower_while),
    (&scf::INDEX_SWITCH, lower_switch),
];

pub(super) fn require_variable_pointers(l: &Lowering<'_>) -> Lowered {
    let able = [Capability::VariablePointersStorageBuffer, Capability::Addresses];
    match l.is_for_kernels() {
        true => l.environment().require_one_of("choosing a memref at run time", &able),
        false => Ok(()),
    }
}

fn types_of(l: &Lowering<'_>, values: &[ValueId]) -> Lowered<SmallVec<[Type; 4]>> {
    let types: SmallVec<[Type; 4]> =
        values.iter().map(|&it| l.types.convert(l.type_of(it))).collect::<Lowered<_>>()?;
    if types.iter().any(|ty| ty.as_pointer().is_some()) {
        require_variable_pointers(l)?;
    }
    Ok(types)
}

fn results(l: &Lowering<'_>, op: OpId) -> Lowered<SmallVec<[Type; 4]>> {
    types_of(l, &l.op(op).results.iter().collect::<Values>())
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

fn lower_switch(l: &mut Lowering<'_>, op: OpId) -> Lowered {
    let (types, arms, cases) = (results(l, op)?, blocks(l, op), numbers(l.op(op), "cases"));
    cases.iter().try_for_each(|&case| l.written_index(case).map(drop))?;
    let selector = l.operand(op, 0)?;
    let values = l.switch(selector, &cases, &types, |l, arm| inline(l, arms[arm], &[]))?;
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

/// Whether the `scf.for` hands its carried value `index` on as it came, also through inner loops.
fn is_invariant(op: OpRef<'_>, index: usize) -> bool {
    let (body, block) = (op.body, op.blocks().next().expect("a loop has a block"));
    let end = body.ops_in(block).next_back().filter(|it| it.is(&scf::YIELD));
    let Some(mut value) = end.map(|end| end.operands[index]) else { return false };
    while let Some(inner) =
        body.defining_op(value).filter(|it| it.is(&scf::FOR) && it.parent == block)
    {
        let position = value.index() - inner.result().index();
        if !is_invariant(inner, position) {
            return false;
        }
        value = inner.operands[3 + position];
    }
    value == body[block].arguments[1 + index]
}

/// Takes from a kernel's loop the memrefs that it carries without changing them, as bufferized
/// loops do, and gives the results that are left.
fn drop_invariant_memrefs(l: &mut Lowering<'_>, op: OpId, block: BlockId) -> Lowered<Values> {
    let mut results: Values = l.op(op).results.iter().collect();
    for index in (0..results.len()).rev() {
        let (initial, argument) =
            (l.op(op).operands[3 + index], l.body()[block].arguments[1 + index]);
        let ty = l.type_of(initial);
        if l.is_for_kernels()
            && matches!(ty.kind(), TypeKind::MemRef { .. })
            && [argument, results[index]].iter().all(|&it| l.type_of(it) == ty)
            && is_invariant(l.op(op), index)
        {
            let view = View::with_sizes(l, initial)?;
            view.clone().define(l, argument)?;
            view.define(l, results.remove(index))?;
            let end = *l.body()[block].ops.last().expect("a verified block has a terminator");
            l.out.body[op].operands.remove(3 + index);
            l.out.body[block].arguments.remove(1 + index);
            l.out.body[end].operands.remove(index);
        }
    }
    Ok(results)
}

fn lower_for(l: &mut Lowering<'_>, op: OpId) -> Lowered {
    let block = blocks(l, op)[0];
    let results = drop_invariant_memrefs(l, op, block)?;
    let types = types_of(l, &results)?;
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
    results.into_iter().zip(values).for_each(|(old, new)| l.define(old, new));
    Ok(())
}
