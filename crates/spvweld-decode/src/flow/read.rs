//! The graph of a function as the binary has it, less the code that nothing reaches.

use std::ops::Range;

use rustc_hash::FxHashMap;
use spvweld_binary::facts::ControlFlowGraph;
use spvweld_binary::facts::graph::{DepthFirstWalk, PathStep, WalkEvent};
use spvweld_binary::view;
use spvweld_binary::{Id, IndexedFunction, Instruction, Instructions, Object};
use spvweld_spec::spirv::Op;

use super::{Edge, EdgeArgument, End, FlowGraph, FlowNode, Merge, NodeId, Parameter};
use crate::budget::DecodeBudget;
use crate::notes::{Loss, Notes};
use crate::{Decoding, name_in_set, no_text_form};

/// Makes a node of each block of `graph`, which is that of `function`.
pub(super) fn read(
    object: &Object,
    function: &IndexedFunction,
    notes: &mut Notes,
    budget: &mut DecodeBudget,
    graph: &ControlFlowGraph,
) -> Decoding<FlowGraph> {
    let mut reader = FlowGraphReader { object, graph, nodes: Vec::new(), phis: Vec::new() };
    reader.blocks(function)?;
    reader.edges()?;
    let is_reached = reader.reached();
    reader.arguments(&is_reached, budget)?;
    reader.clear_unreached(&is_reached, notes);
    Ok(FlowGraph { nodes: reader.nodes, constructs: Vec::new(), bound: object.bound() })
}

struct FlowGraphReader<'a> {
    object: &'a Object,
    graph: &'a ControlFlowGraph,
    nodes: Vec<FlowNode>,
    phis: Vec<(NodeId, view::Phi<'a>)>,
}

impl<'a> FlowGraphReader<'a> {
    /// The graph takes any function, so this refuses one whose blocks are out of shape.
    fn blocks(&mut self, function: &IndexedFunction) -> Decoding {
        let mut gap_start = function.range.start;
        self.nodes.reserve(self.graph.blocks().len());
        for block in self.graph.blocks() {
            self.check_gap(gap_start..block.offset)?;
            let mut node = FlowNode {
                code: block.offset..block.last,
                ..FlowNode::new(End::Instruction(block.last), [])
            };
            let mut end = self.object.instruction(block.offset);
            for instruction in
                Instructions::within(self.object.words(), end.end()..function.range.end)
            {
                end = instruction;
                match instruction.op() {
                    Op::Phi => {
                        let phi: view::Phi = instruction.view();
                        let (ty, id) = (Some(phi.result_type()), phi.result_id());
                        node.parameters.push(Parameter { id, ty, is_phi: true });
                        self.phis.push((self.nodes.len(), phi));
                    }
                    op if op == Op::Label || op.ends_block() => break,
                    _ => {}
                }
            }
            if !end.op().ends_block() {
                return Err(no_text_form(end, "follows a block that has no terminator"));
            }
            gap_start = end.end();
            self.nodes.push(node);
        }
        self.check_gap(gap_start..function.range.end)
    }

    /// Refuses code in `gap`, which is before, between or after the blocks.
    fn check_gap(&self, gap: Range<u32>) -> Decoding {
        for instruction in Instructions::within(self.object.words(), gap) {
            match instruction.op() {
                Op::Line | Op::NoLine | Op::Function | Op::FunctionEnd => {}
                Op::FunctionParameter if self.nodes.is_empty() => {}
                // A scope or a line ends with its block, so there it says nothing.
                Op::ExtInst if self.is_debug_position(instruction) => {}
                _ => return Err(no_text_form(instruction, "is in no block")),
            }
        }
        Ok(())
    }

    fn is_debug_position(&self, instruction: Instruction<'_>) -> bool {
        let name = name_in_set(self.object, instruction);
        matches!(name, Some("DebugScope" | "DebugNoScope" | "DebugLine" | "DebugNoLine"))
    }

    /// The node of the label `id`.
    fn node(&self, id: Id) -> Option<NodeId> {
        self.graph.block_of_label(self.object.types(), id)
    }

    fn edges(&mut self) -> Decoding {
        let blocks = self.graph.blocks();
        for (index, block) in blocks.iter().enumerate() {
            let terminator = self.object.instruction(block.last);
            if terminator.is_branch() {
                // The graph has no edge for an operand that is not a block of this function.
                let mut targets = self.graph.branch_targets(index).peekable();
                for (position, id) in self.object.used_ids(terminator).enumerate() {
                    let node = targets.next_if(|&it| blocks[it].label == id);
                    let is_selector = position == 0 && !terminator.is(Op::Branch);
                    if !is_selector {
                        self.nodes[index].edges.push(Edge::to(as_target(terminator, id, node)?));
                    }
                }
            }
            if terminator.is(Op::Branch) {
                self.nodes[index].end = End::Jump(Some(terminator.offset));
            }
            if let Some(offset) = block.merge {
                self.nodes[index].merge =
                    Some(self.merge(self.object.instruction(offset), terminator)?);
            }
        }
        Ok(())
    }

