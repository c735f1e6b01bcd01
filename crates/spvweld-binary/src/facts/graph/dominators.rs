//! Dominators of a graph whose nodes are numbered from zero, the entry.

use std::mem::replace;

use smallvec::{SmallVec, smallvec};

const UNREACHED: u32 = u32::MAX;

/// A table by node. Most graphs are the blocks of a few selections or loops.
type Table = SmallVec<[u32; 16]>;

#[derive(Clone, Debug)]
pub struct Dominators {
    immediate: Table,
    /// Each node's position in a preorder walk of the dominator tree, and its subtree's size.
    preorder: Table,
    size: Table,
}

impl Dominators {
    /// By the algorithm of Lengauer and Tarjan, which no shape of graph makes quadratic.
    pub fn new<I: Iterator<Item = usize>>(
        count: usize,
        successors: impl Fn(usize) -> I,
    ) -> Dominators {
        let Search { nodes, parents, mut edges } = Search::of(count, successors);
        edges.sort_unstable();
        // From here on a node is its position in `nodes`.
        let mut forest = Forest::new(nodes.len());
        let mut dominators: Table = smallvec![0; nodes.len()];
        // For each node, a linked list of those that it is the semidominator of.
        let mut first_waiting: Table = smallvec![UNREACHED; nodes.len()];
        let mut next_waiting = first_waiting.clone();
        for node in (1..nodes.len()).rev() {
            while let Some(&(_, from)) = edges.last().filter(|edge| edge.0 == node as u32) {
                edges.pop();
                let lowest = forest.lowest_above(from as usize);
                forest.semi[node] = forest.semi[node].min(forest.semi[lowest]);
            }
            let parent = parents[node] as usize;
            next_waiting[node] =
                replace(&mut first_waiting[forest.semi[node] as usize], node as u32);
            forest.ancestors[node] = parent as u32;
            let mut waiting = replace(&mut first_waiting[parent], UNREACHED);
            while waiting != UNREACHED {
                let (own, lowest) = (waiting as usize, forest.lowest_above(waiting as usize));
                let is_lower = forest.semi[lowest] < forest.semi[own];
                dominators[own] = if is_lower { lowest } else { parent } as u32;
                waiting = next_waiting[own];
            }
        }
        let mut immediate: Table = smallvec![UNREACHED; count];
        for node in 0..nodes.len() {
            if dominators[node] != forest.semi[node] {
                dominators[node] = dominators[dominators[node] as usize];
            }
            immediate[nodes[node] as usize] = nodes[dominators[node] as usize];
        }
        Dominators::numbered(immediate, &nodes)
    }

    /// In `order`, each node is after its dominators.
    fn numbered(immediate: Table, order: &[u32]) -> Dominators {
        let mut size: Table = smallvec![1; immediate.len()];
        for &node in order[1..].iter().rev() {
            size[immediate[node as usize] as usize] += size[node as usize];
        }
        let mut preorder: Table = smallvec![0; immediate.len()];
        let mut next_child: Table = smallvec![1; immediate.len()];
        for &node in &order[1..] {
            let (node, parent) = (node as usize, immediate[node as usize] as usize);
            preorder[node] = next_child[parent];
            next_child[parent] += size[node];
            next_child[node] = preorder[node] + 1;
        }
        Dominators { immediate, preorder, size }
    }

    pub fn is_reachable(&self, node: usize) -> bool {
        self.immediate[node] != UNREACHED
    }

    /// The nearest strict dominator. The entry and unreachable nodes have none.
    pub fn immediate(&self, node: usize) -> Option<usize> {
        (node != 0 && self.is_reachable(node)).then(|| self.immediate[node] as usize)
    }

    /// Whether every path from the entry to `node` goes through `dominator`, as it does when
    /// there is no such path.
    pub fn dominates(&self, dominator: usize, node: usize) -> bool {
        !self.is_reachable(node)
            || (self.is_reachable(dominator)
                && self.preorder[node].wrapping_sub(self.preorder[dominator])
                    < self.size[dominator])
    }
}

