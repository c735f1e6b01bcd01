//! Finds the nodes of each selection and loop.
//!
//! In a binary, the header block also holds what comes before the construct, and the merge block
//! what comes after. Both are split here. A node that is split keeps its number for the part that
//! edges lead to.

use spvweld_binary::facts::graph::{DepthFirstWalk, PathStep, WalkEvent};
use spvweld_diagnostics::limits::MAX_DECODED_NESTING;

use super::{
    Construct, ConstructId, Cycle, Edge, EdgeArgument, End, FlowGraph, FlowNode, Merge, NOWHERE,
    NodeId, Structured, Unstructured,
};

impl FlowGraph {
    pub(super) fn find_constructs(&mut self) -> Structured {
        self.separate_loop_headers()?;
        self.constructs.push(Construct::default());
        let mut pending = Vec::new();
        self.claim(0, 0, &mut pending)?;
        while let Some(node) = pending.pop() {
            if let Some(merge) = self.nodes[node].merge.take() {
                self.open_construct(node, merge, &mut pending)?;
                continue;
            }
            for index in 0..self.nodes[node].edges.len() {
                let to = self.nodes[node].edges[index].to;
                if self.nodes[to].construct == NOWHERE {
                    self.claim(to, self.nodes[node].construct, &mut pending)?;
                }
            }
        }
        Ok(())
    }

    fn claim(
        &mut self,
        node: NodeId,
        construct: ConstructId,
        pending: &mut Vec<NodeId>,
    ) -> Structured {
        if std::mem::replace(&mut self.nodes[node].construct, construct) != NOWHERE {
            return Err(Unstructured);
        }
        self.constructs[construct].members.push(node);
        pending.push(node);
        Ok(())
    }

    /// Makes a construct of `node`'s terminator. For a loop that is the jump to its header.
    fn open_construct(
        &mut self,
        node: NodeId,
        merge: Merge,
        pending: &mut Vec<NodeId>,
    ) -> Structured {
        let (construct, parent) = (self.constructs.len(), self.nodes[node].construct);
        let depth = self.constructs[parent].depth + 1;
        if depth > MAX_DECODED_NESTING || self.nodes[merge.merge].construct != NOWHERE {
            return Err(Unstructured);
        }
        let end = std::mem::replace(&mut self.nodes[node].end, End::Enter(construct));
        let edges = std::mem::take(&mut self.nodes[node].edges);
        let cycle = merge.continuing.map(|continuing| Cycle { header: edges[0].to, continuing });
        let first = self.add(FlowNode::new(end, edges));
        let parameters = std::mem::take(&mut self.nodes[merge.merge].parameters);
        let rest = std::mem::replace(
            &mut self.nodes[merge.merge],
            FlowNode { parameters, ..FlowNode::new(End::Leave, []) },
        );
        let after = self.add(rest);
        let Merge { offset, merge, continuing } = merge;
        self.constructs.push(Construct {
            offset,
            parent,
            depth,
            first,
            merge,
            after,
            cycle,
            ..Construct::default()
        });
        self.claim(after, parent, pending)?;
        let inside = [Some(merge), continuing, Some(first)];
        inside.into_iter().flatten().try_for_each(|node| self.claim(node, construct, pending))
    }

    /// Moves each loop header to a new node, which only the back edge and the old node lead to. The
    /// old one keeps the merge instruction, and any part that it has in an outer construct.
    fn separate_loop_headers(&mut self) -> Structured {
        let is_header =
            |node: &FlowNode| node.merge.is_some_and(|merge| merge.continuing.is_some());
        let headers: Vec<_> =
            (0..self.nodes.len()).filter(|&it| is_header(&self.nodes[it])).collect();
        if headers.is_empty() {
            return Ok(());
        }
        let mut incoming = self.incoming_edges();
        let mut moved: Vec<NodeId> = (0..self.nodes.len()).collect();
        for &old in &headers {
            let parameters = self.copy_parameters(old);
            let merge = self.nodes[old].merge.take();
            let jump = FlowNode::jump(Edge::passing(self.nodes.len(), &parameters));
            let header =
                std::mem::replace(&mut self.nodes[old], FlowNode { parameters, merge, ..jump });
            moved[old] = self.add(header);
        }
        for old in headers {
            let Incoming { all: mut forward, back } = std::mem::take(&mut incoming[old]);
            if back.is_empty() || back.iter().any(|place| place.node != back[0].node) {
                return Err(Unstructured);
            }
            forward.retain(|place| place.node != back[0].node);
            let mut return_to = moved[old];
            if let Some(merge) = self.nodes[old].merge.filter(|it| it.continuing == Some(old)) {
                // The header is its own continue target, which the dialect has a block for.
                let mut arguments = Vec::new();
                back.iter().for_each(|&place| arguments = self.take_arguments(place, &moved));
                return_to = self.add(FlowNode::jump(Edge { to: moved[old], arguments }));
                self.nodes[old].merge = Some(Merge { continuing: Some(return_to), ..merge });
            }
            for place in back {
                self.nodes[moved[place.node]].edges[place.edge].to = return_to;
            }
            if let [only] = *forward {
                self.nodes[old].edges[0].arguments = self.take_arguments(only, &moved);
                self.nodes[old].parameters.clear();
            }
        }
        Ok(())
    }

    fn take_arguments(&mut self, place: PathStep, moved: &[NodeId]) -> Vec<EdgeArgument> {
        std::mem::take(&mut self.nodes[moved[place.node]].edges[place.edge].arguments)
    }

    /// An edge is a back edge if it leads to a node on the path that a depth-first walk took to it.
    /// The walk goes from a header to its continue target too, which nothing else may reach.
    fn incoming_edges(&self) -> Vec<Incoming> {
        let mut incoming: Vec<Incoming> = self.nodes.iter().map(|_| Incoming::default()).collect();
        let target = |step: PathStep| Some(self.nodes[step.node].edges.get(step.edge)?.to);
        let header = |step| target(step).filter(|&to| self.nodes[to].merge.is_some());
        let follow = |step: PathStep| match &self.nodes[step.node] {
            node if step.edge == node.edges.len() => node.merge?.continuing,
            _ => target(step),
        };
        DepthFirstWalk::new(self.nodes.len()).from(0, follow, |event| match event {
            WalkEvent::Cycle(path) => {
                let last = path[path.len() - 1];
                header(last).into_iter().for_each(|to| incoming[to].back.push(last));
            }
            WalkEvent::Finished(node) => {
                for step in (0..self.nodes[node].edges.len()).map(|edge| PathStep { node, edge }) {
                    header(step).into_iter().for_each(|to| incoming[to].all.push(step));
                }
            }
        });
        incoming
    }
}

/// The edges that lead to a header.
#[derive(Default)]
struct Incoming {
    all: smallvec::SmallVec<[PathStep; 2]>,
    back: smallvec::SmallVec<[PathStep; 1]>,
}
