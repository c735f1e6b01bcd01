//! The order in which the blocks of a function get their turn, and which of them form loops.
//!
//! Each block comes after all that lead to it, but for the edges back to the start of a loop, and
//! each loop's blocks are in a row. So invocations that part in a branch, or leave a loop at
//! different times, meet again where their paths do, as a barrier or a group op there needs.

use rustc_hash::FxHashMap;
use spvweld_binary::facts::graph::components;
use spvweld_ir::{BlockId, Body};
use spvweld_passes::rewrite::terminator;

/// Cycles within this many others share one loop, which keeps the time linear.
const MAX_LOOP_DEPTH: u32 = 64;

pub(crate) struct Schedule {
    /// The first block of the function is the first here too. A block's number is its place.
    pub(crate) blocks: Vec<BlockId>,
    /// By the number of a loop's first block: the number after its last.
    pub(crate) loop_ends: FxHashMap<usize, usize>,
}

impl Schedule {
    pub(crate) fn of(body: &Body, blocks: &[BlockId]) -> Schedule {
        let mut schedule = Schedule { blocks: vec![blocks[0]], loop_ends: FxHashMap::default() };
        schedule.add(body, blocks, 0);
        schedule
    }

    /// Adds all of `blocks` but the first, which the others are entered from.
    fn add(&mut self, body: &Body, blocks: &[BlockId], depth: u32) {
        let places: FxHashMap<BlockId, usize> = blocks.iter().copied().zip(0..).skip(1).collect();
        let successors = |place: usize| {
            let all = terminator(body, blocks[place]).map_or(&[][..], |it| it.data().successors());
            // Backwards, so that the first target of a branch comes first in the end.
            all.iter().rev().filter_map(|successor| places.get(&successor.block).copied())
        };
        let groups = components(blocks.len(), successors);
        for group in groups.into_iter().rev().filter(|group| group[0] != 0) {
            let members: Vec<_> = group.iter().map(|&place| blocks[place]).collect();
            let start = self.blocks.len();
            self.blocks.push(members[0]);
            if group.len() == 1 && successors(group[0]).all(|next| next != group[0]) {
                continue;
            } else if depth < MAX_LOOP_DEPTH {
                self.add(body, &members, depth + 1);
            } else {
                self.blocks.extend(&members[1..]);
            }
            self.loop_ends.insert(start, self.blocks.len());
        }
    }
}
