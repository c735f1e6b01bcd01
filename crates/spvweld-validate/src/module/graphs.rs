//! How the graphs of `SPV_ARM_graph` are laid out, and how they fit their types and entry points.

use rustc_hash::{FxHashMap, FxHashSet};
use spvweld_binary::view::{self, View};
use spvweld_binary::{Id, IndexedFunction, Instruction, Section, is_non_semantic};
use spvweld_diagnostics::codes::{target as codes, verify};
use spvweld_spec::spirv::{Capability, Op};

use super::Rules;
use crate::ModuleOrigin;
use crate::form::set_name;
use crate::rule::{Rule, require};

const RULE: Rule = Rule::document("SPV_ARM_graph");
const LAYOUT: Rule = RULE.code(verify::STRUCTURE);
const ENTRY_POINT: Rule = RULE.code(codes::ENTRY_POINT);

/// The parts of a graph's body, in their order.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Part {
    Inputs,
    Operations,
    Outputs,
}

/// The inputs or the outputs of one graph.
struct Ports<'a> {
    noun: &'static str,
    types: &'a [Id],
    /// The elements that have been named of each index. `None` stands for the whole.
    named: FxHashMap<u32, FxHashSet<Option<u32>>>,
}

impl<'a> Rules<'a> {
    pub(super) fn graphs(&mut self) {
        if !self.has(Capability::GraphARM) {
            return;
        }
        self.graph_constants();
        let first_entry_point = self.graph_entry_points();
        if self.input != ModuleOrigin::Binary {
            return;
        }
        let object = self.object;
        let mut start = first_entry_point.unwrap_or(u32::MAX);
        for function in object.functions() {
            let head = object.instruction(function.offset);
            if head.is(Op::GraphARM) {
                start = start.min(function.offset);
                self.graph_body(function);
            } else {
                require!(
                    self,
                    function.offset < start,
                    LAYOUT,
                    head,
                    "a function must come before all graphs and their entry points"
                );
                self.outside_graphs(object.body(function));
            }
        }
        if let Some(late) = object.section(Section::Globals).find(|it| it.offset > start) {
            require!(
                self,
                false,
                LAYOUT,
                late,
                "`Op{}` must come before all graphs and their entry points",
                late.name()
            );
        }
    }

    fn outside_graphs(&mut self, instructions: impl Iterator<Item = Instruction<'a>>) {
        use Op::*;
        for it in instructions.filter(|it| {
            matches!(
                it.op(),
                GraphARM | GraphEntryPointARM | GraphInputARM | GraphSetOutputARM | GraphEndARM
            )
        }) {
            require!(self, false, LAYOUT, it, "`Op{}` cannot be in a function", it.name());
        }
    }

    fn graph_constants(&mut self) {
        let mut numbers = FxHashSet::default();
        for constant in self.object.section(Section::Globals).filter_map(view::GraphConstantARM::of)
        {
            let number = constant.graph_constant_id();
            require!(
                self,
                numbers.insert(number),
                RULE,
                *constant,
                "each graph constant needs its own GraphConstantID, but {number} is taken"
            );
        }
    }

    /// Gives the offset of the first.
    fn graph_entry_points(&mut self) -> Option<u32> {
        let (object, mut names, mut first) = (self.object, FxHashSet::default(), None);
        let types = object.types();
        for entry in object.section(Section::Trailing).filter_map(view::GraphEntryPointARM::of) {
            first = first.or(Some(entry.offset));
            require!(
                self,
                names.insert(entry.name()),
                ENTRY_POINT,
                *entry,
                "another graph entry point has the name `{}`",
                entry.name()
            );
            let Some(ty) = view::TypeGraphARM::of(*types.of_value(entry.graph())) else { continue };
            let (wanted, listed) = (ty.in_out_types(), entry.interface());
            if !require!(
                self,
                wanted.len() == listed.len(),
                ENTRY_POINT,
                *entry,
                "the graph has {} inputs and outputs, but its entry point lists {} variables",
                wanted.len(),
                listed.len()
            ) {
                continue;
            }
            for (&wanted, &variable) in wanted.iter().zip(listed) {
                let found = types.of_value(variable).pointee().id;
                require!(
                    self,
                    found == wanted || found == 0,
                    ENTRY_POINT,
                    (*entry, variable),
                    "this input or output of the graph has the type {}, but {} holds {}",
                    self.names.type_name(wanted),
                    self.name(variable),
                    self.names.type_name(found)
                );
            }
        }
        let is_declared = object.capabilities().any(|it| it == Capability::GraphARM as u32);
        let is_missing = first.is_none() && is_declared && self.input == ModuleOrigin::Binary;
        require!(
            self,
            !is_missing,
            ENTRY_POINT,
            object.memory_model(),
            "a module with the capability `GraphARM` needs an `OpGraphEntryPointARM`"
        );
        first
    }

