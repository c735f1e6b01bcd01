//! The final names of symbols. Only text has symbols that need distinct names. A binary's
//! `OpName` takes part by claiming its name, but never changes.

use std::borrow::Cow;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::Resolution;
use crate::graph::{Graph, Node, NodeMap, Role, Unit};
use crate::resolve::{EntryPoint, Numbering, number_entry_points};

struct Named<'a> {
    node: Node,
    name: Cow<'a, str>,
}

pub(crate) struct Rename {
    node: Node,
    pub(crate) name: String,
    /// The symbol that has the old name, if a clash is the reason.
    pub(super) rival: Option<Node>,
}

/// The functions, variables and specialization constants of an input, in its own order.
pub(super) fn symbols(graph: &Graph, unit: &Unit) -> Vec<Node> {
    let is_symbol = |&node: &Node| match graph[node].role {
        Role::Function | Role::Variable => true,
        Role::SpecConstant => {
            graph.name(node).is_some() || graph.decorations(node).next().is_some()
        }
        _ => false,
    };
    let mut symbols: Vec<Node> = unit.nodes().filter(is_symbol).collect();
    if unit.input.is_text() {
        symbols.sort_unstable_by_key(|&node| graph[node].id);
    }
    symbols
}

/// For a function, the first entry point that gives it its name.
type EntryNames<'a> = FxHashMap<Node, &'a EntryPoint>;

fn named_symbols<'a>(graph: &'a Graph, unit: &Unit, entries: &EntryNames<'a>) -> Vec<Named<'a>> {
    let named = |node| {
        let of_entry = entries.get(&node).map(|entry| Cow::from(&entry.original_name));
        Some(Named {
            node,
            name: of_entry.or_else(|| graph.name(node)).filter(|it| !it.is_empty())?,
        })
    };
    symbols(graph, unit).into_iter().filter_map(named).collect()
}

/// Whether the entry point and its function have one name, which text can undo by an attribute.
fn names_its_function(graph: &Graph, entry: &EntryPoint) -> bool {
    !graph.unit(entry.function).input.is_text()
        || graph.name(entry.function).is_some_and(|name| name == entry.original_name)
}

impl Resolution {
    pub(super) fn name_symbols(&mut self, is_kept: &NodeMap<bool>) -> FxHashMap<Node, Rename> {
        let renames = match self.options.mlir_names {
            true => self.name_as_mlir(),
            false if self.graph.strips_names => Vec::new(),
            false if self.graph.units.iter().any(|unit| unit.input.is_text()) => {
                self.name_later_ones(is_kept)
            }
            false => Vec::new(),
        };
        let applies = |it: &Rename| is_kept[it.node] && self.graph.unit(it.node).input.is_text();
        renames.into_iter().filter(applies).map(|it| (it.node, it)).collect()
    }

