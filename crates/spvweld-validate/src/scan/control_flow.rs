//! Feeds the blocks of each function to the rules of structured control flow.
//!
//! Nearly every function keeps the rules, which one pass over its blocks in written order proves.
//! Only if that pass finds a fault are they walked along the graph, to confirm and place the fault.

use spvweld_binary::facts::{ConstructFault, ControlFlowGraph, labels_named_by};
use spvweld_binary::view::{self, AnyMerge, View};
use spvweld_binary::{Id, Instruction};
use spvweld_diagnostics::codes::target as codes;
use spvweld_spec::Version;
use spvweld_spec::spirv::Op;

use super::Scan;
use super::declarations::LIMIT;
use crate::condition::When;
use crate::rule::{Rule, require};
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
    /// Whether a branch or merge instruction has been reported, so that the graph means little.
    has_broken_edge: bool,
    header_count: usize,
    return_type: Id,
    /// Room for the check of one phi.
    pub(super) listed_parents: Vec<bool>,
}

impl<'a> Scan<'a> {
    /// Whether [`Scan::control_flow`] has all the rules that the instruction could break. That holds
    /// for a fifth of the instructions in a typical function.
    #[inline]
    pub(super) fn only_divides_blocks(&self, op: Op) -> bool {
        let target = || self.types.definition(self.at.word(view::Branch::TARGET_LABEL));
        self.sampled_images.is_none()
            && (matches!(op, Op::Label | Op::FunctionEnd)
                || op == Op::Branch && target().is(Op::Label))
    }

    #[inline]
    pub(crate) fn control_flow(&mut self, op: Op) {
        let at = self.at;
        match op {
            Op::Function => {
                self.is_in_function = true;
                self.flow = BlockCursor {
                    function: at.offset,
                    return_type: at.result_type().unwrap_or(0),
                    ..BlockCursor::default()
                };
            }
            Op::FunctionEnd => {
                self.is_in_function = false;
                self.end_without_branch();
                if self.flow.has_branched && !self.flow.has_broken_edge {
                    self.whole_graph();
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
            Op::SelectionMerge | Op::LoopMerge => self.merge(at.view()),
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
                self.flow.has_broken_edge |= self.is_ill_typed;
                self.end_block(Some(op), &targets);
            }
        }
    }

    /// The return type of the function that is being read, or 0 if text does not give it.
    pub(crate) fn return_type(&self) -> Id {
        self.flow.return_type
    }

    fn merge(&mut self, merge: AnyMerge<'a>) {
        const RULE: Rule = Rule::INSTRUCTION.code(codes::CONTROL_FLOW).when(When::WITHOUT_GAPS);
        self.flow.merge = Some(merge);
        self.flow.header_count += 1;
        let next = Instruction::at(self.types.words, merge.end()).unwrap_or(Instruction::NOP);
        let (is_loop, block) = (merge.is(Op::LoopMerge), merge.merge_block());
        let other = if is_loop { Op::Branch } else { Op::Switch };
        let is_sound = require!(
            self,
            next.is(Op::BranchConditional) || next.is(other),
            RULE,
            *merge,
            "{} must come right before `OpBranchConditional` or `Op{other:?}`, but is followed by `Op{}`",
            self.op_name(),
            next.name()
        ) && require!(
            self,
            merge.continue_target() != Some(block),
            RULE,
            (*merge, block),
            "the merge block and the continue target of a loop must differ"
        ) && require!(
            self,
            !is_loop || self.flow.open_label != Some(block),
            RULE,
            (*merge, block),
            "the header of a loop cannot be its merge block"
        );
        self.flow.has_broken_edge |= !is_sound;
    }

    fn whole_graph(&mut self) {
        let (end, faults) = (self.at, self.findings.faults.len());
        // Dominance makes only faults, and nobody is after those of a binary without a setting.
        let binary = self.names.module.filter(|_| self.setting.is_some());
        if !self.flow.is_in_doubt && binary.is_none() {
            return;
        }
        let mut graph = std::mem::take(self.graph);
        graph.rebuild(self.types, self.flow.function..end.offset);
        if self.flow.is_in_doubt && self.may_report(&Rule::INSTRUCTION.when(WHOLE_SHADER)) {
            self.walk_blocks(&mut graph);
            self.at = end;
        }
        if let Some((object, _)) = binary {
            self.dominance(object, &graph, self.findings.faults.len() == faults);
        }
        *self.graph = graph;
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
        let most = self.limits().control_flow_nesting_depth();
        if self.flow.header_count > most && merge.is_some() {
            let depth = self.constructs.innermost(label).map_or(0, |it| it.depth);
            require!(
                self,
                depth != most,
                LIMIT.when(When::SHADER),
                self.at,
                "control flow may nest at most {most} deep"
            );
        }
    }

    #[cold]
    fn walk_blocks(&mut self, graph: &mut ControlFlowGraph) {
        let (types, mut postorder) = (self.types, Vec::new());
        let at = |offset| Instruction::at(types.words, offset).unwrap_or(Instruction::NOP);
        graph.structural_postorder(|block| postorder.push(block));
        self.constructs.start(self.flow.first_label);
        for index in postorder.into_iter().rev() {
            let (blocks, targets) = (graph.blocks(), graph.branch_targets(index));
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
