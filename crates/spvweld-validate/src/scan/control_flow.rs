//! Feeds the blocks of each function to the rules of structured control flow.
//!
//! Nearly every function keeps the rules, which one pass over its blocks in written order proves.
//! Only if that pass finds a fault is the control-flow graph built, to confirm and place the fault.

use spvweld_binary::facts::{ConstructFault, labels_named_by};
use spvweld_binary::view::{self, AnyMerge, View};
use spvweld_binary::{Id, Instruction};
use spvweld_diagnostics::codes::target as codes;
use spvweld_spec::Version;
use spvweld_spec::spirv::{LoopControl, Op};

use super::Scan;
use crate::condition::When;
use crate::{Need, OneOf};

const WHOLE_SHADER: When = When::SHADER.and(When::WITHOUT_GAPS);

/// Where in a function the scan is.
#[derive(Default)]
pub(crate) struct BlockCursor<'a> {
    function: u32,
    first_label: Id,
    /// The label of the block that has not had a branch yet.
    open_label: Option<Id>,
    merge: Option<AnyMerge<'a>>,
    has_branched: bool,
    is_in_doubt: bool,
}

impl<'a> Scan<'a> {
    #[inline]
    pub(crate) fn control_flow(&mut self, op: Op) {
        let at = self.at;
        match op {
            Op::Function => {
                self.is_in_function = true;
                self.flow = BlockCursor { function: at.offset, ..BlockCursor::default() };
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
                let label = at.view::<view::Label>().result_id();
                self.flow.open_label = Some(label);
                if self.flow.first_label == 0 {
                    self.flow.first_label = label;
                }
            }
            Op::SelectionMerge => self.flow.merge = AnyMerge::of(at),
            Op::LoopMerge => {
                self.flow.merge = AnyMerge::of(at);
                let control = at.view::<view::LoopMerge>().loop_control().flags;
                let has_both = control.contains(LoopControl::UNROLL | LoopControl::DONT_UNROLL);
                let message = "a loop cannot be both `Unroll` and `DontUnroll`";
                self.forbid(has_both, When::ALWAYS, codes::OPERAND, message);
            }
            Op::Branch => self.end_block(Some(op), &[at.view::<view::Branch>().target_label()]),
            Op::BranchConditional => {
                let branch: view::BranchConditional = at.view();
                self.end_block(Some(op), &[branch.true_label(), branch.false_label()]);
                if branch.true_label() == branch.false_label() {
                    let phrase = "a conditional branch with one target for both ways";
                    self.need(Need::new(OneOf::until(Version::V1_5), phrase));
                }
            }
            _ => {
                let message = "in a shader, a switch must be the header of a selection";
                self.forbid(self.flow.merge.is_none(), WHOLE_SHADER, codes::CONTROL_FLOW, message);
                let mut targets = Vec::new();
                labels_named_by(self.types, at, |label| targets.push(label));
                self.end_block(Some(op), &targets);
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
            self.constructs.start(self.flow.first_label);
        }
        self.flow.is_in_doubt |= self.constructs.block(label, merge, branch, targets).is_err();
    }

    #[cold]
    fn walk_blocks(&mut self) {
        let (types, mut postorder) = (self.types, Vec::new());
        let at = |offset| Instruction::at(types.words, offset).unwrap_or(Instruction::NOP);
        self.graph.rebuild(types, self.flow.function..self.at.offset);
        self.graph.structural_postorder(|block| postorder.push(block));
        self.constructs.start(self.flow.first_label);
        for index in postorder.into_iter().rev() {
            let (blocks, targets) = (self.graph.blocks(), self.graph.branch_targets(index));
            let targets: Vec<_> = targets.map(|target| blocks[target].label).collect();
            let (block, last) = (&blocks[index], at(blocks[index].last));
            let (merge, branch) =
                (block.merge.map(at).and_then(AnyMerge::of), last.is_branch().then(|| last.op()));
            if let Err(fault) = self.constructs.block(block.label, merge, branch, &targets) {
                self.at = last;
                self.forbid(true, WHOLE_SHADER, codes::CONTROL_FLOW, broken_rule(fault));
                if fault != ConstructFault::Unstructured {
                    return;
                }
            }
        }
    }
}

fn broken_rule(fault: ConstructFault) -> &'static str {
    match fault {
        ConstructFault::Unstructured => {
            "in a shader, a conditional branch must head a selection or leave a construct"
        }
        ConstructFault::Backward => {
            "in a shader, a branch can go back only to the header of a loop, from the one block that ends its continue construct"
        }
        ConstructFault::Crossing => {
            "in a shader, a construct is entered only at its header, and left only for its merge block, the nearest switch's or loop's, or that loop's continue target"
        }
        ConstructFault::Shared => {
            "in a shader, a merge block, continue target or case belongs to one header, and is reached only through it"
        }
        ConstructFault::LeavesContinue => {
            "in a shader, every way through a continue construct must come to the branch back to the loop's header"
        }
        ConstructFault::FallsThrough => {
            "in a shader, a case can fall through only to the next one of its switch, and only one case to each"
        }
    }
}
