//! Joins nodes into blocks, and orders the blocks of each construct by its edges alone.

use super::{Construct, ConstructId, Cycle, End, FlowGraph, NodeId, Structured, Unstructured};

impl FlowGraph {
    pub(super) fn lay_out(&mut self) -> Structured {
        self.join_nodes();
        let mut is_placed = vec![false; self.nodes.len()];
        self.constructs[0].blocks = self.order(0, &mut is_placed);
        for construct in 1..self.constructs.len() {
            let Construct { first, merge, cycle, .. } = self.constructs[construct];
            let last = [cycle.map(|it| it.continuing), Some(merge)];
            last.iter().flatten().for_each(|&node| is_placed[node] = true);
            let mut blocks = self.order(first, &mut is_placed);
            if let Some(cycle) = cycle {
                self.check_cycle(construct, cycle, &blocks)?;
            }
            blocks.extend(last.into_iter().flatten());
            self.constructs[construct].blocks = blocks;
        }
        Ok(())
    }

    /// Keeps each node as a block, and numbers those that merge instructions name.
    pub(super) fn lay_out_flat(&mut self) {
        let mut is_placed = vec![false; self.nodes.len()];
        let mut blocks = self.order(0, &mut is_placed);
        let mut count = 0;
        for index in 0..blocks.len() {
            let Some(merge) = self.nodes[blocks[index]].merge else { continue };
            for named in [merge.merge].into_iter().chain(merge.continuing) {
                count += u32::from(self.nodes[named].label.is_none());
                self.nodes[named].label.get_or_insert(count);
                blocks.extend((!std::mem::replace(&mut is_placed[named], true)).then_some(named));
            }
        }
        self.constructs = vec![Construct { blocks, ..Construct::default() }];
    }

    /// A jump that is the only way to a node needs no block of its own.
    fn join_nodes(&mut self) {
        let mut ways_in = vec![0; self.nodes.len()];
        let mut ends_block = vec![false; self.nodes.len()];
        for construct in &self.constructs {
            let edges = construct.members.iter().flat_map(|&node| &self.nodes[node].edges);
            edges.for_each(|edge| ways_in[edge.to] += 1);
            ways_in[construct.merge] += 2;
            if let Some(Cycle { header, continuing }) = construct.cycle {
                [header, continuing].into_iter().for_each(|node| ways_in[node] += 2);
                ends_block[header] = true;
            }
        }
        for (node, ends_block) in ends_block.into_iter().enumerate() {
            self.nodes[node].next = match (self.nodes[node].end, self.nodes[node].edges.first()) {
                (End::Enter(construct), _) => Some(self.constructs[construct].after),
                (End::Jump(_), Some(edge)) if !ends_block && edge.arguments.is_empty() => {
                    Some(edge.to).filter(|&to| ways_in[to] == 1)
                }
                _ => None,
            };
        }
    }

    /// The last node of the block that starts with `head`.
    fn tail(&self, head: NodeId) -> NodeId {
        std::iter::successors(Some(head), |&node| self.nodes[node].next).last().unwrap_or(head)
    }

    /// The blocks that `first` reaches and that are not yet placed, in reverse postorder. Of the
    /// targets of one branch the first comes first, but the default of a switch comes last.
    fn order(&self, first: NodeId, is_placed: &mut [bool]) -> Vec<NodeId> {
        let visit = |head: NodeId| {
            let edges = &self.nodes[self.tail(head)].edges;
            let (default, others) = edges.split_at(usize::from(edges.len() > 2));
            (head, others.iter().chain(default).map(|edge| edge.to))
        };
        let (mut order, mut path) = (Vec::new(), vec![visit(first)]);
        is_placed[first] = true;
        while let Some((head, targets)) = path.last_mut() {
            match targets.rfind(|&to| !std::mem::replace(&mut is_placed[to], true)) {
                Some(next) => path.push(visit(next)),
                None => {
                    order.push(*head);
                    path.pop();
                }
            }
        }
        order.reverse();
        order
    }

    /// In the dialect one block continues a loop, and no other leads back to the header.
    fn check_cycle(&self, construct: ConstructId, cycle: Cycle, others: &[NodeId]) -> Structured {
        let targets = |head: NodeId| self.nodes[self.tail(head)].edges.iter().map(|edge| edge.to);
        let merge = self.constructs[construct].merge;
        let holds = targets(cycle.continuing).any(|to| to == cycle.header)
            && targets(cycle.continuing).all(|to| to == cycle.header || to == merge)
            && others[1..].iter().flat_map(|&head| targets(head)).all(|to| to != cycle.header);
        if holds { Ok(()) } else { Err(Unstructured) }
    }
}
