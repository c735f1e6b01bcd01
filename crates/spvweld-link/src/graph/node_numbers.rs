//! The node of each module-level id.

use spvweld_binary::{Id, IdMap};

use super::Definition;

/// Most ids are local to a function, and lie between those of the nodes. So this has a bit for each
/// id, and a number only for each node.
#[derive(Default)]
pub(crate) struct NodeNumbers {
    groups: IdMap<IdGroup>,
    /// Those of one group stand together, by rising id. The first belongs to no id.
    numbers: Vec<u32>,
}

/// 32 consecutive ids.
#[derive(Clone, Copy, Default)]
struct IdGroup {
    has_node: u32,
    /// Where its numbers start, or zero while it has none.
    start: u32,
}

impl NodeNumbers {
    /// Every id is below `bound`.
    pub(super) fn of(definitions: &[Definition], bound: Id) -> NodeNumbers {
        let mut groups: IdMap<IdGroup> = IdMap::new(bound.div_ceil(u32::BITS), definitions.len());
        let ids = || (0..).zip(definitions).filter(|(_, it)| it.id != 0).map(|(n, it)| (n, it.id));
        ids().for_each(|(_, id)| groups[id / u32::BITS].has_node |= 1 << (id % u32::BITS));
        let (mut numbers, mut next_start) = (vec![0; definitions.len() + 1], 1);
        for (number, id) in ids() {
            let group = &mut groups[id / u32::BITS];
            if group.start == 0 {
                group.start = next_start;
                next_start += group.has_node.count_ones();
            }
            numbers[group.position(id)] = number;
        }
        NodeNumbers { groups, numbers }
    }

    /// Zero for an id that is no node.
    #[inline]
    pub(crate) fn get(&self, id: Id) -> u32 {
        self.numbers[self.groups[id / u32::BITS].position(id)]
    }
}

impl IdGroup {
    #[inline]
    fn position(self, id: Id) -> usize {
        let bit = 1 << (id % u32::BITS);
        let position = self.start + (self.has_node & (bit - 1)).count_ones();
        if self.has_node & bit == 0 { 0 } else { position as usize }
    }
}
