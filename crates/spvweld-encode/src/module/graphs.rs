//! The graphs of `SPV_ARM_graph`, which come after all functions. A graph has no control flow and
//! only names constants, so it is written straight into the module and has no fragment.

use rustc_hash::FxHashMap;
use spvweld_binary::Id;
use spvweld_ir::extension::Argument;
use spvweld_ir::ops::spirv;
use spvweld_ir::verifier::Place;
use spvweld_ir::{Attribute, Name, OpRef, Type, ValueId, extension};
use spvweld_spec::spirv::Op;

use super::Assembler;
use crate::code::{Word, string_words};
use crate::declarations::Global;
use crate::declarations::decorations::Words;
use crate::declarations::spelled::argument_words;
use crate::{Encoded, Unencodable, unencodable};

impl Assembler<'_> {
    /// Call it once the functions are written.
    pub(super) fn graphs(&mut self) {
        let source = self.source;
        let sound =
            |def| source.module.children().filter(move |&op| op.is(def) && source.is_sound(op));
        let graphs: FxHashMap<_, _> =
            sound(&spirv::ARM_GRAPH).filter_map(|op| Some((op.symbol_name()?, op))).collect();
        for op in sound(&spirv::ARM_GRAPH_ENTRY_POINT) {
            self.attempt(Place::Skeleton(op.span), |this| this.graph_entry_point(op, &graphs));
        }
        for op in sound(&spirv::ARM_GRAPH) {
            self.attempt(Place::Skeleton(op.span), |this| this.graph(op));
        }
    }

    /// MLIR checks none of the symbols that a graph's entry point names.
    fn graph_entry_point(
        &mut self,
        op: OpRef<'_>,
        graphs: &FxHashMap<&Name, OpRef<'_>>,
    ) -> Encoded {
        let name =
            op.attribute("fn").and_then(Attribute::as_symbol).ok_or(Unencodable::Reported)?;
        if !graphs.contains_key(name) {
            return Err(unencodable(format!("this module has no graph `@{name}`")));
        }
        let graph = self.declarations.symbol(name, None)?;
        let listed = op.attribute("interface").and_then(Attribute::as_array).unwrap_or_default();
        let variable = |it| {
            self.declarations
                .id_of(it)
                .map_err(|_| unencodable(format!("this module has no variable `{it}`")))
        };
        let interface: Vec<Id> = listed.iter().map(variable).collect::<Encoded<_>>()?;
        let name = op.attribute(extension::NAME).and_then(Attribute::as_string).unwrap_or(name);
        self.graph_instruction(
            Op::GraphEntryPointARM,
            &[&[graph], &string_words(name)?, &interface],
        )
    }

    fn graph(&mut self, graph: OpRef<'_>) -> Encoded {
        let signature =
            graph.symbol_type().and_then(Type::as_function).ok_or(Unencodable::Reported)?;
        let name = graph.symbol_name().ok_or(Unencodable::Reported)?;
        let [block] = *graph.blocks().collect::<Vec<_>>() else {
            return Err(unencodable("a graph needs a body of one block to have a binary form"));
        };
        let (ty, id) =
            (self.declarations.graph_type(signature)?, self.declarations.symbol(name, None)?);
        self.declarations.name(id, name)?;
        self.graph_instruction(Op::GraphARM, &[&[ty, id]])?;
        let mut ids = FxHashMap::default();
        for (index, &input) in (0..).zip(&graph.body[block].arguments) {
            let (ty, index) = (
                self.declarations.ty(graph.body[input].ty)?,
                self.declarations.scalar(Type::I32, index)?,
            );
            let id = *ids.entry(input).or_insert(self.declarations.new_id());
            self.graph_instruction(Op::GraphInputARM, &[&[ty, id, index]])?;
        }
        for op in graph.children() {
            self.attempt(Place::Skeleton(op.span), |this| this.graph_op(op, &mut ids));
        }
        self.graph_instruction(Op::GraphEndARM, &[])
    }

    fn graph_op(&mut self, op: OpRef<'_>, ids: &mut FxHashMap<ValueId, Id>) -> Encoded {
        let global = match (op.attribute("value"), op.integer("graph_constant_id")) {
            _ if !self.source.is_sound(op) => return Err(Unencodable::Reported),
            _ if op.is(&spirv::ARM_GRAPH_OUTPUTS) => return self.graph_outputs(op, ids),
            _ if op.def.is_extension() => return self.spelled_graph_op(op, ids),
            _ if op.is(&spirv::REFERENCE_OF) => {
                Global::of(op.attribute("spec_const").ok_or(Unencodable::Reported)?)?
            }
            (Some(value), _) if op.is(&spirv::CONSTANT) => {
                Global::Constant(op.result_type(), value.clone())
            }
            (_, Some(number)) if op.is(&spirv::ARM_GRAPH_CONSTANT) => Global::Instruction(
                Op::GraphConstantARM,
                op.result_type(),
                Box::new([Word::Literal(number as u32)]),
            ),
            _ => return Err(unencodable(format!("`{}` has no binary form in a graph", op.name()))),
        };
        ids.insert(op.result(), self.declarations.global(&global, |id| id)?);
        Ok(())
    }

    /// What a graph computes is in an extended set, for which the dialect has no ops.
    fn spelled_graph_op(&mut self, op: OpRef<'_>, ids: &mut FxHashMap<ValueId, Id>) -> Encoded {
        let instruction = extension::ops::instruction(op);
        let row = extension::instruction_row(instruction).map_err(|_| Unencodable::Reported)?;
        let mut words = Words::new();
        if row.has_result_type() {
            let ty = self.declarations.ty(op.result_types().next().unwrap_or(Type::NONE))?;
            let id = self.declarations.new_id();
            ids.extend(op.results.get(0).map(|result| (result, id)));
            words.extend([ty, id].map(Word::Id));
        }
        let mut operands = op.operands.iter();
        let mut id_of = |argument: Argument<'_>| match argument {
            Argument::Value => {
                operands.next().and_then(|it| ids.get(it).copied()).ok_or(Unencodable::Reported)
            }
            _ => self.declarations.argument_id(argument),
        };
        argument_words(row.name, row.operands, &instruction[1..], &mut id_of, &mut words)?;
        let words: Vec<_> = words.iter().map(|word| word.value()).collect();
        self.functions.add_opcode(self.declarations.origin, row.opcode, &[&words])
    }

    fn graph_outputs(&mut self, op: OpRef<'_>, ids: &FxHashMap<ValueId, Id>) -> Encoded {
        (0..).zip(&op.operands).try_for_each(|(index, value)| {
            let value = *ids.get(value).ok_or(Unencodable::Reported)?;
            let index = self.declarations.scalar(Type::I32, index)?;
            self.graph_instruction(Op::GraphSetOutputARM, &[&[value, index]])
        })
    }

    fn graph_instruction(&mut self, op: Op, parts: &[&[u32]]) -> Encoded {
        self.functions.add(self.declarations.origin, op, parts)
    }
}