    fn merge(&self, instruction: Instruction<'_>, terminator: Instruction<'_>) -> Decoding<Merge> {
        let is_loop = instruction.is(Op::LoopMerge);
        if !terminator.is(Op::BranchConditional)
            && !terminator.is(if is_loop { Op::Branch } else { Op::Switch })
        {
            return Err(no_text_form(
                instruction,
                format_args!("cannot come before `Op{}`", terminator.name()),
            ));
        }
        let merge: view::AnyMerge = instruction.view();
        let target = |id| as_target(instruction, id, self.node(id));
        let continuing = merge.continue_target().map(target).transpose()?;
        Ok(Merge { offset: instruction.offset, merge: target(merge.merge_block())?, continuing })
    }

    fn reached(&self) -> Vec<bool> {
        let mut is_reached = vec![false; self.nodes.len()];
        let follow = |step: PathStep| Some(self.nodes[step.node].edges.get(step.edge)?.to);
        DepthFirstWalk::new(self.nodes.len()).from(0, follow, |event| {
            if let WalkEvent::Finished(node) = event {
                is_reached[node] = true;
            }
        });
        is_reached
    }

    /// Moves what each phi takes from a block to that block's edge.
    fn arguments(&mut self, is_reached: &[bool], budget: &mut DecodeBudget) -> Decoding {
        let Some(&(first_node, first_phi)) = self.phis.first() else { return Ok(()) };
        if first_node == 0 {
            return Err(no_text_form(*first_phi, "is in the first block of its function"));
        }
        let mut by_edge: FxHashMap<[NodeId; 2], Vec<EdgeArgument>> = FxHashMap::default();
        for of_block in self.phis.chunk_by(|a, b| a.0 == b.0) {
            for (position, &(to, phi)) in of_block.iter().enumerate() {
                for &[value, parent] in phi.values_and_parents() {
                    let from = as_block(*phi, parent, self.node(parent))?;
                    let arguments = by_edge.entry([from, to]).or_default();
                    if arguments.len() == position {
                        arguments.push(EdgeArgument::Id(value));
                    }
                }
            }
        }
        for from in (0..self.nodes.len()).filter(|&node| is_reached[node]) {
            for index in 0..self.nodes[from].edges.len() {
                let to = self.nodes[from].edges[index].to;
                let arguments = by_edge.get(&[from, to]).cloned().unwrap_or_default();
                budget.spend(arguments.len(), self.nodes[from].code.end)?;
                if let Some(lacking) = self.nodes[to].parameters.get(arguments.len()) {
                    let phi = self.object.definition(lacking.id).expect("a phi");
                    return Err(no_text_form(
                        phi,
                        "has no value for one of the blocks that lead to it",
                    ));
                }
                self.nodes[from].edges[index].arguments = arguments;
            }
        }
        Ok(())
    }

    /// Of a block that nothing reaches, only its part in a construct is left: a merge block ends
    /// at once, and a continue target goes straight back to the header.
    fn clear_unreached(&mut self, is_reached: &[bool], notes: &mut Notes) {
        for (node, _) in
            self.nodes.iter_mut().zip(is_reached).filter(|(_, is_reached)| !**is_reached)
        {
            let mut code = Instructions::within(self.object.words(), node.code.clone());
            if code.any(|it| !matches!(it.op(), Op::Label | Op::Line | Op::NoLine)) {
                notes.lost(Loss::Block, node.code.start);
            }
            *node = FlowNode::new(End::Unreachable, []);
        }
        for header in 0..self.nodes.len() {
            let continuing = self.nodes[header].merge.and_then(|merge| merge.continuing);
            if let Some(continuing) = continuing.filter(|&node| !is_reached[node]) {
                let arguments = vec![EdgeArgument::Undefined; self.nodes[header].parameters.len()];
                self.nodes[continuing] = FlowNode::jump(Edge { to: header, arguments });
            }
        }
    }
}

/// The `node` of `id`, which `user` takes as a block.
fn as_block(user: Instruction<'_>, id: Id, node: Option<NodeId>) -> Decoding<NodeId> {
    node.ok_or_else(|| no_text_form(user, format_args!("takes %{id} as a block, which it is not")))
}

/// The same for a block that `user` leads to.
fn as_target(user: Instruction<'_>, id: Id, node: Option<NodeId>) -> Decoding<NodeId> {
    match as_block(user, id, node)? {
        0 => Err(no_text_form(user, "leads to the first block of its function")),
        node => Ok(node),
    }
}
