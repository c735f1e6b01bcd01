//! What values and blocks are called in print: the name that they came with if it is free, or
//! else one with a number.

use rustc_hash::FxHashSet;
use smol_str::format_smolstr;

use crate::ops::Traits;
use crate::{BlockId, Body, Name, OpRef, RegionId, ValueId};

const NAMED: u32 = 1 << 31;

#[derive(Clone)]
pub(super) struct PrintedNames {
    /// Each value's number, or with [`NAMED`] the position of its name in `trail`.
    values: Vec<u32>,
    blocks: Vec<BlockLabel>,
    next_number: u32,
    next_suffix: u32,
    taken: FxHashSet<Name>,
    /// The names that are in use, in the order that they were given.
    trail: Vec<Name>,
}

#[derive(Clone)]
enum BlockLabel {
    Number(u32),
    Name(Name),
}

/// The state to go back to after an isolated op.
pub(super) struct Scope {
    next_number: u32,
    next_suffix: u32,
    trail: usize,
}

impl PrintedNames {
    pub(super) fn new(body: &Body) -> PrintedNames {
        PrintedNames {
            values: vec![!NAMED; body.value_count()],
            blocks: vec![BlockLabel::Number(u32::MAX); body.block_count()],
            next_number: 0,
            next_suffix: 0,
            taken: FxHashSet::default(),
            trail: Vec::new(),
        }
    }

    /// Names all that is in `blocks`, short of the isolated ops there. Names from outside stay
    /// taken, because MLIR lets no function hide one.
    pub(super) fn enter(&mut self, body: &Body, blocks: impl Iterator<Item = BlockId>) -> Scope {
        let scope = Scope {
            next_number: self.next_number,
            next_suffix: self.next_suffix,
            trail: self.trail.len(),
        };
        blocks.for_each(|block| self.name_contents(body, block));
        scope
    }

    pub(super) fn leave(&mut self, scope: Scope) {
        (self.next_number, self.next_suffix) = (scope.next_number, scope.next_suffix);
        for name in self.trail.drain(scope.trail..) {
            self.taken.remove(&name);
        }
    }

    pub(super) fn set(&mut self, value: ValueId, name: Name) {
        self.values[value.index()] = NAMED | self.trail.len() as u32;
        self.trail.push(name);
    }

    fn name_contents(&mut self, body: &Body, block: BlockId) {
        if body[body[block].parent].blocks[0] == block {
            self.name_blocks(body, body[block].parent);
        }
        body[block].arguments.iter().for_each(|&value| self.name_value(body, value));
        for op in body.ops_in(block) {
            op.results.iter().for_each(|value| self.name_value(body, value));
            if !has_own_names(op) {
                op.blocks().for_each(|inner| self.name_contents(body, inner));
            }
        }
    }

    fn name_value(&mut self, body: &Body, value: ValueId) {
        if let Some(wanted) = body.value_names.get(&value) {
            let name = claim(wanted, &mut self.taken, &mut self.next_suffix);
            self.set(value, name);
        } else {
            self.values[value.index()] = self.next_number;
            self.next_number += 1;
        }
    }

    fn name_blocks(&mut self, body: &Body, region: RegionId) {
        let mut taken = FxHashSet::default();
        for (index, block) in body[region].blocks.iter().enumerate() {
            // A name like `bb3` only ever said where the block was.
            let is_a_place = |name: &str| {
                name.trim_start_matches("bb").bytes().all(|byte| byte.is_ascii_digit())
            };
            self.blocks[block.index()] =
                match body.block_names.get(block).filter(|name| !is_a_place(name)) {
                    Some(wanted) => {
                        BlockLabel::Name(claim(wanted, &mut taken, &mut self.next_suffix))
                    }
                    None => BlockLabel::Number(index as u32),
                };
        }
    }

    #[inline]
    pub(super) fn write_value(&self, value: ValueId, out: &mut String) {
        out.push('%');
        let label = self.values[value.index()];
        // In a body that does not verify, a value may be used where its name is gone.
        match label.checked_sub(NAMED).and_then(|position| self.trail.get(position as usize)) {
            Some(name) => out.push_str(name),
            None => out.push_str(itoa::Buffer::new().format(label)),
        }
    }

    pub(super) fn write_block(&self, block: BlockId, out: &mut String) {
        match &self.blocks[block.index()] {
            BlockLabel::Number(number) => out.extend(["^bb", itoa::Buffer::new().format(*number)]),
            BlockLabel::Name(name) => out.extend(["^", name]),
        }
    }
}

/// Whether the names within `op` are free again after it. Those of a foreign op are, so that its
/// neighbors keep theirs too.
pub(super) fn has_own_names(op: OpRef<'_>) -> bool {
    op.def.has_any(Traits::ISOLATED) || op.def.is_foreign()
}

fn claim(wanted: &Name, taken: &mut FxHashSet<Name>, next_suffix: &mut u32) -> Name {
    let mut name = wanted.clone();
    while !taken.insert(name.clone()) {
        *next_suffix += 1;
        name = format_smolstr!("{wanted}_{next_suffix}");
    }
    name
}
