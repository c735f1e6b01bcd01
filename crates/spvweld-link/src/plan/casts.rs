//! The `OpBitcast`s that `--allow-pointer-mismatch` puts around calls.

use rustc_hash::{FxHashMap, FxHashSet};
use spvweld_binary::view;
use spvweld_diagnostics::codes;

use crate::graph::{Node, Role};
use crate::{Diagnostic, Resolution};

/// One argument, or the result, that has another type at the definition.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Cast<Type = Node> {
    /// The offset of the call.
    pub(crate) call: u32,
    /// The index of the value's word in the call.
    pub(crate) index: usize,
    /// The type that the definition gives it.
    pub(crate) defined_type: Type,
}

impl Cast {
    /// The length of an `OpBitcast`.
    pub(crate) const WORDS: usize = 4;
}

impl Resolution {
    /// The casts of each function that has any, in the order of its words.
    pub(super) fn find_casts(&mut self) -> FxHashMap<Node, Vec<Cast>> {
        let mut casts: FxHashMap<Node, Vec<Cast>> = FxHashMap::default();
        let mismatched: FxHashSet<Node> = self.mismatched_imports.iter().copied().collect();
        if mismatched.is_empty() {
            return casts;
        }
        self.report_addresses_taken(&mismatched);
        for unit in &self.graph.units {
            for (node, function) in unit.functions() {
                for call in unit
                    .object
                    .calls(function)
                    .iter()
                    .filter(|it| mismatched.contains(&unit.node(it.callee)))
                {
                    let word_count = unit.object.instruction(call.offset).words.len();
                    let needed = self.casts_of_call(unit.node(call.callee), call.offset);
                    casts
                        .entry(node)
                        .or_default()
                        .extend(needed.filter(|cast| cast.index < word_count));
                }
            }
        }
        casts
    }

    fn casts_of_call(&self, import: Node, call: u32) -> impl Iterator<Item = Cast> {
        let graph = &self.graph;
        let types = [import, self.replacements.survivor(import)].map(|it| graph.type_node(it));
        (view::TypeFunction::RETURN_TYPE..graph.instruction(types[0]).words.len()).filter_map(
            move |part| {
                let [imported, defined_type] =
                    types.map(|it| self.replacements.survivor(graph.operand(it, part)));
                let index = match part.checked_sub(view::TypeFunction::PARAMETER_TYPES) {
                    Some(parameter) => view::FunctionCall::ARGUMENTS + parameter,
                    None => view::FunctionCall::RESULT_ID,
                };
                (imported != defined_type).then_some(Cast { call, index, defined_type })
            },
        )
    }

    fn report_addresses_taken(&mut self, mismatched: &FxHashSet<Node>) {
        let (graph, is_taken) = (&self.graph, self.taken_addresses());
        for node in
            graph.nodes_with(Role::Function).filter(|it| mismatched.contains(it) && is_taken[*it])
        {
            let (name, definition) = (graph.label(node), self.replacements.survivor(node));
            let message = format!(
                "`{}` takes the address of `{name}`, whose pointers differ in `{}`, and only calls can be cast",
                graph.file(node),
                graph.file(definition),
            );
            let error = Diagnostic::new(codes::link::TYPE_MISMATCH, graph.place(node), message);
            self.diagnostics.push(error.with_related(graph.place(definition), "defined here"));
        }
    }
}
