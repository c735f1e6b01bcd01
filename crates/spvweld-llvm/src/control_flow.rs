//! Branches, and the flattening of selections and loops into the blocks of their function.

use spvweld_ir::ops::{llvm, spirv};
use spvweld_ir::{OpDef, OpId, OpRef, RegionId, ValueId};
use spvweld_passes::rewrite::terminator;

use crate::pointers::check_handed_on;
use crate::{Lowered, Lowering, SourceOp};

pub(crate) fn branch(
    l: &mut Lowering<'_>,
    source: &SourceOp,
    def: &'static OpDef,
) -> Lowered<Option<ValueId>> {
    let mut successors = std::mem::take(&mut l.builder.body[source.id].extras_mut().successors);
    for argument in successors.iter_mut().flat_map(|successor| &mut successor.arguments) {
        *argument = l.operand(*argument)?;
    }
    l.builder.body[source.id].extras_mut().successors = successors;
    Ok(l.reuse(source, def))
}

/// Specialization is over, so the op in a `spirv.SpecConstantOperation` is like any other.
pub(crate) fn wrapped_op(l: &mut Lowering<'_>, source: &SourceOp) -> Lowered<Option<ValueId>> {
    let wrapped = l.op(source).children().next().ok_or("it is empty")?;
    let (id, result) = (wrapped.id, wrapped.result());
    l.lower(id).map(|()| Some(result))
}

/// Whether a construct is empty, or only branches to its end.
fn does_nothing(construct: OpRef<'_>) -> bool {
    let is_idle = |op: OpRef<'_>| op.is(&spirv::MERGE) || !op.successors().is_empty();
    construct.results.is_empty()
        && construct.blocks().count() <= 2
        && construct.children().all(is_idle)
}

impl Lowering<'_> {
    /// Lowers the region of a function, or of an op that could be one.
    pub(crate) fn function_body(&mut self, from: RegionId, to: RegionId) {
        let outer = (std::mem::take(&mut self.may_repeat), std::mem::take(&mut self.hoisted));
        self.region(from, to);
        if let Some(&entry) = self.builder.body[to].blocks.first() {
            let hoisted = std::mem::take(&mut self.hoisted);
            self.prepend(entry, hoisted);
        }
        (self.may_repeat, self.hoisted) = outer;
    }

    /// The first block goes on in the current one, and the results become the arguments of a new
    /// block after the merge block. The control of a construct is only a hint, and is dropped.
    pub(crate) fn construct(&mut self, id: OpId) -> Lowered {
        let op = self.builder.body.op(id);
        if does_nothing(op) {
            return Ok(());
        }
        let (blocks, results): (Vec<_>, _) = (op.blocks().collect(), op.results);
        let [first, ref middle @ .., merge] = blocks[..] else {
            return Err("it has results, but no blocks".into());
        };
        let outer = self.may_repeat;
        self.may_repeat |= op.is(&spirv::LOOP);
        let region = self.builder.body[self.builder.block].parent;
        self.ops_of(first);
        for &block in middle {
            self.open(block, region);
            self.ops_of(block);
        }
        self.may_repeat = outer;
        self.open(merge, region);
        let after = self.builder.append_block();
        let given = terminator(self.builder.body, merge).map(|it| it.operands.clone());
        check_handed_on(self.builder.body, given.iter().flatten().copied())?;
        self.builder.body[merge].ops.clear();
        let given: Lowered<Vec<_>> =
            given.into_iter().flatten().map(|it| self.operand(it)).collect();
        self.builder.add(self.new_op(&llvm::BR, &[]).successor(after, given?));
        self.builder.block = after;
        for result in results.iter() {
            let ty = self.types.convert(self.source_type(result))?;
            let argument = self.builder.body.add_argument(after, ty);
            self.replace(result, argument);
        }
        Ok(())
    }
}