    fn entry_names(&self) -> EntryNames<'_> {
        let naming =
            self.entry_points.iter().rev().filter(|it| names_its_function(&self.graph, it));
        naming.map(|entry| (entry.function, entry)).collect()
    }

    fn name_later_ones(&self, is_kept: &NodeMap<bool>) -> Vec<Rename> {
        let (graph, entry_names) = (&self.graph, self.entry_names());
        let all = graph.units.iter().flat_map(|unit| named_symbols(graph, unit, &entry_names));
        let mut by_precedence: [Vec<Named<'_>>; 8] = Default::default();
        for symbol in all.filter(|it| is_kept[it.node]) {
            let node = symbol.node;
            let claims = [
                entry_names.contains_key(&node),
                graph.is_kernel(node),
                graph.linkage(node).is_some(),
            ];
            let rank = claims.iter().fold(0, |rank, has_claim| 2 * rank + usize::from(!has_claim));
            by_precedence[rank].push(symbol);
        }
        let symbols = Vec::from_iter(by_precedence.iter().flatten());
        let wanted_name =
            |symbol: &'_ Named<'_>| entry_names.get(&symbol.node).map(|it| it.name.as_str());
        let mut owners: FxHashMap<Cow<'_, str>, Node> = FxHashMap::default();
        owners.reserve(symbols.len());
        let rivals: Vec<Node> = symbols
            .iter()
            .map(|it| *owners.entry(wanted_name(it).unwrap_or(&it.name).into()).or_insert(it.node))
            .collect();
        let mut numbering = Numbering::default();
        let mut renames = Vec::new();
        for (symbol, rival) in symbols.iter().zip(rivals) {
            let (node, wanted) = (symbol.node, wanted_name(symbol).unwrap_or(&symbol.name));
            if rival != node && graph.unit(node).input.is_text() {
                // Two different names never give the same numbered one, so it needs no claim.
                let name = numbering.next(wanted, |name| owners.contains_key(name));
                renames.push(Rename { node, name, rival: Some(rival) });
            } else if wanted != symbol.name {
                renames.push(Rename { node, name: wanted.to_owned(), rival: None });
            }
        }
        renames
    }

    /// MLIR's combiner adds one module at a time, before anything is merged. A symbol already
    /// there gives way to a newcomer unless it is a function, and one count numbers them all.
    pub(crate) fn name_as_mlir(&mut self) -> Vec<Rename> {
        let (graph, entry_names) = (&self.graph, self.entry_names());
        let mut combined = Combined::default();
        for unit in &graph.units {
            combined.add(graph, named_symbols(graph, unit, &entry_names));
        }
        let renames: Vec<Rename> =
            combined.symbols.into_iter().filter(|it| it.rival.is_some()).collect();
        let new_names: FxHashMap<Node, &String> =
            renames.iter().map(|it| (it.node, &it.name)).collect();
        for entry in &mut self.entry_points {
            if let Some(&name) = new_names.get(&entry.function)
                && names_its_function(graph, entry)
            {
                entry.name.clone_from(name);
            }
        }
        number_entry_points(&mut self.entry_points);
        renames
    }
}

#[derive(Default)]
struct Combined {
    /// Every symbol so far. One without a rival has its own name.
    symbols: Vec<Rename>,
    index_of_name: FxHashMap<String, usize>,
    last_number: u32,
}

impl Combined {
    fn add(&mut self, graph: &Graph, newcomers: Vec<Named<'_>>) {
        let clash = |it: &Named<'_>| Some((*self.index_of_name.get(&*it.name)?, it.node));
        let mut clashes: Vec<(usize, Node)> = newcomers.iter().filter_map(clash).collect();
        clashes.retain(|&(index, _)| graph[self.symbols[index].node].role != Role::Function);
        clashes.sort_unstable();
        clashes.dedup_by_key(|clash| clash.0);
        for (index, rival) in clashes {
            let old = std::mem::take(&mut self.symbols[index].name);
            let name = self.number(&old, &FxHashSet::default());
            self.index_of_name.remove(&old);
            self.index_of_name.insert(name.clone(), index);
            self.symbols[index] = Rename { name, rival: Some(rival), ..self.symbols[index] };
        }
        let own_names: FxHashSet<&str> = newcomers.iter().map(|it| &*it.name).collect();
        for Named { node, name } in &newcomers {
            let rival = self.index_of_name.get(&**name).map(|&index| self.symbols[index].node);
            let name =
                if rival.is_some() { self.number(name, &own_names) } else { name.to_string() };
            self.index_of_name.insert(name.clone(), self.symbols.len());
            self.symbols.push(Rename { node: *node, name, rival });
        }
    }

    fn number(&mut self, name: &str, also_taken: &FxHashSet<&str>) -> String {
        loop {
            self.last_number += 1;
            let numbered = format!("{name}_{}", self.last_number);
            if !self.index_of_name.contains_key(&numbered) && !also_taken.contains(&*numbered) {
                return numbered;
            }
        }
    }
}
