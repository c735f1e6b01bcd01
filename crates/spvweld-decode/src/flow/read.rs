//! The graph of a function as the binary has it, less the code that nothing reaches.

use rustc_hash::FxHashMap;
use spvweld_binary::facts::graph::{DepthFirstWalk, PathStep, WalkEvent};
use spvweld_binary::view;
use spvweld_binary::{Id, IndexedFunction, Instruction, Instructions, Object};
use spvweld_spec::spirv::Op;

use super::{Edge, EdgeArgument, End, FlowGraph, Merge, Node, NodeId, Parameter};
use crate::budget::DecodeBudget;
use crate::notes::{Loss, Notes};
use crate::{Decoding, name_in_set, no_text_form};

/// `positions` is scratch space, which gets the node of each label.
pub(super) fn read(
    object: &Object,
    function: &IndexedFunction,
    notes: &mut Notes,
    budget: &mut DecodeBudget,
    positions: &mut [u32],
) -> Decoding<FlowGraph> {
    let mut reader = FlowGraphReader { object, positions, nodes: Vec::new(), phis: Vec::new() };
    reader.blocks(function)?;
    reader.edges()?;
    let is_reached = reader.reached();
    reader.arguments(&is_reached, budget)?;
    reader.clear_unreached(&is_reached, notes);
    Ok(FlowGraph { nodes: reader.nodes, constructs: Vec::new(), bound: object.bound() })
}

struct FlowGraphReader<'a> {
    object: &'a Object,
    positions: &'a mut [u32],
    nodes: Vec<Node>,
    phis: Vec<(NodeId, view::Phi<'a>)>,
}

impl<'a> FlowGraphReader<'a> {
    /// Until the edges are made, a merge instruction is only known by its offset.
    fn blocks(&mut self, function: &IndexedFunction) -> Decoding {
        let mut open: Option<Node> = None;
        for instruction in self.object.body(function) {
            let op = instruction.op();
            let Some(node) = &mut open else {
                match op {
                    Op::Label => {
                        self.positions[instruction.view::<view::Label>().result_id() as usize] =
                            self.nodes.len() as u32;
                        let code = instruction.offset..instruction.offset;
                        open = Some(Node { code, ..Node::new(End::Unreachable, []) });
                    }
                    Op::Line | Op::NoLine | Op::Function | Op::FunctionEnd => {}
                    Op::FunctionParameter if self.nodes.is_empty() => {}
                    // A scope or a line ends with its block, so there it says nothing.
                    Op::ExtInst if self.is_debug_position(instruction) => {}
                    _ => return Err(no_text_form(instruction, "is in no block")),
                }
                continue;
            };
            match op {
                Op::Phi => {
                    let phi: view::Phi = instruction.view();
                    let (ty, id) = (Some(phi.result_type()), phi.result_id());
                    node.parameters.push(Parameter { id, ty, is_phi: true });
                    self.phis.push((self.nodes.len(), phi));
                }
                Op::SelectionMerge | Op::LoopMerge => {
                    node.merge =
                        Some(Merge { offset: instruction.offset, merge: 0, continuing: None })
                }
                Op::Label | Op::FunctionEnd => {
                    return Err(no_text_form(
                        instruction,
                        "follows a block that has no terminator",
                    ));
                }
                _ if op.ends_block() => {
                    node.code.end = instruction.offset;
                    node.end = End::Instruction(instruction.offset);
                    self.nodes.extend(open.take());
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn is_debug_position(&self, instruction: Instruction<'_>) -> bool {
        let name = name_in_set(self.object, instruction);
        matches!(name, Some("DebugScope" | "DebugNoScope" | "DebugLine" | "DebugNoLine"))
    }

    /// The node of the label `id`.
    fn node(&self, user: Instruction<'_>, id: Id) -> Decoding<NodeId> {
        let node = self.positions[id as usize] as usize;
        match self.nodes.get(node).map(|it| it.code.start) == self.object.definitions().offset(id) {
            true => Ok(node),
            false => {
                Err(no_text_form(user, format_args!("takes %{id} as a block, which it is not")))
            }
        }
    }

    fn target(&self, user: Instruction<'_>, id: Id) -> Decoding<NodeId> {
        match self.node(user, id)? {
            0 => Err(no_text_form(user, "leads to the first block of its function")),
            node => Ok(node),
        }
    }

    fn edges(&mut self) -> Decoding {
        for index in 0..self.nodes.len() {
            let terminator = self.object.instruction(self.nodes[index].code.end);
            let first_label = match terminator.op() {
                Op::Branch => view::Branch::TARGET_LABEL,
                Op::BranchConditional => view::BranchConditional::TRUE_LABEL,
                Op::Switch => view::Switch::DEFAULT,
                _ => terminator.words.len(),
            };
            let labels = (terminator.offset + first_label as u32..terminator.end())
                .filter(|&it| self.object.is_id(it));
            let targets =
                labels.map(|offset| self.target(terminator, self.object.words()[offset as usize]));
            self.nodes[index].edges =
                targets.map(|to| to.map(Edge::to)).collect::<Decoding<_>>()?;
            if terminator.is(Op::Branch) {
                self.nodes[index].end = End::Jump(Some(terminator.offset));
            }
            if let Some(Merge { offset, .. }) = self.nodes[index].merge {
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
        let continuing =
            merge.continue_target().map(|it| self.target(instruction, it)).transpose()?;
        Ok(Merge {
            offset: instruction.offset,
            merge: self.target(instruction, merge.merge_block())?,
            continuing,
        })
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
                    let arguments = by_edge.entry([self.node(*phi, parent)?, to]).or_default();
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
            *node = Node::new(End::Unreachable, []);
        }
        for header in 0..self.nodes.len() {
            let continuing = self.nodes[header].merge.and_then(|merge| merge.continuing);
            if let Some(continuing) = continuing.filter(|&node| !is_reached[node]) {
                let arguments = vec![EdgeArgument::Undefined; self.nodes[header].parameters.len()];
                self.nodes[continuing] = Node::jump(Edge { to: header, arguments });
            }
        }
    }
}
