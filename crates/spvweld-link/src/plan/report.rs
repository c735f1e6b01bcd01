//! The plan in terms of the inputs' symbols, for the map, the editor and the text emitter.

use serde::Serialize;
use spvweld_binary::Id;
use spvweld_diagnostics::codes;

use super::Plan;
use super::names::symbols;
use crate::graph::{Node, Role};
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
        let nodes = graph.units.iter().flat_map(|unit| symbols(graph, unit));
        nodes.map(|node| self.symbol(node)).collect()
    }

    /// Every entry point of every input, in order.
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
        let name_of =
            |node| graph.name(node).or_else(|| Some(graph.linkage(node)?.name)).map(String::from);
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
            kind: match graph[node].role {
                Role::Function => PlannedSymbolKind::Function,
                Role::Variable => PlannedSymbolKind::Variable,
                _ => PlannedSymbolKind::SpecConstant,
            },
            name: name_of(node),
            fate,
            survivor: self.symbol_id(survivor),
            final_name: is_kept.then(final_name).flatten(),
            final_id: is_kept.then(|| self.ids[node]),
            keeps_linkage: self.is_kept[node] && self.resolution.keeps_linkage(node),
        }
    }
}
