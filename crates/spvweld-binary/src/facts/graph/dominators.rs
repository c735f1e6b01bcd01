//! Dominators of a graph whose nodes are numbered from zero, the entry.

use std::mem::replace;
use std::ops::{Index, IndexMut};

const NONE: u32 = u32::MAX;

#[derive(Clone, Debug)]
pub struct Dominators(Vec<TreeNode>);

#[derive(Clone, Copy, Debug)]
struct TreeNode {
    /// `NONE` for a node that cannot be reached.
    immediate: u32,
    /// Its position in a preorder walk of the dominator tree, and its subtree's size.
    preorder: u32,
    size: u32,
}

impl Dominators {
    /// By the algorithm of Lengauer and Tarjan, which no shape of graph makes quadratic.
    pub fn new<I: Iterator<Item = usize>>(
        count: usize,
        successors: impl Fn(usize) -> I,
    ) -> Dominators {
        let mut search = Search::of(count, successors);
        search.find_dominators();
        let mut tree = vec![TreeNode { immediate: NONE, preorder: 0, size: 1 }; count];
        tree[0].immediate = 0;
        // The search visits each node after its dominators. This loop sizes the subtrees, and sets `preorder`
        // relative to that of the immediate dominator. The next loop makes it absolute.
        for visit in search.visits[1..].iter().rev() {
            let (node, immediate) = (visit.node as usize, search[visit.dominator].node);
            let own = TreeNode { immediate, preorder: tree[immediate as usize].size, ..tree[node] };
            tree[immediate as usize].size += own.size;
            tree[node] = own;
        }
        for node in search.visits[1..].iter().map(|visit| visit.node as usize) {
            tree[node].preorder += tree[tree[node].immediate as usize].preorder;
        }
        Dominators(tree)
    }

    #[inline]
    pub fn is_reachable(&self, node: usize) -> bool {
        self.0[node].immediate != NONE
    }

    /// The nearest strict dominator. The entry and unreachable nodes have none.
    #[inline]
    pub fn immediate(&self, node: usize) -> Option<usize> {
        (node != 0 && self.is_reachable(node)).then(|| self.0[node].immediate as usize)
    }

    /// Whether every path from the entry to `node` goes through `dominator`, as it does when
    /// there is no such path.
    #[inline]
    pub fn dominates(&self, dominator: usize, node: usize) -> bool {
        let above = self.0[dominator];
        !self.is_reachable(node)
            || (self.is_reachable(dominator)
                && self.0[node].preorder.wrapping_sub(above.preorder) < above.size)
    }
}

/// A depth-first search from the entry. It numbers the nodes in the order in which it visits them.
struct Search {
    visits: Vec<Visit>,
    /// The start of each edge, and the previous edge that has the same end.
    edges: Vec<(u32, u32)>,
    /// Room for the path that [`Search::compress`] shortens.
    path: Vec<u32>,
}

/// A node of the graph. All fields but `node` and `last_edge` hold the search's numbers.
#[derive(Clone, Copy)]
struct Visit {
    node: u32,
    last_edge: u32,
    parent: u32,
    /// Its semidominator so far.
    semi: u32,
    dominator: u32,
    /// Its link in the forest of the nodes that have been worked through. It is `NONE` for a root.
    ancestor: u32,
    /// The node of the lowest semidominator between it and its ancestor.
    lowest: u32,
    /// A linked list of the nodes that it is the semidominator of.
    first_waiting: u32,
    next_waiting: u32,
}

impl Index<u32> for Search {
    type Output = Visit;

    #[inline]
    fn index(&self, number: u32) -> &Visit {
        &self.visits[number as usize]
    }
}

impl IndexMut<u32> for Search {
    #[inline]
    fn index_mut(&mut self, number: u32) -> &mut Visit {
        &mut self.visits[number as usize]
    }
}

impl Search {
    fn of<I: Iterator<Item = usize>>(count: usize, successors: impl Fn(usize) -> I) -> Search {
        let (visits, edges) = (Vec::with_capacity(count), Vec::with_capacity(2 * count));
        let mut search = Search { visits, edges, path: Vec::new() };
        let (mut numbers, mut path) = (vec![NONE; count], Vec::with_capacity(count));
        numbers[0] = search.visit(0, 0);
        path.push((0, successors(0)));
        while let Some(&mut (from, ref mut rest)) = path.last_mut() {
            let Some(next) = rest.next() else {
                path.pop();
                continue;
            };
            if numbers[next] == NONE {
                numbers[next] = search.visit(next as u32, from);
                path.push((numbers[next], successors(next)));
            }
            let edge = search.edges.len() as u32;
            let previous = replace(&mut search[numbers[next]].last_edge, edge);
            search.edges.push((from, previous));
        }
        search
    }

    #[inline]
    fn visit(&mut self, node: u32, parent: u32) -> u32 {
        let number = self.visits.len() as u32;
        self.visits.push(Visit {
            node,
            last_edge: NONE,
            parent,
            semi: number,
            dominator: 0,
            ancestor: NONE,
            lowest: number,
            first_waiting: NONE,
            next_waiting: NONE,
        });
        number
    }

    fn find_dominators(&mut self) {
        let count = self.visits.len() as u32;
        for node in (1..count).rev() {
            let Visit { mut last_edge, parent, mut semi, .. } = self[node];
            while let Some(&(from, previous)) = self.edges.get(last_edge as usize) {
                let lowest = self.lowest_above(from);
                (semi, last_edge) = (semi.min(self[lowest].semi), previous);
            }
            let next_waiting = replace(&mut self[semi].first_waiting, node);
            self[node] = Visit { semi, next_waiting, ancestor: parent, ..self[node] };
            let mut waiting = replace(&mut self[parent].first_waiting, NONE);
            while waiting != NONE {
                let lowest = self.lowest_above(waiting);
                let is_lower = self[lowest].semi < self[waiting].semi;
                self[waiting].dominator = if is_lower { lowest } else { parent };
                waiting = self[waiting].next_waiting;
            }
        }
        for node in 1..count {
            let Visit { dominator, semi, .. } = self[node];
            if dominator != semi {
                self[node].dominator = self[dominator].dominator;
            }
        }
    }

    /// The node of the lowest semidominator from `node` up to its root, without the root.
    #[inline]
    fn lowest_above(&mut self, node: u32) -> u32 {
        let ancestor = self[node].ancestor;
        if ancestor != NONE && self[ancestor].ancestor != NONE {
            self.compress(node);
        }
        self[node].lowest
    }

    /// Links `node` and each of its ancestors directly to their root.
    fn compress(&mut self, mut node: u32) {
        while self[self[node].ancestor].ancestor != NONE {
            self.path.push(node);
            node = self[node].ancestor;
        }
        while let Some(below) = self.path.pop() {
            let above = self[self[below].ancestor];
            if self[above.lowest].semi < self[self[below].lowest].semi {
                self[below].lowest = above.lowest;
            }
            self[below].ancestor = above.ancestor;
        }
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
