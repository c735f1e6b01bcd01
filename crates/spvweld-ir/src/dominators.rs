//! Dominators of a graph whose nodes are numbered from zero, the entry.

use smallvec::{SmallVec, smallvec};

const UNREACHED: u32 = u32::MAX;

/// A table by node. Most graphs are the few blocks of one selection or loop.
type Table = SmallVec<[u32; 8]>;

#[derive(Clone, Debug)]
pub struct Dominators {
    immediate: Table,
    /// Each node's position in a preorder walk of the dominator tree, and its subtree's size.
    preorder: Table,
    size: Table,
}

impl Dominators {
    /// By the iterative algorithm of Cooper, Harvey and Kennedy.
    pub fn new<I: Iterator<Item = usize>>(
        count: usize,
        successors: impl Fn(usize) -> I,
    ) -> Dominators {
        let order = reverse_postorder(count, &successors);
        let mut rank: Table = smallvec![UNREACHED; count];
        for (position, &node) in order.iter().enumerate() {
            rank[node as usize] = position as u32;
        }
        let mut edges: SmallVec<[(u32, u32); 16]> = SmallVec::new();
        for &node in &order {
            edges.extend(successors(node as usize).map(|next| (next as u32, node)));
        }
        // Meeting the deepest predecessor first keeps a join of many branches linear.
        edges.sort_unstable_by_key(|&(to, from)| (rank[to as usize], !rank[from as usize]));

        let mut immediate: Table = smallvec![UNREACHED; count];
        immediate[0] = 0;
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for incoming in edges.chunk_by(|a, b| a.0 == b.0).filter(|incoming| incoming[0].0 != 0)
            {
                let known = incoming
                    .iter()
                    .map(|edge| edge.1)
                    .filter(|&from| immediate[from as usize] != UNREACHED);
                let meet = known.reduce(|mut a, mut b| {
                    while a != b {
                        let deeper =
                            if rank[a as usize] > rank[b as usize] { &mut a } else { &mut b };
                        *deeper = immediate[*deeper as usize];
                    }
                    a
                });
                let meet = meet.unwrap_or(UNREACHED);
                changed |= std::mem::replace(&mut immediate[incoming[0].0 as usize], meet) != meet;
            }
        }
        Dominators::numbered(immediate, &order)
    }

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

fn reverse_postorder<I: Iterator<Item = usize>>(
    count: usize,
    successors: impl Fn(usize) -> I,
) -> Table {
    let mut order = Table::new();
    let mut seen: SmallVec<[bool; 16]> = smallvec![false; count];
    let mut path: SmallVec<[(usize, I); 8]> = smallvec![(0, successors(0))];
    seen[0] = true;
    while let Some((node, rest)) = path.last_mut() {
        match rest.find(|&next| !std::mem::replace(&mut seen[next], true)) {
            Some(next) => path.push((next, successors(next))),
            None => {
                order.push(*node as u32);
                path.pop();
            }
        }
    }
    order.reverse();
    order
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
}
