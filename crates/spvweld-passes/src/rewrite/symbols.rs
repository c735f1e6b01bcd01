//! The symbols of a module.

use rustc_hash::FxHashMap;
use smol_str::format_smolstr;
use spvweld_ir::{BlockId, Body, Name, OpId};

/// The symbols that the ops of one block define.
#[derive(Default)]
pub struct BlockSymbols {
    ops: FxHashMap<Name, OpId>,
    /// For each name that was taken when it was wanted, the next suffix to try.
    suffixes: FxHashMap<Name, u32>,
}

impl BlockSymbols {
    pub fn of(body: &Body, block: BlockId) -> BlockSymbols {
        let ops = body.ops_in(block).filter_map(|op| Some((op.symbol_name()?.clone(), op.id)));
        BlockSymbols { ops: ops.collect(), suffixes: FxHashMap::default() }
    }

    pub fn get(&self, name: &str) -> Option<OpId> {
        self.ops.get(name).copied()
    }

    pub fn insert(&mut self, name: Name, op: OpId) {
        self.ops.insert(name, op);
    }

    /// `wanted` if it is free, or else the first free `wanted_N`. [`BlockSymbols::insert`] takes it.
    pub fn fresh_name(&mut self, wanted: &str) -> Name {
        let mut name = Name::new(wanted);
        while self.ops.contains_key(&name) {
            let suffix = self.suffixes.entry(wanted.into()).or_default();
            name = format_smolstr!("{wanted}_{suffix}");
            *suffix += 1;
        }
        name
    }
}
