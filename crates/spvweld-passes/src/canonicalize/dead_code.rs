//! Removes blocks that nothing leads to, and ops and block arguments that nothing needs.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use spvweld_ir::extension::BLOCK_ARGUMENTS;
use spvweld_ir::ops::spirv;
use spvweld_ir::{Attribute, BlockId, Body, Definition, OpId, OpRef, ValueId};

use super::purity::is_pure;
use crate::rewrite::{is_construct, retain_ops, terminator};
use crate::spelled::is_labelled;

/// A construct keeps all of its blocks if one that it cannot do without is unreachable.
pub(super) fn remove_unreachable_blocks(body: &mut Body, owner: OpId) {
    let region = body[owner].regions()[0];
    let blocks = &body[region].blocks;
    if blocks.len() < 2 {
        return;
    }
    let mut reached = FxHashSet::with_capacity_and_hasher(blocks.len(), Default::default());
    let labelled = blocks.iter().copied().filter(|&block| is_labelled(body, block));
    let mut pending: SmallVec<[BlockId; 8]> = labelled.chain([blocks[0]]).collect();
    while let Some(block) = pending.pop() {
        if reached.insert(block) {
            let successors = terminator(body, block).map_or(&[][..], |it| it.data().successors());
            pending.extend(successors.iter().map(|successor| successor.block));
        }
    }
    let needed =
        usize::from(is_construct(&body[owner])) + usize::from(body[owner].is(&spirv::LOOP));
    if blocks.iter().rev().take(needed).all(|block| reached.contains(block)) {
        body[region].blocks.retain(|block| reached.contains(block));
    }
}

#[derive(Default)]
pub(super) struct Liveness {
    /// By value: the number of the last search that found it live.
    marks: Vec<u32>,
    search: u32,
    pending: Vec<ValueId>,
    /// The blocks of the function and of its constructs.
    blocks: Vec<BlockId>,
    /// What branches hand to each block argument.
    incoming: FxHashMap<ValueId, SmallVec<[ValueId; 2]>>,
}

impl Liveness {
    /// Returns whether something was removed from within a construct.
    pub(super) fn remove_dead_code(&mut self, body: &mut Body, function: OpId) -> bool {
        self.marks.resize(body.value_count(), 0);
        self.search += 1;
        self.blocks.clear();
        self.incoming = FxHashMap::default();
        self.find_roots(body.op(function));
        while let Some(value) = self.pending.pop() {
            match body[value].definition {
                Definition::Result(op) if is_pure(body[op].def) => self.mark_operands(body.op(op)),
                Definition::Argument(_) => {
                    self.incoming.remove(&value).into_iter().flatten().for_each(|it| self.mark(it))
                }
                _ => {}
            }
        }
        self.sweep(body, function)
    }

    fn is_live(&self, value: ValueId) -> bool {
        self.marks[value.index()] == self.search
    }

    fn mark(&mut self, value: ValueId) {
        if std::mem::replace(&mut self.marks[value.index()], self.search) != self.search {
            self.pending.push(value);
        }
    }

    /// Whatever the ops in its regions use counts as an operand too.
    fn mark_operands(&mut self, op: OpRef<'_>) {
        op.operands.iter().for_each(|&value| self.mark(value));
        if !op.regions().is_empty() {
            op.walk().flat_map(|inner| inner.data().uses()).for_each(|value| self.mark(value));
        }
    }

    fn find_roots(&mut self, owner: OpRef<'_>) {
        let body = owner.body;
        self.blocks.extend(owner.blocks());
        owner.blocks().take(1).flat_map(|it| &body[it].arguments).for_each(|&it| self.mark(it));
        for op in owner.children().filter(|op| !is_pure(op.def)) {
            if is_construct(&op) {
                self.find_roots(op);
                continue;
            }
            self.mark_operands(op);
            for successor in op.successors() {
                let arguments = &body[successor.block].arguments;
                for (&argument, &given) in arguments.iter().zip(&successor.arguments) {
                    self.incoming.entry(argument).or_default().push(given);
                }
                // The text of a foreign branch cannot be changed.
                if op.def.is_foreign() {
                    arguments.iter().for_each(|&argument| self.mark(argument));
                }
            }
        }
    }

    fn sweep(&self, body: &mut Body, function: OpId) -> bool {
        let mut has_changed_construct = false;
        for &block in &self.blocks {
            let before = body[block].ops.len();
            retain_ops(body, block, |op| {
                op.results.iter().any(|result| self.is_live(result)) || !is_pure(op.def)
            });
            let is_nested = body[body[block].parent].parent != Some(function);
            has_changed_construct |= is_nested && body[block].ops.len() < before;
            let Some(&last) = body[block].ops.last() else { continue };
            if let Some(notes) =
                body.op(last).attribute(BLOCK_ARGUMENTS).and_then(Attribute::as_array)
            {
                let pairs = notes.iter().zip(&body[block].arguments);
                let live = pairs.filter(|&(_, &it)| self.is_live(it)).map(|(note, _)| note.clone());
                let live = Attribute::array(live);
                body[last].attributes.set(BLOCK_ARGUMENTS, live);
            }
            for index in 0..body[last].successors().len() {
                let successor = &body[last].successors()[index];
                let pairs = successor.arguments.iter().zip(&body[successor.block].arguments);
                let live = pairs.filter(|&(_, &it)| self.is_live(it)).map(|(&given, _)| given);
                body[last].extras_mut().successors[index].arguments = live.collect();
            }
        }
        for &block in &self.blocks {
            body[block].arguments.retain(|argument| self.is_live(*argument));
        }
        has_changed_construct
    }
}
