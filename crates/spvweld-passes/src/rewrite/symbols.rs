//! The symbols of a module, and the attributes that mention them.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use smol_str::format_smolstr;
use spvweld_ir::{Attribute, BlockId, Body, Name, OpId};

/// The symbols that the ops of one block define.
#[derive(Default)]
pub struct SymbolTable {
    ops: FxHashMap<Name, OpId>,
    /// For each name that was taken when it was wanted, the next suffix to try.
    suffixes: FxHashMap<Name, u32>,
}

impl SymbolTable {
    pub fn of(body: &Body, block: BlockId) -> SymbolTable {
        let ops = body.ops_in(block).filter_map(|op| Some((op.symbol_name()?.clone(), op.id)));
        SymbolTable { ops: ops.collect(), suffixes: FxHashMap::default() }
    }

    pub fn get(&self, name: &str) -> Option<OpId> {
        self.ops.get(name).copied()
    }

    pub fn insert(&mut self, name: Name, op: OpId) {
        self.ops.insert(name, op);
    }

    /// `wanted` if it is free, or else the first free `wanted_N`. [`SymbolTable::insert`] takes it.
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

/// Calls `visit` with each symbol that `attribute` mentions. Of `@a::@b` that is `a`.
pub fn for_each_symbol<'a>(attribute: &'a Attribute, visit: &mut impl FnMut(&'a Name)) {
    match attribute {
        Attribute::Symbol(name) => visit(name),
        Attribute::SymbolPath(path) => visit(&path[0]),
        Attribute::Array(elements) => elements.iter().for_each(|it| for_each_symbol(it, visit)),
        Attribute::Dictionary(entries) => {
            entries.iter().for_each(|(_, it)| for_each_symbol(it, visit))
        }
        _ => {}
    }
}

/// Renames those of the symbols that `attribute` mentions for which `rename` has a new name.
pub fn rename_symbols(attribute: &mut Attribute, rename: &impl Fn(&Name) -> Option<Name>) {
    let apply = |name: &mut Name| *name = rename(name).unwrap_or_else(|| name.clone());
    match attribute {
        Attribute::Symbol(name) => apply(name),
        Attribute::SymbolPath(path) => apply(&mut Arc::make_mut(path)[0]),
        Attribute::Array(elements) => {
            Arc::make_mut(elements).iter_mut().for_each(|it| rename_symbols(it, rename))
        }
        Attribute::Dictionary(entries) => {
            Arc::make_mut(entries).values_mut().for_each(|it| rename_symbols(it, rename))
        }
        _ => {}
    }
}
