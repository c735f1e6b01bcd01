//! What becomes of each symbol of the IR. The plan names those from text; the rest, which come
//! from binaries or could not be encoded, take the first free name.

use rustc_hash::{FxHashMap, FxHashSet};
use spvweld_ir::Name;
use spvweld_link::{Numbering, Plan, PlannedEntryPoint, PlannedSymbol, SymbolId};

use crate::InputIr;
use crate::order::Item;

#[derive(Clone)]
pub(crate) struct Outcome {
    /// The name that its uses get.
    pub(crate) name: Name,
    /// The definition that stands for it, unless it is stripped.
    pub(crate) definition: Option<Item>,
    pub(crate) drops_linkage: bool,
}

pub(crate) struct LinkedNames {
    /// For each input, by the name that the symbol has there.
    by_name: Vec<FxHashMap<Name, Outcome>>,
    own_names: FxHashMap<SymbolId, Name>,
}

impl LinkedNames {
    pub(crate) fn new(
        plan: &Plan,
        modules: &[InputIr<'_>],
        symbols: &[PlannedSymbol],
        entry_points: &[PlannedEntryPoint],
    ) -> LinkedNames {
        let planned: FxHashMap<SymbolId, &PlannedSymbol> =
            symbols.iter().map(|it| (it.id, it)).collect();
        let is_named_by_plan =
            |it: &&PlannedSymbol| it.id == it.survivor && !modules[it.id.input].is_decoded;
        let names =
            symbols.iter().filter(is_named_by_plan).filter_map(|it| it.final_name.as_deref());
        let mut taken: FxHashSet<Name> = names.map(Name::new).collect();
        let mut entry_names = FxHashMap::default();
        for entry in entry_points.iter().filter(|it| modules[it.function.input].is_decoded) {
            if !entry_names.contains_key(&entry.function)
                && taken.insert(Name::new(&entry.final_name))
            {
                entry_names.insert(entry.function, entry.final_name.as_str());
            }
        }
        let mut numbering = Numbering::default();
        let mut all = LinkedNames { by_name: Vec::new(), own_names: own_names(modules) };
        for (input, module) in modules.iter().enumerate() {
            let mut outcomes = FxHashMap::default();
            for (own_name, op) in module.symbols() {
                let id = module.id(own_name).map(|id| SymbolId { input, id });
                let symbol = id.and_then(|id| planned.get(&id).copied());
                // The text of a binary need not have a symbol for each of its constants.
                let gives_way = symbol.is_some_and(|it| {
                    it.id != it.survivor && all.own_names.contains_key(&it.survivor)
                });
                let is_kept = !gives_way && !id.is_some_and(|id| plan.strips(id));
                let planned_name =
                    symbol.filter(is_named_by_plan).and_then(|it| it.final_name.as_deref());
                let name = match planned_name.or_else(|| entry_names.get(&symbol?.id).copied()) {
                    Some(name) => Name::new(name),
                    None if !is_kept || taken.insert(own_name.clone()) => own_name.clone(),
                    None => Name::new(numbering.next(own_name, |it| taken.contains(it))),
                };
                taken.extend(is_kept.then(|| name.clone()));
                let definition = is_kept.then_some(Item { input, op: op.id });
                let drops_linkage = symbol.is_some_and(|it| !it.keeps_linkage);
                outcomes.insert(own_name.clone(), Outcome { name, definition, drops_linkage });
            }
            all.by_name.push(outcomes);
        }
        for symbol in symbols.iter().filter(|it| it.id != it.survivor) {
            let survivor = all.of_id(symbol.survivor).cloned();
            if let Some((own_name, outcome)) = all.own_names.get(&symbol.id).zip(survivor) {
                all.by_name[symbol.id.input].insert(own_name.clone(), outcome);
            }
        }
        all
    }

    pub(crate) fn get(&self, input: usize, name: &str) -> Option<&Outcome> {
        self.by_name[input].get(name)
    }

    pub(crate) fn final_name(&self, input: usize, name: &str) -> Option<Name> {
        Some(self.get(input, name)?.name.clone())
    }

    pub(crate) fn of_id(&self, id: SymbolId) -> Option<&Outcome> {
        self.get(id.input, self.own_names.get(&id)?)
    }
}

fn own_names(modules: &[InputIr<'_>]) -> FxHashMap<SymbolId, Name> {
    let mut names = FxHashMap::default();
    for (input, module) in modules.iter().enumerate() {
        names.extend(module.symbols().filter_map(|(name, _)| {
            Some((SymbolId { input, id: module.id(name)? }, name.clone()))
        }));
    }
    names
}
