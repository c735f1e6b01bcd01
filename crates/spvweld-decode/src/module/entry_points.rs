//! Entry points and their execution modes.

use spvweld_binary::view;
use spvweld_binary::{Instruction, Section};
use spvweld_ir::attributes::enums;
use spvweld_ir::ops::spirv;
use spvweld_ir::{Attribute, NewOp, OpDef, OpId, Type, extension};
use spvweld_spec::spirv::Op;

use super::Decoder;
use crate::{Decoding, span_of};

impl Decoder<'_> {
    pub(super) fn entry_points(&mut self) -> Decoding<Vec<OpId>> {
        let object = self.object;
        let mut ops = Vec::new();
        for instruction in
            object.section(Section::EntryPoints).chain(object.section(Section::ExecutionModes))
        {
            let plain = match instruction.op() {
                Op::EntryPoint => Some(self.entry_point(instruction)?),
                Op::ExecutionMode | Op::ExecutionModeId => self.execution_mode(instruction)?,
                _ => None,
            };
            let op = plain.map_or_else(|| self.spelled_global(instruction), Ok)?;
            ops.push(self.body.add_op(self.block, op));
        }
        for instruction in
            object.section(Section::Trailing).filter(|it| it.is(Op::GraphEntryPointARM))
        {
            let op = self.named_entry(
                &spirv::ARM_GRAPH_ENTRY_POINT,
                instruction,
                view::GraphEntryPointARM::GRAPH,
            )?;
            ops.push(self.body.add_op(self.block, op));
        }
        Ok(ops)
    }

    fn entry_point(&mut self, instruction: Instruction<'_>) -> Decoding<NewOp> {
        let model = instruction.word(view::EntryPoint::EXECUTION_MODEL);
        let model = self.enumerant(instruction, &enums::EXECUTION_MODEL, model);
        Ok(self
            .named_entry(&spirv::ENTRY_POINT, instruction, view::EntryPoint::ENTRY_POINT)?
            .attribute("execution_model", model))
    }

    /// From word `first` on, `instruction` has a function or a graph, a name, and the interface.
    fn named_entry(
        &mut self,
        def: &'static OpDef,
        instruction: Instruction<'_>,
        first: usize,
    ) -> Decoding<NewOp> {
        let function = self.symbol(instruction, instruction.word(first))?;
        let listed =
            instruction.words_from(instruction.string_end(first + 1).unwrap_or(usize::MAX));
        let interface =
            listed.iter().map(|&id| self.symbol(instruction, id).map(Attribute::Symbol));
        let mut op = NewOp::new(def, span_of(instruction))
            .attribute("interface", Attribute::Array(interface.collect::<Decoding<_>>()?));
        let name = self.string(instruction, first + 1);
        if name != function {
            op.set(extension::NAME, Attribute::String(name));
        }
        Ok(op.attribute("fn", Attribute::Symbol(function)))
    }

    /// The dialect has numbers where a mode takes ids, which will do for ordinary constants.
    fn execution_mode(&mut self, instruction: Instruction<'_>) -> Decoding<Option<NewOp>> {
        let declaration: view::AnyExecutionMode = instruction.view();
        let (parameters, mut values) = (declaration.mode().parameters, Vec::new());
        for (offset, &word) in (instruction.end() - parameters.len() as u32..).zip(parameters) {
            let value = match self.object.is_id(offset) {
                true => self.literal(word)?.filter(|it| it.ty() == Some(Type::I32)),
                false => Some(Attribute::i32(word)),
            };
            let Some(value) = value else { return Ok(None) };
            values.push(value);
        }
        let mode = instruction.word(view::ExecutionMode::MODE);
        let mode = self.enumerant(instruction, &enums::EXECUTION_MODE, mode);
        let op = NewOp::new(&spirv::EXECUTION_MODE, span_of(instruction))
            .attribute(
                "fn",
                Attribute::Symbol(self.symbol(instruction, declaration.entry_point())?),
            )
            .attribute("execution_mode", mode)
            .attribute("values", Attribute::array(values));
        Ok(Some(op))
    }
}
