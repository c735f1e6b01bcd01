//! The blocks of one function, and the edges between them.

use std::ops::Range;

use spvweld_spec::spirv::Op;

use super::Types;
use super::graph::{DepthFirstWalk, Dominators, PathStep, WalkEvent};
use crate::{Id, Instruction, Instructions, view, walk_ids};

/// The control-flow graph of a function. Blocks are numbered in the order of the words. It borrows
/// nothing, so one graph can be [rebuilt](ControlFlowGraph::rebuild) for each function in turn.
#[derive(Default)]
pub struct ControlFlowGraph {
    blocks: Vec<BasicBlock>,
    successors: Vec<u32>,
    walk: DepthFirstWalk,
}

#[derive(Clone, Debug)]
pub struct BasicBlock {
    pub label: Id,
    /// The offset of its `OpLabel`.
    pub offset: u32,
    /// The offset of its merge instruction.
    pub merge: Option<u32>,
    /// The offset of its last instruction, which in a valid function is a terminator.
    pub last: u32,
    /// Its part of the graph's successors. The targets of its branch start at `first_target`.
    successors: Range<u32>,
    first_target: u32,
}

/// Visits the labels that a merge instruction or a branch names, in order.
pub fn labels_named_by(types: Types<'_>, instruction: Instruction<'_>, mut visit: impl FnMut(Id)) {
    for_each_target(types, instruction, |id| {
        if types.definition(id).is(Op::Label) {
            visit(id);
        }
    });
}

/// Visits the ids of a merge instruction or a branch, at least all those that should be labels.
#[inline]
fn for_each_target(types: Types<'_>, instruction: Instruction<'_>, mut visit: impl FnMut(Id)) {
    let mut visit_at = |index| visit(instruction.word(index));
    match instruction.op() {
        Op::Branch => visit_at(view::Branch::TARGET_LABEL),
        Op::SelectionMerge => visit_at(view::SelectionMerge::MERGE_BLOCK),
        // An instruction that breaks the grammar has been reported by the reader.
        _ => _ = walk_ids(types.words, types.definitions, instruction, visit_at),
    }
}

impl ControlFlowGraph {
    /// Reads the function whose words are in `range`. An edge to anything but one of its blocks is
    /// left out.
    pub fn rebuild(&mut self, types: Types<'_>, range: Range<u32>) {
        self.blocks.clear();
        self.successors.clear();
        for instruction in Instructions::within(types.words, range) {
            let offset = instruction.offset;
            match (instruction.op(), self.blocks.last_mut()) {
                (Op::Label, _) => self.blocks.push(BasicBlock {
                    label: instruction.result_id().unwrap_or(0),
                    offset,
                    merge: None,
                    last: offset,
                    successors: 0..0,
                    first_target: 0,
                }),
                (Op::Line | Op::NoLine | Op::ExtInst | Op::FunctionEnd, _) | (_, None) => {}
                (Op::SelectionMerge | Op::LoopMerge, Some(block)) => {
                    (block.merge, block.last) = (Some(offset), offset);
                }
                (_, Some(block)) => block.last = offset,
            }
        }
        for index in 0..self.blocks.len() {
            let BasicBlock { merge, last, .. } = self.blocks[index];
            let at = |offset| Instruction::at(types.words, offset);
            let start = self.successors.len() as u32;
            let first_target = self.add_edges(types, merge.and_then(at));
            let end = self.add_edges(types, at(last).filter(|it| it.is_branch()));
            self.blocks[index].successors = start..end;
            self.blocks[index].first_target = first_target;
        }
    }

    /// Returns the new number of edges.
    #[inline]
    fn add_edges(&mut self, types: Types<'_>, instruction: Option<Instruction<'_>>) -> u32 {
        if let Some(instruction) = instruction {
            for_each_target(types, instruction, |label| {
                if let Some(block) = self.block_of_label(types, label) {
                    self.successors.push(block as u32);
                }
            });
        }
        self.successors.len() as u32
    }

    pub fn blocks(&self) -> &[BasicBlock] {
        &self.blocks
    }

    pub fn block_of_label(&self, types: Types<'_>, label: Id) -> Option<usize> {
        let offset = types.definitions.offset(label)?;
        self.blocks.binary_search_by_key(&offset, |block| block.offset).ok()
    }

    /// The blocks that the terminator of `block` branches to, in the order of its operands.
    pub fn branch_targets(&self, block: usize) -> impl Iterator<Item = usize> {
        let BasicBlock { first_target, ref successors, .. } = self.blocks[block];
        self.successors[first_target as usize..successors.end as usize]
            .iter()
            .map(|&it| it as usize)
    }

    /// The dominators along branch edges. A function without a body has none.
    pub fn dominators(&self) -> Option<Dominators> {
        let count = self.blocks.len();
        (count > 0).then(|| Dominators::new(count, |block| self.branch_targets(block)))
    }

    /// Visits the structurally reachable blocks in postorder. A header leads to its merge block and
    /// its continue target first, and then to the targets of its branch.
    pub fn structural_postorder(&mut self, mut visit: impl FnMut(usize)) {
        let ControlFlowGraph { blocks, successors, walk } = self;
        let follow = |step: PathStep| {
            let edge = blocks[step.node].successors.clone().nth(step.edge)?;
            Some(successors[edge as usize] as usize)
        };
        walk.reset(blocks.len());
        if !blocks.is_empty() {
            walk.from(0, follow, |event| {
                if let WalkEvent::Finished(block) = event {
                    visit(block);
                }
            });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Definitions, Writer};

    #[test]
    fn a_fragment_has_a_graph_and_only_branches_count_for_dominance() {
        let mut words = Vec::new();
        words.instruction(Op::Label, &[1]);
        words.instruction(Op::SelectionMerge, &[3, 0]);
        words.instruction(Op::BranchConditional, &[9, 2, 8]);
        words.instruction(Op::Label, &[2]);
        words.instruction(Op::Branch, &[3]);
        for label in [3, 4] {
            words.instruction(Op::Label, &[label]);
            words.instruction(Op::Return, &[]);
        }
        let (mut definitions, mut graph) = (Definitions::default(), ControlFlowGraph::default());
        definitions.scan(&words);
        let types = Types { words: &words, definitions: &definitions };
        graph.rebuild(types, 0..words.len() as u32);
        assert_eq!(Vec::from_iter(graph.branch_targets(0)), [1], "%8 is no block");
        let dominators = graph.dominators().unwrap();
        assert_eq!([2, 3].map(|block| dominators.immediate(block)), [Some(1), None]);
        let mut order = Vec::new();
        graph.structural_postorder(|block| order.push(block));
        assert_eq!(order, [2, 1, 0]);
        let mut constructs = crate::facts::Constructs::default();
        let merge =
            Instruction::at(&words, graph.blocks()[0].merge.unwrap()).map(Instruction::view);
        constructs.start(1);
        assert_eq!(constructs.block(1, merge, Some(Op::BranchConditional), &[2, 3]), Ok(()));
        assert_eq!([2, 3].map(|label| constructs.innermost(label).unwrap().merge), [3, 0]);
        graph.rebuild(types, 0..0);
        assert!(graph.dominators().is_none());
    }
}
