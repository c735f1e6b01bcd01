//! The linker's text emitter: it applies a [`Plan`] to the IR of the inputs.
//!
//! It keeps what the inputs say, in their order, and changes only what the plan decides and what
//! MLIR needs of one file: distinct names for symbols and structs, and variables before their uses.

mod header;
mod module;
mod names;
mod order;
mod types;

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use spvweld_binary::Id;
use spvweld_encode::decoration_attribute;
use spvweld_ir::attributes::{Location, enums};
use spvweld_ir::extension::NAME;
use spvweld_ir::ops::spirv;
use spvweld_ir::{Attribute, Attributes, Body, Name, OpId, OpRef};
use spvweld_link::{FlagChange, Plan, PlannedEntryPoint, SymbolId};
use spvweld_passes::drop_wrap_promises;
use spvweld_passes::rewrite::Cloner;

pub use crate::module::InputIr;
use crate::names::LinkedNames;
use crate::order::Item;
use crate::types::Retyping;

/// One alias that two inputs define differently, and that text of another dialect mentions.
#[derive(Debug)]
pub struct AliasClash {
    pub name: Name,
    pub inputs: [usize; 2],
}

/// A file with the linked module. `modules` are the plan's inputs, of which there is at least one.
///
/// Types that are one in a binary may differ in text, as `i32` and `ui32` do. Where symbols of
/// such types merge, the result does not verify.
pub fn combine(plan: &Plan, modules: &[InputIr<'_>]) -> Result<Body, AliasClash> {
    let symbols = plan.symbols();
    let entry_points = plan.entry_points();
    let names = LinkedNames::new(plan, modules, &symbols, &entry_points);
    let mut combiner = Combiner {
        body: Body::with_capacity(modules.iter().map(|it| it.op.walk().count()).sum()),
        retypings: types::retypings(modules, &symbols, &names),
        entry_points: match_entry_points(modules, &entry_points),
        names: &names,
    };
    let mut flag_changes: FxHashMap<SymbolId, Vec<FlagChange>> = FxHashMap::default();
    for input in (0..modules.len()).filter(|&input| !modules[input].is_decoded) {
        for &change in plan.flag_changes(input) {
            flag_changes.entry(SymbolId { input, id: change.variable }).or_default().push(change);
        }
    }
    header::merge_file_level(modules, &mut combiner.body)?;
    let block = header::add_module(plan, modules, &mut combiner.retypings, &mut combiner.body);
    let may_promise: Vec<_> = modules.iter().map(InputIr::may_promise_not_to_wrap).collect();
    let entry_functions: FxHashSet<SymbolId> = entry_points.iter().map(|it| it.function).collect();
    // An entry point that the options do not choose goes, and so do its execution modes.
    let is_chosen = |item: Item| {
        let (input, op) = (item.input, modules[item.input].op.body.op(item.op));
        match function_of(&modules[input], op).filter(|_| plan.selects_entry_points()) {
            Some(_) if op.is(&spirv::ENTRY_POINT) => combiner.entry_points.contains_key(&item),
            Some(id) if op.attribute("interface").is_some() => !plan.strips(SymbolId { input, id }),
            Some(id) => entry_functions.contains(&SymbolId { input, id }),
            None => true,
        }
    };
    for item in order::items(modules, &names, &combiner.entry_points, is_chosen) {
        let mut cloner = Cloner::between(modules[item.input].op.body, &mut combiner.body);
        let copy = cloner.op(item.op, block);
        for op in cloner.finish() {
            combiner.retypings[item.input].apply(&mut combiner.body, op);
            if !may_promise[item.input] {
                drop_wrap_promises(&mut combiner.body[op].attributes);
            }
        }
        let own_name = combiner.body.op(copy).symbol_name().cloned();
        combiner.update_definition(item, copy);
        let id = own_name.as_ref().and_then(|name| modules[item.input].id(name));
        let changes = id.and_then(|id| flag_changes.get(&SymbolId { input: item.input, id }));
        changes
            .into_iter()
            .flatten()
            .for_each(|it| change_flag(&mut combiner.body[copy].attributes, it));
        if let Some(name) = own_name.filter(|_| modules[item.input].is_decoded) {
            keep_debug_name(&mut combiner.body, copy, name);
        }
    }
    Ok(combiner.body)
}

fn change_flag(attributes: &mut Attributes, change: &FlagChange) {
    let Some(name) = decoration_attribute(change.decoration) else { return };
    // The attribute may also be spelled as the decoration is.
    for spelling in [Some(&*name), enums::DECORATION.case(change.decoration)].into_iter().flatten()
    {
        attributes.remove(spelling);
    }
    if change.is_set {
        attributes.set(Name::new(&name), Attribute::Unit);
    }
}

/// A binary's `OpName` never changes. Text says one that differs from the symbol as a location.
fn keep_debug_name(body: &mut Body, op: OpId, name: Name) {
    let is_named = body[op].location().is_some_and(|it| matches!(**it, Location::Named { .. }));
    if !is_named && body.op(op).symbol_name() != Some(&name) {
        let location = &mut body[op].extras_mut().location;
        *location = Some(Arc::new(Location::Named { name, child: location.take() }));
    }
}

/// The function or graph that an entry point or an execution mode is about.
fn function_of(module: &InputIr<'_>, op: OpRef<'_>) -> Option<Id> {
    module.id(op.attribute("fn")?.as_symbol()?)
}

type EntryPoints<'a> = FxHashMap<Item, &'a PlannedEntryPoint>;

/// The plan has each input's entry points in their order, less any that were not chosen or
/// could not be encoded.
fn match_entry_points<'a>(
    modules: &[InputIr<'_>],
    planned: &'a [PlannedEntryPoint],
) -> EntryPoints<'a> {
    let mut planned = planned.iter().peekable();
    let mut matched = EntryPoints::default();
    for (input, module) in modules.iter().enumerate() {
        for op in module.op.children().filter(|op| op.is(&spirv::ENTRY_POINT)) {
            let is_it = |it: &&PlannedEntryPoint| {
                let name = op.attribute(NAME).and_then(Attribute::as_string);
                it.function.input == input
                    && Some(it.function.id) == function_of(module, op)
                    && Some(it.model) == op.enumerant("execution_model")
                    && name.is_none_or(|name| *name == it.name)
            };
            matched.extend(planned.next_if(is_it).map(|entry| (Item { input, op: op.id }, entry)));
        }
    }
    matched
}

struct Combiner<'a> {
    body: Body,
    names: &'a LinkedNames,
    retypings: Vec<Retyping<'a>>,
    entry_points: EntryPoints<'a>,
}

impl Combiner<'_> {
    fn update_definition(&mut self, item: Item, copy: OpId) {
        let symbol =
            self.body.op(copy).symbol_name().and_then(|name| self.names.get(item.input, name));
        let attributes = &mut self.body[copy].attributes;
        if let Some(symbol) = symbol {
            attributes.set("sym_name", Attribute::String(symbol.name.clone()));
            if symbol.drops_linkage {
                attributes.remove("linkage_attributes");
            }
        }
        let Some(entry) = self.entry_points.get(&item) else { return };
        let interface = entry.interface.iter().filter_map(|&id| self.names.of_id(id));
        attributes.set(
            "interface",
            Attribute::array(interface.map(|it| Attribute::Symbol(it.name.clone()))),
        );
        match attributes
            .get("fn")
            .and_then(Attribute::as_symbol)
            .is_some_and(|it| *it == entry.final_name)
        {
            true => attributes.remove(NAME),
            false => attributes.set(NAME, Attribute::String(entry.final_name.as_str().into())),
        };
    }
}
