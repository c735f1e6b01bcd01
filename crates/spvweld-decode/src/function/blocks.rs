//! Regions, blocks and branches, from a graph that is in order.

use std::sync::Arc;

use smallvec::SmallVec;
use spvweld_binary::view::{self, View};
use spvweld_binary::{Instruction, Instructions};
use spvweld_diagnostics::Span;
use spvweld_ir::attributes::{enums, mask};
use spvweld_ir::extension::ops::OP;
use spvweld_ir::ops::spirv;
use spvweld_ir::{Attribute, BlockId, Body, NewOp, RegionId, Successor, Type, ValueId, extension};
use spvweld_spec::spirv::Op;

use super::instructions::BlockCursor;
use crate::flow::{ConstructId, Edge, EdgeArgument, End, FlowGraph, FlowNode, NodeId};
use crate::module::Decoder;
use crate::{Decoding, no_text_form, span_of};

struct RegionWriter<'w, 'a> {
    decoder: &'w mut Decoder<'a>,
    graph: &'w FlowGraph,
    /// The block that each node starts, if it does.
    blocks: Vec<BlockId>,
    cursor: BlockCursor,
}

impl Decoder<'_> {
    pub(super) fn function_body(&mut self, graph: &FlowGraph, entry: BlockId) -> Decoding {
        let region = self.body[entry].parent;
        let mut blocks = vec![Body::ROOT; graph.nodes.len()];
        blocks[0] = entry;
        let cursor = BlockCursor { block: entry, line: None };
        RegionWriter { decoder: self, graph, blocks, cursor }.region(0, region)
    }
}

