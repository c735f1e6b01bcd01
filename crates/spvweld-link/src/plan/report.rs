//! The plan in terms of the inputs' symbols, for the map, the editor and the text emitter.

use serde::Serialize;
use spvweld_binary::Id;
use spvweld_diagnostics::codes;

use super::Plan;
use super::names::symbols;
use crate::graph::{Graph, InputChange, InputIndex, Node, Role};
use crate::resolve::Cause;
use crate::{Diagnostic, InputPlace, Resolution};

/// A symbol, by its input and its id there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct SymbolId {
    pub input: usize,
    pub id: Id,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum PlannedSymbolKind {
    Function,
    Variable,
    SpecConstant,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Fate {
    Kept,
    Renamed,
    /// An import, or a weak or LinkOnceODR definition, that gave way to the definition.
    Resolved,
    /// The same resource, builtin or specialization constant as another symbol.
    Merged,
    /// Identical to another function.
    Folded,
    Stripped,
    /// A specialization constant that has been given its value.
    Specialized,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct PlannedSymbol {
    pub id: SymbolId,
    pub place: InputPlace,
    pub kind: PlannedSymbolKind,
    /// Its `OpName`, or else its linkage name.
    pub name: Option<String>,
    pub fate: Fate,
    /// The symbol that stands for it in the output, which may be itself.
    pub survivor: SymbolId,
    /// The survivor's name and id in the output, unless it is stripped.
    pub final_name: Option<String>,
    pub final_id: Option<Id>,
    /// Whether it still has linkage attributes in the output.
    pub keeps_linkage: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct PlannedEntryPoint {
    pub place: InputPlace,
    pub model: u32,
    pub function: SymbolId,
    pub name: String,
    pub final_name: String,
    pub interface: Vec<SymbolId>,
}

impl Plan {
    /// Every symbol of every input, in order.
    pub fn symbols(&self) -> Vec<PlannedSymbol> {
        let graph = &self.resolution.graph;
        let mut all = Vec::new();
        for (input, unit) in graph.units.iter().enumerate() {
            all.extend(symbols(graph, unit).into_iter().map(|node| self.symbol(node)));
            all.extend(self.vanished_symbols(input));
        }
        all
    }

    /// The symbols that an input had as it was given, and has lost before it was resolved.
    fn vanished_symbols(&self, input: usize) -> Vec<PlannedSymbol> {
        let Resolution { graph, options, .. } = &self.resolution;
        let unit = &graph.units[input];
        if !unit.is_left_out() && (!unit.is_edited() || options.specializations.is_empty()) {
            return Vec::new();
        }
        let index = InputIndex::of(&unit.input.object, InputChange::None);
        let given = Graph::new(std::slice::from_ref(&unit.input), &[index], false);
        let vanished = |node| {
            let id = SymbolId { input, id: given[node].id };
            let constant = unit.object.definition(id.id).map(|_| unit.node(id.id));
            if constant.is_some_and(|it| graph[it].role == given[node].role) {
                return None;
            }
            let survivor = constant.map(|it| self.resolution.replacements.survivor(it));
            let final_id = survivor.filter(|&it| self.is_kept[it]).map(|it| self.ids[it]);
            let name = name_of(&given, node);
            Some(PlannedSymbol {
                id,
                place: graph.place_of_id(input, id.id),
                kind: kind_of(given[node].role),
                fate: if final_id.is_some() { Fate::Specialized } else { Fate::Stripped },
                survivor: id,
                final_name: final_id.and(name.clone()).filter(|_| !unit.input.is_text()),
                name,
                final_id,
                keeps_linkage: false,
            })
        };
        symbols(&given, &given.units[0]).into_iter().filter_map(vanished).collect()
    }

    /// Every entry point of the output, in order.
    pub fn entry_points(&self) -> Vec<PlannedEntryPoint> {
        let entry_points = self.resolution.entry_points.iter().zip(&self.interfaces);
        let planned = entry_points.map(|(entry, interface)| PlannedEntryPoint {
            place: entry.place,
            model: entry.model,
            function: self.symbol_id(entry.function),
            name: entry.original_name.clone(),
            final_name: entry.name.clone(),
            interface: interface.iter().map(|&node| self.symbol_id(node)).collect(),
        });
        planned.collect()
    }

    /// Whether nothing in the output stands for a module-level id, which need not be a symbol's.
    pub fn strips(&self, SymbolId { input, id }: SymbolId) -> bool {
        let Resolution { graph, replacements, .. } = &self.resolution;
        let unit = &graph.units[input];
        unit.object.definition(id).is_some()
            && !unit.index.is_local(id)
            && !self.is_kept[replacements.survivor(unit.node(id))]
    }

    pub fn rename_count(&self) -> usize {
        self.renames.len()
    }

    /// A `link/renamed` for each symbol that gets a new name, in order.
    pub fn rename_notes(&self) -> impl Iterator<Item = Diagnostic> {
        let graph = &self.resolution.graph;
        graph.nodes().filter_map(|node| {
            let rename = self.renames.get(&node)?;
            let message = format!("`@{}` is renamed to `@{}`", graph.label(node), rename.name);
            let note = Diagnostic::new(codes::link::RENAMED, graph.place(node), message);
            Some(match rename.rival {
                Some(rival) => note.with_related(graph.place(rival), "this has the same name"),
                None => note,
            })
        })
    }

    fn symbol_id(&self, node: Node) -> SymbolId {
        let definition = &self.resolution.graph[node];
        SymbolId { input: definition.input as usize, id: definition.id }
    }

    fn symbol(&self, node: Node) -> PlannedSymbol {
        let Resolution { graph, replacements, .. } = &self.resolution;
        let name_of = |node| name_of(graph, node);
        let survivor = replacements.survivor(node);
        let is_kept = self.is_kept[survivor];
        let fate = match replacements.cause(node) {
            _ if !is_kept => Fate::Stripped,
            _ if self.renames.contains_key(&node) => Fate::Renamed,
            _ if survivor == node => Fate::Kept,
            Cause::Linked => Fate::Resolved,
            Cause::Merged => Fate::Merged,
            Cause::Folded => Fate::Folded,
        };
        let final_name = || match self.renames.get(&survivor) {
            Some(rename) => Some(rename.name.clone()),
            None => name_of(survivor).or_else(|| name_of(*self.names_from.get(&survivor)?)),
        };
        PlannedSymbol {
            id: self.symbol_id(node),
            place: graph.place(node),
            kind: kind_of(graph[node].role),
            name: name_of(node),
            fate,
            survivor: self.symbol_id(survivor),
            final_name: is_kept.then(final_name).flatten(),
            final_id: is_kept.then(|| self.ids[node]),
            keeps_linkage: self.is_kept[node] && self.resolution.keeps_linkage(node),
        }
    }
}

fn name_of(graph: &Graph, symbol: Node) -> Option<String> {
    graph.name(symbol).or_else(|| Some(graph.linkage(symbol)?.name)).map(String::from)
}

fn kind_of(role: Role) -> PlannedSymbolKind {
    match role {
        Role::Function => PlannedSymbolKind::Function,
        Role::Variable => PlannedSymbolKind::Variable,
        _ => PlannedSymbolKind::SpecConstant,
    }
}
