//! The rules of structured control flow: a shader's selections have merge blocks, and its cycles
//! are loops.
//!
//! Nearly every function shows at a glance that it keeps them. Only for one that does not is the
//! graph of its blocks walked.

use rustc_hash::{FxHashMap, FxHashSet};
use spvweld_binary::{Id, Instruction, Instructions, walk_ids};
use spvweld_diagnostics::codes::target as codes;
use spvweld_spec::Version;
use spvweld_spec::spirv::{LoopControl, Op};

use super::Scan;
use crate::condition::When;
use crate::{Need, OneOf};

#[derive(Default)]
pub(super) struct Flow {
    function: u32,
    label: Id,
    /// The end of the last merge instruction.
    merge_end: u32,
    /// The headers, merge blocks and continue targets of the function's loops so far.
    loop_labels: FxHashSet<Id>,
    is_in_doubt: bool,
}

struct Block<'a> {
    merge: Option<Instruction<'a>>,
    branch: Option<Instruction<'a>>,
    /// With the merge block and continue target, if any.
    successors: Vec<Id>,
}

impl<'a> Scan<'a> {
    #[inline]
    pub(super) fn control_flow(&mut self, op: Op) {
        let at = self.at;
        let has_merge = self.flow.merge_end == at.offset;
        match op {
            Op::Function => {
                self.is_in_function = true;
                self.flow.loop_labels.clear();
                (self.flow.function, self.flow.merge_end, self.flow.is_in_doubt) =
                    (at.offset, 0, false);
            }
            Op::FunctionEnd => {
                self.is_in_function = false;
                if self.flow.is_in_doubt {
                    self.walk_blocks();
                }
            }
            Op::Label => self.flow.label = at.word(1),
            Op::SelectionMerge => self.flow.merge_end = at.end(),
            Op::LoopMerge => {
                self.flow.merge_end = at.end();
                self.flow.loop_labels.extend([self.flow.label, at.word(1), at.word(2)]);
                let both = LoopControl::UNROLL | LoopControl::DONT_UNROLL;
                let message = "a loop cannot be both `Unroll` and `DontUnroll`";
                self.forbid(
                    at.word(3) & both.bits() == both.bits(),
                    When::ALWAYS,
                    codes::OPERAND,
                    message,
                );
            }
            Op::Branch => self.note_edge(at.word(1)),
            Op::BranchConditional => {
                let targets = [at.word(2), at.word(3)];
                targets.into_iter().for_each(|target| self.note_edge(target));
                self.flow.is_in_doubt |=
                    !has_merge && !targets.iter().any(|it| self.flow.loop_labels.contains(it));
                if targets[0] == targets[1] {
                    self.need(Need::new(
                        OneOf::until(Version::V1_5),
                        "a conditional branch with one target for both ways",
                    ));
                }
            }
            _ => self.forbid(
                !has_merge,
                When::SHADER,
                codes::CONTROL_FLOW,
                "in a shader, a switch must be the header of a selection",
            ),
        }
    }

    #[inline]
    fn note_edge(&mut self, target: Id) {
        if self.definitions.offset(target) < Some(self.at.offset) {
            self.flow.is_in_doubt |= !self.flow.loop_labels.contains(&target);
        }
    }

    fn blocks(&self) -> (Id, FxHashMap<Id, Block<'a>>) {
        let (mut blocks, mut first, mut label) = (FxHashMap::default(), None, 0);
        for instruction in Instructions::within(self.words, self.flow.function..self.at.offset) {
            let op = instruction.op();
            if op == Op::Label {
                label = instruction.word(1);
                first.get_or_insert(label);
            }
            let is_merge = matches!(op, Op::SelectionMerge | Op::LoopMerge);
            if is_merge || matches!(op, Op::Branch | Op::BranchConditional | Op::Switch) {
                let block = blocks.entry(label).or_insert(Block {
                    merge: None,
                    branch: None,
                    successors: Vec::new(),
                });
                *(if is_merge { &mut block.merge } else { &mut block.branch }) = Some(instruction);
                let _ = walk_ids(self.words, self.definitions, instruction, |index| {
                    let id = instruction.word(index);
                    block.successors.extend(self.definition(id).is(Op::Label).then_some(id));
                });
            }
        }
        (first.unwrap_or(0), blocks)
    }

    /// Walks the blocks depth first, for back edges, and then in reverse postorder, for selections.
    #[cold]
    fn walk_blocks(&mut self) {
        let (first, blocks) = self.blocks();
        let is_loop = |id| {
            blocks
                .get(&id)
                .is_some_and(|it: &Block<'a>| it.merge.is_some_and(|it| it.is(Op::LoopMerge)))
        };
        let mut is_open = FxHashMap::from_iter([(first, true)]);
        let (mut path, mut postorder) = (vec![(first, 0)], Vec::new());
        while let Some((label, next)) = path.pop() {
            let block = blocks.get(&label);
            let Some(&successor) = block.and_then(|it| it.successors.get(next)) else {
                is_open.insert(label, false);
                postorder.extend(block);
                continue;
            };
            path.push((label, next + 1));
            match (is_open.get(&successor), block.and_then(|it| it.branch)) {
                (None, _) => {
                    is_open.insert(successor, true);
                    path.push((successor, 0));
                }
                (Some(true), Some(branch)) if !is_loop(successor) => {
                    self.unstructured(
                        branch,
                        "in a shader, a branch can go back only to the header of a loop",
                    );
                }
                _ => {}
            }
        }
        let mut seen = FxHashSet::default();
        for block in postorder.into_iter().rev() {
            let new_targets = block.successors.iter().filter(|it| seen.insert(**it)).count();
            if let Some(branch) = block.branch.filter(|it| it.is(Op::BranchConditional))
                && block.merge.is_none()
                && new_targets > 1
            {
                self.unstructured(
                    branch,
                    "in a shader, a conditional branch must head a selection or leave a construct",
                );
            }
        }
    }

    fn unstructured(&mut self, branch: Instruction<'a>, message: &'static str) {
        self.at = branch;
        self.forbid(true, When::SHADER, codes::CONTROL_FLOW, message);
    }
}