impl<'a> RegionWriter<'_, 'a> {
    fn region(&mut self, construct: ConstructId, region: RegionId) -> Decoding {
        let heads = &self.graph.constructs[construct].blocks;
        for &head in heads.iter().filter(|&&head| head != 0) {
            self.blocks[head] = self.decoder.body.add_block(region);
            for parameter in &self.graph.nodes[head].parameters {
                let ty = parameter.ty.map_or(Ok(Type::I1), |ty| self.decoder.ty(ty))?;
                self.decoder.body.add_argument(self.blocks[head], ty);
            }
        }
        heads.iter().try_for_each(|&head| self.block(head, construct, region))
    }

    fn block(&mut self, head: NodeId, construct: ConstructId, region: RegionId) -> Decoding {
        let block = self.blocks[head];
        self.decoder.body[region].blocks.extend((head != 0).then_some(block));
        self.cursor.block = block;
        let annotations = self.bind_parameters(&self.graph.nodes[head], block)?;
        let mut node = &self.graph.nodes[head];
        loop {
            self.code(node)?;
            if let End::Enter(inner) = node.end {
                self.construct(inner)?;
            }
            let Some(next) = node.next else { break };
            node = &self.graph.nodes[next];
        }
        self.terminator(node, construct)?;
        if let Some((annotations, &last)) = annotations.zip(self.decoder.body[block].ops.last()) {
            self.decoder.body[last].attributes.set(extension::BLOCK_ARGUMENTS, annotations);
        }
        Ok(())
    }

    /// Returns the names and decorations of the phis, if any has one.
    fn bind_parameters(&mut self, node: &FlowNode, block: BlockId) -> Decoding<Option<Attribute>> {
        let decoder = &mut *self.decoder;
        for (parameter, &value) in node.parameters.iter().zip(&decoder.body[block].arguments) {
            decoder.values.set(parameter.id, value);
        }
        if !node.parameters.iter().any(|it| it.is_phi && decoder.is_annotated(it.id)) {
            return Ok(None);
        }
        let mut lists = Vec::new();
        for (parameter, value) in node.parameters.iter().zip(decoder.body[block].arguments.clone())
        {
            lists.push(Attribute::Dictionary(Arc::new(match parameter.is_phi {
                true => {
                    decoder.take_value_name(parameter.id, value);
                    decoder.argument_attributes(parameter.id)?
                }
                false => Default::default(),
            })));
        }
        Ok(Some(Attribute::array(lists)))
    }

    fn code(&mut self, node: &FlowNode) -> Decoding {
        if let Some(number) = node.label {
            self.append(spelled("Label", [number_attribute(number)], Span::default()));
        }
        let mut code = Instructions::within(self.decoder.object.words(), node.code.clone());
        code.try_for_each(|instruction| self.decoder.instruction(instruction, &mut self.cursor))
    }

    fn append(&mut self, op: NewOp) -> spvweld_ir::OpId {
        self.decoder.body.append_op(self.cursor.block, op)
    }

    fn construct(&mut self, construct: ConstructId) -> Decoding {
        let (outer, region) = (self.cursor.block, self.decoder.body.add_region());
        self.region(construct, region)?;
        let merge = self.decoder.object.instruction(self.graph.constructs[construct].offset);
        let mut op = self.construct_op(merge).region(region);
        let yielded = self.yielded(construct)?;
        op.result_types.extend(yielded.iter().map(|&(_, value)| self.decoder.body[value].ty));
        self.cursor.block = outer;
        let op = self.append(op);
        for (&(id, _), result) in yielded.iter().zip(self.decoder.body[op].results.iter()) {
            self.decoder.values.set(id, result);
        }
        Ok(())
    }

    fn construct_op(&mut self, merge: Instruction<'_>) -> NewOp {
        if let Some(selection) = view::SelectionMerge::of(merge) {
            let control = selection.selection_control().flags.bits();
            let control = self.decoder.enumerant(merge, &enums::SELECTION_CONTROL, control);
            return NewOp::new(&spirv::SELECTION, span_of(merge))
                .attribute("selection_control", control);
        }
        let control = merge.view::<view::LoopMerge>().loop_control().flags.bits();
        let control = self.decoder.enumerant(merge, &enums::LOOP_CONTROL, control);
        let op = NewOp::new(&spirv::LOOP, span_of(merge)).attribute("loop_control", control);
        match merge.words_from(view::LoopMerge::LOOP_CONTROL + 1) {
            [] => op,
            words => op.attribute(
                extension::LOOP_PARAMETERS,
                Attribute::array(words.iter().copied().map(number_attribute)),
            ),
        }
    }

    /// The ids that a construct yields, with their values inside it: first the parameters of its
    /// merge block, then the others in the order of the text.
    fn yielded(&mut self, construct: ConstructId) -> Decoding<SmallVec<[(u32, ValueId); 4]>> {
        let construct = &self.graph.constructs[construct];
        let parameters =
            construct.blocks.last().map_or(&[][..], |&merge| &self.graph.nodes[merge].parameters);
        let ids = parameters.iter().map(|it| it.id).chain(construct.exports.iter().copied());
        let mut yielded =
            ids.map(|id| Ok((id, self.decoder.value(id)?))).collect::<Decoding<SmallVec<_>>>()?;
        yielded[parameters.len()..].sort_by_key(|&(_, value)| value);
        Ok(yielded)
    }

    fn terminator(&mut self, node: &FlowNode, construct: ConstructId) -> Decoding {
        let new = |def| NewOp::new(def, Span::default());
        let object = self.decoder.object;
        self.flat_merge(node)?;
        let mut op = match node.end {
            End::Instruction(offset) | End::Jump(Some(offset)) => {
                match object.instruction(offset) {
                    it if it.is(Op::Unreachable) => self.unreachable(span_of(it)),
                    it if node.edges.is_empty() => {
                        return self.decoder.instruction(it, &mut self.cursor);
                    }
                    it => self.branch(it)?,
                }
            }
            End::Jump(None) => new(&spirv::BRANCH),
            End::JumpIf(flag) => {
                new(&spirv::BRANCH_CONDITIONAL).operands([self.decoder.value(flag)?])
            }
            End::Unreachable => self.unreachable(Span::default()),
            End::Leave => new(&spirv::MERGE)
                .operands(self.yielded(construct)?.into_iter().map(|(_, value)| value)),
            End::Enter(_) => unreachable!("a node follows each construct"),
        };
        if matches!(node.end, End::Instruction(_) | End::Jump(Some(_))) {
            self.cursor.locate(&mut op);
        }
        if !node.edges.is_empty() {
            op.extras_mut().successors =
                node.edges.iter().map(|edge| self.successor(edge)).collect::<Decoding<_>>()?;
        }
        self.append(op);
        Ok(())
    }

    /// The first block of a region may not end with `spirv.Unreachable`, so that gets another.
    fn unreachable(&mut self, span: Span) -> NewOp {
        let body = &mut self.decoder.body;
        let region = body[self.cursor.block].parent;
        if body[region].blocks[0] == self.cursor.block {
            let block = body.append_block(region);
            self.append(NewOp::new(&spirv::BRANCH, Span::default()).successor(block, []));
            self.cursor.block = block;
        }
        NewOp::new(&spirv::UNREACHABLE, span)
    }

    /// A branch, short of its successors.
    fn branch(&mut self, instruction: Instruction<'a>) -> Decoding<NewOp> {
        let new = |def| NewOp::new(def, span_of(instruction));
        if instruction.is(Op::Branch) {
            return Ok(new(&spirv::BRANCH));
        }
        if let Some(branch) = view::BranchConditional::of(instruction) {
            let condition = self.decoder.value(branch.condition())?;
            let op = new(&spirv::BRANCH_CONDITIONAL).operands([condition]);
            return Ok(match branch.branch_weights() {
                [] => op,
                weights => op.attribute(
                    "branch_weights",
                    Attribute::array(weights.iter().copied().map(Attribute::i32)),
                ),
            });
        }
        let switch: view::Switch = instruction.view();
        let selector = self.decoder.value(switch.selector())?;
        let ty = self.decoder.body[selector].ty;
        let Some((width @ 8.., _)) = ty.as_integer() else {
            return Err(no_text_form(
                instruction,
                "has a selector that is no integer of 8, 16, 32 or 64 bits",
            ));
        };
        let cases = switch.literals_and_targets().chunks_exact(width.div_ceil(32) as usize + 1);
        let bits = |case: &[u32]| {
            case.iter().rev().skip(1).fold(0, |bits: u64, &word| bits << 32 | u64::from(word))
        };
        let literals: Vec<_> = cases.map(|case| bits(case) & mask(ty)).collect();
        let op = new(&spirv::SWITCH).operands([selector]);
        Ok(match literals.len() as u32 {
            0 => op,
            count => op.attribute("literals", Attribute::dense(Type::vector(count, ty), literals)),
        })
    }

    fn successor(&mut self, edge: &Edge) -> Decoding<Successor> {
        let block = self.blocks[edge.to];
        let argument = |(index, &source): (usize, &EdgeArgument)| match source {
            EdgeArgument::Id(id) => self.decoder.value(id),
            EdgeArgument::Flag(flag) => {
                Ok(self.decoder.constant(Type::I1, Attribute::boolean(flag)))
            }
            EdgeArgument::Undefined => {
                let body = &self.decoder.body;
                Ok(self.decoder.undefined(body[body[block].arguments[index]].ty))
            }
        };
        Ok(Successor {
            block,
            arguments: edge.arguments.iter().enumerate().map(argument).collect::<Decoding<_>>()?,
        })
    }

    /// The merge instruction of a function whose constructs are no regions.
    fn flat_merge(&mut self, node: &FlowNode) -> Decoding {
        let Some(merge) = node.merge else { return Ok(()) };
        let instruction = self.decoder.object.instruction(merge.offset);
        self.decoder.notes.extended(merge.offset, "the control flow of this function");
        let mut named = [merge.merge].into_iter().chain(merge.continuing);
        let mut label = || named.next().and_then(|node| self.graph.nodes[node].label).unwrap_or(0);
        let operands = self.decoder.operands(instruction)?;
        let arguments = self
            .decoder
            .spell_with(instruction, &operands, |_, _| Ok(number_attribute(label())))?;
        let mut op =
            spelled(instruction.name(), arguments.into_iter().skip(1), span_of(instruction));
        self.cursor.locate(&mut op);
        self.append(op);
        Ok(())
    }
}

fn number_attribute(number: u32) -> Attribute {
    Attribute::integer(number.into(), Type::I64)
}

fn spelled(
    name: &'static str,
    arguments: impl IntoIterator<Item = Attribute>,
    span: Span,
) -> NewOp {
    let instruction = std::iter::once(Attribute::String(name.into())).chain(arguments);
    NewOp::new(&OP, span).attribute(extension::INSTRUCTION, Attribute::array(instruction))
}
