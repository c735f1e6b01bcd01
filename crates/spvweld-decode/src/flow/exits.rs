//! Breaks and continues out of nested constructs.
//!
//! An edge that leaves a construct other than by its merge block is led there instead, with a flag
//! set. After the construct a branch on that flag goes where the edge went, which a binary allows
//! without a merge instruction. If that is out of the next construct too, the same is done there.

use smallvec::SmallVec;

use super::{
    ConstructId, Edge, EdgeArgument, End, FlowGraph, FlowNode, NodeId, Parameter, Structured,
    Unstructured,
};
use crate::budget::DecodeBudget;

/// A shader has three: the merge blocks of a switch and of a loop, and the continue target.
const MAX_TARGETS: usize = 8;

/// Where some edges go when they leave, and the parameters of the merge block that carry them.
struct Exit {
    target: NodeId,
    /// The last exit needs none if the construct never ends in the ordinary way.
    flag: Option<Parameter>,
    arguments: Vec<Parameter>,
}

impl FlowGraph {
    /// Returns whether there was any such edge.
    pub(super) fn route_exits(&mut self, budget: &mut DecodeBudget) -> Structured<bool> {
        let mut has_any = false;
        // A construct comes after the one around it.
        for construct in (0..self.constructs.len()).rev() {
            let targets = self.outer_targets(construct)?;
            match (targets.is_empty(), construct) {
                (true, _) => {}
                (false, 0) => return Err(Unstructured),
                (false, _) => {
                    let (added, offset) =
                        (self.routed_count(construct, &targets), self.constructs[construct].offset);
                    budget.spend(added, offset).map_err(|_| Unstructured)?;
                    self.route(construct, &targets);
                    has_any = true;
                }
            }
        }
        Ok(has_any)
    }

    fn edges_of(&self, construct: ConstructId) -> impl Iterator<Item = &Edge> {
        self.constructs[construct].members.iter().flat_map(|&node| &self.nodes[node].edges)
    }

    fn outer_targets(&self, construct: ConstructId) -> Structured<SmallVec<[NodeId; 4]>> {
        let mut targets = SmallVec::new();
        for edge in self.edges_of(construct) {
            if self.nodes[edge.to].construct != construct && !targets.contains(&edge.to) {
                targets.push(edge.to);
                if targets.len() > MAX_TARGETS {
                    return Err(Unstructured);
                }
            }
        }
        Ok(targets)
    }

    /// How many arguments the edges to the merge block will have, as each passes those of all.
    fn routed_count(&self, construct: ConstructId, targets: &[NodeId]) -> usize {
        let ends = || targets.iter().copied().chain([self.constructs[construct].merge]);
        let edges = self.edges_of(construct).filter(|edge| ends().any(|end| end == edge.to));
        edges.count() * ends().map(|end| self.nodes[end].parameters.len()).sum::<usize>()
    }

    fn route(&mut self, construct: ConstructId, targets: &[NodeId]) {
        let merge = self.constructs[construct].merge;
        let can_end = self.edges_of(construct).any(|edge| edge.to == merge);
        let exit = |(index, &target): (usize, &NodeId)| Exit {
            target,
            flag: (can_end || index + 1 < targets.len()).then(|| self.new_parameter(None)),
            arguments: self.copy_parameters(target),
        };
        let exits: Vec<Exit> = targets.iter().enumerate().map(exit).collect();
        for node in self.constructs[construct].members.clone() {
            self.redirect(node, merge, &exits);
        }
        for exit in &exits {
            self.nodes[merge].parameters.extend(exit.flag.iter().chain(&exit.arguments));
        }
        for exit in exits.iter().rev() {
            let onward = Edge::passing(exit.target, &exit.arguments);
            let rest = Edge::to(self.constructs[construct].after);
            let dispatch = match exit.flag {
                Some(flag) => FlowNode::new(End::JumpIf(flag.id), [onward, rest]),
                None => FlowNode::jump(onward),
            };
            self.constructs[construct].after =
                self.add_member(self.constructs[construct].parent, dispatch);
        }
    }

    /// Leads the edges of `node` that take one of the `exits` to `merge`. A phi cannot tell apart
    /// two edges from one block, so only one target is reached directly, and others by a detour.
    fn redirect(&mut self, node: NodeId, merge: NodeId, exits: &[Exit]) {
        let mut edges = std::mem::take(&mut self.nodes[node].edges);
        let mut direct = edges.iter().map(|edge| edge.to).find(|&to| to == merge);
        let mut detours = [None; MAX_TARGETS];
        for edge in &mut edges {
            let taken = exits.iter().position(|exit| exit.target == edge.to);
            if taken.is_none() && edge.to != merge {
                continue;
            }
            let routed = Edge { to: merge, arguments: self.routed_arguments(edge, merge, exits) };
            *edge =
                match taken.filter(|_| *direct.get_or_insert(edge.to) != edge.to) {
                    Some(exit) => {
                        let construct = self.nodes[node].construct;
                        Edge::to(*detours[exit].get_or_insert_with(|| {
                            self.add_member(construct, FlowNode::jump(routed))
                        }))
                    }
                    None => routed,
                };
        }
        self.nodes[node].edges = edges;
    }

    fn routed_arguments(&self, edge: &Edge, merge: NodeId, exits: &[Exit]) -> Vec<EdgeArgument> {
        let for_target = |target: NodeId| match edge.to == target {
            true => edge.arguments.clone(),
            false => vec![EdgeArgument::Undefined; self.nodes[target].parameters.len()],
        };
        let mut arguments = for_target(merge);
        for exit in exits {
            arguments.extend(exit.flag.map(|_| EdgeArgument::Flag(edge.to == exit.target)));
            arguments.extend(for_target(exit.target));
        }
        arguments
    }
}