/// A depth-first search from the entry.
struct Search {
    /// In the order in which they are met. The rest is in terms of positions here.
    nodes: Table,
    parents: Table,
    /// Each as its end and its start.
    edges: SmallVec<[(u32, u32); 32]>,
}

impl Search {
    fn of<I: Iterator<Item = usize>>(count: usize, successors: impl Fn(usize) -> I) -> Search {
        let mut search = Search { nodes: smallvec![0], parents: smallvec![0], edges: smallvec![] };
        let mut positions: Table = smallvec![UNREACHED; count];
        positions[0] = 0;
        let mut path: SmallVec<[(u32, I); 16]> = smallvec![(0, successors(0))];
        while let Some(&mut (from, ref mut rest)) = path.last_mut() {
            let Some(next) = rest.next() else {
                path.pop();
                continue;
            };
            if positions[next] == UNREACHED {
                positions[next] = search.nodes.len() as u32;
                search.nodes.push(next as u32);
                search.parents.push(from);
                path.push((positions[next], successors(next)));
            }
            search.edges.push((positions[next], from));
        }
        search
    }
}

/// The parts of the search's tree that have been worked through, with their paths compressed.
struct Forest {
    /// Each node's semidominator so far.
    semi: Table,
    /// `UNREACHED` for a root.
    ancestors: Table,
    /// The node of the lowest semidominator between each node and its ancestor.
    lowest: Table,
    path: Table,
}

impl Forest {
    fn new(count: usize) -> Forest {
        let own: Table = (0..count as u32).collect();
        let ancestors = smallvec![UNREACHED; count];
        Forest { semi: own.clone(), ancestors, lowest: own, path: Table::new() }
    }

    /// The node of the lowest semidominator from `node` up to its root, without the root.
    fn lowest_above(&mut self, node: usize) -> usize {
        let mut above = node;
        while self.ancestors[above] != UNREACHED {
            self.path.push(above as u32);
            above = self.ancestors[above] as usize;
        }
        self.path.pop();
        while let Some(below) = self.path.pop().map(|it| it as usize) {
            let above = self.ancestors[below] as usize;
            if self.semi[self.lowest[above] as usize] < self.semi[self.lowest[below] as usize] {
                self.lowest[below] = self.lowest[above];
            }
            self.ancestors[below] = self.ancestors[above];
        }
        self.lowest[node] as usize
    }
}

#[cfg(test)]
mod tests {
    use super::Dominators;

    #[test]
    fn a_loop_around_a_diamond() {
        let edges: [&[usize]; 7] = [&[1], &[2, 3], &[4], &[4], &[1, 5], &[], &[5]];
        let tree = Dominators::new(edges.len(), |node| edges[node].iter().copied());
        let immediate: Vec<_> = (0..7).map(|node| tree.immediate(node)).collect();
        assert_eq!(immediate, [None, Some(0), Some(1), Some(1), Some(1), Some(4), None]);
        assert!(tree.dominates(1, 5) && tree.dominates(4, 4) && tree.dominates(2, 6));
        assert!(!tree.dominates(2, 4) && !tree.dominates(6, 5) && !tree.dominates(5, 1));
    }

    #[test]
    fn a_node_dominates_what_cannot_be_reached_without_it() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let count = random.usize(1..14);
            let mut successors = || (0..random.usize(..4)).map(|_| random.usize(..count)).collect();
            let edges: Vec<Vec<usize>> = (0..count).map(|_| successors()).collect();
            let tree = Dominators::new(count, |node| edges[node].iter().copied());
            for without in 0..count {
                let (mut is_reached, mut pending) = (vec![false; count], vec![0]);
                while let Some(node) = pending.pop() {
                    if node != without && !std::mem::replace(&mut is_reached[node], true) {
                        pending.extend(&edges[node]);
                    }
                }
                for (node, is_reached) in is_reached.into_iter().enumerate() {
                    assert_eq!(tree.dominates(without, node), !is_reached, "{edges:?}");
                }
            }
        }
    }
}
