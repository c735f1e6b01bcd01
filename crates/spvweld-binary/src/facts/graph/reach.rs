//! What each of many roots reaches in one graph, such as the variables of each entry point.
//!
//! A plain walk from each root takes quadratic time when many roots share a deep chain of calls.
//! So once the walks have cost more than a few of the whole graph, each node trades its successors
//! for what those lead to, as far as a budget in proportion to its own edges goes. A walk then
//! leaps over all that adds nothing new.

use std::ops::Range;

use super::{DepthFirstWalk, PathStep, WalkEvent};

/// What a node may spend on shortcuts, beside twice the number of its edges.
const SPARE_BUDGET: usize = 32;

/// How many times the edges of the graph the plain walks may follow.
const PLAIN_WALKS: usize = 8;

/// A graph over the numbers below some count. It may have cycles.
pub struct Reach {
    nodes: Vec<ReachNode>,
    successors: Vec<u32>,
    /// The number of the present walk.
    walk: u32,
    pending: Vec<u32>,
    followed_edges: usize,
    is_shortened: bool,
}

struct ReachNode {
    successors: Range<u32>,
    is_wanted: bool,
    last_walk: u32,
}

impl Reach {
    pub fn new<Successors: IntoIterator<Item = u32>>(
        count: usize,
        mut successors_of: impl FnMut(u32) -> Successors,
        is_wanted: impl Fn(u32) -> bool,
    ) -> Reach {
        let mut successors = Vec::new();
        let node = |number| {
            let start = successors.len() as u32;
            successors.extend(successors_of(number));
            ReachNode {
                successors: start..successors.len() as u32,
                is_wanted: is_wanted(number),
                last_walk: 0,
            }
        };
        let nodes = (0..count as u32).map(node).collect();
        Reach {
            nodes,
            successors,
            walk: 0,
            pending: Vec::new(),
            followed_edges: 0,
            is_shortened: false,
        }
    }

    /// The wanted nodes that `root` is or reaches, each once. Where there is no cycle, their order
    /// is that of a depth-first walk.
    pub fn from(&mut self, root: u32) -> Vec<u32> {
        if !self.is_shortened && self.followed_edges > PLAIN_WALKS * self.successors.len() {
            self.postorder().into_iter().for_each(|node| self.shorten(node));
            self.is_shortened = true;
        }
        let mut wanted = Vec::new();
        self.walk += 1;
        self.pending.push(root);
        while let Some(number) = self.next_unseen() {
            wanted.extend(self.nodes[number as usize].is_wanted.then_some(number));
            self.follow(number);
        }
        wanted
    }

    fn next_unseen(&mut self) -> Option<u32> {
        loop {
            let number = self.pending.pop()?;
            let last_walk = &mut self.nodes[number as usize].last_walk;
            if std::mem::replace(last_walk, self.walk) != self.walk {
                return Some(number);
            }
        }
    }

    fn follow(&mut self, number: u32) {
        let range = self.nodes[number as usize].successors.clone();
        self.followed_edges += range.len();
        self.pending.extend(self.successors[range.start as usize..range.end as usize].iter().rev());
    }

    /// Each node comes after those that it reaches, unless they reach it too.
    fn postorder(&self) -> Vec<u32> {
        let follow = |step: PathStep| {
            let edge = self.nodes[step.node].successors.clone().nth(step.edge)?;
            Some(self.successors[edge as usize] as usize)
        };
        let (mut walk, mut order) = (DepthFirstWalk::new(self.nodes.len()), Vec::new());
        for root in 0..self.nodes.len() {
            walk.from(root, follow, |event| {
                if let WalkEvent::Finished(node) = event {
                    order.push(node as u32);
                }
            });
        }
        order
    }

    fn shorten(&mut self, number: u32) {
        let start = self.successors.len() as u32;
        let mut budget = SPARE_BUDGET + 2 * self.nodes[number as usize].successors.len();
        self.walk += 1;
        self.nodes[number as usize].last_walk = self.walk;
        self.follow(number);
        while let Some(next) = self.next_unseen() {
            let node = &self.nodes[next as usize];
            match budget.checked_sub(node.successors.len()).filter(|_| !node.is_wanted) {
                Some(rest) => {
                    budget = rest;
                    self.follow(next);
                }
                None => self.successors.push(next),
            }
        }
        self.nodes[number as usize].successors = start..self.successors.len() as u32;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn depth_first(graph: &[Vec<u32>], node: u32, seen: &mut Vec<u32>) {
        if !seen.contains(&node) {
            seen.push(node);
            graph[node as usize].iter().for_each(|&next| depth_first(graph, next, seen));
        }
    }

    #[test]
    fn it_finds_what_a_plain_walk_finds() {
        for seed in 0..30 {
            let (mut random, has_cycles) = (fastrand::Rng::with_seed(seed), seed % 2 == 0);
            let edges = |node: u32| {
                let least = if has_cycles { 0 } else { node + 1 };
                let count = if least == 100 { 0 } else { [0, 1, 1, 2, 3, 50][random.usize(..6)] };
                (0..count).map(|_| random.u32(least..100)).collect()
            };
            let graph: Vec<Vec<u32>> = (0..100).map(edges).collect();
            let is_wanted = |node: u32| node.is_multiple_of(3);
            let mut reach = Reach::new(100, |node| graph[node as usize].clone(), is_wanted);
            for root in 0..100 {
                let (mut found, mut expected) = (reach.from(root), Vec::new());
                depth_first(&graph, root, &mut expected);
                expected.retain(|&node| is_wanted(node));
                if has_cycles {
                    found.sort();
                    expected.sort();
                }
                assert_eq!(found, expected, "seed {seed}, root {root}");
            }
            assert!(reach.is_shortened, "seed {seed}");
        }
    }

    #[test]
    fn a_walk_leaps_over_a_chain_that_adds_nothing_new() {
        let (wanted, count) = (0..100, 1000);
        let edges = |node: u32| {
            let own = wanted.clone().filter(move |_| node >= 100 && node.is_multiple_of(2));
            own.chain((100..count - 1).contains(&node).then_some(node + 1))
        };
        let mut reach = Reach::new(count as usize, edges, |node| wanted.contains(&node));
        for _ in 0..2 * PLAIN_WALKS {
            assert_eq!(reach.from(101), Vec::from_iter(wanted.clone()));
        }
        assert_eq!(reach.nodes.iter().filter(|it| it.last_walk == reach.walk).count(), 102);
    }
}
