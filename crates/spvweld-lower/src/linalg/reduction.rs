//! Recognizes a reduction whose elements may be combined in any order.

use rustc_hash::FxHashMap;
use spvweld_ir::attributes::kernel_enums::Reduction as Operation;
use spvweld_ir::ops::{arith, linalg};
use spvweld_ir::{OpDef, OpId, OpRef, ValueId};

use super::loops::{Length, Loops, MAX_LENGTH, Subscript};
use crate::refusal::{Lowered, refuse};

static OPERATIONS: [(&OpDef, Operation); 15] = [
    (&arith::ADDI, Operation::Add),
    (&arith::ADDF, Operation::Add),
    (&arith::MULI, Operation::Mul),
    (&arith::MULF, Operation::Mul),
    (&arith::MINUI, Operation::MinUI),
    (&arith::MINSI, Operation::MinSI),
    (&arith::MINNUMF, Operation::MinNumF),
    (&arith::MINIMUMF, Operation::MinimumF),
    (&arith::MAXUI, Operation::MaxUI),
    (&arith::MAXSI, Operation::MaxSI),
    (&arith::MAXNUMF, Operation::MaxNumF),
    (&arith::MAXIMUMF, Operation::MaximumF),
    (&arith::ANDI, Operation::And),
    (&arith::ORI, Operation::Or),
    (&arith::XORI, Operation::Xor),
];

pub(super) struct Reduction {
    pub(super) loops: Loops,
    /// One for each output.
    pub(super) combiners: Vec<Combiner>,
}

/// The op of the body that takes an output's element and gives its next value.
#[derive(Clone, Copy)]
pub(super) struct Combiner {
    pub(super) op: OpId,
    pub(super) operation: Operation,
}

impl Reduction {
    pub(super) fn input_count(&self) -> usize {
        self.loops.subscripts.len() - self.combiners.len()
    }

    /// How many rounds the parallel loops make in all, if that is known and each round has its own
    /// element of every output.
    pub(super) fn separate_elements(&self) -> Option<u64> {
        let outputs = &self.loops.subscripts[self.input_count()..];
        self.loops.parallel().try_fold(1u64, |count, number| {
            let is_this_loop =
                |it: &Subscript| matches!(*it, Subscript::Loop(own) if own == number);
            let is_separate = outputs.iter().all(|subscripts| subscripts.iter().any(is_this_loop));
            match self.loops.lengths[number] {
                Length::Fixed(length) if is_separate => {
                    count.checked_mul(length).filter(|&it| it <= MAX_LENGTH)
                }
                _ => None,
            }
        })
    }

    pub(super) fn of(op: OpRef<'_>) -> Lowered<Reduction> {
        if !op.is(&linalg::GENERIC) && !op.is(&linalg::REDUCE) {
            refuse!("only a `linalg.generic` or `linalg.reduce` that reduces one dimension can");
        }
        let loops = Loops::of(op)?;
        let mut uses: FxHashMap<ValueId, usize> = FxHashMap::default();
        for inner in op.walk().skip(1) {
            inner.uses().for_each(|value| *uses.entry(value).or_default() += 1);
            let is_index = inner.is(&linalg::LOOP_INDEX);
            if is_index && inner.integer("dim").is_none_or(|it| it as usize >= loops.lengths.len())
            {
                refuse!("a `linalg.index` names a dimension that it lacks");
            } else if inner.name().starts_with("linalg.") && !is_index && !inner.is(&linalg::YIELD)
            {
                refuse!("it has a `{}` in its body", inner.name());
            }
        }
        let (inputs, outputs) = linalg::inputs_and_outputs(op);
        // An element that the loop reads must not be one that it has written.
        let reads = op.walk().skip(1).flat_map(|it| it.data().uses()).chain(inputs.iter().copied());
        let is_repeated =
            (1..outputs.len()).any(|index| outputs[..index].contains(&outputs[index]));
        if is_repeated || reads.into_iter().any(|it| outputs.contains(&it)) {
            refuse!("it uses one of its outputs in a second way");
        }
        let block = op.blocks().next().expect("a verified body");
        let last = op.body.ops_in(block).next_back().expect("a verified block has a terminator");
        let combiner = |(&old, &new): (&ValueId, &ValueId)| {
            let combiner = op.body.defining_op(new).filter(|it| it.operands.contains(&old));
            let is_alone = uses.get(&old) == Some(&1) && uses.get(&new) == Some(&1);
            let found = combiner.filter(|_| is_alone).and_then(|combiner| {
                let &(_, operation) = OPERATIONS.iter().find(|(def, _)| combiner.is(def))?;
                Some(Combiner { op: combiner.id, operation })
            });
            let ty = op.body[old].ty;
            match found {
                Some(_) if ty.as_vector().is_some() => {
                    refuse!("it reduces `{ty}`, which is no scalar")
                }
                Some(found) => Ok(found),
                None => refuse!(
                    "its body has to use each output once, in the sum, product, minimum, maximum or \
                     bitwise op that it yields"
                ),
            }
        };
        let old = &op.body[block].arguments[inputs.len()..];
        let combiners = old.iter().zip(&last.operands).map(combiner).collect::<Lowered<_>>()?;
        Ok(Reduction { loops, combiners })
    }
}