    /// Gives only the first fault of layout, since others may follow from it.
    fn graph_body(&mut self, graph: &'a IndexedFunction) {
        let (object, mut part) = (self.object, Part::Inputs);
        let ty = view::TypeGraphARM::of(*object.types().of_value(graph.id));
        let sides = ty.and_then(|it| it.in_out_types().split_at_checked(it.num_inputs() as usize));
        let ports = |noun, types| Ports { noun, types, named: FxHashMap::default() };
        let mut sides =
            sides.map(|(inputs, outputs)| (ports("input", inputs), ports("output", outputs)));
        for it in object.body(graph).filter(|it| it.offset != graph.offset) {
            let next = match it.op() {
                Op::GraphInputARM => Part::Inputs,
                Op::ExtInst if set_name(object, it).is_some_and(|it| is_non_semantic(&it)) => {
                    continue;
                }
                Op::ExtInst | Op::CompositeExtract => Part::Operations,
                Op::GraphSetOutputARM => Part::Outputs,
                Op::GraphEndARM => {
                    require!(
                        self,
                        part == Part::Outputs,
                        LAYOUT,
                        it,
                        "a graph must end with at least one `OpGraphSetOutputARM`"
                    );
                    return;
                }
                _ => {
                    require!(self, false, LAYOUT, it, "`Op{}` cannot be in a graph", it.name());
                    return;
                }
            };
            if !require!(
                self,
                part <= next,
                LAYOUT,
                it,
                "a graph has its inputs first and its outputs last, so `Op{}` cannot stand here",
                it.name()
            ) {
                return;
            }
            part = next;
            let Some((inputs, outputs)) = &mut sides else { continue };
            if let Some(input) = view::GraphInputARM::of(it) {
                self.port(
                    it,
                    inputs,
                    input.input_index(),
                    input.element_index(),
                    input.result_type(),
                );
            } else if let Some(output) = view::GraphSetOutputARM::of(it) {
                let found = object.types().of_value(output.value()).id;
                self.port(it, outputs, output.output_index(), output.element_index(), found);
            }
        }
    }

    /// Checks an instruction that reads an input or sets an output, as a value of the type `found`.
    fn port(
        &mut self,
        at: Instruction<'a>,
        ports: &mut Ports<'a>,
        index_id: Id,
        elements: &[Id],
        found: Id,
    ) {
        let (types, noun) = (self.object.types(), ports.noun);
        let Some(index) = types.fixed_integer(index_id) else { return };
        let Some(mut wanted) = ports.types.get(index as usize).map(|&it| types.get(it)) else {
            require!(
                self,
                false,
                RULE,
                (at, index_id),
                "the graph has {} {noun}s, so there is none at index {index}",
                ports.types.len()
            );
            return;
        };
        let mut element = None;
        if let Some(&id) = elements.first() {
            if !require!(
                self,
                wanted.is_array(),
                RULE,
                (at, id),
                "an ElementIndex is only for an array, but {noun} {index} has the type {}",
                self.names.type_name(wanted.id)
            ) {
                return;
            }
            element = types.fixed_integer(id);
            if let Some((element, length)) = element.zip(wanted.fixed_array_length()) {
                require!(
                    self,
                    element < length,
                    RULE,
                    (at, id),
                    "{noun} {index} has {length} elements, so there is none at index {element}"
                );
            }
            wanted = wanted.element();
        }
        require!(
            self,
            found == wanted.id || found == 0,
            RULE,
            at,
            "this {noun} of the graph has the type {}, but here it is {}",
            self.names.type_name(wanted.id),
            self.names.type_name(found)
        );
        if element.is_some() || elements.is_empty() {
            let named = ports.named.entry(index).or_default();
            let is_new = !named.contains(&None)
                && (element.is_some() || named.is_empty())
                && named.insert(element);
            require!(
                self,
                is_new,
                RULE,
                (at, index_id),
                "{noun} {index} of the graph is named twice, and not by different elements"
            );
        }
    }
}
