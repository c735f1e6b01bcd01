//! Feeds the blocks of each function to the rules of structured control flow.
//!
//! Nearly every function keeps them, and shows it in the order in which its blocks are written.
//! Only for one that does not is the graph of its blocks walked, to be sure of the faults.

use rustc_hash::{FxHashMap, FxHashSet};
use spvweld_binary::{Id, Instruction, Instructions, walk_ids};
use spvweld_diagnostics::codes::target as codes;
use spvweld_spec::Version;
use spvweld_spec::spirv::{LoopControl, Op};

use super::Scan;
use super::nesting::UNSTRUCTURED;
use crate::condition::When;
use crate::{Need, OneOf};

const WHOLE_SHADER: When = When::SHADER.and(When::WITHOUT_GAPS);

/// Where in a function the scan is.
#[derive(Default)]
pub(super) struct Flow<'a> {
    function: u32,
    first_label: Id,
    /// The label of the block that has not had a branch yet.
    open_label: Option<Id>,
    merge: Option<Instruction<'a>>,
    has_branched: bool,
    is_in_doubt: bool,
}

struct Block<'a> {
    merge: Option<Instruction<'a>>,
    last: Instruction<'a>,
    /// The merge block and continue target, if any, and then the targets of the branch.
    successors: Vec<Id>,
    first_target: usize,
}

impl<'a> Scan<'a> {
    #[inline]
    pub(super) fn control_flow(&mut self, op: Op) {
        let at = self.at;
        match op {
            Op::Function => {
                self.is_in_function = true;
                self.flow = Flow { function: at.offset, ..Flow::default() };
            }
            Op::FunctionEnd => {
                self.is_in_function = false;
                self.end_without_branch();
                if self.flow.is_in_doubt {
                    self.walk_blocks();
                }
            }
            Op::Label => {
                self.end_without_branch();
                self.flow.open_label = Some(at.word(1));
                if self.flow.first_label == 0 {
                    self.flow.first_label = at.word(1);
                }
            }
            Op::SelectionMerge => self.flow.merge = Some(at),
            Op::LoopMerge => {
                self.flow.merge = Some(at);
                let both = (LoopControl::UNROLL | LoopControl::DONT_UNROLL).bits();
                let message = "a loop cannot be both `Unroll` and `DontUnroll`";
                self.forbid(at.word(3) & both == both, When::ALWAYS, codes::OPERAND, message);
            }
            Op::Branch => self.end_block(Some(op), &[at.word(1)]),
            Op::BranchConditional => {
                self.end_block(Some(op), &[at.word(2), at.word(3)]);
                if at.word(2) == at.word(3) {
                    let phrase = "a conditional branch with one target for both ways";
                    self.need(Need::new(OneOf::until(Version::V1_5), phrase));
                }
            }
            _ => {
                let message = "in a shader, a switch must be the header of a selection";
                self.forbid(self.flow.merge.is_none(), WHOLE_SHADER, codes::CONTROL_FLOW, message);
                self.end_block(Some(op), &self.labels_of(at));
            }
        }
    }

    fn end_without_branch(&mut self) {
        if self.flow.has_branched {
            self.end_block(None, &[]);
        }
    }

    fn end_block(&mut self, branch: Option<Op>, targets: &[Id]) {
        let (Some(label), merge) = (self.flow.open_label.take(), self.flow.merge.take()) else {
            return;
        };
        if !std::mem::replace(&mut self.flow.has_branched, true) {
            self.nesting.start(self.flow.first_label);
        }
        self.flow.is_in_doubt |= self.nesting.block(label, merge, branch, targets).is_err();
    }

    /// The labels that a merge instruction or a branch names.
    fn labels_of(&self, instruction: Instruction<'a>) -> Vec<Id> {
        let mut labels = Vec::new();
        let _ = walk_ids(self.words, self.definitions, instruction, |index| {
            let id = instruction.word(index);
            labels.extend(self.definition(id).is(Op::Label).then_some(id));
        });
        labels
    }

    fn blocks(&self) -> FxHashMap<Id, Block<'a>> {
        let (mut blocks, mut label) = (FxHashMap::default(), 0);
        for last in Instructions::within(self.words, self.flow.function..self.at.offset) {
            if last.is(Op::Label) {
                label = last.word(1);
                blocks.insert(
                    label,
                    Block { merge: None, last, successors: Vec::new(), first_target: 0 },
                );
            }
            let Some(block) = blocks.get_mut(&label) else { continue };
            match last.op() {
                Op::Line | Op::NoLine | Op::ExtInst => continue,
                Op::SelectionMerge | Op::LoopMerge => {
                    (block.merge, block.successors) = (Some(last), self.labels_of(last));
                    block.first_target = block.successors.len();
                }
                op if is_branch(op) => block.successors.extend(self.labels_of(last)),
                _ => {}
            }
            block.last = last;
        }
        blocks
    }

    #[cold]
    fn walk_blocks(&mut self) {
        let (first, blocks) = (self.flow.first_label, self.blocks());
        let mut seen = FxHashSet::from_iter([first]);
        let (mut path, mut postorder) = (vec![(first, 0)], Vec::new());
        while let Some((label, next)) = path.pop() {
            let Some(block) = blocks.get(&label) else { continue };
            match block.successors.get(next) {
                Some(&successor) => {
                    path.push((label, next + 1));
                    path.extend(seen.insert(successor).then_some((successor, 0)));
                }
                None => postorder.push((label, block)),
            }
        }
        self.nesting.start(first);
        for (label, block) in postorder.into_iter().rev() {
            let branch = Some(block.last.op()).filter(|&op| is_branch(op));
            let targets = &block.successors[block.first_target..];
            if let Err(rule) = self.nesting.block(label, block.merge, branch, targets) {
                self.at = block.last;
                self.forbid(true, WHOLE_SHADER, codes::CONTROL_FLOW, rule);
                if rule != UNSTRUCTURED {
                    return;
                }
            }
        }
    }
}

fn is_branch(op: Op) -> bool {
    matches!(op, Op::Branch | Op::BranchConditional | Op::Switch)
}
