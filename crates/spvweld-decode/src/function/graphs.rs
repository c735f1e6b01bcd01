//! The graphs of `SPV_ARM_graph`. A graph is one block, whose inputs and outputs are instructions.

use spvweld_binary::{Function, Instruction};
use spvweld_diagnostics::Span;
use spvweld_ir::ops::spirv;
use spvweld_ir::{Attribute, NewOp, OpId, Type};
use spvweld_spec::spirv::Op;

use super::instructions::Cursor;
use crate::module::Decoder;
use crate::{Decoding, no_text_form};

impl Decoder<'_> {
    pub(super) fn graph(&mut self, graph: &Function) -> Decoding<OpId> {
        let head = self.object.instruction(graph.offset);
        let signature = Some(self.definition(head.word(1))).filter(|it| it.is(Op::TypeGraphARM));
        let types = signature.and_then(|it| it.words_from(3).split_at_checked(it.word(2) as usize));
        let (inputs, results) = types.ok_or_else(|| no_text_form(head, "has no graph type"))?;
        let mut decode =
            |ids: &[u32]| ids.iter().map(|&id| self.ty(id)).collect::<Decoding<Vec<_>>>();
        let (inputs, results) = (decode(inputs)?, decode(results)?);
        let region = self.body.add_region();
        let block = self.body.append_block(region);
        let arguments: Vec<_> =
            inputs.iter().map(|&ty| self.body.add_argument(block, ty)).collect();
        let mut outputs = vec![None; results.len()];
        let span = Span::new(graph.range.start, graph.range.end);
        let ty = Attribute::Type(Type::function(inputs, results));
        let mut op =
            NewOp::new(&spirv::ARM_GRAPH, span).region(region).attribute("function_type", ty);
        self.describe_symbol(head, None, &mut op)?;
        let op = self.body.add_op(self.block, op);
        self.values.start_function(block, self.object.bound());
        let mut cursor = Cursor { block, line: None };
        for instruction in self.object.body(graph) {
            match instruction.op() {
                Op::GraphARM | Op::GraphEndARM => {}
                Op::GraphInputARM => {
                    let argument = arguments[self.port(instruction, 3, arguments.len())?];
                    self.values.set(instruction.word(2), argument);
                }
                Op::GraphSetOutputARM => {
                    let port = self.port(instruction, 2, outputs.len())?;
                    outputs[port] = Some(self.value(instruction.word(1))?);
                }
                _ => self.instruction(instruction, &mut cursor)?,
            }
        }
        let outputs: Option<Vec<_>> = outputs.into_iter().collect();
        let outputs =
            outputs.ok_or_else(|| no_text_form(head, "does not set each of its outputs"))?;
        self.body.append_op(
            block,
            NewOp::new(&spirv::ARM_GRAPH_OUTPUTS, Span::default()).operands(outputs),
        );
        self.finish_prologue(op);
        Ok(op)
    }

    /// Which of `count` inputs or outputs the last word of `instruction`, at `index`, stands for.
    fn port(&self, instruction: Instruction<'_>, index: usize, count: usize) -> Decoding<usize> {
        let port = self.small_integer(instruction.word(index)).map(|port| port as usize);
        port.filter(|&port| port < count && instruction.words.len() == index + 1)
            .ok_or_else(|| no_text_form(instruction, "is not for the whole of one input or output"))
    }
}
