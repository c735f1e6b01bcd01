//! The graphs of `SPV_ARM_graph`. A graph is one block, whose inputs and outputs are instructions.

use spvweld_binary::view::{self, View};
use spvweld_binary::{IndexedFunction, Instruction};
use spvweld_diagnostics::Span;
use spvweld_ir::ops::spirv;
use spvweld_ir::{Attribute, NewOp, OpId, Type};
use spvweld_spec::spirv::Op;

use super::instructions::BlockCursor;
use crate::module::Decoder;
use crate::{Decoding, no_text_form};

impl Decoder<'_> {
    pub(super) fn graph(&mut self, graph: &IndexedFunction) -> Decoding<OpId> {
        let head = self.object.instruction(graph.offset);
        let signature =
            head.result_type().and_then(|ty| view::TypeGraphARM::of(self.definition(ty)));
        let types =
            signature.and_then(|it| it.in_out_types().split_at_checked(it.num_inputs() as usize));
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
        let mut cursor = BlockCursor { block, line: None };
        for instruction in self.object.body(graph) {
            match instruction.op() {
                Op::GraphARM | Op::GraphEndARM => {}
                Op::GraphInputARM => {
                    let port =
                        self.port(instruction, view::GraphInputARM::INPUT_INDEX, arguments.len())?;
                    self.values.set(
                        instruction.view::<view::GraphInputARM>().result_id(),
                        arguments[port],
                    );
                }
                Op::GraphSetOutputARM => {
                    let port = self.port(
                        instruction,
                        view::GraphSetOutputARM::OUTPUT_INDEX,
                        outputs.len(),
                    )?;
                    outputs[port] =
                        Some(self.value(instruction.view::<view::GraphSetOutputARM>().value())?);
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
