//! The rules on the control-flow graph of a binary's function: the order of blocks, the parents of
//! phis, and that each definition dominates its uses. MLIR's verifier has these rules for text.

use std::cell::OnceCell;
use std::ops::Range;

use rustc_hash::FxHashSet;
use spvweld_binary::facts::graph::{DepthFirstWalk, Dominators, PathStep, WalkEvent};
use spvweld_binary::facts::{BasicBlock, ControlFlowGraph};
use spvweld_binary::view::{self, AnyMerge, View};
use spvweld_binary::{Id, Instruction, Instructions, Object};
use spvweld_diagnostics::codes::{target as codes, verify};
use spvweld_spec::Extension;
use spvweld_spec::spirv::Op;

use super::Scan;
use crate::Stages;
use crate::condition::When;
use crate::rule::{Blame, Rule, require};

const DOMINANCE: Rule = Rule::section("2.16.1").code(verify::DOMINANCE);
const STRUCTURE: Rule = Rule::section("2.16.1").code(verify::STRUCTURE);
const PHI: Rule = Rule::INSTRUCTION.code(verify::STRUCTURE);

struct FunctionGraph<'a> {
    object: &'a Object,
    graph: &'a ControlFlowGraph,
    blocks: &'a [BasicBlock],
    dominators: Dominators,
    /// See [`FunctionGraph::edges`]. Most functions have no use for them.
    edges: OnceCell<Vec<(u32, u32)>>,
    /// The offset of `OpFunctionEnd`.
    end: u32,
}

impl FunctionGraph<'_> {
    fn range(&self, block: usize) -> Range<u32> {
        self.blocks[block].offset..self.blocks.get(block + 1).map_or(self.end, |it| it.offset)
    }

    /// Each branch edge once, as its target and its source, in rising order.
    fn edges(&self) -> &[(u32, u32)] {
        self.edges.get_or_init(|| {
            let mut edges = Vec::with_capacity(2 * self.blocks.len());
            for from in 0..self.blocks.len() {
                edges.extend(self.graph.branch_targets(from).map(|to| (to as u32, from as u32)));
            }
            edges.sort_unstable();
            edges.dedup();
            edges
        })
    }

    fn edges_into(&self, block: usize) -> &[(u32, u32)] {
        let rest = &self.edges()[self.edges().partition_point(|it| (it.0 as usize) < block)..];
        &rest[..rest.partition_point(|it| it.0 as usize == block)]
    }

    /// A test for the ids that `block` uses. It gives the block that defines an id, if that does not dominate `block`.
    #[inline]
    fn dominance_test(&self, block: usize) -> impl Fn(Id) -> Option<usize> {
        let (after_first, user) = (self.range(0).end..self.end, self.range(block));
        move |id| {
            // The first block dominates all, and most values are of it or of the block that uses them.
            let offset = self.object.definitions().offset(id)?;
            if !after_first.contains(&offset) || user.contains(&offset) {
                return None;
            }
            let own = self.blocks.partition_point(|it| it.offset <= offset) - 1;
            let is_label = offset == self.blocks[own].offset;
            (!is_label && !self.dominators.dominates(own, block)).then_some(own)
        }
    }
}

impl<'a> Scan<'a> {
    /// Runs at `OpFunctionEnd`, once the graph has been built. With `has_sound_constructs` false, a
    /// fault of structured control flow has been reported, which the shape of the graph would repeat.
    pub(super) fn dominance(
        &mut self,
        object: &'a Object,
        graph: &ControlFlowGraph,
        has_sound_constructs: bool,
    ) {
        let (Some(dominators), blocks) = (graph.dominators(), graph.blocks()) else { return };
        let (edges, end) = (OnceCell::new(), self.at.offset);
        let function = FunctionGraph { object, graph, blocks, dominators, edges, end };
        if has_sound_constructs {
            self.graph_shape(&function);
        }
        let mut reported = FxHashSet::default();
        for block in 0..blocks.len() {
            let mut range = function.range(block);
            for instruction in Instructions::within(object.words(), range.clone()) {
                match instruction.op() {
                    Op::Phi => {
                        self.phi_parents(&function, instruction.view(), block);
                        range.start = instruction.end();
                    }
                    Op::Label | Op::Line | Op::NoLine | Op::ExtInst => {}
                    _ => break,
                }
            }
            if block == 0 || !function.dominators.is_reachable(block) {
                continue;
            }
            let undominating_block = function.dominance_test(block);
            object.for_each_id(range, |offset| {
                let id = object.words()[offset as usize];
                if let Some(own) = undominating_block(id)
                    // The form of the function has ruled out any other early use.
                    && own < block
                    && reported.insert(id)
                {
                    let [value, own, user] = [id, blocks[own].label, blocks[block].label].map(|it| self.names.name(it));
                    require!(self, false, DOMINANCE, Blame::from(offset).see(id), "{value} is used in the block {user}, but is defined in {own}, which does not dominate that block");
                }
            });
        }
    }

    fn graph_shape(&mut self, function: &FunctionGraph<'_>) {
        let (object, blocks, names) = (function.object, function.blocks, self.names);
        let leads_to_first = |&from: &usize| function.graph.branch_targets(from).any(|to| to == 0);
        if let Some(from) = (0..blocks.len()).find(leads_to_first) {
            let blame = (object.instruction(blocks[from].last), blocks[0].label);
            require!(
                self,
                false,
                STRUCTURE,
                blame,
                "no branch can lead to {}, the first block of its function",
                names.name(blocks[0].label)
            );
        }
        let mut headers = vec![None; blocks.len()];
        for (index, block) in blocks.iter().enumerate() {
            if let Some(later) = function.dominators.immediate(index).filter(|&it| it > index) {
                let (blame, later) = (Blame::from(block.offset), blocks[later].label);
                require!(
                    self,
                    false,
                    STRUCTURE,
                    blame.see(later),
                    "the block {} must come after {}, which dominates it",
                    names.name(block.label),
                    names.name(later)
                );
            }
            let Some(merge) = block.merge.map(|it| object.instruction(it).view::<AnyMerge>())
            else {
                continue;
            };
            let target = function.graph.block_of_label(self.types, merge.merge_block());
            if let Some(first) = target.and_then(|it| headers[it].replace(merge.offset)) {
                let blame =
                    Blame::from((*merge, merge.merge_block())).note(first, "its first header");
                let rule = Rule::section("2.11").code(codes::CONTROL_FLOW);
                require!(
                    self,
                    false,
                    rule,
                    blame,
                    "{} is already the merge block of another header",
                    names.name(merge.merge_block())
                );
            }
        }
        self.unreachable_cycles(function);
        self.maximal_reconvergence(function);
    }

    /// The constructs cover only what can be reached, but any cycle of a shader must be a loop.
    fn unreachable_cycles(&mut self, function: &FunctionGraph<'_>) {
        let (object, blocks) = (function.object, function.blocks);
        if (0..blocks.len()).all(|block| function.dominators.is_reachable(block)) {
            return;
        }
        let is_suspect = |block: usize| {
            !function.dominators.is_reachable(block)
                && blocks[block].merge.is_none_or(|it| !object.instruction(it).is(Op::LoopMerge))
        };
        let successors: Vec<Vec<usize>> = (0..blocks.len())
            .map(|block| {
                function
                    .graph
                    .branch_targets(block)
                    .filter(|&it| is_suspect(block) && is_suspect(it))
                    .collect()
            })
            .collect();
        let (mut walk, mut found) = (DepthFirstWalk::default(), None);
        walk.reset(blocks.len());
        for root in 0..blocks.len() {
            let follow = |step: PathStep| successors[step.node].get(step.edge).copied();
            walk.from(root, follow, |event| {
                if let WalkEvent::Cycle([.., last]) = event {
                    found = found.or(Some(last.node));
                }
            });
        }
        if let Some(block) = found {
            let rule = Rule::section("2.11").code(codes::CONTROL_FLOW).when(When::SHADER);
            require!(
                self,
                false,
                rule,
                blocks[block].last,
                "in a shader, a branch can go back only to the header of a loop, even where nothing reaches it"
            );
        }
    }

    fn phi_parents(&mut self, function: &FunctionGraph<'_>, phi: view::Phi<'_>, block: usize) {
        let incoming = function.edges_into(block);
        let (names, blocks, pairs) = (self.names, function.blocks, phi.values_and_parents());
        let own = names.name(blocks[block].label);
        // A phi that is too short is not walked, which keeps many of them in a large join linear.
        let (given, count) = (pairs.len(), incoming.len());
        if self.is_broken(phi.result_id())
            || !require!(
                self,
                given == count,
                PHI,
                *phi,
                "`OpPhi` must have one parent for each of the {count} predecessors of {own}, but has {given}"
            )
        {
            return;
        }
        let mut is_listed = std::mem::take(&mut self.flow.listed_parents);
        is_listed.clear();
        is_listed.resize(count, false);
        for &[value, label] in pairs {
            let Some(parent) = function.graph.block_of_label(self.types, label) else { break };
            let name = names.name(label);
            let Ok(edge) = incoming.binary_search_by_key(&parent, |it| it.1 as usize) else {
                require!(
                    self,
                    false,
                    PHI,
                    (*phi, label),
                    "`OpPhi` has the parent {name}, which does not branch to {own}"
                );
                break;
            };
            if !require!(
                self,
                !std::mem::replace(&mut is_listed[edge], true),
                PHI,
                (*phi, label),
                "`OpPhi` has the parent {name} twice"
            ) {
                break;
            }
            if let Some(source) = function.dominance_test(parent)(value) {
                require!(
                    self,
                    false,
                    DOMINANCE,
                    (*phi, value),
                    "`OpPhi` takes {} from {name}, but it is defined in {}, which does not dominate that block",
                    names.name(value),
                    names.name(blocks[source].label)
                );
            }
        }
        self.flow.listed_parents = is_listed;
    }

    /// With `MaximallyReconvergesKHR`, paths join only where a construct says so.
    fn maximal_reconvergence(&mut self, function: &FunctionGraph<'_>) {
        const NAME: &str = "SPV_KHR_maximal_reconvergence";
        const RULE: Rule = Rule::document(NAME)
            .code(codes::CONTROL_FLOW)
            .in_stages(Stages::MAXIMALLY_RECONVERGING)
            .only_if(|it| it.triple.extensions.contains(const { Extension::of(NAME) }));
        if !self.may_report(&RULE) {
            return;
        }
        let (object, blocks) = (function.object, function.blocks);
        let mut joins = FxHashSet::default();
        for (index, block) in blocks.iter().enumerate() {
            let last: Instruction = object.instruction(block.last);
            if let Some(merge) = block.merge.map(|it| object.instruction(it).view::<AnyMerge>()) {
                joins.insert(merge.merge_block());
                joins.extend(merge.continue_target().into_iter().flat_map(|it| [it, block.label]));
            }
            if last.is(Op::Switch) {
                joins.extend(function.graph.branch_targets(index).map(|it| blocks[it].label));
            }
            let has_one_target = view::BranchConditional::of(last)
                .is_some_and(|it| it.true_label() == it.false_label());
            require!(
                self,
                !has_one_target,
                RULE,
                last,
                "with `MaximallyReconvergesKHR`, a conditional branch must have two targets"
            );
        }
        for edges in function.edges().chunk_by(|a, b| a.0 == b.0).filter(|it| it.len() > 1) {
            let block = &blocks[edges[0].0 as usize];
            require!(
                self,
                joins.contains(&block.label),
                RULE,
                block.offset,
                "with `MaximallyReconvergesKHR`, {} can have {} predecessors only as a loop header, merge block, continue target or case",
                self.names.name(block.label),
                edges.len()
            );
        }
    }
}
